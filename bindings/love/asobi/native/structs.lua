-- The header's flat structs to and from tables, by the names of their members.

local constants = require("asobi.core.constants")
local declarations = require("asobi.native.declarations")
local ffi = require("ffi") --[[@as any]]
local memory = require("asobi.native.memory")
local reader = require("asobi.native.reader")

local structs = {}

--- Each member's type and name, but for pointers.
local function members(struct)
	return declarations.c:match("struct " .. struct .. " (%b{})"):gmatch("([%w_]+) ([%w_]+);")
end

--- A config struct with the settings that a table has. It points into that table's strings.
---@param zero_is_none string[] Settings that in C are the default at zero, and none when negative.
function structs.settings(struct, settings, zero_is_none)
	local config = ffi.new(struct)
	for member_type, name in members(struct) do
		local value = settings[name]
		local wanted = ({ tickwire_text = "string", bool = "boolean" })[member_type] or "number"
		if value ~= nil and (type(value) ~= wanted or member_type == "uint32_t" and value < 0) then
			error(("asobi: the setting %s cannot be the %s %s"):format(name, type(value), tostring(value)), 0)
		elseif value ~= nil and wanted == "string" then
			config[name].ptr, config[name].len = value, #value
		elseif value ~= nil then
			config[name] = value
		end
	end
	for _, name in ipairs(zero_is_none) do
		config[name] = settings[name] == 0 and -1 or config[name]
	end
	config.size = ffi.sizeof(struct)
	return config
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
			local names = reader.names(enum)
			getters[name] = function() return names[words[word]] end
		elseif member_type == "tickwire_text" then
			-- These texts are static, so the same address is the same text.
			local seen, text = {}, ffi.cast("tickwire_text *", bytes + byte)
			getters[name] = function()
				seen.text = memory.moved(seen, words, word) and memory.string(text) or seen.text
				return seen.text
			end
		else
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
