local t = require("harness")

local LIFE = { "connected", "disconnected", "reconnecting", "reconnected", "rejoin_failed", "entity_removed" }

local function names(log)
	local seen = {}
	for _, entry in ipairs(log) do
		seen[#seen + 1] = entry[1] ~= seen[#seen] and entry[1] or nil
	end
	return seen
end

t.test("connection: disconnect fires at once and only once, and connect works again", function()
	local realtime = t.guest().realtime
	local log = t.record(realtime, unpack(LIFE))
	t.ok(realtime.connect, realtime)
	t.equal(t.heard(log, "connected")[2].player_id, realtime.client.player_id)
	t.enter(realtime, "arena")
	realtime:disconnect()
	t.equal(log[2], { "disconnected", "closed" })
	realtime:update()
	t.equal({ #log, realtime.entities, realtime:status().connection }, { 2, {}, "disconnected" })
	t.ok(realtime.connect, realtime)
	t.ok(realtime.connect, realtime)
	t.ok(realtime.send_heartbeat, realtime)
	t.equal({ #log, log[3][1], log[4][1] }, { 4, "connected", "connected" })
end)

t.test("connection: a bad token fails the connect with an error event, and no disconnected", function()
	local client = t.client()
	client[require("asobi.engine").token_field] = "stale"
	local log = t.record(client.realtime, "error", "disconnected")
	t.equal(t.await(client.realtime.connect, client.realtime), false)
	t.heard(log, "error")
	t.equal(log, { { "error", { reason = "invalid_token" } } })
end)

t.sandbox_test("connection: a cut is mended, and the entities keep their tables", function()
	local realtime = t.connected()
	t.enter(realtime, "idle")
	local id = t.wait(function()
		for id, state in pairs(realtime.entities) do
			if state.type == "npc" then
				return id
			end
		end
	end)
	local npc = realtime.entities[id]
	local log = t.record(realtime, "connected", "disconnected", "reconnecting", "reconnected", "rejoin_failed")
	t.set({ drop_sockets = true })
	t.heard(log, "reconnected")
	t.equal({ names(log), log[1][2] }, { { "reconnecting", "reconnected" }, 1 })
	assert(realtime.entities[id] == npc)
end)

t.sandbox_test("connection: a restart loses the world, and says so once the view is empty", function()
	local realtime = t.connected()
	t.enter(realtime, "idle")
	local log = t.record(realtime, unpack(LIFE))
	t.set({ restart = true })
	t.heard(log, "reconnected")
	t.equal(names(log), { "reconnecting", "entity_removed", "rejoin_failed", "reconnected" })
	t.equal(realtime.entities, {})
end)

t.sandbox_test("connection: with reconnects off, a cut ends the requests and fires disconnected", function()
	local realtime, cause = t.connected(nil, { reconnect_attempts = 0 }), nil
	local log = t.record(realtime, "disconnected")
	realtime:rpc("sandbox.never", {}, function(_, err) cause = err end)
	t.set({ drop_sockets = true })
	t.equal(t.heard(log, "disconnected")[2], "closed")
	t.equal(cause.code, "disconnected")
end)

t.sandbox_test("connection: the plane is turned on by a field, and says why it falls back", function()
	local realtime = t.connected({ request_binary_wire = true })
	t.enter(realtime, "arena")
	t.equal(realtime:status().plane_reason, "not_requested")
	local latest
	realtime:on("plane", function(state, why) latest = { state, why } end)
	realtime.request_datagram = true
	t.wait(function() return latest and latest[1] == "active" end)
	t.set({ block_udp = true })
	t.wait(function() return latest[1] == "degraded" end)
	t.equal(latest[2], realtime:status().plane_explanation)
end)

t.test("connection: input past the server's rate is refused and counted", function()
	local realtime = t.connected()
	t.enter(realtime, "arena")
	local log, refused = t.record(realtime, "inputs_refused"), 0
	for _ = 1, 200 do
		refused = refused + (select(2, realtime:send_world_input({})) == "rate_limited" and 1 or 0)
	end
	t.equal(t.heard(log, "inputs_refused")[2], refused)
end)
