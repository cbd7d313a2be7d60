local freelay = require("host").freelay
local json = require("asobi.json")
local t = require("harness")

--- Two clients' ends of a lobby in which they have met, and then the clients.
local function meeting(settings, other_settings)
	local one, other = t.relay(settings), t.relay(other_settings)
	local ours, theirs = t.lobby(one), t.lobby(other)
	t.wait(function() return ours.peers[other.profile.peer_id] and theirs.peers[one.profile.peer_id] end)
	return ours, theirs, one, other
end

local function delivered(from, to, data)
	local log = t.record(to, "message")
	assert(from:send(data))
	local received = t.heard(log, "message")[3]
	to:off("message")
	return received
end

t.sandbox_test("freelay channel: peers meet, talk and part", function()
	local one, other = t.relay(), t.relay()
	local ours = one:join("lobby")
	local log = t.record(ours, "joined", "peer_joined", "message", "peer_left", "left")
	assert(t.lobby(one) == ours)
	local theirs = t.lobby(other)
	local peer = t.heard(log, "peer_joined")[2]
	t.equal({ peer.peer_id, peer.public_key, peer.meta }, { other.profile.peer_id, other.profile.public_key, {} })
	assert(ours.peers[peer.peer_id] == peer and theirs:send({ hello = "wörld" }))
	assert(t.heard(log, "message")[2] == peer)
	t.equal(log[3][3], { hello = "wörld" })
	theirs:leave()
	assert(t.heard(log, "peer_left")[2] == peer)
	t.equal({ ours.peers, ours.channel_name, select(2, theirs:send(1)) == "not_found" }, { {}, "lobby", true })
	ours:leave()
	t.equal({ t.heard(log, "left")[2], log[1][1], #log }, { "left", "joined", 5 })
end)

t.sandbox_test("freelay channel: a client that is destroyed signs off", function()
	local ours, _, _, other = meeting()
	other:destroy()
	t.wait(function() return next(ours.peers) == nil end)
end)

t.sandbox_test("freelay channel: values keep their Godot types, both ways", function()
	local ours, theirs = meeting()
	local typed = freelay.typed
	local sent = {
		at = typed("Vector2", { 1.5, 2 }),
		tint = typed("Color", { 1, 0, 0, 1 }),
		scores = typed("Dictionary[String, int]", { ann = 3 }),
		none = typed("Array[Transform2D]", {}),
		slots = typed("Dictionary", { "first" }),
		keys = { [7] = "seven", [true] = false },
		empty = freelay.array(),
		null = freelay.null,
		far = math.huge,
	}
	local back = delivered(theirs, ours, delivered(ours, theirs, sent))
	t.equal(back, sent)
	for name, expected in pairs({
		at = "Vector2", scores = "Dictionary[String, int]", none = "Array[Transform2D]", slots = "Dictionary",
	}) do
		t.equal(freelay.type_of(back[name]), expected)
	end
	t.equal({ back.at.x, back.at.y, back.at.z, back.tint.a, json.encode(back.empty) }, { 1.5, 2, nil, 1, "[]" })
	local limits = "[9007199254740993,9223372036854775807,-9223372036854775808]"
	t.equal(json.encode(delivered(ours, theirs, json.decode(limits))), limits)
	t.equal(delivered(ours, theirs, { [typed("float", 0 / 0)] = 1, kept = 2 }), { kept = 2 })
end)

t.sandbox_test("freelay channel: what is sent is what Godot's var_to_bytes writes", function()
	local ours, theirs = meeting(nil, { raw_payloads = true })
	for bytes, value in pairs({
		["\2\0\0\0\1\0\0\0"] = 1,
		["\3\0\0\0\0\0\128\63"] = freelay.typed("float", 1),
		["\4\0\0\0\1\0\0\0a\0\0\0"] = "a",
		["\21\0\0\0\1\0\0\0a\0\0\0"] = freelay.typed("StringName", "a"),
		["\29\0\0\0\2\0\0\0\255\0\0\0"] = freelay.bytes("\255\0"),
		["\6\0\0\0\1\0\0\0\2\0\0\0"] = freelay.typed("Vector2i", { 1, 2 }),
	}) do
		assert(delivered(ours, theirs, value) == bytes)
	end
end)

t.sandbox_test("freelay channel: raw payloads are strings, and a mismatch is told", function()
	local ours, theirs = meeting({ raw_payloads = true }, { raw_payloads = true })
	assert(delivered(ours, theirs, "\255\0") == "\255\0" and delivered(ours, theirs, "") == "")
	t.contains(select(3, ours:send({})), "raw_payloads")
	local plain = t.relay()
	local log = t.record(plain, "undecodable")
	t.lobby(plain)
	ours:send("\255")
	assert(t.heard(log, "undecodable")[4] == "\255")
end)

t.sandbox_test("freelay channel: what cannot be sent is named", function()
	local lobby = t.relay():join("lobby")
	t.equal(select(2, lobby:send(("x"):rep(70000))), "limit")
	t.contains(select(3, lobby:send("\255")), "UTF-8")
	t.contains(select(3, lobby:send(freelay.typed("Vector3", { 1, 2 }))), "3 numbers")
	t.raises("cannot encode function", lobby.send, lobby, { print })
	t.raises("no type Vector5", freelay.typed, "Vector5", {})
	t.raises("from a string", freelay.bytes, {})
end)

--- Sends three messages that the other end then gets in one batch, and gives how many reached `handler`.
local function calls_in_one_batch(handler)
	local ours, theirs, _, other = meeting()
	local witness, calls = t.relay(), 0
	local seen = t.record(t.lobby(witness), "message")
	theirs:on("message", function(peer)
		calls = calls + 1
		handler(theirs, peer, other)
	end)
	for number = 1, 3 do
		ours:send(number)
	end
	t.wait(function() return seen[3] end, function() witness:update() end)
	t.wait(function() return calls > 0 end)
	return calls, ours, theirs
end

t.sandbox_test("freelay channel: a handler that leaves, mutes or destroys hears no more", function()
	t.equal(calls_in_one_batch(function(channel) channel:leave() end), 1)
	t.equal(calls_in_one_batch(function(_, _, client) client:destroy() end), 1)
	local muted
	local calls, ours, theirs = calls_in_one_batch(function(_, peer)
		muted = peer
		peer:mute()
	end)
	t.equal({ calls, muted:is_muted() }, { 1, true })
	theirs:off("message")
	muted:unmute()
	-- Once the cue is heard, the client's thread has been told too.
	local cues = t.record(ours, "message")
	theirs:send("cue")
	t.heard(cues, "message")
	local log = t.record(theirs, "message")
	ours:send("again")
	t.wait(function() return log[1] and log[#log][3] == "again" end)
end)

t.sandbox_test("freelay channel: messages arrive once and in order, past a handler that raises or updates", function()
	local ours, theirs, _, other = meeting()
	local count, failures = 0, {}
	theirs:on("message", function(_, number)
		count = number == count + 1 and number or math.huge
		assert(number ~= 500, "the game's own fault")
		other:update()
	end)
	for number = 1, 500 do
		assert(ours:send(number))
	end
	t.wait(function() return count == 500 end, function()
		failures[#failures + 1] = select(2, pcall(t.update))
	end)
	t.contains(failures[1], "the game's own fault")
end)
