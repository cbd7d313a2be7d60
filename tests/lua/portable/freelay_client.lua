local freelay = require("host").freelay
local t = require("harness")

local Profile = freelay.RelayProfile

t.sandbox_test("freelay client: it opens over each transport, closes and opens again", function()
	for _, url in ipairs(t.broker_urls) do
		local client = t.relay({ broker_urls = { url }, ca_pem = os.getenv("TICKWIRE_BROKER_CA_PEM") })
		local log, lobby = t.record(client, "opened", "closed"), t.lobby(client)
		local left = t.record(lobby, "left")
		t.equal({ log, client:status().state }, { { { "opened" } }, "open" })
		client:close()
		t.equal({ lobby:is_joined(), (lobby:send("late")) }, { false, false })
		t.equal({ t.heard(log, "closed")[3], #left }, { "local", 1 })
		assert(t.lobby(client) ~= lobby)
	end
end)

t.sandbox_test("freelay client: a refusal for good closes it, and the list is a fallback", function()
	local private = os.getenv("TICKWIRE_PRIVATE_BROKER_URL")
	local stranger = t.relay({ broker_urls = { private }, broker_username = "ann", broker_password = "wrong" })
	local log = t.record(stranger, "connection_failed", "closed")
	stranger:open()
	t.equal({ t.heard(log, "closed")[3], log[1][1], type(log[1][2]) }, { "refused", "connection_failed", "string" })
	t.lobby(t.relay({ broker_urls = private, broker_username = "ann", broker_password = "secret" }))
	local second = t.relay({ broker_urls = { private, t.broker_urls[1] } })
	log = t.record(second, "connection_failed")
	t.lobby(second)
	t.equal(#log, 1)
end)

t.sandbox_test("freelay client: a bad setting, signal or argument is named", function()
	t.raises("app_id", freelay.new, { broker_urls = t.broker_urls })
	t.raises("broker_urls", freelay.new, { app_id = "a" })
	for part, settings in pairs({
		["mqtt://"] = { broker_urls = { "localhost:1883" } },
		["broker_urls cannot be the number 7"] = { broker_urls = { 7 } },
		["no setting raw_payload"] = { raw_payload = true },
		["raw_payloads cannot be the string"] = { raw_payloads = "yes" },
		["no setting max_bytes"] = { outbound_limit = { max_bytes = 1 } },
		["max_bytes_per_sec cannot be the number -1"] = { outbound_limit = { max_bytes_per_sec = -1 } },
		["offline_buffer_size cannot be"] = { offline_buffer_size = 2 ^ 32 },
		["handshake_timeout_s"] = { handshake_timeout_s = 0 },
		["RelayProfile"] = { profile = {} },
	}) do
		t.raises(part, t.relay, settings)
	end
	local client = t.relay({ auto_accept_peers = true })
	t.equal(client.auto_accept_peers, true)
	t.raises("freelay.new", function() client.raw_payloads = true end)
	t.raises("opened, broker_lost", client.on, client, "open", print)
	t.raises("takes a string", client.join, client)
	t.equal({ select(3, client:connect_peer("nobody")), client:get_connection("nobody") }, { "invalid_argument" })
	client:destroy()
	t.raises("destroyed", client.open, client)
end)

t.sandbox_test("freelay client: what overflows or waits is counted", function()
	local offline = t.relay({ offline_buffer_size = 2 })
	local dropped = 0
	offline:on("reliable_dropped", function(count) dropped = dropped + count end)
	local lobby = offline:join("lobby")
	for number = 1, 5 do
		assert(lobby:send(number))
	end
	t.wait(function() return dropped == 3 end)
	local log = t.record(offline, "unreliable_dropped")
	lobby:send("gone", false)
	t.equal(t.heard(log, "unreliable_dropped")[2], 1)

	local limited = t.relay({ outbound_limit = { enabled = true, max_publishes_per_sec = 5, max_queued_reliable = 4 } })
	log, lobby = t.record(limited, "outbound_throttled", "reliable_dropped"), t.lobby(limited)
	for number = 1, 30 do
		lobby:send(number)
	end
	assert(t.heard(log, "outbound_throttled")[2] > 0 and t.heard(log, "reliable_dropped")[2] > 0)
end)

t.sandbox_test("freelay client: it has statistics and a log, and notices its twin", function()
	local client = t.relay()
	local log = t.record(client, "log", "duplicate_identity")
	client:set_log_level("info")
	t.lobby(client)
	t.equal(t.heard(log, "log")[2], "info")
	assert(client:stats().socket.bytes_sent > 0)
	t.lobby(t.relay({ profile = client.profile }))
	t.heard(log, "duplicate_identity")
end)

t.test("freelay profile: a seed gives one identity, which a file keeps", function()
	-- The first vector of RFC 8032.
	local function bytes(hex)
		return (hex:gsub("..", function(pair) return string.char(tonumber(pair, 16)) end))
	end
	local profile = assert(Profile.from_seed(bytes("9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60")))
	t.equal(profile.public_key, bytes("d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a"))
	assert(#profile.peer_id == 26 and Profile.generate().peer_id ~= Profile.generate().peer_id)
	t.contains(select(2, Profile.from_seed("short")), "32")

	local path = os.tmpname()
	assert(profile:save(path))
	t.equal(Profile.load_from(path).peer_id, profile.peer_id)
	assert(profile:save(path, "pässword"))
	t.equal(Profile.load_from(path, "pässword").peer_id, profile.peer_id)
	t.equal(select(3, Profile.load_from(path, "other")), "refused")
	t.equal(profile:save(path .. "/inside"), false)
	os.remove(path)
	t.equal(select(3, Profile.load_from(path)), "not_found")
end)
