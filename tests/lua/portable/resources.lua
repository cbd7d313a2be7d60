local host = require("host")
local t = require("harness")

local jit = rawget(_G, "jit")

t.test("resources: 1,000 clients come and go", function()
	local before = t.threads()
	for round = 1, 1000 do
		local client = host.new_client({ url = t.url })
		t.equal(client.realtime:status().connection, "disconnected")
		if round % 2 == 0 then
			client:destroy()
		elseif round % 50 == 1 then
			t.update()
			collectgarbage()
		end
	end
	t.wait(function()
		collectgarbage()
		return t.threads() <= before
	end)
end)

local function garbage_of_steady_frames(fields)
	local realtime, updates, input, status = t.connected(fields), 0, { kind = "move", dx = 0.5, dy = 0 }, {}
	realtime:on("entity_updated", function(_, _, changed) updates = updates + (changed[1] and 1) end)
	-- Lua 5.1 cannot tell that a tick's handler takes no payload.
	if jit then
		realtime:on("tick", function() end)
	end
	realtime:set_motion({})
	t.enter(realtime, "crowd")
	local stats = {}
	local function frame()
		t.update()
		input.dx = -input.dx
		realtime:send_world_input(input)
		realtime:status(status)
		realtime:stats(stats)
		realtime:column("x")
		realtime:smoothed("x")
		realtime:smoothed_entity("n1")
		realtime:ids()
		host.sleep(0.005)
	end
	-- A new mix of changed fields, or a newly compiled trace, takes memory once. So one clean stretch is sought.
	local least = math.huge
	for _ = 1, 100 do
		local goal, before = updates + 1200, collectgarbage("count")
		collectgarbage("stop")
		for _ = 1, 2000 do
			frame()
			if updates >= goal then
				break
			end
		end
		least = math.min(least, math.abs(collectgarbage("count") - before) * 1024)
		collectgarbage("restart")
		assert(updates >= goal)
		if least == 0 then
			break
		end
	end
	return least
end

t.sandbox_test("resources: steady frames of 400 entities make no garbage, input included", function()
	t.equal(garbage_of_steady_frames({}), 0)
	t.equal(garbage_of_steady_frames({ request_datagram = true }), 0)
end)

if jit then
	t.sandbox_test("resources: nor do they where LuaJIT only interprets", function()
		jit.off()
		jit.flush()
		local _, garbage = pcall(garbage_of_steady_frames, { request_binary_wire = true })
		jit.on()
		t.equal(garbage, 0)
	end)
end
