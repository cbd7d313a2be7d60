-- What the portable tests need from an engine. Their clients are updated by the extension alone.

local asobi = require("asobi.client")

return {
	new_client = function(options)
		options.keep_nulls, options.save_refresh_token = options.keep_nulls ~= false, options.save_refresh_token or false
		return asobi.create(options)
	end,
	freelay = require("freelay.freelay"),
	not_connected = "not connected",
	now = engine.now,
	sleep = engine.sleep,
	frame = function()
		local logged = engine.frame()
		if logged then
			error(logged, 0)
		end
	end,
}
