-- Named events and their handlers. An error in a handler is kept for `rethrow`, so that a batch is always finished.

local scripts = require("asobi.engine").scripts

local MAX_STACK_DEPTH = 120

local function with_traceback(cause)
	return type(cause) == "string" and debug.traceback(cause, 2) or cause
end

local protected = xpcall
-- Lua 5.1's xpcall passes no arguments, and a closure for each call would be garbage. There the traceback is lost.
if select(2, xpcall(function(passed) return passed end, with_traceback, true)) == nil then
	protected = function(handler, _, ...)
		return pcall(handler, ...)
	end
end

---@class tickwire.Emitter
---@field handlers table<string, function[]> An event that has no handler has no list.
---@field pruned? function Called when handlers have gone with their script.
---@field package parent? tickwire.Emitter
---@field package raised? { cause: any }
local Emitter = {}
Emitter.__index = Emitter

---@param parent? tickwire.Emitter The one whose `rethrow` raises this one's errors.
---@return tickwire.Emitter
function Emitter.new(parent)
	return setmetatable({ handlers = {}, parent = parent }, Emitter)
end

--- An update this far down inside another does nothing, or a handler that always updates would overflow the stack.
function Emitter.is_too_deep()
	return debug.getinfo(MAX_STACK_DEPTH, "l") ~= nil
end

--- Removes the handlers that `is_unwanted` picks. The list is replaced, since it may be being run.
local function remove(self, event, is_unwanted)
	local list, kept = self.handlers[event] or {}, {}
	for _, known in ipairs(list) do
		kept[#kept + 1] = not is_unwanted(known) and known or nil
	end
	self.handlers[event] = kept[1] and kept
	return #kept < #list
end

function Emitter:on(event, handler)
	if handler == nil then
		error("on(" .. tostring(event) .. ") needs a handler", 3)
	end
	local function prune()
		if remove(self, event, scripts.is_gone) and self.pruned then
			self.pruned()
		end
	end
	-- The handlers of an event that never fires would otherwise pile up, one for each time a level was loaded.
	prune()
	local list = self.handlers[event] or {}
	list[#list + 1] = scripts.bind(handler, prune)
	self.handlers[event] = list
end

--- Removes one handler of an event, or all of them.
function Emitter:off(event, handler)
	remove(self, event, function(known)
		return handler == nil or scripts.unbind(known) == handler
	end)
end

--- Calls a function of the game's.
function Emitter:call(handler, ...)
	local ok, cause = protected(handler, with_traceback, ...)
	if not ok then
		local keeper = self.parent or self
		keeper.raised = keeper.raised or { cause = cause }
	end
end

--- Calls an event's handlers in the order they were added. One that is added meanwhile waits for the next event.
function Emitter:emit(event, ...)
	local list = self.handlers[event]
	if not (list and list[1]) then
		return
	end
	local count = #list
	-- The first is apart because LuaJIT compiles a loop of one turn badly.
	self:call(list[1], ...)
	for index = 2, count do
		self:call(list[index], ...)
	end
end

--- Raises the first error that a handler has raised since the last time.
function Emitter:rethrow()
	local raised = self.raised
	if raised then
		self.raised = nil
		error(raised.cause, 0)
	end
end

return Emitter
