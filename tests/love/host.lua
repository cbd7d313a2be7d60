-- What the portable tests need from an engine.

return {
	new_client = require("asobi").new,
	freelay = require("freelay"),
	not_connected = "invalid_state",
	now = love.timer.getTime,
	sleep = love.timer.sleep,
}
