-- Reading a `tickwire_batch`: the methods that every kind of handle has. An index starts at 1.

local bit = require("bit")
local ffi = require("ffi")
local library = require("asobi.native.library")
local memory = require("asobi.native.memory")
local reader = require("asobi.native.reader")

local _, EVENTS, EVENT_COUNT, CHANGES, CHANGE_COUNT =
	memory.layout("tickwire_batch", "events", "event_count", "changes", "change_count")
local EVENT, KIND, ID, STATE, TICK, NUMBER =
	memory.layout("tickwire_event", "kind", "id", "state", "tick", "number")
local CHANGE, ENTITY, NAME, VALUE = memory.layout("tickwire_change", "entity", "name", "number")
--- Wide entities can change in too many ways to remember them all.
local MAX_PATHS = 8192

---@class tickwire.Batch
---@field [string] any
local Batch = {}

--- Gives a handle the struct for its polls to fill.
function Batch:init()
	self.batch = ffi.new("tickwire_batch")
	self.batch_words = memory.words(self.batch)
	self.events_seen, self.changes_seen, self.paths, self.path_count = {}, {}, {}, 0
	return self
end

--- Takes in what a poll has filled in, and gives the number of events.
function Batch:open()
	local words = self.batch_words
	local count = words[EVENT_COUNT]
	if count > 0 and memory.moved(self.events_seen, words, EVENTS) then
		self.events, self.event_words = self.batch.events, memory.words(self.batch.events)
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

--- The next of the values that the changes give as NaN.
local function other_value(self)
	self.others_read = self.others_read + 1
	return reader.field(self.events[self.group].fields[self.others_read - 1])
end

--- Writes the change at a word into `state`, and gives the path that now leads on from it.
local function merge_field(self, at, state, path)
	local field = bit.band(self.change_words[at + NAME], 0xffff)
	local number = self.change_numbers[bit.rshift(at + VALUE, 1)]
	path = path[field] or extend_path(self, path, field)
	if number == number then
		state[path.name] = number
	else
		state[path.name] = other_value(self)
	end
	return path
end

--- The handle groups updates, so the event at `index` stands for all the batch's changes.
function Batch:merge_updates(index, states, entities, changes)
	if memory.moved(self.changes_seen, self.batch_words, CHANGES) then
		-- LuaJIT keeps a signed word as an integer, and turns an unsigned one into a double.
		self.change_words = ffi.cast("const int32_t *", self.batch.changes)
		self.change_numbers = ffi.cast("const double *", self.batch.changes)
		self.change_handles = memory.words(self.batch.changes)
	end
	self.group, self.others_read = index - 1, 0
	local handles, at, stop, count = self.change_handles, 0, self.batch_words[CHANGE_COUNT] * CHANGE, 0
	while at < stop do
		local entity = handles[at + ENTITY]
		local state = states[entity]
		local path = merge_field(self, at, state, self.paths)
		at = at + CHANGE
		-- The second is apart because LuaJIT compiles a short inner loop badly.
		if at < stop and handles[at + ENTITY] == entity then
			path, at = merge_field(self, at, state, path), at + CHANGE
			while at < stop and handles[at + ENTITY] == entity do
				path, at = merge_field(self, at, state, path), at + CHANGE
			end
		end
		count = count + 1
		entities[count], changes[count] = entity, path.names or list_names(path)
	end
	return count
end

return Batch
