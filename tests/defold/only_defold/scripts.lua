local asobi = require("asobi.client")
local freelay = require("freelay.freelay")
local t = require("harness")

--- A callback that notes which script it ran as.
local function witness(log, name)
	return function()
		log[name] = engine.running() or "no script"
	end
end

t.sandbox_test("scripts: each callback runs as the script that gave it", function()
	local realtime, client = t.connected()
	local lobby, ran, scripts = t.lobby(t.relay()), {}, {}
	for name, give in pairs({
		event = function(callback) realtime:on("entity_added", callback) end,
		update = function(callback) realtime:on("entity_updated", callback) end,
		second_update = function(callback) realtime:on("entity_updated", callback) end,
		reply = function(callback) realtime:create_world("arena", callback) end,
		rest = function(callback) client.economy.get_wallets(client, callback) end,
		refused = function(callback) client.auth.login(client, "name", nil, callback) end,
		settled = function(callback) client.auth.logout(t.client(), callback) end,
		connect = function(callback) t.guest().realtime:connect(callback) end,
		signal = function(callback) lobby:on("peer_joined", callback) end,
	}) do
		scripts[name] = engine.new_script()
		engine.as(scripts[name], give, witness(ran, name))
	end
	t.lobby(t.relay())
	for name, script in pairs(scripts) do
		assert(t.wait(function() return ran[name] end) == script, name)
	end
end)

t.test("scripts: a handler that fires another script's is itself again afterwards", function()
	local realtime, game, menu, ran = t.connected(), engine.new_script(), engine.new_script(), {}
	engine.as(menu, realtime.on, realtime, "disconnected", witness(ran, "menu"))
	engine.as(game, realtime.on, realtime, "disconnected", witness(ran, "game"))
	engine.as(game, realtime.on, realtime, "entity_updated", function()
		-- As factory.create does, this runs another script's code at once.
		engine.as(engine.new_script(), realtime.disconnect, realtime)
		witness(ran, "after")()
	end)
	realtime:create_world("arena")
	t.wait(function() return ran.after end)
	assert(ran.menu == menu and ran.game == game and ran.after == game)
end)

t.test("scripts: the callbacks of one that is gone are dropped, and the others still run", function()
	local realtime, client = t.connected()
	local level, ran = engine.new_script(), {}
	engine.as(level, function()
		for _, event in ipairs({ "entity_updated", "tick", "notification" }) do
			realtime:on(event, function(_, _) ran[event] = true end)
		end
		realtime:create_world("arena", witness(ran, "reply"))
		client.auth.refresh(client, witness(ran, "rest"))
	end)
	level.is_deleted = true
	local token, log = client.refresh_token, t.record(realtime, "entity_updated", "notification")
	t.wait(function() return log[100] and client.refresh_token ~= token and not realtime.callbacks.tick end)
	t.equal({ ran, #realtime.callbacks.entity_updated, #realtime.callbacks.notification }, { {}, 1, 1 })
	t.equal(realtime.session.switches[require("asobi.core.constants").switch.RAW_TICKS], false)
end)

t.sandbox_test("scripts: a busy client lasts as long as its script, with nothing holding it", function()
	local watcher, lobby = t.connected(), t.lobby(t.relay())
	local world, level, player_id = t.enter(watcher, "idle"), engine.new_script(), nil
	engine.as(level, function()
		local client = asobi.create({ url = t.url, save_refresh_token = false })
		local id, secret = asobi.device.generate()
		client.auth.guest(client, id, secret, function(data)
			player_id = data.player_id
			client.realtime:connect()
			client.realtime:join_world(world)
		end)
		local relay = freelay.new({ app_id = lobby.session.client.app_id, broker_urls = t.broker_urls })
		relay:open()
		relay:join("lobby")
	end)
	local function frame()
		collectgarbage()
		t.update()
	end
	t.wait(function() return watcher.entities[player_id] and next(lobby.peers) end, frame)
	level.is_deleted = true
	t.wait(function() return not watcher.entities[player_id] and not next(lobby.peers) end, frame)
end)

t.test("scripts: a client that a module holds outlives the script that connected it", function()
	local loader = engine.new_script()
	local realtime = engine.as(loader, t.connected)
	loader.is_deleted = true
	t.update()
	collectgarbage()
	local log = t.record(realtime, "heartbeat")
	realtime:send_heartbeat()
	t.heard(log, "heartbeat")
end)

t.test("scripts: an error in a callback is logged, and the other clients are still updated", function()
	local first, second = t.client(), t.client()
	local ran = {}
	first.auth.logout(first, function() error("the game's own fault") end)
	second.auth.logout(second, witness(ran, "second"))
	t.contains(engine.frame(), "the game's own fault")
	t.equal({ ran.second == engine.running(), engine.frame() }, { true })
end)
