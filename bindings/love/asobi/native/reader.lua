-- The library's payloads and failures as Lua values.

local bit = require("bit")
local constants = require("asobi.core.constants")
local ffi = require("ffi")
local memory = require("asobi.native.memory")
local new_table = require("table.new")
local values = require("asobi.core.values")

local kind = constants.kind
local NULL, BOOL, INT, FLOAT, ARRAY, OBJECT = kind.NULL, kind.BOOL, kind.INT, kind.FLOAT, kind.ARRAY, kind.OBJECT
local TEXT, BYTES, abs, rshift = kind.TEXT, kind.BYTES, math.abs, bit.rshift
local NODE, KIND, LENGTH, OFFSET, INTEGER, NUMBER =
	memory.layout("tickwire_node", "kind", "len", "offset", "integer", "number")
local DICTIONARY = constants.variant.DICTIONARY
local INEXACT_FROM = 2 ^ 53

local reader = {}

reader.ERROR_NAMES = values.names(constants.error)

--- The integer of a node or a field: a number where that is exact, and otherwise an `int64_t`.
local function integer(holder)
	local number = holder.number
	local size = abs(number)
	if size < INEXACT_FROM or size == INEXACT_FROM and holder.integer == number then
		return number
	end
	return holder.integer
end

--- The value whose first node is at a word, and the word after it. `numbers` is the same memory.
local function read(words, numbers, data, at)
	local node_kind, length, after = words[at + KIND], words[at + LENGTH], at + NODE
	if node_kind == FLOAT or node_kind == INT then
		local number = numbers[rshift(at + NUMBER, 1)]
		if abs(number) >= INEXACT_FROM and node_kind == INT then
			return integer(ffi.cast("const tickwire_node *", words + at)), after
		end
		return number, after
	elseif node_kind == TEXT or node_kind == BYTES then
		return ffi.string(data + words[at + OFFSET], length), after
	elseif node_kind == OBJECT then
		local object, tag = new_table(0, length), memory.count(words, at + INTEGER)
		for _ = 1, length do
			local key, value
			key, after = read(words, numbers, data, after)
			value, after = read(words, numbers, data, after)
			tag = tag == 0 and type(key) ~= "string" and DICTIONARY or tag
			if key == key then
				object[key] = value
			end
		end
		return tag == 0 and object or values.typed(object, tag), after
	elseif node_kind == ARRAY then
		local array, tag = length == 0 and values.array() or new_table(length, 0), memory.count(words, at + INTEGER)
		for index = 1, length do
			array[index], after = read(words, numbers, data, after)
		end
		return tag == 0 and array or values.typed(array, tag), after
	elseif node_kind == BOOL then
		return words[at + INTEGER] ~= 0, after
	end
	return values.null, after
end

--- A payload's value, or that of one of its nodes. Nil if there is none.
---@return any
function reader.payload(payload, node)
	if payload == nil or payload.node_count == 0 then
		return nil
	end
	node = node or payload.nodes
	-- LuaJIT keeps a signed word as an integer, and turns an unsigned one into a double.
	return (read(ffi.cast("const int32_t *", node), ffi.cast("const double *", node), payload.data.ptr, 0))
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
	elseif field_kind == TEXT then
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
