local asobi = require("asobi")
local t = require("harness")

local files, ID, SECRET = love.filesystem, "MDEyMzQ1Njc4OWFiY2RlZg==", ("A+/9"):rep(10) .. "abc="
local OPTIONS = { file = "test_device" }

t.test("device: the first start saves the official form, and the next is the same guest", function()
	asobi.device.clear()
	local first = assert(asobi.auth.guest_device(t.client()))
	assert(files.read("guest_device"):find("^asobi%-device%-v2\n[%w+/]+==\n[%w+/]+=\n$"))
	local client = t.client()
	t.equal(t.ok(asobi.auth.guest_device, client).player_id, first.player_id)
	t.equal({ first.created, client.device_collision, client.device_error }, { true })
	asobi.device.clear()
	assert(asobi.auth.guest_device(client).player_id ~= first.player_id)
end)

t.test("device: both forms are read as editors save them, and left as they are", function()
	for _, lines in ipairs({ { "asobi-device-v2", ID, SECRET }, { ID, SECRET } }) do
		for _, newline in ipairs({ "\n", "\r\n", "\r", " \t\n", "\n\n" }) do
			for _, form in ipairs({ "%s", "\239\187\191%s", "%s" .. newline:rep(3) }) do
				local text = form:format(table.concat(lines, newline))
				files.write(OPTIONS.file, text)
				t.equal({ asobi.device.load_or_create(OPTIONS) }, { ID, SECRET, false })
				t.equal(files.read(OPTIONS.file), text)
			end
		end
	end
end)

t.test("device: a damaged file is reported and never overwritten", function()
	for text, cause in pairs({
		["asobi-device-v2\n" .. ID .. "\n"] = "lacks",
		["asobi-device-v2\n" .. ID .. "\n" .. SECRET:sub(1, 30)] = "base64",
		[""] = "lacks",
		["asobi-device-v3\n" .. ID .. "\n" .. SECRET] = "base64",
		["\255\254" .. (ID .. "\n" .. SECRET):gsub(".", "%0\0")] = "UTF-8",
	}) do
		files.write(OPTIONS.file, text)
		local data, err = asobi.auth.guest_device(t.client(), OPTIONS)
		t.equal({ data, err.code, (files.read(OPTIONS.file)) }, { nil, "device_file_damaged", text })
		t.contains(err.error, cause)
		t.contains(err.error, OPTIONS.file)
	end
	t.equal(select(2, t.await(asobi.auth.guest_device, t.client(), OPTIONS)).code, "device_file_damaged")
	files.createDirectory("a_folder")
	t.equal(select(4, asobi.device.load_or_create({ file = "a_folder" })).code, "device_file_damaged")
end)

t.test("device: a failed write is reported, and the guest still plays", function()
	local client = t.client()
	assert(asobi.auth.guest_device(client, { file = "no/such/folder" }))
	t.equal(client.device_error.code, "device_file_unwritten")
end)

t.test("device: the game's own store and random source are used, and a repeat is noticed", function()
	local saved, bytes = {}, asobi.device.generate():rep(2)
	local options = {
		random_bytes = function(count) return bytes:sub(1, count) end,
		store = {
			read = function(name) return saved[name] end,
			write = function(name, text)
				saved[name] = text
				return true
			end,
			remove = function(name) saved[name] = nil end,
		},
	}
	local first, second = t.client(), t.client()
	assert(asobi.auth.guest_device(first, options))
	t.contains(saved.guest_device, love.data.encode("string", "base64", bytes:sub(1, 32)))
	asobi.device.clear(options)
	assert(asobi.auth.guest_device(second, options))
	t.equal({ first.device_collision, second.device_collision }, { nil, true })
	t.raises("at least 32 bytes", asobi.device.generate, { random_bytes = function() return "short" end })
end)
