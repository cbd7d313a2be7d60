-- What the shared Lua layer needs to know about LÖVE.

local json = require("asobi.native.json")
local handle = require("asobi.native.handle")

local function same(callback)
	return callback
end

local function enter(callback, run, first, second)
	run(callback, first, second)
	return true
end

---@type tickwire.Engine
return {
	native = {
		create = handle.create,
		generate_device = handle.generate_device,
		encode_json = json.encode,
		decode_json = json.decode,
		base64 = function(bytes)
			return love.data.encode("string", "base64", bytes) --[[@as string]]
		end,
	},
	-- A LÖVE game is one script, which lasts as long as its clients and updates them itself.
	scripts = { bind = same, unbind = same, enter = enter, is_gone = function() return false end, keep = function() end },
	wording = {},
	token_field = "session_token",
	blocks = true,
	report_socket_error = function(emitter, message)
		emitter:emit("error_raw", message)
	end,
}
