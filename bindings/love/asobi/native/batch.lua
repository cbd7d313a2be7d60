-- Reading a `tickwire_batch`: the methods that every kind of handle has. An index starts at 1.

local ffi = require("ffi")
local library = require("asobi.native.library")
local memory = require("asobi.native.memory")
local reader = require("asobi.native.reader")

local _, EVENTS, EVENT_COUNT = memory.layout("tickwire_batch", "events", "event_count")
local EVENT, KIND, ID, STATE, TICK, NUMBER =
	memory.layout("tickwire_event", "kind", "id", "state", "tick", "number")

---@class tickwire.Batch
---@field [string] any
local Batch = {}

--- Gives a handle the struct for its polls to fill.
function Batch:init()
	self.batch = ffi.new("tickwire_batch")
	self.batch_words = memory.words(self.batch)
	self.events_seen = {}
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

return Batch
