-- Lua values as a payload for the library. The buffers are reused, so a steady stream of input makes no garbage.

local constants = require("asobi.core.constants")
local ffi = require("ffi")
local memory = require("asobi.native.memory")
local values = require("asobi.core.values")

local kind, variant = constants.kind, constants.variant
local NODE, KIND, LENGTH, OFFSET, INTEGER, NUMBER =
	memory.layout("tickwire_node", "kind", "len", "offset", "integer", "number")
local _, NODE_COUNT, DATA = memory.layout("tickwire_payload", "node_count", "data")
local _, TEXT_LENGTH = memory.layout("tickwire_text", "len")
--- Past the library's own limit, which gives the better message.
local MAX_DEPTH = 200
--- A longer text is copied in one call, at the cost of a pointer object. So is any in a payload too large for an input.
local MAX_BYTEWISE, MAX_INPUT_BYTES = 64, 1024

---@class tickwire.Writer
---@field package is_json boolean
---@field [string] any
local Writer = {}
Writer.__index = Writer

local function grown(old, used_bytes, element, count)
	local new = ffi.new(element .. "[?]", count)
	if old then
		ffi.copy(new, old, used_bytes)
	end
	return new
end

local function make_node_room(self, room)
	local nodes = grown(self.nodes, self.node_count * NODE * 4, "tickwire_node", room)
	self.nodes, self.node_room, self.payload.nodes = nodes, room, nodes
	self.words = memory.words(nodes)
	self.integers, self.numbers = ffi.cast("int64_t *", nodes), ffi.cast("double *", nodes)
end

local function make_data_room(self, room)
	self.data, self.data_room = grown(self.data, self.data_length, "uint8_t", room), room
	self.payload.data.ptr = self.data
end

---@param format "json"|"variant" JSON has no NaN, no infinity, no Godot types and only text for keys.
---@return tickwire.Writer
function Writer.new(format)
	local payload = ffi.new("tickwire_payload")
	local self = setmetatable({ is_json = format == "json", node_count = 0, data_length = 0 }, Writer)
	self.payload, self.payload_words = payload, memory.words(payload)
	make_node_room(self, 64)
	make_data_room(self, 1024)
	return self
end

--- Adds a node, and gives the index of its first word.
local function push(self, node_kind, length, tag)
	if self.node_count == self.node_room then
		make_node_room(self, self.node_room * 2)
	end
	local at, words = self.node_count * NODE, self.words
	-- In a node that is no integer, `integer` is a Godot type.
	words[at + KIND], words[at + LENGTH], self.integers[(at + INTEGER) / 2] = node_kind, length, tag or 0
	self.node_count = self.node_count + 1
	return at
end

local function push_integer(self, node_kind, integer)
	local at = push(self, node_kind, 0)
	self.integers[(at + INTEGER) / 2] = integer
end

local function push_text(self, text, tag)
	local start, length = self.data_length, #text
	if start + length > self.data_room then
		make_data_room(self, (start + length) * 2)
	end
	local data = self.data
	if length > MAX_BYTEWISE or start > MAX_INPUT_BYTES then
		ffi.copy(data + start, text, length)
	else
		for index = 1, length do
			data[start + index - 1] = text:byte(index)
		end
	end
	self.data_length = start + length
	local at = push(self, tag == variant.PACKED_BYTE_ARRAY and kind.BYTES or kind.TEXT, length, tag)
	self.words[at + OFFSET] = start
end

local function push_float(self, number)
	local at = push(self, kind.FLOAT, 0)
	self.numbers[(at + NUMBER) / 2] = number
end

local function push_number(self, number)
	if number % 1 == 0 and math.abs(number) <= 2 ^ 53 then
		push_integer(self, kind.INT, number)
	elseif number - number ~= 0 and self.is_json then
		push(self, kind.NULL, 0)
	else
		push_float(self, number)
	end
end

--- How many entries a table has, if their keys are 1 to that number.
local function array_length(entries)
	if rawget(entries, 1) == nil then
		return next(entries) == nil and 0 or nil
	end
	local count, highest = 0, 0
	for key in pairs(entries) do
		count = count + 1
		highest = type(key) == "number" and key >= 1 and key % 1 == 0 and math.max(highest, key) or math.huge
	end
	return highest == count and count or nil
end

local push_value

local function push_table(self, entries, depth)
	if depth > MAX_DEPTH then
		error("tickwire: cannot encode a table that contains itself", 0)
	end
	local count = array_length(entries)
	local is_array = count and (count > 0 or getmetatable(entries) == values.ARRAY)
	local tag = not self.is_json and values.tag_of(entries) or nil
	if tag == variant.FLOAT then
		return push_float(self, entries[1])
	elseif tag == variant.PACKED_BYTE_ARRAY or tag == variant.STRING_NAME or tag == variant.NODE_PATH then
		return push_text(self, entries[1], tag)
	elseif tag then
		is_array = tag % 256 ~= variant.DICTIONARY and count ~= nil
	end
	if is_array then
		push(self, kind.ARRAY, count, tag)
		for index = 1, count do
			push_value(self, entries[index], depth + 1)
		end
		return
	end
	local at, pair_count = push(self, kind.OBJECT, 0, tag), 0
	for key, value in pairs(entries) do
		pair_count = pair_count + 1
		if self.is_json and type(key) ~= "string" and type(key) ~= "number" then
			error("tickwire: cannot encode a key that is a " .. type(key), 0)
		end
		push_value(self, self.is_json and tostring(key) or key, depth + 1)
		push_value(self, value, depth + 1)
	end
	self.words[at + LENGTH] = pair_count
end

function push_value(self, value, depth)
	local value_type = type(value)
	if value_type == "number" then
		push_number(self, value)
	elseif value_type == "string" then
		push_text(self, value)
	elseif value_type == "boolean" then
		push_integer(self, kind.BOOL, value and 1 or 0)
	elseif value_type == "nil" or rawequal(value, values.null) then
		push(self, kind.NULL, 0)
	elseif value_type == "table" then
		push_table(self, value, depth)
	elseif ffi.istype("int64_t", value) or ffi.istype("uint64_t", value) and value < 2 ^ 63 then
		push_integer(self, kind.INT, value)
	elseif ffi.istype("uint64_t", value) then
		error(("tickwire: cannot encode %s, which is past the largest signed 64-bit integer"):format(tostring(value)), 0)
	else
		error("tickwire: cannot encode " .. value_type, 0)
	end
end

--- A `tickwire_payload` that holds the value until the next call.
function Writer:write(value)
	self.node_count, self.data_length = 0, 0
	push_value(self, value, 0)
	self.payload_words[NODE_COUNT], self.payload_words[DATA + TEXT_LENGTH] = self.node_count, self.data_length
	return self.payload
end

return Writer
