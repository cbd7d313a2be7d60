local api = require("asobi.api")
local json = require("asobi.json")
local t = require("harness")

local TOKEN = require("asobi.engine").token_field

local function new_name()
	return "u" .. require("asobi.engine").native.generate_device():gsub("%W", "")
end

t.test("rest: an account is registered, refreshed, left and entered again", function()
	local client, name = t.client(), new_name()
	local data = t.ok(client.auth.register, client, name, "long enough 1")
	t.equal({ client[TOKEN], client.refresh_token, client.player_id }, {
		data.access_token, data.refresh_token, data.player_id,
	})
	t.equal(t.ok(client.players.get_self, client).display_name, name)
	t.equal(t.ok(client.auth.refresh, client).refresh_token, client.refresh_token)
	assert(client.refresh_token ~= data.refresh_token)
	t.ok(client.auth.logout, client)
	t.equal({ client[TOKEN], client.refresh_token, client.player_id }, {})
	t.equal({ t.await(client.auth.logout, client) }, {})

	local _, err = t.await(client.auth.login, client, name, "not the password")
	t.equal({ err.status_code, err.code, type(err.error) }, { 401, "auth.invalid_credentials", "string" })
	t.equal(t.ok(client.auth.login, client, name, "long enough 1").player_id, data.player_id)
end)

t.test("rest: a guest is upgraded, and an account erased", function()
	local client = t.guest()
	local player_id = client.player_id
	t.equal(t.ok(client.auth.upgrade_guest, client, new_name(), "long enough 1").player_id, player_id)
	t.ok(client.players.erase_self, client, "long enough 1")
	t.equal({ client[TOKEN], client.player_id }, {})
end)

t.test("rest: tokens that the game writes are used, and a refresh token alone is enough", function()
	local first, second, third = t.guest(), t.client(), t.client()
	second[TOKEN] = first[TOKEN]
	t.equal(t.ok(api.players.get, second, first.player_id).id, first.player_id)
	third.refresh_token = first.refresh_token
	local log = t.record(third.realtime, "tokens")
	t.ok(third.economy.get_wallets, third)
	t.equal(t.heard(log, "tokens")[2], third.refresh_token)
	assert(third[TOKEN] and third.refresh_token ~= first.refresh_token)
end)

t.test("rest: stored values and names with odd characters come back as they went", function()
	local client, text = t.guest(), '{"empty":[],"none":null,"object":{},"text":"é \\" ? & #"}'
	t.ok(client.storage.put_save, client, "slot 1?&é", json.decode(text))
	local data = t.ok(client.storage.get_save, client, "slot 1?&é").data
	t.equal(data, json.decode(text))
	t.equal({ json.encode(data.empty), json.encode(data.object) }, { "[]", "{}" })
	t.equal(t.ok(client.storage.put_save, client, "level:1@b", {}).slot, "level:1@b")
	t.equal(#t.ok(client.storage.list_saves, client).saves, 2)
end)

t.test("rest: friends are asked and listed", function()
	local one, other = t.guest(), t.guest()
	t.ok(one.social.add_friend, one, other.player_id)
	t.equal(t.ok(one.social.get_friends, one).friends[1].friend_id, other.player_id)
	t.equal(t.ok(one.players.update, one, one.player_id, { display_name = "Zoë" }).display_name, "Zoë")
end)

t.sandbox_test("rest: a score is placed on its board", function()
	local client = t.guest()
	t.ok(client.leaderboards.submit_score, client, "lua", 42)
	t.equal(t.ok(client.leaderboards.get_around_self, client, "lua").entries[1].score, 42)
end)

t.test("rest: a call that is refused at once still reaches its callback, from an update", function()
	local client = t.client()
	local _, err = t.await(client.economy.get_wallets, client)
	t.equal({ err.status_code, err.code }, { 401, "unauthenticated" })
	_, err = t.await(client.auth.login, client, "name", nil)
	t.equal({ err.status_code, err.code }, { 0, "invalid_argument" })
	t.contains(err.error, "password")
	local lost = t.client({ url = "ftp://127.0.0.1" })
	t.contains(select(2, t.await(lost.auth.login, lost, "a", "b")).error, "url")
	t.raises("must be a client", client.auth.login, "name", "password")
end)

t.test("rest: any route can be called, and an unknown one has its status", function()
	local client = t.guest()
	assert(t.ok(client.http.get, client, "/api/v1/worlds", { mode = "arena" }).worlds)
	t.equal(select(2, t.await(client.http.get, client, "/api/v1/nothing")).status_code, 404)
	t.equal(client.http.error_of({ error = "flat" }, 400), { status_code = 400, code = "", error = "flat" })
	t.equal(client.http.error_of(nil, 502), { status_code = 502, code = "", error = "HTTP 502" })
end)

t.sandbox_test("rest: an expired token is refreshed, and a revoked one ends in auth_expired", function()
	local client = t.guest()
	local before, log = client[TOKEN], t.record(client.realtime, "auth_expired")
	t.set({ expire_tokens = true })
	t.ok(client.economy.get_wallets, client)
	assert(client[TOKEN] ~= before)
	t.set({ revoke_tokens = true })
	t.equal(select(2, t.await(client.economy.get_wallets, client)).status_code, 401)
	t.heard(log, "auth_expired")
	t.equal(client[TOKEN], nil)
end)

t.sandbox_test("rest: TLS works with the game's CA, and fails by name without it", function()
	local url = assert(os.getenv("TICKWIRE_TLS_URL"))
	local _, client = t.connected(nil, { url = url, ca_pem = os.getenv("TICKWIRE_CA_PEM") })
	assert(client.use_ssl)
	local doubter = t.client({ url = url })
	t.equal(select(2, t.await(doubter.auth.login, doubter, "a", "b")).code, "certificate")
	t.raises("use_ssl", t.client, { url = t.url, use_ssl = true })
end)
