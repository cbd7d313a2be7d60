local asobi = require("asobi")
local play = require("game")

function love.load(arguments)
	local url, way, mode, save = unpack(arguments)
	local client = asobi.new({ url = url, registry = way ~= "columns" })
	assert(asobi.auth.guest(client, asobi.device.generate()))
	local function update()
		client.realtime:update()
	end
	play({ update = update, now = love.timer.getTime, sleep = love.timer.sleep }, client, way, mode, save)
	love.event.quit()
end
