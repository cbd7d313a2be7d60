-- The library's events as signals, by kind. Each reads all that it needs before it calls the game.

local Connection = require("freelay.connection")
local Peer = require("freelay.peer")
local constants = require("asobi.core.constants")
local values = require("asobi.core.values")

local kinds, REASONS = constants.event_kind, values.names(constants.close_reason)

local function sender(session, handle, index)
	return Peer.of(session, handle:name(index), handle:text(index))
end

--- The library drops what is muted before a poll. This is for a peer that a handler has muted since.
local function is_muted(session, handle, index)
	return session.has_muted and handle:is_muted(handle:name(index))
end

local function of_client(signal)
	return function(session)
		session.emitter:emit(signal)
	end
end

--- A signal with a count or a cause. One that has a warning is printed, once, if the game does not listen.
local function report(signal, member, warning)
	return function(session, handle, index, id)
		local value = handle[member](handle, index)
		session:warn_unless_heard(signal, warning, value)
		session.emitter:emit(signal, value, session.routes[id])
	end
end

--- Runs for a channel or a connection that has not ended.
local function of_route(run)
	return function(session, handle, index, id)
		local route = session.routes[id]
		if route and not route.ended then
			run(route, session, handle, index)
		end
	end
end

local function plain(signal)
	return of_route(function(route)
		route.emitter:emit(signal)
	end)
end

local function last(signal)
	return function(session, handle, index, id)
		local route = session.routes[id]
		session.routes[id] = nil
		if route then
			route:mark_ended()
			route.emitter:emit(signal, handle:text(index), REASONS[handle:reason(index)])
		end
	end
end

---@type table<integer, fun(session: freelay.Session, handle: tickwire.FreelayHandle, index: integer, id: integer)>
return {
	[kinds.OPENED] = of_client("opened"),
	[kinds.RECONNECTED] = of_client("reconnected"),
	[kinds.DUPLICATE_IDENTITY] = of_client("duplicate_identity"),
	[kinds.BROKER_LOST] = report("broker_lost", "text"),
	[kinds.CONNECTION_FAILED] = report("connection_failed", "text", "cannot reach a broker: %s"),
	[kinds.RELIABLE_DROPPED] = report("reliable_dropped", "number", "%d reliable messages were dropped"),
	[kinds.MESSAGES_DROPPED] = report("messages_dropped", "number", "%d messages were dropped: raise max_queued_bytes"),
	[kinds.UNRELIABLE_DROPPED] = report("unreliable_dropped", "number"),
	[kinds.OUTBOUND_THROTTLED] = report("outbound_throttled", "number"),
	[kinds.CLOSED] = function(session, handle, index)
		session.emitter:emit("closed", handle:text(index), REASONS[handle:reason(index)])
	end,
	[kinds.LOG] = function(session, handle, index)
		session.emitter:emit("log", handle:name(index), handle:text(index))
	end,
	[kinds.UNDECODABLE] = of_route(function(_, session, handle, index)
		local why = handle:text(index)
		session:warn_unless_heard("undecodable", "a message is no Variant; do both ends agree on raw_payloads? %s", why)
		session.emitter:emit("undecodable", Peer.of(session, handle:name(index)), why, handle:raw(index))
	end),

	[kinds.CHANNEL_JOINED] = of_route(function(channel)
		channel.has_joined = true
		channel.emitter:emit("joined")
	end),
	[kinds.CHANNEL_LEFT] = last("left"),
	[kinds.PEER_JOINED] = of_route(function(channel, session, handle, index)
		local peer = sender(session, handle, index)
		channel.peers[peer.peer_id] = peer
		channel.emitter:emit("peer_joined", peer)
	end),
	[kinds.PEER_LEFT] = of_route(function(channel, session, handle, index)
		local peer = sender(session, handle, index)
		channel.peers[peer.peer_id] = nil
		channel.emitter:emit("peer_left", peer)
	end),
	[kinds.CHANNEL_MESSAGE] = of_route(function(channel, session, handle, index)
		if channel.emitter.handlers.message and not is_muted(session, handle, index) then
			channel.emitter:emit("message", sender(session, handle, index), handle:payload(index))
		end
	end),

	[kinds.CONNECTION_REQUESTED] = function(session, handle, index, id)
		local connection = Connection.of(session, id, sender(session, handle, index))
		if not is_muted(session, handle, index) then
			session.emitter:emit("peer_connection_requested", connection)
		end
	end,
	[kinds.CONNECTION_READY] = of_route(function(connection, session, handle, index)
		connection.peer = sender(session, handle, index)
		connection.emitter:emit("ready")
	end),
	[kinds.CONNECTION_MESSAGE] = of_route(function(connection, session, handle, index)
		if connection.emitter.handlers.message and not is_muted(session, handle, index) then
			connection.emitter:emit("message", handle:payload(index))
		end
	end),
	[kinds.TRANSPORT_CHANGED] = of_route(function(connection, _, handle, index)
		connection.emitter:emit("transport_changed", handle:name(index), handle:text(index))
	end),
	[kinds.UPGRADE_FAILED] = of_route(function(connection, _, handle, index)
		connection.emitter:emit("upgrade_failed", handle:text(index))
	end),
	[kinds.CONNECTION_INTERRUPTED] = plain("interrupted"),
	[kinds.CONNECTION_RESUMED] = plain("resumed"),
	[kinds.CONNECTION_CLOSED] = last("closed"),
}
