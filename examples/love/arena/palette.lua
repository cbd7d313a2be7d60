local palette = {
	night = { 0.04, 0.05, 0.09 },
	floor = { 0.07, 0.09, 0.15 },
	line = { 0.2, 0.27, 0.42 },
	text = { 0.88, 0.91, 0.97 },
	quiet = { 0.52, 0.58, 0.7 },
	drone = { 1, 0.38, 0.48 },
	gold = { 1, 0.82, 0.28 },
	player = { 0.3, 0.87, 1 },
	other = { 0.7, 0.58, 1 },
	good = { 0.4, 0.92, 0.6 },
}

function palette.use(name, alpha)
	local colour = palette[name]
	love.graphics.setColor(colour[1], colour[2], colour[3], alpha or 1)
end

return palette
