local asobi = require("asobi")
local ffi = require("ffi")
local t = require("harness")

local json = asobi.json
local LIMITS = "[9007199254740993,-9007199254740993,9223372036854775807,-9223372036854775808]"

t.test("native: integers past 2^53 are int64_t, and smaller ones are numbers", function()
	local numbers = json.decode(LIMITS)
	assert(ffi.istype("int64_t", numbers[1]))
	t.equal(json.encode(numbers), LIMITS)
	t.equal(type(json.decode("9007199254740992")), "number")
	t.raises("past the largest", json.encode, ffi.new("uint64_t", 2 ^ 63))
end)

t.sandbox_test("native: they survive the socket and the registry", function()
	local realtime, numbers = t.connected(), json.decode(LIMITS)
	t.equal(json.encode(t.ok(realtime.rpc, realtime, "sandbox.echo", { n = numbers }).n), LIMITS)
	local world = t.enter(realtime, "idle")
	t.set({ spawn_entity = { world = world, id = "e", fields = { x = 150, y = 150, n = numbers[1] } } })
	t.equal(tostring(t.wait(function() return realtime.entities.e end).n), "9007199254740993LL")
end)

t.sandbox_test("native: a client that is collected is destroyed", function()
	local watcher = t.connected()
	local world = t.enter(watcher, "idle")
	local player_id = (function()
		local client = asobi.new({ url = t.url })
		assert(asobi.auth.guest(client, asobi.device.generate()) and client.realtime:connect())
		client.realtime:on("tick", function() return client end)
		assert(asobi.api.world.join(client, world))
		-- A compiled trace can keep a closure alive, so the one that is run often must not hold the client.
		local id = client.player_id
		t.wait(function() return watcher.entities[id] end)
		return client.player_id
	end)()
	t.wait(function()
		collectgarbage()
		return not watcher.entities[player_id]
	end)
end)

t.test("native: a Lua state can end with a live client, and the modules can be loaded again", function()
	for _ = 1, 3 do
		local thread = love.thread.newThread([[
			local url = ...
			for _ = 1, 2 do
				local asobi = require("asobi")
				client = asobi.new({ url = url })
				assert(asobi.auth.guest(client, asobi.device.generate()) and client.realtime:connect())
				for name in pairs(package.loaded) do
					package.loaded[name] = not name:find("^asobi") and package.loaded[name] or nil
				end
				collectgarbage()
			end
		]])
		thread:start(t.url)
		thread:wait()
		t.equal(thread:getError(), nil)
	end
end)

t.test("native: 1,000 clients come and go", function()
	local function threads()
		local status = io.open("/proc/self/status")
		return status and tonumber(status:read("*a"):match("Threads:%s*(%d+)")) or 0, status and status:close()
	end
	local before = threads()
	for round = 1, 1000 do
		local client = asobi.new({ url = t.url })
		t.equal(client.realtime:status().connection, "disconnected")
		if round % 2 == 0 then
			client:destroy()
		elseif round % 50 == 1 then
			collectgarbage()
		end
	end
	t.wait(function()
		collectgarbage()
		return threads() <= before
	end)
end)

local function garbage_of_steady_frames(fields)
	local realtime, updates, input, status = t.connected(fields), 0, { kind = "move", dx = 0.5, dy = 0 }, {}
	realtime:on("entity_updated", function(_, _, changed) updates = updates + (changed[1] and 1) end)
	realtime:on("tick", function() end)
	realtime:set_motion({})
	t.enter(realtime, "crowd")
	local stats = {}
	local function frame()
		realtime:update()
		input.dx = -input.dx
		realtime:send_world_input(input)
		realtime:status(status)
		realtime:stats(stats)
		realtime:column("x")
		realtime:smoothed("x")
		realtime:smoothed_entity("n1")
		realtime:ids()
		love.timer.sleep(0.005)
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

t.sandbox_test("native: steady frames of 400 entities make no garbage, input included", function()
	t.equal(garbage_of_steady_frames({}), 0)
	t.equal(garbage_of_steady_frames({ request_datagram = true }), 0)
end)

t.sandbox_test("native: nor do they where LuaJIT only interprets", function()
	jit.off()
	jit.flush()
	local _, garbage = pcall(garbage_of_steady_frames, { request_binary_wire = true })
	jit.on()
	t.equal(garbage, 0)
end)
