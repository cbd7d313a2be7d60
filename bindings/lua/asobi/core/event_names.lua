-- The name of every event, for the editor and for an engine that refuses any other.

---@enum (key) asobi.Event
local names = {
	connected = true, disconnected = true, error = true, error_raw = true,
	heartbeat = true, presence_changed = true, notification = true, entity_added = true,
	entity_updated = true, entity_removed = true, tick = true, world_joined = true,
	world_left = true, world_list = true, world_tick = true, world_ack = true,
	world_terrain = true, world_finished = true, world_event = true, phase_changed = true,
	game_message = true, game_error = true, module_event = true, match_matched = true,
	match_joined = true, match_left = true, match_list = true, match_state = true,
	match_finished = true, match_event = true, matchmaker_queued = true, matchmaker_removed = true,
	matchmaker_expired = true, matchmaker_failed = true, vote_start = true, vote_tally = true,
	vote_result = true, vote_vetoed = true, vote_cast_ok = true, vote_veto_ok = true,
	chat_joined = true, chat_left = true, chat_message = true, dm_sent = true,
	dm_message = true, reconnecting = true, reconnected = true, rejoin_failed = true,
	tokens = true, auth_expired = true, request_failed = true, plane = true,
	input_carrier = true, inputs_refused = true, messages_dropped = true, malformed = true,
	reconcile = true, log = true, recording_failed = true, replay_ended = true,
}

return names
