-- JSON through the library.

local Writer = require("asobi.native.writer")
local ffi = require("ffi")
local library = require("asobi.native.library")
local memory = require("asobi.native.memory")
local reader = require("asobi.native.reader")

local created = ffi.new("tickwire_json *[1]")
assert(library.tickwire_json_create(created) == 0)
local codec = ffi.gc(created[0], library.tickwire_json_destroy)
local writer, payload, text = Writer.new("json"), ffi.new("tickwire_payload"), ffi.new("tickwire_text")

local json = {}

function json.encode(value)
	if library.tickwire_json_encode(codec, writer:write(value), text) ~= 0 then
		error("tickwire: cannot encode: " .. memory.string(library.tickwire_json_last_error(codec)), 0)
	end
	return memory.string(text)
end

function json.decode(source)
	if library.tickwire_json_decode(codec, source, #source, payload) ~= 0 then
		return nil, memory.string(library.tickwire_json_last_error(codec))
	end
	return reader.payload(payload), nil
end

return json
