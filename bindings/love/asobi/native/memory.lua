-- Reading C memory without garbage.
--
-- Where LuaJIT interprets (always, on some platforms), each struct, pointer or 64-bit integer that Lua touches is a
-- new object. An element of a `uint32_t` or `double` array is a plain number, so what runs in every frame reads
-- structs as arrays of words. Every platform that the library runs on is little-endian.

local ffi = require("ffi")
-- It declares the structs.
require("asobi.native.library")

local memory = {}

local WORD = 4
local POINTER_WORDS = ffi.sizeof("void *") / WORD

--- The size of a struct in words, then the offset of each of these members.
---@return integer ...
function memory.layout(struct, ...)
	local words = { ffi.sizeof(struct) / WORD }
	for index, member in ipairs({ ... }) do
		words[index + 1] = ffi.offsetof(struct, member) / WORD
	end
	return unpack(words)
end

--- A view of an object as words. It does not keep the object alive.
---@return any
function memory.words(object)
	return ffi.cast("uint32_t *", object)
end

--- The `uint64_t` at a word, as a number.
function memory.count(words, at)
	return words[at] + words[at + 1] * 2 ^ 32
end

--- Whether the pointer at a word differs from the one that `seen` last noted.
function memory.moved(seen, words, at)
	local low, high = words[at], words[at + POINTER_WORDS - 1]
	if seen.low == low and seen.high == high then
		return false
	end
	seen.low, seen.high = low, high
	return true
end

--- A `tickwire_text` as a string.
function memory.string(text)
	return ffi.string(text.ptr, text.len)
end

return memory
