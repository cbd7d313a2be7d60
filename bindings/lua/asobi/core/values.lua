-- The values that Lua has no form for.

local variant = require("asobi.core.constants").variant

local values = {}

--- JSON's null. It is a table, and so true in a condition.
values.null = setmetatable({}, {
	__tostring = function()
		return "null"
	end,
})

--- The metatable of a table that is an array even when it is empty.
values.ARRAY = {}

--- Marks a table as an array, so that it is written as `[]` when it is empty.
---@generic T: table
---@param items? T
---@return T
function values.array(items)
	return setmetatable(items or {}, values.ARRAY)
end

local AXES = { x = 1, y = 2, z = 3, w = 4 }
local PARTS = { [variant.COLOR] = { r = 1, g = 2, b = 3, a = 4 } }
for name, number in pairs(variant) do
	PARTS[number] = (name:find("^VECTOR") or name == "QUATERNION") and AXES or PARTS[number]
end
local metatables = {}

--- Marks a table with a Godot type, as a node's `integer` gives it. A vector's or a colour's parts can be read by name.
---@param items table
---@param tag integer
---@return table
function values.typed(items, tag)
	local parts = PARTS[tag]
	metatables[tag] = metatables[tag]
		or { godot_type = tag, __index = parts and function(self, name) return rawget(self, parts[name]) end }
	return setmetatable(items, metatables[tag])
end

---@return integer?
function values.tag_of(value)
	local metatable = getmetatable(value)
	return type(metatable) == "table" and rawget(metatable, "godot_type") or nil
end

--- The members of an enum in lower case, by their numbers.
---@return table<integer, string>
function values.names(enum)
	local names = {}
	for name, number in pairs(enum) do
		names[number] = name:lower()
	end
	return names
end

return values
