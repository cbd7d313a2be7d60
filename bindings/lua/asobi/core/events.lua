-- The library's events, other than entity changes, as the game's. A payload is converted only for a handler.

local engine = require("asobi.engine")
local errors = require("asobi.core.errors")
local kinds = require("asobi.core.constants").event_kind

local events = {}

--- The event of each type of message. Any other type under `match.` or `world.` is a script's own broadcast.
events.BY_TYPE = {
	["error"] = "error",
	["session.connected"] = "connected",
	["session.heartbeat"] = "heartbeat",
	["presence.updated"] = "presence_changed",
	["notification.new"] = "notification",
	["module.message"] = "game_message",
	["module.error"] = "game_error",
	["module.event"] = "module_event",
	["world.phase_changed"] = "phase_changed",
}
for group, names in pairs({
	chat = "joined left message",
	dm = "sent message",
	match = "state matched joined left finished list",
	matchmaker = "queued removed",
	vote = "cast_ok veto_ok",
	world = "tick ack terrain list joined left finished",
}) do
	for name in names:gmatch("%S+") do
		events.BY_TYPE[group .. "." .. name] = group .. "_" .. name
	end
end
for name in ("matchmaker_expired matchmaker_failed vote_start vote_tally vote_result vote_vetoed"):gmatch("%S+") do
	events.BY_TYPE["match." .. name] = name
end

local BROADCASTS = { ["match."] = "match_event", ["world."] = "world_event" }

--- Whether the batch is still that of a connection which the game has finished with.
local function is_dismissed(session)
	return session.ended < session.dismissed
end

local function payload_of(handle, index)
	local payload = handle:payload(index)
	return payload == nil and {} or payload
end

local function match_state(session, handle, index)
	local emitter = session.emitter
	if emitter.handlers.match_state or session.tick_needs_payload then
		local payload = payload_of(handle, index)
		emitter:emit("tick", type(payload) == "table" and payload.tick or nil, payload)
		emitter:emit("match_state", payload)
	elseif emitter.handlers.tick then
		emitter:emit("tick", handle:member(index, "tick"))
	end
end

local function message(session, handle, index)
	if is_dismissed(session) then
		return
	end
	local emitter, name = session.emitter, handle:name(index)
	local event = events.BY_TYPE[name]
	if event == "match_state" then
		match_state(session, handle, index)
	elseif emitter.handlers[event] then
		emitter:emit(event, payload_of(handle, index))
	elseif not event and emitter.handlers[BROADCASTS[name:sub(1, 6)]] then
		emitter:emit(BROADCASTS[name:sub(1, 6)], name:sub(7), payload_of(handle, index))
	end
end

local function note_wire(session, handle)
	session.realtime.wire = handle:read("status", {}).binary_wire and "binary" or "json"
end

local function counted(event)
	return function(session, handle, index)
		if session.emitter.handlers[event] then
			session.emitter:emit(event, handle:number(index), handle:text(index))
		end
	end
end

local function failed(event)
	return function(session, handle, index)
		local failure = handle:failure(index)
		session.emitter:emit(event, failure and errors.of(failure))
	end
end

