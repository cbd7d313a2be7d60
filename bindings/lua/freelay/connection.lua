-- A private, encrypted session with one peer.

local Peer = require("freelay.peer")
local object = require("freelay.object")

---@alias freelay.ConnectionSignal
---| "ready"
---| "message" # (data)
---| "interrupted"
---| "resumed"
---| "closed" # (reason, code)

---@class freelay.Connection: freelay.Route
---@field peer freelay.Peer
---@field state "requested"|"connecting"|"ready"|"interrupted"|"closed"
---@field last_received_msec integer The last sign of life from the peer, on the clock of `client:status().now_msec`.
---@field on fun(self: freelay.Connection, signal: freelay.ConnectionSignal, handler: function)
---@field off fun(self: freelay.Connection, signal: freelay.ConnectionSignal, handler?: function)
local Connection = {}

local info = {}

--- A member of `tickwire_connection_info`, with its value once the connection has closed.
local function member(name, when_closed)
	return function(self)
		local handle = self.session.handle
		return handle and handle:read("connection", info, self.id) and info[name] or when_closed
	end
end

local metatable = object.define(Connection, "ready message interrupted resumed closed", {
	state = member("state", "closed"),
	last_received_msec = member("last_received_msec", 0),
})

---@param session freelay.Session
---@param peer? freelay.Peer By default the library is asked.
---@return freelay.Connection
function Connection.of(session, id, peer)
	return session.routes[id]
		or object.route(session, id, { peer = peer or Peer.of(session, session.handle:peer_of(id)) }, metatable)
end

--- Sends to the peer, once the connection is ready. True means taken, not delivered.
---@param data any
---@param reliable? boolean By default true.
---@return boolean taken, string? code, string? message After "rate_limited", try again later.
function Connection:send(data, reliable)
	return object.command(self, "send", data, reliable ~= false)
end

--- Sends reliably, always through the broker.
---@param data any
---@return boolean taken, string? code, string? message
function Connection:send_relay(data)
	return object.command(self, "send_relay", data)
end

--- Accepts a request. It does nothing once the request has timed out.
---@return boolean accepted, string? code, string? message
function Connection:accept()
	return object.command(self, "accept")
end

--- Rejects a request that has not been accepted.
---@return boolean rejected, string? code, string? message
function Connection:reject()
	local rejected, code, message = object.command(self, "reject")
	self.ended = self.ended or rejected
	return rejected, code, message
end

--- Closes it, after what was sent on it. `closed` follows.
function Connection:close()
	object.command(self, "close_connection")
	self:mark_ended()
end

function Connection:mark_ended()
	self.ended = true
end

return Connection
