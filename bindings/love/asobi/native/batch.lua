-- Reading a `tickwire_batch`: the methods that every kind of handle has. An index starts at 1.

local bit = require("bit")
local ffi = require("ffi")
local kind = require("asobi.core.constants").kind
local library = require("asobi.native.library")
local memory = require("asobi.native.memory")
local reader = require("asobi.native.reader")
local values = require("asobi.core.values")

local _, EVENTS, EVENT_COUNT, CHANGED_FIELDS =
	memory.layout("tickwire_batch", "events", "event_count", "changed_fields")
local EVENT, KIND, ID, STATE, TICK, NUMBER, FIELDS, FIELD_COUNT =
	memory.layout("tickwire_event", "kind", "id", "state", "tick", "number", "fields", "field_count")
local FIELD, FIELD_NAME, FIELD_KIND, FIELD_NUMBER, FIELD_INTEGER =
	memory.layout("tickwire_field", "name", "kind", "number", "integer")
local FLOAT, INT = kind.FLOAT, kind.INT
--- Wide entities can change in too many ways to remember them all.
local MAX_PATHS = 8192

---@class tickwire.Batch
---@field [string] any
local Batch = {}

--- Gives a handle the struct for its polls to fill.
function Batch:init()
	self.batch = ffi.new("tickwire_batch")
	self.batch_words = memory.words(self.batch)
	self.events_seen, self.fields_seen, self.paths, self.path_count = {}, {}, {}, 0
	return self
end

--- Takes in what a poll has filled in, and gives the number of events.
function Batch:open()
	local words = self.batch_words
	local count = words[EVENT_COUNT]
	if count > 0 then
		if memory.moved(self.events_seen, words, EVENTS) then
			self.events, self.event_words = self.batch.events, memory.words(self.batch.events)
		end
		if memory.moved(self.fields_seen, words, CHANGED_FIELDS) then
			local fields = self.batch.changed_fields
			self.fields, self.fields_address = fields, words[CHANGED_FIELDS]
			self.field_words, self.field_numbers = memory.words(fields), ffi.cast("const double *", fields)
		end
	end
	return count
end

function Batch:head(index)
	local words, at = self.event_words, (index - 1) * EVENT
	return words[at + KIND], words[at + ID]
end

function Batch:state(index)
	return self.event_words[(index - 1) * EVENT + STATE]
end

function Batch:tick(index)
	return memory.count(self.event_words, (index - 1) * EVENT + TICK)
end

function Batch:number(index)
	return memory.count(self.event_words, (index - 1) * EVENT + NUMBER)
end

function Batch:name(index)
	return memory.string(self.events[index - 1].name)
end

function Batch:text(index)
	local text = memory.string(self.events[index - 1].text)
	return text ~= "" and text or nil
end

function Batch:payload(index)
	return reader.payload(self.events[index - 1].payload)
end

function Batch:member(index, key)
	local payload = self.events[index - 1].payload
	local node = library.tickwire_payload_get(payload, nil, key, #key)
	if node ~= nil then
		return reader.payload(payload, node)
	end
end

function Batch:failure(index)
	return reader.failure(self.events[index - 1].failure)
end

--- The value of a field that is no ordinary number.
local function uncommon_value(self, at, field_kind)
	if field_kind == kind.BOOL then
		return self.field_words[at + FIELD_INTEGER] ~= 0
	elseif field_kind == kind.ABSENT then
		return nil
	elseif field_kind == kind.NULL then
		return values.null
	end
	local field = self.fields[at / FIELD]
	if field_kind == INT then
		return reader.integer(field)
	elseif field_kind == kind.TEXT then
		return memory.string(field.text)
	end
	return reader.payload(field.nested)
end

-- Each sequence of changed fields is a path down a tree, by the fields' numbers. Its end holds the list of their
-- names, so the list is made once, and a game may keep it.

local function extend_path(self, path, field)
	self.path_count = self.path_count + 1
	if self.path_count > MAX_PATHS then
		self.paths, self.path_count = {}, 0
	end
	path[field] = { name = memory.string(self.batch.field_names[field]), parent = path, depth = (path.depth or 0) + 1 }
	return path[field]
end

local function list_names(path)
	local names, step = {}, path
	for depth = path.depth or 0, 1, -1 do
		names[depth], step = step.name, step.parent
	end
	path.names = names
	return names
end

function Batch:merge(index, state)
	local event, event_words = (index - 1) * EVENT, self.event_words
	local words, numbers, path = self.field_words, self.field_numbers, self.paths
	-- The fields are all in one array, so the low words of two pointers give the distance between them.
	local first = bit.rshift(event_words[event + FIELDS] - self.fields_address, 2)
	for at = first, first + (event_words[event + FIELD_COUNT] - 1) * FIELD, FIELD do
		local field, field_kind = words[at + FIELD_NAME], words[at + FIELD_KIND]
		local number = numbers[bit.rshift(at + FIELD_NUMBER, 1)]
		path = path[field] or extend_path(self, path, field)
		if field_kind == FLOAT or field_kind == INT and math.abs(number) < 2 ^ 53 then
			state[path.name] = number
		else
			state[path.name] = uncommon_value(self, at, field_kind)
		end
	end
	return path.names or list_names(path)
end

return Batch
