local t = require("harness")

t.sandbox_test("scenario: sign in, join, move with the plane on, survive a cut, chat over Freelay", function()
	local realtime = t.connected({ request_datagram = true })
	t.ok(realtime.find_or_create_world, realtime, "arena")
	local function move_with_the_plane_on()
		-- The server may have put the player back at the start. At an ack the registry has that.
		local acks, seq = t.record(realtime, "world_ack"), realtime:send_world_input({ kind = "move", dx = 0, dy = 0 })
		t.wait(function() return realtime:status().plane == "active" and acks[1] and acks[#acks][2].seq == seq end)
		local me = realtime.entities[realtime.local_player_id]
		local start, poses = me.x, realtime:stats().pose_datagrams
		assert(realtime:send_world_input({ kind = "move", dx = 3, dy = 0 }))
		t.wait(function() return math.abs(me.x - start - 3) < 0.02 and realtime:stats().pose_datagrams > poses end)
	end
	move_with_the_plane_on()
	local log = t.record(realtime, "reconnected")
	t.set({ drop_sockets = true })
	t.heard(log, "reconnected")
	move_with_the_plane_on()

	local ours, chat = t.lobby(t.relay()), t.record(t.lobby(t.relay()), "message")
	assert(ours:send("gg"))
	t.equal(t.heard(chat, "message")[3], "gg")
end)
