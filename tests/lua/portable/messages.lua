local json = require("asobi.json")
local t = require("harness")

t.test("messages: a reply goes to its callback, and is an event only without one", function()
	local realtime = t.connected()
	local log = t.record(realtime, "world_list", "error")
	assert(t.ok(realtime.list_worlds, realtime, "arena").worlds)
	local _, reason = t.await(realtime.find_or_create_world, realtime, "no such mode")
	t.equal({ type(reason), log }, { "string", {} })
	realtime:list_worlds()
	assert(t.heard(log, "world_list")[2].worlds)
	realtime:find_or_create_world("no such mode")
	t.equal(t.heard(log, "error")[2].reason, reason)
end)

t.test("messages: an RPC's error is the server's object", function()
	local realtime = t.connected()
	local _, err = t.await(realtime.rpc, realtime, "no.such", {})
	t.equal({ err.code, type(err.message) }, { "rpc.unknown_method", "string" })
end)

t.test("messages: a direct message reaches the other player", function()
	local sender, receiver = t.connected(), t.connected()
	local log = t.record(receiver, "dm_message")
	t.ok(sender.send_dm, sender, receiver.local_player_id, "héllo")
	t.equal(t.heard(log, "dm_message")[2].content, "héllo")
end)

t.test("messages: what cannot be sent is told to the callback, or else as an event", function()
	local realtime = t.guest().realtime
	local log = t.record(realtime, "request_failed", "error")
	t.equal(select(2, t.await(realtime.join_world, realtime, "w")), require("host").not_connected)
	t.equal(select(2, t.await(realtime.rpc, realtime, "m", {})).code, "invalid_state")
	t.equal({ realtime:send_world_input({}) }, { nil, "invalid_state" })
	realtime:leave_world()
	t.contains(t.heard(log, "request_failed")[2].error, "connect first")
	t.equal(#log, 1)
	realtime:send_chat_message("global:lobby", ("x"):rep(2001))
	t.equal(t.heard(log, "error")[2].reason, "limit")
	t.raises("opts.mode", realtime.add_to_matchmaker, realtime, { "duel" })
end)

t.sandbox_test("messages: each type has its event", function()
	local realtime = t.connected()
	local pairs_of_names = [[
		error=error session.heartbeat=heartbeat match.state=match_state match.matched=match_matched
		match.joined=match_joined match.left=match_left match.finished=match_finished match.list=match_list
		match.matchmaker_expired=matchmaker_expired match.matchmaker_failed=matchmaker_failed
		match.vote_start=vote_start match.vote_tally=vote_tally match.vote_result=vote_result
		match.vote_vetoed=vote_vetoed matchmaker.queued=matchmaker_queued matchmaker.removed=matchmaker_removed
		chat.joined=chat_joined chat.left=chat_left chat.message=chat_message dm.sent=dm_sent dm.message=dm_message
		presence.updated=presence_changed notification.new=notification game.error=game_error
		game.message=game_message module.event=module_event vote.cast_ok=vote_cast_ok vote.veto_ok=vote_veto_ok
		world.ack=world_ack world.terrain=world_terrain world.list=world_list world.joined=world_joined
		world.left=world_left world.phase_changed=phase_changed world.finished=world_finished
	]]
	local broadcasts = t.record(realtime, "match_event", "world_event")
	for name, event in pairs_of_names:gmatch("(%S+)=(%S+)") do
		local log = t.record(realtime, event)
		t.push(realtime, { type = name, payload = { tick = 3, seq = 4 } })
		t.equal(t.heard(log, event)[2], { tick = 3, seq = 4 })
	end
	t.push(realtime, { type = "match.goal", payload = { by = "a" } })
	t.push(realtime, { type = "world.rain.start" })
	t.heard(broadcasts, "world_event")
	t.equal(broadcasts, { { "match_event", "goal", { by = "a" } }, { "world_event", "rain.start", {} } })
end)

t.sandbox_test("messages: a script's message and its twin arrive once", function()
	local realtime = t.connected()
	local log = t.record(realtime, "game_message")
	t.enter(realtime, "idle")
	realtime:send_world_input({ kind = "say", message = "once" })
	t.heard(log, "game_message")
	t.ok(realtime.send_heartbeat, realtime)
	t.equal({ #log, log[1][2].message }, { 1, "once" })
end)

t.sandbox_test("messages: two players are matched, and chat", function()
	local one, other = t.connected(), t.connected()
	local log = t.record(one, "match_matched", "match_state", "chat_message")
	one:add_to_matchmaker("duel")
	other:add_to_matchmaker({ mode = "duel" })
	t.heard(log, "match_matched")
	assert(t.heard(log, "match_state")[2].players[other.local_player_id])
	t.equal(one:send_match_input({ dx = 1 }), true)
	t.ok(one.join_chat, one, "global:lobby")
	t.ok(other.join_chat, other, "global:lobby")
	other:send_chat_message("global:lobby", "gg")
	t.equal(t.heard(log, "chat_message")[2].content, "gg")
end)

t.sandbox_test("messages: an RPC's values survive the socket", function()
	local realtime = t.connected()
	local echo = t.ok(realtime.rpc, realtime, "sandbox.echo", { list = json.array(), map = {}, nan = 0 / 0 })
	t.equal({ json.encode(echo.list), json.encode(echo.map), echo.nan }, { "[]", "{}", json.null })
end)
