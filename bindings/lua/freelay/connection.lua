-- A private, encrypted session with one peer.

local Peer = require("freelay.peer")
local object = require("freelay.object")
local settings = require("freelay.settings")

---@alias freelay.ConnectionSignal
---| "ready"
---| "message" # (data)
---| "transport_changed" # ("rtc" or "relay", why)
---| "upgrade_failed" # (why)
---| "interrupted"
---| "resumed"
---| "closed" # (reason, code)

---@class freelay.Connection: freelay.Route
---@field peer freelay.Peer
---@field state "requested"|"connecting"|"ready"|"interrupted"|"closed"
---@field last_received_msec integer The last sign of life from the peer, on the clock of `client:status().now_msec`.
---@field transport "relay"|"rtc"
---@field peer_kind "unknown"|"godot"|"tickwire" With Tickwire, reliable messages arrive exactly once.
---@field unacknowledged integer How many reliable messages a Tickwire peer has yet to acknowledge.
---@field rtc_enabled boolean Write false to end a direct link and forbid another. By default the client's.
---@field rtc_ice_servers freelay.IceServer[] Write a whole list for the next attempts. By default the client's.
---@field on fun(self: freelay.Connection, signal: freelay.ConnectionSignal, handler: function)
---@field off fun(self: freelay.Connection, signal: freelay.ConnectionSignal, handler?: function)
local Connection = {}

local info = {}

--- A member of `tickwire_connection_info`, with its value once the connection has closed.
local function member(name, when_closed)
	return function(self)
		local handle = self.session.handle
		if handle and handle:read("connection", info, self.id) then
			return info[name]
		end
		return when_closed
	end
end

--- A write to a connection that has closed does nothing, since the game may not have been told yet.
local function write(self, method, value)
	local _, code, message = object.command(self, method, value)
	if code == "invalid_argument" or code == "limit" then
		error("freelay: " .. message, 0)
	end
end

local SIGNALS = "ready message transport_changed upgrade_failed interrupted resumed closed"
local metatable = object.define(Connection, SIGNALS, {
	state = member("state", "closed"),
	last_received_msec = member("last_received_msec", 0),
	transport = member("transport", "relay"),
	peer_kind = member("peer_kind", "unknown"),
	unacknowledged = member("unacknowledged", 0),
	rtc_enabled = member("rtc_enabled", false),
	rtc_ice_servers = function(self)
		return self.own_ice_servers or self.session.client.ice_servers
	end,
}, {
	rtc_enabled = function(self, enabled)
		write(self, "set_rtc_enabled", not not enabled)
	end,
	rtc_ice_servers = function(self, servers)
		write(self, "set_rtc_ice_servers", settings.ice_servers(servers))
		self.own_ice_servers = servers
	end,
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

--- Sends reliably, through the broker even if the connection is direct.
---@param data any
---@return boolean taken, string? code, string? message
function Connection:send_relay(data)
	return object.command(self, "send_relay", data)
end

--- Asks for a direct WebRTC link, now or once the connection is ready. One end's call is enough. Unless it is direct
--- already, `transport_changed` or `upgrade_failed` follows.
---@return boolean asked, string? code, string? message
function Connection:upgrade_to_rtc()
	return object.command(self, "upgrade_to_rtc")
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
