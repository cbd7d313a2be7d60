-- What the shared Lua layer needs to know about Defold.

---@type tickwire.Engine
return {
	native = require("asobi.extension"),
	scripts = require("asobi.scripts"),
	token_field = "access_token",
	blocks = false,
	wording = { invalid_state = "not connected", expired = "auth_expired" },
	report_socket_error = function(emitter, message)
		emitter:emit("error", { error = message })
	end,
}
