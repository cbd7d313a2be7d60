-- Reading a `tickwire_batch`: the methods that every kind of handle has. An index starts at 1.

local bit = require("bit")
local constants = require("asobi.core.constants")
local ffi = require("ffi")
local library = require("asobi.native.library")
local memory = require("asobi.native.memory")
local reader = require("asobi.native.reader")

local _, EVENTS, EVENT_COUNT, CHANGED_FIELDS =
	memory.layout("tickwire_batch", "events", "event_count", "changed_fields")
local EVENT, KIND, ID, STATE, TICK, NUMBER, FIELDS, FIELD_COUNT =
	memory.layout("tickwire_event", "kind", "id", "state", "tick", "number", "fields", "field_count")
local FIELD, FIELD_NAME, FIELD_KIND, FIELD_NUMBER, FIELD_INTEGER =
	memory.layout("tickwire_field", "name", "kind", "number", "integer")
local BOOL, INT, UPDATED = constants.kind.BOOL, constants.kind.INT, constants.event_kind.ENTITY_UPDATED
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
			-- LuaJIT keeps a signed word as an integer, and turns an unsigned one into a double.
			self.event_signed = ffi.cast("const int32_t *", self.events)
		end
		if memory.moved(self.fields_seen, words, CHANGED_FIELDS) then
			local fields = self.batch.changed_fields
			self.fields, self.fields_address = fields, bit.tobit(words[CHANGED_FIELDS])
			self.field_words, self.field_numbers = ffi.cast("const int32_t *", fields), ffi.cast("const double *", fields)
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

function Batch:fields_of(index)
	local event, state = self.events[index - 1], {}
	for at = 0, tonumber(event.field_count) - 1 do
		local field = event.fields[at]
		state[memory.string(self.batch.field_names[field.name])] = reader.field(field)
	end
	return state
end

--- The value of a changed field that is no ordinary number.
local function uncommon_value(self, at, field_kind)
	if field_kind == BOOL then
		return self.field_words[at + FIELD_INTEGER] ~= 0
	end
	return reader.field(self.fields[at / FIELD])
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

--- Writes the field at a word into `state`, and gives the path that now leads on from it.
local function merge_field(self, at, state, path)
	local words = self.field_words
	local field, field_kind = words[at + FIELD_NAME], words[at + FIELD_KIND]
	local number = self.field_numbers[bit.rshift(at + FIELD_NUMBER, 1)]
	path = path[field] or extend_path(self, path, field)
	-- One test for INT and FLOAT, which are neighbours: a server mixes them, and a branch would be mispredicted.
	if bit.rshift(field_kind - INT, 1) == 0 and math.abs(number) < 2 ^ 53 then
		state[path.name] = number
	else
		state[path.name] = uncommon_value(self, at, field_kind)
	end
	return path
end

function Batch:merge_updates(index, states, entities, changes)
	local words, signed, count = self.event_words, self.event_signed, 0
	for event = (index - 1) * EVENT, (self.batch_words[EVENT_COUNT] - 1) * EVENT, EVENT do
		if signed[event + KIND] == UPDATED then
			local entity, fields = words[event + ID], signed[event + FIELD_COUNT]
			-- The fields are all in one array, so the low words of two pointers give the distance between them.
			local at, state = bit.rshift(bit.tobit(signed[event + FIELDS] - self.fields_address), 2), states[entity]
			-- The first two are apart because LuaJIT compiles a short inner loop badly.
			local path = merge_field(self, at, state, self.paths)
			if fields > 1 then
				path = merge_field(self, at + FIELD, state, path)
			end
			for further = 2, fields - 1 do
				path = merge_field(self, at + further * FIELD, state, path)
			end
			count = count + 1
			entities[count], changes[count] = entity, path.names or list_names(path)
		end
	end
	return count
end

return Batch
