local asobi = require("asobi")
local t = require("harness")

t.test("blocking: a game in the official style signs in, connects and queues", function()
	local address = t.client()
	local client = t.client({ host = address.host, port = address.port, use_ssl = address.use_ssl })
	t.equal(client.ws_url, client.base_url:gsub("^http", "ws") .. "/ws")
	local data, err = asobi.auth.guest(client, asobi.device.generate())
	t.equal({ err, data.created, client.session_token }, { nil, true, data.access_token })
	t.equal(client.realtime:connect(), true)
	local log = t.record(client.realtime, "connected")
	t.heard(log, "connected")
	t.equal(client.realtime.local_player_id, client.player_id)
	t.equal(select(2, asobi.matchmaker.status(client, "no such ticket")).status_code, 404)
	assert(asobi.auth.logout(client))
	t.equal({ client.session_token, client.refresh_token, client.player_id }, {})
end)

t.test("blocking: addresses are taken as people write them", function()
	t.equal(asobi.new().base_url, "http://localhost:8084")
	t.equal(asobi.new({ host = "::1", port = "443", use_ssl = true }).ws_url, "wss://[::1]:443/ws")
	local client = asobi.new({ url = " https://localhost/game/ " })
	t.equal({ client.host, client.port, client.ws_url }, { "localhost", 443, "wss://localhost/game/ws" })
end)

t.test("blocking: a server that is not there gives status 0, and base_url can be changed", function()
	local listener = require("socket").bind("127.0.0.1", 0)
	local _, port = listener:getsockname()
	listener:close()
	local client = t.client({ host = "127.0.0.1", port = port })
	local data, err = asobi.auth.login(client, "a", "b")
	t.equal({ data, err.status_code, err.code }, { nil, 0, "network" })
	client.session_token = "token"
	local log = t.record(client.realtime, "disconnected", "error")
	local ok, message = client.realtime:connect()
	client:update()
	t.equal({ ok, type(message), log }, { false, "string", {} })
	client.base_url = t.url
	assert(asobi.auth.guest(client, asobi.device.generate()))
end)

t.test("blocking: with a callback, a server that never answers holds nothing up", function()
	local listener = require("socket").bind("127.0.0.1", 0)
	local client = t.client({ host = "127.0.0.1", port = select(2, listener:getsockname()), request_timeout_ms = 100 })
	t.equal(select(2, t.await(asobi.auth.login, client, "a", "b")).code, "timeout")
	client.session_token = "token"
	t.equal(select(3, t.await(client.realtime.connect, client.realtime)).code, "timeout")
	listener:close()
end)

t.test("blocking: a call inside a handler leaves the batch whole", function()
	local realtime, client = t.connected()
	local names = {}
	realtime:on("entity_added", function(id)
		names[id] = assert(asobi.players.get_self(client)).id
	end)
	t.enter(realtime, "arena")
	t.wait(function() return #realtime:ids() > 30 end)
	for _, id in ipairs(realtime:ids()) do
		t.equal(names[id], client.player_id)
	end
end)
