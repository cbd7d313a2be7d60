-- The two JSON values that Lua has no form for.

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

return values
