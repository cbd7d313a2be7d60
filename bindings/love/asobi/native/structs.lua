-- The header's flat structs to and from tables, by the names of their members.

local constants = require("asobi.core.constants")
local declarations = require("asobi.native.declarations")
local ffi = require("ffi") --[[@as any]]
local memory = require("asobi.native.memory")
local values = require("asobi.core.values")

local structs = {}

--- Each member's type and name, but for pointers.
local function members(struct)
	return declarations.c:match("struct " .. struct .. " (%b{})"):gmatch("([%w_]+) ([%w_]+);")
end

local TYPES = { tickwire_text = "string", bool = "boolean", tickwire_rate_limit = "table" }
local RANGES = { int32_t = { -2 ^ 31, 2 ^ 31 - 1 }, uint32_t = { 0, 2 ^ 32 - 1 } }

local function check_type(value, member_type, name)
	local range = RANGES[member_type]
	if type(value) ~= (TYPES[member_type] or "number") or range and not (value >= range[1] and value <= range[2]) then
		error(("tickwire: the setting %s cannot be the %s %s"):format(name, type(value), tostring(value)), 0)
	end
end

--- Points a `tickwire_text` at a string, which the caller keeps alive.
function structs.lend(text, value, name)
	check_type(value, "tickwire_text", name)
	text.ptr, text.len = value, #value
end

local function fill(config, struct, settings)
	for member_type, name in members(struct) do
		local value = settings[name]
		if value ~= nil then
			check_type(value, member_type, name)
			if type(value) == "string" then
				structs.lend(config[name], value, name)
			elseif type(value) == "table" then
				fill(config[name], member_type, value)
			else
				-- In C a signed setting is the default at zero, and none when it is negative.
				config[name] = member_type == "int32_t" and value == 0 and -1 or value
			end
		end
	end
end

--- A config struct with the settings that a table has. It points into that table's strings.
function structs.settings(struct, settings)
	local config = ffi.new(struct)
	fill(config, struct, settings)
	config.size = ffi.sizeof(struct)
	return config
end

--- An array of structs, from a list of such tables.
function structs.list(struct, tables)
	local array = ffi.new(struct .. "[?]", #tables)
	for index, settings in ipairs(tables) do
		if type(settings) ~= "table" then
			error("tickwire: expected a list of tables, not of " .. type(settings), 0)
		end
		fill(array[index - 1], struct, settings)
	end
	return array
end

--- A function that copies the struct at this byte of `object` into a table.
local function copier(struct, object, start)
	local words, getters = memory.words(object), {}
	local bytes, doubles = ffi.cast("uint8_t *", object), ffi.cast("double *", object)
	for member_type, name in members(struct) do
		local byte, enum = start + ffi.offsetof(struct, name), constants[member_type:match("^tickwire_(.*)")]
		local word = byte / 4
		if member_type == "bool" then
			getters[name] = function() return bytes[byte] ~= 0 end
		elseif member_type == "double" then
			getters[name] = function() return doubles[byte / 8] end
		elseif member_type == "uint64_t" then
			getters[name] = function() return memory.count(words, word) end
		elseif member_type == "uint32_t" then
			getters[name] = name ~= "size" and function() return words[word] end or nil
		elseif enum then
			local names = values.names(enum)
			getters[name] = function() return names[words[word]] end
		elseif member_type == "tickwire_text" then
			-- These texts are static, so the same address is the same text.
			local seen, text = {}, ffi.cast("tickwire_text *", bytes + byte)
			getters[name] = function()
				seen.text = memory.moved(seen, words, word) and memory.string(text) or seen.text
				return seen.text
			end
		elseif member_type ~= "tickwire_peer" then
			local copy = copier(member_type, object, byte)
			getters[name] = function(old) return copy(old or {}) end
		end
	end
	return function(into)
		for name, get in pairs(getters) do
			into[name] = get(into[name])
		end
		return into
	end
end

--- A struct for the library to fill, and a function that copies it into a table with no garbage.
function structs.reader(struct)
	local object = ffi.new(struct)
	if ffi.offsetof(struct, "size") then
		object.size = ffi.sizeof(struct)
	end
	return object, copier(struct, object, 0)
end

return structs
