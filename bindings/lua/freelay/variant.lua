-- The Godot types that Lua has no form for.

local numbers = require("asobi.core.constants").variant
local values = require("asobi.core.values")

local variant = {}

local by_name, names = {}, {}
for constant, number in pairs(numbers) do
	local name = constant:lower():gsub("%f[%w]%l", string.upper):gsub("_", ""):gsub("(%d)d$", "%1D")
	local is_lower = number >= numbers.BOOL and number <= numbers.FLOAT
	names[number] = is_lower and name:lower() or (name == "Aabb" or name == "Rid") and constant or name
	by_name[name:lower()] = number
end
by_name.variant = numbers.NIL

--- What a value that is no table is sent as, from inside one.
local BOXED = {
	[numbers.FLOAT] = "number",
	[numbers.STRING_NAME] = "string",
	[numbers.NODE_PATH] = "string",
	[numbers.PACKED_BYTE_ARRAY] = "string",
}

--- Gives a value a Godot type, as in `typed("Vector2", {1, 2})`, `typed("float", 1)` or `typed("Array[int]", {})`.
---@param name string
---@param value table|string|number A table is marked in place.
---@return table
function variant.typed(name, value)
	local tag, place = 0, 1
	for part in tostring(name):gmatch("%w+") do
		tag = tag + place * (by_name[part:lower()] or error(("freelay: Godot has no type %s"):format(part), 2))
		place = place * 256
	end
	local wanted = BOXED[tag] or "table"
	if tag < numbers.VECTOR2 and not BOXED[tag] then
		error(("freelay: the type %q needs no marking"):format(tostring(name)), 2)
	elseif type(value) ~= wanted then
		error(("freelay: a %s is made from a %s, not a %s"):format(name, wanted, type(value)), 2)
	end
	return values.typed(BOXED[tag] and { value } or value --[[@as table]], tag)
end

--- A string to send as a `PackedByteArray`. A plain one is sent as a `String`, and must be UTF-8.
---@param bytes string
---@return table
function variant.bytes(bytes)
	return variant.typed("PackedByteArray", bytes)
end

--- The Godot type that a table is marked with, such as "Vector2" or "Array[int]".
---@param value any
---@return string?
function variant.type_of(value)
	local tag = values.tag_of(value)
	if not tag or tag < 256 then
		return names[tag]
	end
	local function content(place)
		local number = math.floor(tag / place) % 256
		return number == numbers.NIL and "Variant" or names[number]
	end
	if tag % 256 == numbers.ARRAY then
		return ("Array[%s]"):format(content(256))
	end
	return ("Dictionary[%s, %s]"):format(content(256), content(65536))
end

return variant
