local t = require("harness")

--- A connection that has joined a world whose entities it has yet to be told of.
local function before_the_first_entities(mode)
	local realtime, client = t.connected()
	realtime:create_world(mode or "arena")
	return realtime, client
end

t.test("handlers: run in the order added, and can be added and removed meanwhile", function()
	local realtime, calls = t.connected(), {}
	local function second() calls[#calls + 1] = 2 end
	realtime:on("heartbeat", function()
		calls[#calls + 1] = 1
		realtime:off("heartbeat", second)
		realtime:on("heartbeat", function() calls[#calls + 1] = 3 end)
	end)
	realtime:on("heartbeat", second)
	realtime:send_heartbeat()
	t.wait(function() return calls[1] end)
	t.equal(calls, { 1, 2 })
	realtime:send_heartbeat()
	t.wait(function() return calls[3] end)
	t.equal(calls, { 1, 2, 1, 3 })

	realtime.callbacks = { world_list = {} }
	local log = t.record(realtime, "heartbeat")
	realtime:list_worlds()
	realtime:send_heartbeat()
	t.heard(log, "heartbeat")
	t.equal(#calls, 4)
end)

t.test("handlers: one that raises loses nothing, and update raises its error", function()
	local realtime, failures, heard = before_the_first_entities(), {}, {}
	realtime:on("entity_added", function() error("the game's own fault") end)
	realtime:on("entity_added", function(id) heard[id] = true end)
	t.wait(function() return #realtime:ids() > 30 end, function()
		failures[#failures + 1] = select(2, pcall(realtime.update, realtime))
	end)
	t.contains(failures[1], "the game's own fault")
	for index, id in ipairs(realtime:ids()) do
		assert(heard[id] and realtime.entities[id].x == realtime:column("x")[index])
	end
end)

t.sandbox_test("handlers: the updates go on to whoever is then listening, when one raises or hands over", function()
	local realtime, told, raised, handovers = t.connected(), {}, 0, 0
	t.enter(realtime, "crowd")
	local calls, once, twice = 0, nil, nil
	local function tell(id, state)
		assert(told[id] == nil, "told twice")
		told[id], calls = state, calls + 1
	end
	local function hand_over(from, to)
		if calls % 50 == 0 then
			realtime:on("entity_updated", to)
			realtime:off("entity_updated", from)
			handovers = handovers + 1
		end
		assert(calls % 7 ~= 0, "the game's own fault")
	end
	function once(id, state)
		tell(id, state)
		hand_over(once, twice)
	end
	function twice(id, state)
		tell(id, state)
		hand_over(twice, once)
	end
	realtime:on("entity_updated", once)
	t.wait(function() return handovers > 20 end, function()
		local before = {}
		for id, state in pairs(realtime.entities) do
			before[id] = state.x
		end
		told = {}
		local ok, cause = pcall(realtime.update, realtime)
		if not ok then
			raised = raised + 1
			t.contains(cause, "the game's own fault")
		end
		for id, x in pairs(before) do
			assert(told[id] or realtime.entities[id].x == x, id)
		end
	end)
	assert(raised > 0)
end)

t.sandbox_test("handlers: one that is taken out of `callbacks` hears no more of the batch", function()
	local realtime, calls, later = t.connected(), 0, 0
	t.enter(realtime, "crowd")
	realtime:on("entity_updated", function()
		calls = calls + 1
		realtime.callbacks = {}
		realtime:on("entity_updated", function()
			later = later + 1
			table.remove(realtime.callbacks.entity_updated)
		end)
	end)
	t.wait(function() return calls > 0 end)
	t.equal({ calls, later }, { 1, 1 })
end)

t.sandbox_test("handlers: an update inside each of 400 gives every event once", function()
	local realtime, added, updates = before_the_first_entities("crowd"), {}, 0
	realtime:on("entity_added", function(id)
		added[id] = (added[id] or 0) + 1
		realtime:update()
	end)
	realtime:on("entity_updated", function()
		updates = updates + 1
		realtime:update()
	end)
	t.wait(function() return updates > 1000 end)
	for index, id in ipairs(realtime:ids()) do
		t.equal({ added[id], realtime.entities[id].x }, { 1, realtime:column("x")[index] })
	end
end)

t.test("handlers: one can wait for a reply by updating", function()
	local realtime, reply = t.connected(), nil
	realtime:on("heartbeat", function() reply = t.ok(realtime.list_worlds, realtime) end)
	realtime:send_heartbeat()
	assert(t.wait(function() return reply end).worlds)
end)

t.test("handlers: a destroy inside one stops the batch and ends the requests", function()
	local realtime, client = before_the_first_entities()
	local calls, cause = 0, nil
	realtime:on("entity_added", function()
		calls = calls + 1
		realtime:list_worlds(function(_, reason) cause = reason end)
		client:destroy()
	end)
	t.equal(t.wait(function() return cause end), "disconnected")
	t.equal({ calls, realtime.entities, (realtime:ids()) }, { 1, {}, {} })
	t.contains(select(2, t.await(client.economy.get_wallets, client)).error, "destroyed")
	client:destroy()
end)

t.sandbox_test("handlers: a payload that nobody listens for is never converted", function()
	local realtime, converted = t.connected(), 0
	local handle, log = realtime.session.handle, t.record(realtime, "notification")
	local counting = setmetatable({}, {
		__index = function(_, method)
			converted = converted + (method == "payload" and 1 or 0)
			return function(_, ...) return handle[method](handle, ...) end
		end,
	})
	realtime.session.handle = counting
	realtime:list_worlds()
	for _, name in ipairs({ "match.state", "world.terrain", "world.rain", "notification.new" }) do
		t.push(realtime, { type = name, payload = { big = { 1, 2, 3 } } })
	end
	t.heard(log, "notification")
	t.equal(converted, 1)
end)
