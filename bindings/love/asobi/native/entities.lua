-- The methods of a `tickwire_asobi` that turn a batch's entities into tables.
--
-- Between two ticks the tables leave the caches. The loops here are short and flat so that the processor can wait for
-- many of them at once, and because LuaJIT compiles a short inner loop badly.

local bit = require("bit")
local ffi = require("ffi")
local library = require("asobi.native.library")
local memory = require("asobi.native.memory")
local new_table = require("table.new")
local reader = require("asobi.native.reader")

local _, NAME_COUNT, CHANGES, CHANGE_COUNT =
	memory.layout("tickwire_batch", "field_name_count", "changes", "change_count")
local CHANGE, ENTITY, NAME, VALUE = memory.layout("tickwire_change", "entity", "name", "number")
local UPDATE, UPDATED, FIRST, COUNT, LIST =
	memory.layout("tickwire_update", "entity", "first_change", "change_count", "list")
--- Wide entities can change in too many ways to remember them all.
local MAX_LISTED_NAMES = 131072
local band, rshift = bit.band, bit.rshift

local lent, length = ffi.new("const tickwire_update *[1]"), ffi.new("size_t[1]")
local lent_words, length_words = memory.words(lent), memory.words(length)

---@class tickwire.Entities
---@field [string] any
local Entities = {}

function Entities:init_entities()
	self.names, self.name_count, self.lists, self.listed_names = {}, 0, {}, 0
	self.changes_seen, self.updates_seen = {}, {}
	return self
end

--- The fields' names, by their numbers.
local function names_of(self)
	local names, count = self.names, self.batch_words[NAME_COUNT]
	if count > self.name_count then
		for field = self.name_count, count - 1 do
			names[field] = memory.string(self.batch.field_names[field])
		end
		self.name_count = count
	end
	return names
end

function Entities:fields_of(index)
	local event, names = self.events[index - 1], names_of(self)
	local fields, count = event.fields, tonumber(event.field_count) --[[@as integer]]
	local state = new_table(0, count)
	for at = 0, count - 1 do
		local field = fields[at]
		state[names[field.name]] = reader.field(field)
	end
	return state
end

--- The handle groups updates, so the event at `index` stands for all the batch's changes.
function Entities:merge_updates(index, states)
	if memory.moved(self.changes_seen, self.batch_words, CHANGES) then
		self.change_words = ffi.cast("const int32_t *", self.batch.changes)
		self.change_numbers = ffi.cast("const double *", self.batch.changes)
	end
	local words, numbers, names, others_read = self.change_words, self.change_numbers, names_of(self), 0
	for at = 0, (self.batch_words[CHANGE_COUNT] - 1) * CHANGE, CHANGE do
		local value = numbers[rshift(at + VALUE, 1)]
		if value ~= value then
			value, others_read = reader.field(self.events[index - 1].fields[others_read]), others_read + 1
		end
		states[words[at + ENTITY]][names[band(words[at + NAME], 0xffff)]] = value
	end
end

local function new_list(self, updates, at)
	local list, first = {}, updates[at + FIRST]
	for number = 1, updates[at + COUNT] do
		list[number] = self.names[band(self.change_words[(first + number - 1) * CHANGE + NAME], 0xffff)]
	end
	self.lists[updates[at + LIST]], self.listed_names = list, self.listed_names + #list
	return list
end

function Entities:list_updates(entities, changes)
	library.tickwire_asobi_updates(self.client, lent, length)
	if memory.moved(self.updates_seen, lent_words, 0) then
		self.update_words = ffi.cast("const int32_t *", lent[0])
	end
	if self.listed_names > MAX_LISTED_NAMES then
		self.lists, self.listed_names = {}, 0
	end
	local updates, lists, count = self.update_words, self.lists, length_words[0]
	for number = 1, count do
		local at = (number - 1) * UPDATE
		entities[number], changes[number] = updates[at + UPDATED], lists[updates[at + LIST]] or new_list(self, updates, at)
	end
	return count
end

return Entities
