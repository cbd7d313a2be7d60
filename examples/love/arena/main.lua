-- Run it with `cargo xtask demo love`, or copy the packaged `asobi` folder here and run `love . [URL [MODE]]`.
-- `--record FILE` records the session, and `--replay FILE` plays one back.

local Game = require("game")
local overlay = require("overlay")
local palette = require("palette")
local scene = require("scene")

local MARGIN = 20
local FILES = { ["--record"] = "record_path", ["--replay"] = "replay_path" }
local TOGGLES = { ["1"] = "smoothing", ["2"] = "prediction", ["3"] = "plane", ["4"] = "link" }

local game, is_steered

local function axis(less, also_less, more, also_more)
	local is_down = love.keyboard.isScancodeDown
	return (is_down(more, also_more) and 1 or 0) - (is_down(less, also_less) and 1 or 0)
end

function love.load(arguments)
	local files = {}
	for index = #arguments - 1, 1, -1 do
		local setting = FILES[arguments[index]]
		if setting then
			files[setting] = table.remove(arguments, index + 1)
			table.remove(arguments, index)
		end
	end
	game = Game.new(arguments[1] or "http://localhost:8084", arguments[2] or "arena", files)
	love.graphics.setBackgroundColor(palette.night)
end

function love.update(dt)
	local x, y = axis("left", "a", "right", "d"), axis("up", "w", "down", "s")
	is_steered = is_steered or x ~= 0 or y ~= 0
	game:update(dt, is_steered and x, y)
	overlay.update(game, dt)
end

function love.draw()
	local width, height = love.graphics.getDimensions()
	local side = math.min(width - overlay.WIDTH - 3 * MARGIN, height - 2 * MARGIN)
	scene.draw(game, MARGIN, MARGIN, side)
	overlay.draw(game, side + 2 * MARGIN, MARGIN)
end

function love.keypressed(key, scancode)
	if key == "escape" then
		love.event.quit()
	elseif TOGGLES[scancode] then
		game:toggle(TOGGLES[scancode])
	end
end

function love.quit()
	game.client:destroy()
end
