-- The native extension's functions, once it has been given the values that it makes Lua's from.

local constants = require("asobi.core.constants")
local values = require("asobi.core.values")

---@type any
local extension = rawget(_G, "tickwire")
	or error(
		"asobi: the native extension is missing. Add the tickwire folder to the project, keep script.shared_state on "
			.. "to use it from a GUI script, and note that HTML5 is not supported",
		0
	)

local names = {}
for enum, members in pairs(constants) do
	names[enum] = values.names(members)
end
extension.setup(values.null, values.ARRAY, values.typed, names)

return extension
