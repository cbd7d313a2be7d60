local asobi = require("asobi.client")
local t = require("harness")

local host, port = t.url:match("//(.*):(%d+)")

t.test("official: the client has every module and function of the official SDK", function()
	local client = asobi.create("localhost")
	t.equal({ client.base_url, client.ws_url }, { "http://localhost:8084", "ws://localhost:8084/ws" })
	for module, names in pairs({
		auth = "register login oauth guest guest_device upgrade_guest link_provider unlink_provider refresh logout",
		players = "get get_self update erase_self",
		matchmaker = "add status cancel",
		matches = "list get",
		worlds = "list get create",
		leaderboards = "get_top get_around_player get_around_self submit_score",
		economy = "get_wallets get_history get_store purchase",
		inventory = "list consume",
		iap = "verify_apple verify_google",
		social = [[get_friends add_friend accept_friend block_friend remove_friend create_group get_group join_group
			leave_group get_chat_history]],
		dm = "send history",
		tournaments = "list get join",
		notifications = "list mark_read delete",
		storage = "list_saves get_save put_save list_storage get_storage put_storage delete_storage",
		votes = "list_for_match get",
		http = "get post put delete",
		realtime = [[connect reauth disconnect on update send_heartbeat ping rpc list_matches find_or_create_match
			join_match send_match_input leave_match add_to_matchmaker quick_play remove_from_matchmaker join_chat
			send_chat_message leave_chat send_dm update_presence cast_vote cast_veto list_worlds create_world
			find_or_create_world join_or_host join_world send_world_input leave_world]],
	}) do
		for name in names:gmatch("%S+") do
			assert(type(client[module][name]) == "function", module .. "." .. name)
		end
	end
end)

t.test("official: optional arguments may be left out before the callback", function()
	local client = t.guest()
	assert(t.ok(client.matches.list, client).matches and t.ok(client.inventory.list, client).items)
	assert(t.ok(client.tournaments.list, client).tournaments and t.ok(client.notifications.list, client).notifications)
	assert(t.ok(client.worlds.list, client, "arena").worlds and t.ok(client.dm.history, client, t.guest().player_id))
	t.equal(select(2, t.await(client.http.delete, client, "/api/v1/nothing")).status_code, 404)
end)

t.sandbox_test("official: quick_start signs in, queues and plays, with its client thrown away", function()
	local log, options = {}, { host = host, port = tonumber(port), ssl = false, mode = "solo" }
	for _, name in ipairs({ "on_signed_in", "on_queued", "on_matched", "on_state", "on_failed" }) do
		options[name] = function(value)
			log[#log + 1] = { name, value }
		end
	end
	local script = engine.new_script()
	engine.as(script, asobi.quick_start, options)
	collectgarbage()
	t.heard(log, "on_state")
	t.equal({ log[1][1], log[1][2].player_id ~= nil, log[2][1], log[3][1] }, {
		"on_signed_in", true, "on_queued", "on_matched",
	})
	script.is_deleted, log, options.mode = true, {}, "no such mode"
	local client = asobi.quick_start(options)
	t.equal(type(t.heard(log, "on_failed")[2].reason), "string")
	client:destroy()
	t.raises("opts.host", asobi.quick_start, {})
end)

t.test("official: a second connect changes nothing, and ping and reauth work", function()
	local realtime = t.guest().realtime
	t.equal({ t.await(realtime.ping, realtime) }, { nil, "not connected" })
	local log = t.record(realtime, "connected", "disconnected", "error")
	realtime:connect()
	t.heard(log, "connected")
	realtime:connect()
	realtime:reauth()
	assert(t.ok(realtime.ping, realtime) >= 0)
	t.equal(#log, 1)
end)

t.test("official: a connection that fails is an error event, and a refused token is auth_expired", function()
	local client = t.client()
	local log = t.record(client.realtime, "error", "auth_expired", "disconnected")
	client.realtime:connect()
	t.contains(t.heard(log, "error")[2].error, "sign in")
	client.set_tokens("stale")
	client.realtime:connect()
	t.heard(log, "auth_expired")
	t.heard(log, "disconnected")
end)

t.sandbox_test("official: a request whose tokens cannot be renewed fails as auth_expired", function()
	local client = t.guest()
	t.set({ revoke_tokens = true })
	local _, err = t.await(client.economy.get_wallets, client)
	t.equal({ err.status_code, err.error }, { 401, "auth_expired" })
end)

t.test("official: an unknown event raises an error, and none that the SDK fires does", function()
	local realtime, file = t.client().realtime, assert(io.open("asobi/core/events.lua"))
	local source = file:read("*a")
	file:close()
	for _, call in ipairs({ "emit", "counted", "failed" }) do
		for event in source:gmatch(call .. '%("([%w_]+)"') do
			realtime:on(event, print)
		end
	end
	for _, event in pairs(require("asobi.core.events").BY_TYPE) do
		realtime:on(event, print)
	end
	assert(realtime.callbacks.replay_ended)
	t.raises("match_started", realtime.on, realtime, "match_started", print)
end)

t.sandbox_test("official: a null is nil, as from the engine's json.decode", function()
	local realtime, null = t.connected(nil, { keep_nulls = false }), asobi.json.null
	t.equal(t.ok(realtime.rpc, realtime, "sandbox.echo", { none = null, some = { 1, null } }), { some = { 1 } })
	local world = t.enter(realtime, "idle")
	t.set({ spawn_entity = { world = world, id = "e", fields = { x = 150, y = 150, owner = "ann" } } })
	local entity = t.wait(function() return realtime.entities.e end)
	t.set({ set_entity = { world = world, id = "e", fields = { owner = null } } })
	t.wait(function() return entity.owner == nil end)
end)
