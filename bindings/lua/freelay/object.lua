-- What a client, a channel and a connection have in common: signals, and fields that are read from the library.

local Emitter = require("asobi.core.emitter")

local object = {}

--- Gives a class `on` and `off` for these signals, and gives the metatable of its objects.
---@param class table
---@param signals string Their names, with spaces between.
---@param getters table<string, fun(self: any): any> Fields that are worked out when they are read.
---@param setters? table<string, fun(self: any, value: any)>
function object.define(class, signals, getters, setters)
	local known = {}
	for signal in signals:gmatch("%S+") do
		known[signal] = true
	end
	local function checked(signal)
		local message = "freelay: there is no signal %s here; the signals are %s"
		return known[signal] and signal or error(message:format(tostring(signal), signals:gsub("%s+", ", ")), 3)
	end
	function class:on(signal, handler)
		self.emitter:on(checked(signal), handler)
	end
	function class:off(signal, handler)
		self.emitter:off(checked(signal), handler)
	end
	return {
		__index = function(self, name)
			if getters[name] then
				return getters[name](self)
			end
			return class[name]
		end,
		__newindex = function(self, name, value)
			if setters and setters[name] then
				setters[name](self, value)
			elseif getters[name] then
				error(("freelay: %s cannot be written. A setting is given to freelay.new"):format(name), 2)
			else
				rawset(self, name, value)
			end
		end,
	}
end

--- A channel or a connection.
---@class freelay.Route
---@field session freelay.Session
---@field id integer
---@field emitter tickwire.Emitter
---@field ended boolean Whether the game or the library has ended it. Only its last signal follows.

--- Makes a table one of the session's routes.
---@param session freelay.Session
function object.route(session, id, fields, metatable)
	fields.session, fields.id, fields.emitter, fields.ended = session, id, Emitter.new(session.emitter), false
	session.routes[id] = setmetatable(fields, metatable)
	return fields
end

--- Calls the library about a route. It gives true, or false with a code and the cause.
---@param route freelay.Route
---@return boolean ok, string? code, string? message
function object.command(route, method, ...)
	local handle = route.session.handle
	if not handle then
		return false, "invalid_state", "the client has been destroyed"
	end
	local ok, code, message = handle[method](handle, route.id, ...)
	return ok or false, code, message
end

return object
