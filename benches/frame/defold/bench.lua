local asobi = require("asobi.client")
local play = require("game")

local url, way, mode, save = ...
local client = asobi.create({ url = url, registry = way ~= "columns", save_refresh_token = false })
local id, secret = asobi.device.generate()
client.auth.guest(client, id, secret)
local function update()
	assert(engine.frame() == nil)
end
play({ update = update, now = engine.now, sleep = engine.sleep }, client, way, mode, save)
