local asobi = require("asobi.client")
local t = require("harness")

local DEVICE, AUTH = sys.get_save_file("asobi", "guest_device"), sys.get_save_file("asobi", "auth")

local function saving_client()
	return t.client({ save_refresh_token = true })
end

local function overwrite(path, text)
	local file = assert(io.open(path, "wb"))
	file:write(text)
	file:close()
end

t.test("saves: the official SDK's guest is the same player, and a new one is saved in its form", function()
	local client, id, secret = t.client(), asobi.device.generate()
	local player_id = t.ok(client.auth.guest, client, id, secret).player_id
	sys.save(DEVICE, { device_id = id, device_secret = secret })
	t.equal(t.ok(client.auth.guest_device, client).player_id, player_id)
	asobi.device.clear()
	assert(t.ok(client.auth.guest_device, client).player_id ~= player_id)
	local saved = sys.load(DEVICE)
	t.equal({ asobi.device.load_or_create() }, { saved.device_id, saved.device_secret, false })
	id = asobi.device.load_or_create({ app = "mine", file = "second" })
	t.equal(sys.load(sys.get_save_file("mine", "second")).device_id, id)
end)

t.test("saves: a damaged guest file is reported and never overwritten, and a failed write is reported", function()
	local client, path = t.client(), sys.get_save_file("asobi", "damaged")
	for _, text in ipairs({ "\0 not a save file", 'device_id = "only"' }) do
		overwrite(path, text)
		t.equal(select(2, t.await(client.auth.guest_device, client, { file = "damaged" })).code, "device_file_damaged")
		local file = assert(io.open(path, "rb"))
		assert(file:read("*a") == text and file:close())
	end
	t.ok(client.auth.guest_device, client, { file = "no/such/folder" })
	t.equal(client.device_error.code, "device_file_unwritten")
end)

t.test("saves: the game's own random bytes are written in base64", function()
	local id, secret = asobi.device.generate({ random_bytes = function(count) return ("\251\255o"):rep(count) end })
	t.equal({ id, secret }, { ("+/9v"):rep(5) .. "+w==", ("+/9v"):rep(10) .. "+/8=" })
end)

t.test("saves: the refresh token is read, kept up and wiped", function()
	sys.save(AUTH, { refresh_token = t.guest().refresh_token })
	local client = saving_client()
	local first = client.refresh_token
	t.ok(client.economy.get_wallets, client)
	assert(first and client.refresh_token ~= first)
	t.equal(saving_client().refresh_token, client.refresh_token)
	client.auth.refresh(client)
	local spent, session = client.refresh_token, client._session
	session.handle:wait((next(session.pending)))
	client:destroy()
	client = saving_client()
	assert(client.refresh_token ~= spent)
	t.ok(client.auth.logout, client)
	t.equal({ sys.load(AUTH), saving_client().refresh_token }, { { refresh_token = "" } })
	client.set_tokens("access", "refresh")
	t.equal({ client.access_token, saving_client().refresh_token }, { "access", "refresh" })
	client.clear_tokens()
	t.equal(saving_client().refresh_token, nil)
	overwrite(AUTH, "\0")
	t.equal(saving_client().refresh_token, nil)
	os.remove(AUTH)
end)

t.test("saves: a Freelay profile needs a path from sys.get_save_file", function()
	local profile = require("freelay.freelay").RelayProfile.generate()
	assert(profile:save(sys.get_save_file("mine", "profile")))
	t.raises("sys.get_save_file", profile.save, profile, "profile")
end)
