-- Draws the world, in the server's units.

local palette = require("palette")

local graphics = love.graphics
local scene = {}

local TRAIL_POINTS, trail = 36, {}

local function glow(colour, x, y, radius)
	graphics.setBlendMode("add")
	palette.use(colour, 0.05)
	for ring = 1, 4 do
		graphics.circle("fill", x, y, radius * (1 + ring * 0.4), 24)
	end
	graphics.setBlendMode("alpha")
end

--- The server tells a player of their own zone and those around it. The others are drawn dark.
local function draw_floor(game, own)
	local zone, x, y = game.ZONE, own and own.x, own and own.y
	for left = 0, game.SIZE - 1, zone do
		for top = 0, game.SIZE - 1, zone do
			local heard = x and math.abs(left - (x - x % zone)) <= zone and math.abs(top - (y - y % zone)) <= zone
			palette.use("floor", heard and 1 or 0.35)
			graphics.rectangle("fill", left, top, zone, zone)
		end
	end
	for at = 0, game.SIZE, zone / 5 do
		palette.use("line", at % zone == 0 and 0.9 or 0.2)
		graphics.line(at, 0, at, game.SIZE)
		graphics.line(0, at, game.SIZE, at)
	end
end

local function draw_drone(state, x, y, colour, size)
	glow(colour, x, y, size * 0.8)
	graphics.push()
	graphics.translate(x, y)
	graphics.rotate(math.atan2(state.vy or 0, state.vx or 1))
	graphics.scale(size)
	palette.use(colour)
	graphics.polygon("fill", 1.3, 0, -0.9, 0.85, -0.4, 0)
	palette.use(colour, 0.7)
	graphics.polygon("fill", 1.3, 0, -0.4, 0, -0.9, -0.85)
	graphics.pop()
end

local function draw_player(x, y, colour)
	glow(colour, x, y, 4.5)
	palette.use(colour)
	graphics.circle("fill", x, y, 4, 32)
	palette.use("night")
	graphics.circle("fill", x, y, 1.6, 16)
end

local function draw_trail(x, y)
	local point = #trail == TRAIL_POINTS and table.remove(trail, 1) or {}
	point.x, point.y, trail[#trail + 1] = x, y, point
	for index, past in ipairs(trail) do
		palette.use("player", 0.16 * index / #trail)
		graphics.circle("fill", past.x, past.y, 3.2 * index / #trail, 12)
	end
end

function scene.draw(game, left, top, side)
	local realtime, own_id = game.realtime, game.client.player_id
	local x, y = game:player()
	graphics.push()
	graphics.translate(left, top)
	graphics.scale(side / game.SIZE)
	graphics.setLineWidth(game.SIZE / side)
	draw_floor(game, realtime.entities[own_id])

	local ids, xs, ys = realtime:ids(), realtime:smoothed("x"), realtime:smoothed("y")
	for index = 1, #xs do
		local id = ids[index]
		local state = realtime.entities[id]
		if id == game.target then
			draw_drone(state, xs[index], ys[index], "gold", 4.2)
			palette.use("gold", 0.8)
			graphics.circle("line", xs[index], ys[index], 9 + math.sin(love.timer.getTime() * 6), 40)
		elseif state.type ~= "player" then
			draw_drone(state, xs[index], ys[index], "drone", 2.8)
		elseif id ~= own_id then
			draw_player(xs[index], ys[index], "other")
		end
	end

	local caught = game.caught
	if caught and caught.age < 0.6 then
		palette.use("gold", 1 - caught.age / 0.6)
		graphics.circle("line", caught.x, caught.y, 6 + caught.age * 60, 48)
	end
	if x then
		draw_trail(x, y)
		draw_player(x, y, game.hurt > 0.5 and "drone" or "player")
		-- Where the server last had the player.
		palette.use("text", 0.55)
		graphics.circle("line", realtime.entities[own_id].x, realtime.entities[own_id].y, 4, 32)
	end
	graphics.pop()
end

return scene