--- By kind. Each reads all that it needs before it calls the game, which may poll again or destroy the handle.
---@type table<integer, fun(session: asobi.Session, handle: tickwire.AsobiHandle, index: integer, id: integer)>
events.BY_KIND = {
	[kinds.MESSAGE] = message,
	[kinds.RESULT] = function(session, handle, index, request)
		-- A replay has results that nobody here asked for.
		local finish, failure = session.pending[request] or session.announce, handle:failure(index)
		session.pending[request] = nil
		session:pull_tokens()
		if finish ~= session.announce then
			session.emitter:call(finish, failure, handle:payload(index), handle:name(index))
		elseif failure and failure.class ~= "refused" then
			session:report_unanswered(failure)
		else
			message(session, handle, index)
		end
	end,
	[kinds.ACK] = function(session, handle, index)
		if session.emitter.handlers.world_ack and not is_dismissed(session) then
			session.emitter:emit("world_ack", { tick = handle:tick(index), seq = handle:number(index) })
		end
	end,
	[kinds.RAW_TICK] = function(session, handle, index)
		local wants_world_tick = session:wants_world_tick()
		if (session.tick_needs_payload or wants_world_tick) and not is_dismissed(session) then
			local payload = handle:payload(index)
			session.had_raw_tick = true
			session.emitter:emit("tick", payload.tick, payload)
			if wants_world_tick then
				session.emitter:emit("world_tick", payload)
			end
		end
	end,
	[kinds.TICK] = function(session, handle, index)
		if session.emitter.handlers.tick and not session.had_raw_tick and not is_dismissed(session) then
			local tick = handle:tick(index)
			-- A handler that was added since these frames came is owed a payload too.
			session.emitter:emit("tick", tick, session.tick_needs_payload and { tick = tick, updates = {} } or nil)
		end
	end,
	[kinds.RECONCILE] = function(session, handle, index)
		if session.emitter.handlers.reconcile and not is_dismissed(session) then
			local state, inputs = handle:fields_of(index), handle:payload(index)
			session.emitter:emit("reconcile", state, inputs, handle:number(index), handle:tick(index))
		end
	end,
	[kinds.TOKENS] = function(session, handle, index)
		local refresh_token, player_id = handle:text(index), handle:name(index)
		session:pull_tokens()
		session.emitter:emit("tokens", refresh_token, player_id ~= "" and player_id or nil)
	end,
	[kinds.SIGN_IN_REQUIRED] = function(session, handle, index)
		local failure = assert(handle:failure(index))
		session.emitter:emit("auth_expired", failure.code, errors.of(failure))
	end,
	[kinds.CONNECTED] = function(session, handle, index)
		local realtime = session.realtime --[[@as asobi.Realtime]]
		realtime.local_player_id = handle:member(index, "player_id") or realtime.local_player_id
		realtime.wire = handle:member(index, "wire") or "json"
		message(session, handle, index)
	end,
	[kinds.RECONNECTING] = function(session, handle, index)
		if not is_dismissed(session) then
			session.emitter:emit("reconnecting", handle:number(index), errors.of(assert(handle:failure(index))))
		end
	end,
	[kinds.RECONNECTED] = function(session, handle)
		if not is_dismissed(session) then
			note_wire(session, handle)
			session.emitter:emit("reconnected")
		end
	end,
	[kinds.REJOIN_FAILED] = function(session, handle, index)
		if not is_dismissed(session) then
			session.emitter:emit("rejoin_failed", errors.of(assert(handle:failure(index))))
		end
	end,
	[kinds.DISCONNECTED] = function(session, handle, index)
		local dismissed, failure = is_dismissed(session), handle:failure(index)
		session.ended = session.ended + 1
		if not dismissed then
			if failure then
				engine.report_socket_error(session.emitter, failure.message)
			end
			session.emitter:emit("disconnected", "closed", failure and errors.of(failure))
		end
	end,
	[kinds.PLANE] = function(session, handle, index)
		session.emitter:emit("plane", handle:name(index), handle:text(index))
	end,
	[kinds.INPUT_CARRIER] = function(session, handle, index)
		session.emitter:emit("input_carrier", handle:state(index) == 1 and "udp" or "socket", handle:text(index))
	end,
	[kinds.LOG] = function(session, handle, index)
		session.emitter:emit("log", handle:name(index), handle:text(index))
	end,
	[kinds.RECORDING_FAILED] = failed("recording_failed"),
	[kinds.REPLAY_ENDED] = failed("replay_ended"),
	[kinds.MESSAGES_DROPPED] = counted("messages_dropped"),
	[kinds.INPUTS_REFUSED] = counted("inputs_refused"),
	[kinds.MALFORMED] = counted("malformed"),
}

return events
