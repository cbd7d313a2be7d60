-- The library's payloads and failures as Lua values.

local constants = require("asobi.core.constants")
local ffi = require("ffi")
local memory = require("asobi.native.memory")
local values = require("asobi.core.values")

local kind = constants.kind
local NULL, BOOL, INT, FLOAT, ARRAY, OBJECT = kind.NULL, kind.BOOL, kind.INT, kind.FLOAT, kind.ARRAY, kind.OBJECT
local DICTIONARY = constants.variant.DICTIONARY
local INEXACT_FROM = 2 ^ 53

local reader = {}

reader.ERROR_NAMES = values.names(constants.error)

--- The integer of a node or a field: a number where that is exact, and otherwise an `int64_t`.
local function integer(holder)
	local number = holder.number
	local size = math.abs(number)
	if size < INEXACT_FROM or size == INEXACT_FROM and holder.integer == number then
		return number
	end
	return holder.integer
end

--- The value at a node, and the index of the node after it.
local function read(nodes, at, data)
	local node = nodes[at]
	local node_kind, length = node.kind, node.len
	at = at + 1
	if node_kind == FLOAT then
		return node.number, at
	elseif node_kind == INT then
		return integer(node), at
	elseif node_kind == OBJECT then
		local object, tag = {}, tonumber(node.integer)
		for _ = 1, length do
			local key, value
			key, at = read(nodes, at, data)
			value, at = read(nodes, at, data)
			tag = tag == 0 and type(key) ~= "string" and DICTIONARY or tag
			if key == key then
				object[key] = value
			end
		end
		return tag == 0 and object or values.typed(object, tag --[[@as integer]]), at
	elseif node_kind == ARRAY then
		local array = length == 0 and values.array() or {}
		for index = 1, length do
			array[index], at = read(nodes, at, data)
		end
		return node.integer == 0 and array or values.typed(array, tonumber(node.integer) --[[@as integer]]), at
	elseif node_kind == BOOL then
		return node.integer ~= 0, at
	elseif node_kind == NULL then
		return values.null, at
	end
	return ffi.string(data + node.offset, length), at
end

--- A payload's value, or that of one of its nodes. Nil if there is none.
---@return any
function reader.payload(payload, node)
	if payload == nil or payload.node_count == 0 then
		return nil
	end
	return (read(node or payload.nodes, 0, payload.data.ptr))
end

--- An entity's field, or nil for one that it has lost.
---@return any
function reader.field(field)
	local field_kind = field.kind
	if field_kind == FLOAT then
		return field.number
	elseif field_kind == INT then
		return integer(field)
	elseif field_kind == BOOL then
		return field.integer ~= 0
	elseif field_kind == kind.TEXT then
		return memory.string(field.text)
	end
	return field_kind == NULL and values.null or reader.payload(field.nested)
end

---@return tickwire.Failure?
function reader.failure(failure)
	if failure == nil then
		return nil
	end
	return {
		class = reader.ERROR_NAMES[failure.error],
		status = failure.status,
		code = memory.string(failure.code),
		message = memory.string(failure.message),
		details = reader.payload(failure.details),
	}
end

--- The failure that a call's error code stands for.
---@return tickwire.Failure
function reader.refusal(code, message)
	local class = reader.ERROR_NAMES[code]
	return { class = class, status = 0, code = class, message = message }
end

return reader
