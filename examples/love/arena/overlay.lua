-- The panel beside the world: the score, what the network is doing, and the keys.

local palette = require("palette")

local graphics = love.graphics
local overlay = { WIDTH = 260 }

local SAMPLE_SECONDS, SAMPLES = 0.25, 48
local PLANE_COLOURS = { active = "good", degraded = "drone", off = "quiet" }

local status, stats, clock, samples, since_sample = {}, {}, {}, {}, 0
local fonts

function overlay.update(game, dt)
	game.realtime:status(status)
	game.realtime:stats(stats)
	game.realtime:clock(clock)
	since_sample = since_sample + dt
	if since_sample >= SAMPLE_SECONDS or not samples[1] then
		local sample = #samples == SAMPLES and table.remove(samples, 1) or {}
		sample.time, sample.socket, sample.udp = love.timer.getTime(), stats.socket.bytes_received, stats.udp.bytes_received
		sample.poses, sample.lost = stats.pose_datagrams, stats.lost_pose_datagrams
		samples[#samples + 1], since_sample = sample, 0
	end
end

local function rate(carrier, from, to)
	return (to[carrier] - from[carrier]) / math.max(to.time - from.time, SAMPLE_SECONDS)
end

local function draw_graph(top, height)
	palette.use("floor")
	graphics.rectangle("fill", 0, top, overlay.WIDTH, height, 4)
	local highest, width = 1, overlay.WIDTH / SAMPLES
	for index = 2, #samples do
		local from, to = samples[index - 1], samples[index]
		highest = math.max(highest, rate("socket", from, to) + rate("udp", from, to))
	end
	for index = 2, #samples do
		local from, to, bottom = samples[index - 1], samples[index], top + height - 4
		for _, bar in ipairs({ { "socket", "other" }, { "udp", "good" } }) do
			local tall = rate(bar[1], from, to) / highest * (height - 10)
			palette.use(bar[2], 0.8)
			graphics.rectangle("fill", (index - 1.5) * width, bottom - tall, width - 2, tall)
			bottom = bottom - tall
		end
	end
end

function overlay.draw(game, left, top)
	fonts = fonts or { large = graphics.newFont(40), plain = graphics.newFont(14), small = graphics.newFont(12) }
	local y = 0
	local function text(font, colour, line, gap)
		graphics.setFont(fonts[font])
		palette.use(colour)
		graphics.printf(line, 0, y, overlay.WIDTH)
		y = y + #select(2, fonts[font]:getWrap(line, overlay.WIDTH)) * fonts[font]:getHeight() + gap
	end
	local function row(name, value, colour)
		graphics.setFont(fonts.plain)
		palette.use(colour or "text")
		graphics.printf(value, 0, y, overlay.WIDTH, "right")
		text("plain", "quiet", name, 6)
	end
	local function switch(name, on)
		row(name, on and "on" or "off", on and "good" or "quiet")
	end

	graphics.push()
	graphics.translate(left, top)
	text("large", "gold", tostring(game.score), 0)
	text("plain", "text", game.notice or ("Catch the gold drone. Streak: %d"):format(game.streak), 22)

	local from, to = samples[math.max(1, #samples - 16)], samples[#samples]
	local lost, came = to.lost - from.lost, to.poses - from.poses
	text("small", "player", "NETWORK", 6)
	row("connection", status.connection, status.connection == "connected" and "good" or "gold")
	row("datagram plane", status.plane, PLANE_COLOURS[status.plane] or "gold")
	row("round trip", ("%.1f ms"):format(stats.round_trip_us / 1000))
	row("datagram loss", came > 0 and ("%.1f%%"):format(100 * math.max(0, lost) / (came + lost)) or "-")
	row("smoothing delay", ("%.0f ms"):format(clock.delay * 1000))
	row("entities", tostring(#game.realtime:ids()))
	row("WebSocket in", ("%.1f kB/s"):format(rate("socket", from, to) / 1000), "other")
	row("UDP in", ("%.1f kB/s"):format(rate("udp", from, to) / 1000), "good")
	draw_graph(y + 2, 64)
	y = y + 88

	text("small", "player", "KEYS", 6)
	row("move", "arrows or WASD")
	switch("1  smoothing", game.smoothing)
	switch("2  prediction", game.prediction)
	switch("3  datagram plane", game.realtime.request_datagram)
	row("4  link", game.LINKS[game.link].name)
	y = y + 12
	text("small", "quiet", status.plane_reason == "none" and "The ring is where the server last had you."
		or status.plane_explanation, 0)
	graphics.pop()
end

return overlay
