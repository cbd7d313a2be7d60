-- JSON, read and written by the library.

local native = require("asobi.engine").native
local values = require("asobi.core.values")

---@class asobi.json
local json = { null = values.null, array = values.array }

--- An empty table is an object unless `json.array` has marked it. NaN and the infinities are null.
---@param value any
---@return string
function json.encode(value)
	return native.encode_json(value)
end

---@param text string
---@return any value, string? err
function json.decode(text)
	if type(text) ~= "string" then
		return nil, "input must be a string"
	end
	return native.decode_json(text)
end

return json
