local host = require("host")
local t = require("harness")

local jit = rawget(_G, "jit")

local function descriptors()
	local count = 0
	for number = 0, 1023 do
		local file = io.open("/proc/self/fdinfo/" .. number)
		count = count + (file and file:close() and 1 or 0)
	end
	return count
end

--- Each gives a client in another state.
local STATES = {
	function()
		local client = host.new_client({ url = t.url })
		t.equal(client.realtime:status().connection, "disconnected")
		return client
	end,
	function()
		local client = host.new_client({ url = t.url })
		client.http.get(client, "/sandbox/counters", function() end)
		return client
	end,
	function()
		return host.freelay.new({ app_id = "cycles", broker_urls = t.broker_urls })
	end,
	function()
		local client = host.new_client({ url = t.url })
		client.auth.login(client, "name", nil, function() client:destroy() end)
		client:update()
		return client
	end,
}

t.sandbox_test("resources: 1,000 clients come and go, and leave no thread or descriptor", function()
	local threads, open = t.threads(), descriptors()
	for round = 0, 999 do
		local client = STATES[round % #STATES + 1]()
		if round % 3 > 0 then
			client:destroy()
		elseif round % 30 == 0 then
			t.update()
			collectgarbage()
		end
		if round % 100 == 0 then
			select(2, t.connected()):destroy()
			t.lobby(t.relay()).session.client:destroy()
		end
	end
	t.wait(function()
		collectgarbage()
		return t.threads() <= threads and descriptors() <= open
	end)
end)

t.sandbox_test("resources: a server that has stalled holds up no call", function()
	local realtime, client = t.connected()
	local outcomes = {}
	realtime:simulate_link({ delay_ms = 60000 })
	realtime:connect(function(ok) outcomes.connect = ok end)
	client.economy.get_wallets(client, function(_, err) outcomes.request = err.code end)
	t.update()
	t.equal(outcomes, {})
	client:destroy()
	t.update()
	t.equal(outcomes, { connect = false, request = "disconnected" })
end)

t.sandbox_test("resources: while the game loads nothing is called, and then each entity is updated once", function()
	local realtime, updates, count = t.connected(), {}, 0
	t.enter(realtime, "crowd")
	t.wait(function() return #realtime:ids() > 400 end)
	realtime:on("entity_updated", function(id)
		assert(not updates[id])
		updates[id], count = true, count + 1
	end)
	host.sleep(0.5)
	t.settle(realtime)
	t.equal(count, 0)
	t.update()
	assert(count > 0 and realtime:status().connection == "connected")
end)

t.sandbox_test("resources: what is past a limit is counted or named", function()
	local realtime, client = t.connected(nil, { max_queued_bytes = 20000, max_message_bytes = 20000 })
	local log, dropped = t.record(realtime, "notification"), 0
	realtime:on("messages_dropped", function(count) dropped = dropped + count end)
	for _ = 1, 10 do
		t.push(realtime, { type = "notification.new", payload = { text = ("x"):rep(5000) } })
	end
	t.settle(realtime)
	t.wait(function() return #log + dropped == 10 end)
	assert(dropped > 0)
	t.equal(select(2, t.await(client.storage.put_save, client, "big", { text = ("x"):rep(30000) })).code, "limit")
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
	t.lobby(t.relay())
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
