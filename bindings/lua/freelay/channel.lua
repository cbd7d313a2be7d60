-- A public channel. Its messages are signed, and anyone can read them.

local object = require("freelay.object")

---@alias freelay.ChannelSignal
---| "joined"
---| "left" # (reason, code)
---| "message" # (peer, data)
---| "peer_joined" # (peer)
---| "peer_left" # (peer)

---@class freelay.Channel: freelay.Route
---@field channel_name string
---@field peers table<string, freelay.Peer> The other members, by id.
---@field has_joined boolean
---@field on fun(self: freelay.Channel, signal: freelay.ChannelSignal, handler: function)
---@field off fun(self: freelay.Channel, signal: freelay.ChannelSignal, handler?: function)
local Channel = {}
local metatable = object.define(Channel, "joined left message peer_joined peer_left", {})

---@param session freelay.Session
---@return freelay.Channel
function Channel.of(session, id, name)
	return session.routes[id]
		or object.route(session, id, { channel_name = name, peers = {}, has_joined = false }, metatable)
end

--- Whether its messages arrive.
---@return boolean
function Channel:is_joined()
	return self.has_joined and not self.ended
end

--- Sends to every member, now or once the client is connected. True means taken, not delivered.
---@param data any
---@param reliable? boolean By default true.
---@return boolean taken, string? code, string? message After "rate_limited", try again later.
function Channel:send(data, reliable)
	return object.command(self, "send", data, reliable ~= false)
end

--- Leaves. What was sent still goes out, and `left` follows.
function Channel:leave()
	object.command(self, "leave")
	self:mark_ended()
end

function Channel:mark_ended()
	self.ended, self.peers = true, {}
end

return Channel
