local freelay = require("freelay")
local t = require("harness")

t.test("freelay in LÖVE: a relative path is in the save folder", function()
	local profile = freelay.RelayProfile.generate()
	assert(profile:save("user://keys/mine.key") and love.filesystem.getInfo("keys/mine.key"))
	t.equal(freelay.RelayProfile.load_from("keys/mine.key").peer_id, profile.peer_id)
end)

t.sandbox_test("freelay in LÖVE: a Lua state that ends signs its client off", function()
	local watcher = t.relay()
	local log = t.record(t.lobby(watcher), "peer_joined", "peer_left")
	local thread, stop = love.thread.newThread([[
		local app_id, url, stop = ...
		client = require("freelay").new({ app_id = app_id, broker_urls = { url } })
		client:open()
		client:join("lobby")
		stop:demand()
	]]), love.thread.newChannel()
	thread:start(watcher.app_id, t.broker_urls[1], stop)
	t.heard(log, "peer_joined")
	stop:push(true)
	t.heard(log, "peer_left")
	t.equal(thread:getError(), nil)
end)

t.sandbox_test("freelay in LÖVE: the chat example talks and whispers", function()
	local Room = require("chat.room")
	local one, other = Room.new(t.broker_urls[2]), Room.new(t.broker_urls[2])
	local function shows(room, part)
		t.wait(function() return table.concat(room.lines):find(part, 1, true) end, function()
			one.client:update()
			other.client:update()
		end)
	end
	shows(one, " joined")
	one:say("hello")
	shows(other, ": hello")
	one:say("@" .. other.client.profile.peer_id:sub(1, 6) .. " psst")
	shows(other, "whispers: psst")
	one.client:destroy()
	other.client:destroy()
end)

t.sandbox_test("freelay in LÖVE: the manual's lobby greets a newcomer in private", function()
	local source, printed, games = love.filesystem.read("freelay-lua.md"):match("```lua\n(.-)```"), {}, { {}, {} }
	local sdk = { new = function(settings) return t.relay({ auto_accept_peers = settings.auto_accept_peers }) end }
	for _, game in ipairs(games) do
		local globals = { love = game, require = function() return sdk end }
		function globals.print(_, text)
			printed[text] = true
		end
		setfenv(assert(loadstring(source)), setmetatable(globals, { __index = _G }))()
	end
	t.wait(function() return printed.hello and printed[42] end, function()
		games[1].update()
		games[2].update()
	end)
end)
