-- What the shared Lua layer needs to know about LÖVE.

local json = require("asobi.native.json")
local handle = require("asobi.native.handle")

---@type tickwire.Engine
return {
	native = {
		create = handle.create,
		generate_device = handle.generate_device,
		encode_json = json.encode,
		decode_json = json.decode,
	},
	token_field = "session_token",
	blocks = true,
	report_socket_error = function(emitter, message)
		emitter:emit("error_raw", message)
	end,
}
