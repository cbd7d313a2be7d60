local asobi = require("asobi")
local ffi = require("ffi")
local t = require("harness")

local json = asobi.json
local LIMITS = "[9007199254740993,-9007199254740993,9223372036854775807,-9223372036854775808]"

t.test("native: integers past 2^53 are int64_t, and smaller ones are numbers", function()
	local numbers = json.decode(LIMITS)
	assert(ffi.istype("int64_t", numbers[1]))
	t.equal(json.encode(numbers), LIMITS)
	t.equal(type(json.decode("9007199254740992")), "number")
	t.raises("past the largest", json.encode, ffi.new("uint64_t", 2 ^ 63))
end)

t.sandbox_test("native: a client that is collected is destroyed", function()
	local watcher = t.connected()
	local world = t.enter(watcher, "idle")
	local player_id = (function()
		local client = asobi.new({ url = t.url })
		assert(asobi.auth.guest(client, asobi.device.generate()) and client.realtime:connect())
		client.realtime:on("tick", function() return client end)
		assert(asobi.api.world.join(client, world))
		-- A compiled trace can keep a closure alive, so the one that is run often must not hold the client.
		local id = client.player_id
		t.wait(function() return watcher.entities[id] end)
		return client.player_id
	end)()
	t.wait(function()
		collectgarbage()
		return not watcher.entities[player_id]
	end)
end)

t.test("native: a Lua state can end with a live client, and the modules can be loaded again", function()
	for _ = 1, 3 do
		local thread = love.thread.newThread([[
			local url = ...
			for _ = 1, 2 do
				local asobi = require("asobi")
				client = asobi.new({ url = url })
				assert(asobi.auth.guest(client, asobi.device.generate()) and client.realtime:connect())
				for name in pairs(package.loaded) do
					package.loaded[name] = not name:find("^asobi") and package.loaded[name] or nil
				end
				collectgarbage()
			end
		]])
		thread:start(t.url)
		thread:wait()
		t.equal(thread:getError(), nil)
	end
end)
