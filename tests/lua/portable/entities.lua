local json = require("asobi.json")
local t = require("harness")

local function count(entities)
	local total = 0
	for _ in pairs(entities) do
		total = total + 1
	end
	return total
end

for name, fields in pairs({
	JSON = {},
	binary = { request_binary_wire = true },
	datagram = { request_datagram = true },
}) do
	t.test("entities: the player moves, and the events add up to the registry, by " .. name, function()
		local realtime, mirror = t.connected(fields), {}
		realtime:on("entity_added", function(id, state)
			assert(not mirror[id] and realtime.entities[id] == state)
			mirror[id] = json.decode(json.encode(state))
		end)
		realtime:on("entity_updated", function(id, state, changed)
			assert(changed[1] and realtime.entities[id] == state)
			for _, field in ipairs(changed) do
				mirror[id][field] = state[field]
			end
		end)
		realtime:on("entity_removed", function(id)
			assert(mirror[id] and not realtime.entities[id])
			mirror[id] = nil
		end)
		t.enter(realtime, "arena")
		t.equal(realtime.wire, name == "JSON" and "json" or "binary")
		local me = realtime.entities[realtime.local_player_id]
		local start = me.x
		t.equal(realtime:send_world_input({ kind = "move", dx = 7, dy = 0 }), 1)
		t.wait(function() return math.abs(me.x - start - 7) < 0.1 and count(mirror) > 30 end)
		if name == "datagram" then
			t.wait(function() return realtime:stats().pose_datagrams > 20 end)
			t.equal(realtime:status().plane, "active")
		end
		t.equal(mirror, realtime.entities)

		local left
		realtime:on("world_left", function() left = { count(realtime.entities) } end)
		realtime:leave_world()
		t.equal(t.wait(function() return left end), { 0 })
		t.equal(mirror, {})
	end)
end

t.test("entities: at an ack the registry has the input's effect", function()
	local realtime, seen = t.connected(), nil
	t.enter(realtime, "arena")
	local me = realtime.entities[realtime.local_player_id]
	local start = me.x
	realtime:on("world_ack", function(ack) seen = { ack.seq, math.floor(me.x - start + 0.5) } end)
	realtime:send_world_input({ kind = "move", dx = 3, dy = 0 }, 412)
	t.equal(t.wait(function() return seen end), { 412, 3 })
end)

t.test("entities: ticks have payloads only for a handler that takes one", function()
	local realtime, ticks, payload = t.connected(), 0, nil
	realtime:on("tick", function(tick) ticks = ticks + (tick and 1) end)
	t.enter(realtime, "arena")
	t.wait(function() return ticks > 1 end)
	local raw_ticks = require("asobi.core.constants").switch.RAW_TICKS
	-- Lua 5.1 cannot count a handler's parameters.
	local is_blind = not debug.getinfo(count, "u").nparams
	t.equal(realtime.session.switches[raw_ticks], is_blind)
	local function with_payload(tick, frame)
		t.equal(frame.tick, tick)
		payload = frame.updates[1] and not frame.kf and frame or payload
	end
	realtime:on("tick", with_payload)
	assert(t.wait(function() return payload end).updates[1].op)
	realtime:off("tick", with_payload)
	t.equal(realtime.session.switches[raw_ticks], is_blind)
end)

t.test("entities: world_tick follows tick, unless the game asked for binary ticks", function()
	for _, fields in ipairs({ {}, { request_datagram = true }, { request_binary_wire = true } }) do
		local realtime = t.connected(fields)
		local log = t.record(realtime, "tick", "world_tick")
		t.enter(realtime, "arena")
		t.wait(function() return log[4] end)
		t.equal({ log[1][1], log[2][1] }, { "tick", fields.request_binary_wire and "tick" or "world_tick" })
		assert(log[1][3].updates)
	end
end)

t.test("entities: columns agree with the registry, and work without one", function()
	local realtime = t.connected()
	t.equal({ realtime:column("x") }, { {}, 0 })
	t.enter(realtime, "arena")
	t.wait(function() return count(realtime.entities) > 30 end)
	local ids, total = realtime:ids()
	local xs, absent = realtime:column("x"), realtime:column("absent")
	t.equal(total, count(realtime.entities))
	for index, id in ipairs(ids) do
		t.equal(xs[index], realtime.entities[id].x)
		assert(absent[index] ~= absent[index])
	end
	t.ok(realtime.leave_world, realtime)
	t.equal({ realtime:ids() }, { {}, 0 })

	local lean = t.connected(nil, { registry = false })
	t.ok(lean.create_world, lean, "arena")
	t.wait(function() return #lean:ids() > 30 end)
	local first = lean:column("x")[2]
	t.wait(function() return lean:column("x")[2] ~= first end)
	t.equal(lean.entities, {})
end)

t.sandbox_test("entities: every type of field arrives, and a list of changes can be kept", function()
	local realtime = t.connected()
	local world, log = t.enter(realtime, "idle"), t.record(realtime, "entity_updated")
	local fields = { x = 150, y = 150.5, name = "é", on = false, bag = { 1, { a = json.null } }, none = json.null }
	t.set({ spawn_entity = { world = world, id = "chest", fields = fields } })
	t.equal(t.wait(function() return realtime.entities.chest end), fields)
	t.set({ set_entity = { world = world, id = "chest", fields = { on = true } } })
	t.wait(function() return realtime.entities.chest.on end)
	t.set({ set_entity = { world = world, id = "chest", fields = { name = "b" } } })
	t.wait(function() return realtime.entities.chest.name == "b" end)
	t.equal({ log[1][4], log[2][4] }, { { "on" }, { "name" } })
end)

t.sandbox_test("entities: a match state comes after its entity changes and its tick", function()
	local realtime = t.connected()
	local log = t.record(realtime, "match_joined", "entity_added", "tick", "match_state")
	t.push(realtime, { type = "match.joined", payload = { match_id = "m" } })
	t.push(realtime, { type = "match.state", payload = { tick = 9, updates = { { op = "a", id = "e", x = 1 } } } })
	t.settle(realtime)
	t.heard(log, "match_state")
	t.equal({ log[1][1], log[2][1], log[3][1], log[3][2], log[4][1] }, {
		"match_joined", "entity_added", "tick", 9, "match_state",
	})
end)
