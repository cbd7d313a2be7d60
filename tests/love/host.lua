-- What the portable tests need from an engine.

return {
	new_client = require("asobi").new,
	freelay = require("freelay"),
	now = love.timer.getTime,
	sleep = love.timer.sleep,
}
