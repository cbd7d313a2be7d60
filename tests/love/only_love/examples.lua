local t = require("harness")

t.test("examples: the manual's first game draws a moving entity", function()
	local source = love.filesystem.read("love.md"):match("```lua\n(.-)```")
	local first_x, has_moved, is_first = nil, false, true
	local game = {
		keyboard = { isDown = function(key) return key == "right" end },
		graphics = {
			circle = function(_, x)
				if is_first then
					first_x = first_x or x
					has_moved, is_first = x ~= first_x, false
				end
			end,
		},
	}
	local sdk = setmetatable({ new = function() return t.client() end }, { __index = require("asobi") })
	local globals = setmetatable({ love = game, require = function() return sdk end }, { __index = _G })
	setfenv(assert(loadstring(source)), globals)()
	require("asobi.device").clear()
	game.load()
	t.wait(function() return has_moved end, function()
		game.update(1 / 60)
		is_first = true
		game.draw()
	end)
end)

t.test("examples: the arena plays itself to a score, with each switch thrown, and is replayed", function()
	local Game, path = require("arena.game"), os.tmpname()
	os.remove(path)
	local game, last = Game.new(t.url, "arena", { record_path = path }), love.timer.getTime()
	local function play()
		local now = love.timer.getTime()
		game:update(now - last)
		last = now
	end
	t.wait(function() return game.score > 0 end, play)
	for _, setting in ipairs({ "smoothing", "prediction", "plane", "link", "prediction" }) do
		game:toggle(setting)
		local x = game:player()
		t.wait(function() return game:player() ~= x end, play)
	end
	t.equal({ game.notice, game.realtime:status().plane_reason }, { nil, "not_requested" })
	game.client:destroy()

	game = Game.new(t.url, "arena", { replay_path = path })
	t.wait(function() return game:player() end, play)
	game:toggle("link")
	local x = game:player()
	t.wait(function() return game:player() ~= x end, play)
	game.client:destroy()
	os.remove(path)
end)
