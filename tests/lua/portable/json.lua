local json = require("asobi.json")
local t = require("harness")

t.test("json: empty objects, empty arrays and null survive both ways", function()
	for _, text in ipairs({ "{}", "[]", "null", '[[],{},null,[null]]', '{"a":[]}', "false", '"é😀\\n\\u0000"' }) do
		t.equal(json.encode(json.decode(text)), text)
	end
	assert(json.decode("null") == json.null)
	t.equal({ json.encode({}), json.encode(json.array()), json.encode(nil) }, { "{}", "[]", "null" })
end)

t.test("json: whole numbers are integers, and NaN and the infinities are null", function()
	t.equal(json.encode({ 1, -0.5, 2 ^ 53, 0 / 0, 1 / 0, -1 / 0 }), "[1,-0.5,9007199254740992,null,null,null]")
	t.equal(json.decode(json.encode(0.1 + 0.2)), 0.1 + 0.2)
end)

t.test("json: a table with holes or mixed keys loses nothing", function()
	t.equal(json.decode(json.encode({ [1] = "a", [3] = "c", x = true })), { ["1"] = "a", ["3"] = "c", x = true })
end)

t.test("json: a large value outgrows the buffers", function()
	local rows = {}
	for index = 1, 5000 do
		rows[index] = { id = index, text = ("x"):rep(index % 130) }
	end
	t.equal(json.decode(json.encode(rows)), rows)
end)

t.test("json: what cannot be read or written is named", function()
	t.contains(select(2, json.decode("{nope")), "line 1 column 2")
	t.equal({ json.decode(7) }, { nil, "input must be a string" })
	t.raises("cannot encode function", json.encode, { print })
	t.raises("not UTF-8", json.encode, "\255")
	local loop = {}
	loop.self = loop
	t.raises("contains itself", json.encode, loop)
end)

t.sandbox_test("json: integers past 2^53 survive the socket and the registry", function()
	local limits = "[9007199254740993,-9007199254740993,9223372036854775807,-9223372036854775808]"
	local realtime, numbers = t.connected(), json.decode(limits)
	t.equal(json.encode(t.ok(realtime.rpc, realtime, "sandbox.echo", { n = numbers }).n), limits)
	local world = t.enter(realtime, "idle")
	t.set({ spawn_entity = { world = world, id = "e", fields = { x = 150, y = 150, n = numbers[1] } } })
	local entity = t.wait(function() return realtime.entities.e end)
	assert(entity.n == numbers[1] and entity.n ~= numbers[3])
	t.contains(entity.n, "9007199254740993")
end)
