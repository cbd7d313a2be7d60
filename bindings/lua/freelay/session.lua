-- One Freelay client's native handle, the objects that it has handed out, and its place in a batch.

local Emitter = require("asobi.core.emitter")
local by_kind = require("freelay.events")
local native = require("freelay.native")

---@class freelay.Session
---@field client freelay.Client
---@field handle? tickwire.FreelayHandle Nil once it is destroyed.
---@field emitter tickwire.Emitter
---@field routes table<integer, any> Channels and connections, by id, until their last signal.
---@field peers table<string, freelay.Peer> Weak, since a stranger can make any number of them.
---@field warned table<string, boolean>
---@field wants_open? boolean
---@field has_muted? boolean
---@field updating? boolean
---@field cursor integer How many of the batch's events have been dispatched.
---@field count integer
local Session = {}
Session.__index = Session

---@param config table
---@return freelay.Session
function Session.new(config)
	local handle, _, message = native.create(config)
	return setmetatable({
		handle = handle or error("freelay: " .. message, 0),
		emitter = Emitter.new(),
		routes = {},
		peers = setmetatable({}, { __mode = "v" }),
		warned = {},
		cursor = 0,
		count = 0,
	}, Session)
end

---@return tickwire.FreelayHandle
function Session:require_handle()
	return self.handle or error("freelay: the client has been destroyed", 3)
end

local status = {}

--- Whether the game is still owed a signal.
function Session:is_busy()
	return self.handle ~= nil and (self.wants_open or self.handle:read("status", status).state ~= "closed")
end

function Session:warn_unless_heard(signal, warning, value)
	if warning and not self.emitter.handlers[signal] and not self.warned[signal] then
		self.warned[signal] = true
		print(("[freelay] %s (the signal %s)"):format(warning:format(value), signal))
	end
end

--- A handler may update again, or destroy the client, so the place in the batch is kept in the session.
local function dispatch(self)
	while self.cursor < self.count do
		self.cursor = self.cursor + 1
		local kind, id = self.handle:head(self.cursor)
		if by_kind[kind] then
			by_kind[kind](self, self.handle, self.cursor, id)
		end
	end
end

function Session:update()
	local nested = self.updating
	if nested and Emitter.is_too_deep() then
		return
	end
	self.updating = true
	dispatch(self)
	if self.handle then
		self.cursor, self.count = 0, self.handle:poll()
		dispatch(self)
	end
	self.updating = nested
	self.emitter:rethrow()
end

--- Ends every channel and connection, as the library has. Their last signals are still due.
function Session:mark_all_ended()
	for _, route in pairs(self.routes) do
		route:mark_ended()
	end
end

function Session:destroy()
	if self.handle then
		self.handle:destroy()
		self:mark_all_ended()
		self.handle, self.routes, self.count = nil, {}, 0
	end
end

return Session
