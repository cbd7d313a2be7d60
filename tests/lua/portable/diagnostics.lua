local t = require("harness")

t.test("diagnostics: statistics count traffic, and the log tells of the connection", function()
	local realtime = t.guest().realtime
	local log = t.record(realtime, "log")
	realtime:set_log_level("debug")
	t.ok(realtime.connect, realtime)
	t.equal(type(t.heard(log, "log")[3]), "string")
	local stats = realtime:stats()
	assert(stats.round_trip_us > 0 and stats.socket.bytes_received > 0 and stats.http.messages_sent == 1)
	t.raises("log level", realtime.set_log_level, realtime, "loud")
end)

t.test("diagnostics: a simulated link holds messages until it is turned off", function()
	local realtime, reply = t.connected(), nil
	realtime:simulate_link({ delay_ms = 60000 })
	realtime:send_heartbeat(function(payload) reply = payload end)
	t.wait(function() return realtime:stats().simulator_held > 0 end)
	t.equal(reply, nil)
	realtime:simulate_link(nil)
	t.wait(function() return reply end)
	t.raises("loss", realtime.simulate_link, realtime, { loss = 2 })
end)

t.test("diagnostics: a recording plays back with no server", function()
	local path = os.tmpname()
	os.remove(path)
	local realtime, client = t.connected(nil, { record_path = path })
	t.enter(realtime, "arena")
	local player_id = client.player_id
	client:destroy()
	local replay = t.client({ replay_path = path }).realtime
	local log = t.record(replay, "world_joined", "entity_added", "replay_ended")
	t.equal(t.heard(log, "replay_ended")[2], nil)
	os.remove(path)
	t.equal({ log[1][1], log[2][1], replay.local_player_id }, { "world_joined", "entity_added", player_id })
end)
