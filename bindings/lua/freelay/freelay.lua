-- Serverless lobbies and encrypted sessions through an MQTT broker, under the names of the Godot Freelay addon.

local values = require("asobi.core.values")
local variant = require("freelay.variant")

---@class freelay
return {
	new = require("freelay.client").new,
	RelayProfile = require("freelay.profile"),
	null = values.null,
	array = values.array,
	bytes = variant.bytes,
	typed = variant.typed,
	type_of = variant.type_of,
}
