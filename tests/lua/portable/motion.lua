local t = require("harness")

t.test("motion: smoothed positions move between ticks, in the order of the ids", function()
	local realtime = t.connected()
	t.raises("set_motion", realtime.smoothed, realtime, "x")
	realtime:set_motion({ fields = { { name = "y", velocity = "vy" }, { name = "x", velocity = "vx" } } })
	t.equal({ realtime:smoothed("x") }, { {}, 0 })
	t.enter(realtime, "arena")
	t.wait(function() return #realtime:ids() > 30 and realtime:clock().render_tick > 0 end)
	local raw, drawn
	t.wait(function()
		local old_raw, old_drawn = raw, drawn
		raw, drawn = realtime:column("x")[5], realtime:smoothed("x")[5]
		return raw == old_raw and drawn ~= old_drawn
	end)
	t.equal({ realtime:smoothed_entity(realtime:ids()[5]) }, { realtime:smoothed("y")[5], drawn })
	t.equal({ realtime:smoothed_entity("nobody") }, {})
	t.raises("fade_ms", realtime.set_motion, realtime, { fade_ms = "soon" })
end)

t.test("motion: replaying the inputs of each reconcile gives the predicted position", function()
	local realtime, predicted, confirmed_seq = t.connected(), nil, 0
	realtime:set_motion({ predict = true })
	realtime:on("reconcile", function(state, inputs, seq)
		for _, input in ipairs(inputs) do
			state.x = state.x + input.dx
		end
		assert(not predicted or math.abs(predicted[1] - state.x) < 1e-6)
		predicted, confirmed_seq = { state.x, state.y }, seq
		realtime:set_predicted(predicted, true)
	end)
	t.enter(realtime, "arena")
	t.wait(function() return predicted end)
	for _ = 1, 5 do
		assert(realtime:send_world_input({ kind = "move", dx = 2, dy = 0 }))
		predicted[1] = predicted[1] + 2
		realtime:set_predicted(predicted)
	end
	t.wait(function()
		return confirmed_seq == 5 and math.abs(realtime:smoothed_entity(realtime.local_player_id) - predicted[1]) < 0.01
	end)
	t.raises("asobi:", realtime.set_predicted, realtime, { 1 })
end)
