-- One frame: poll, keep the entity registry, and call the game's handlers.
--
-- A handler may update again, or destroy the client. So the place in the batch is kept in the session, and nothing is
-- read from an event once the game has been called.

local events = require("asobi.core.events")
local kinds = require("asobi.core.constants").event_kind
local put_in_order = require("asobi.core.order")

local UPDATED = kinds.ENTITY_UPDATED
--- An update this many calls down inside another does nothing, or a handler that always updates would overflow.
local MAX_STACK_DEPTH = 120

local by_kind = setmetatable({}, { __index = events.BY_KIND })

by_kind[kinds.ENTITY_ADDED] = function(session, handle, index, entity)
	local id, state = handle:name(index), {}
	session.ids[entity] = id
	handle:merge(index, state)
	if session.options.registry ~= false then
		session.states[entity], session.realtime.entities[id] = state, state
	end
	if session.ended >= session.dismissed then
		session.emitter:emit("entity_added", id, state)
	end
end

by_kind[kinds.ENTITY_REMOVED] = function(session, _, _, entity)
	local id = session.ids[entity]
	session.ids[entity], session.states[entity], session.realtime.entities[id] = nil, nil, nil
	if session.ended >= session.dismissed then
		session.emitter:emit("entity_removed", id)
	end
end

---@param session asobi.Session
local function dispatch(session)
	local order, emitter = session.order, session.emitter
	while session.cursor < session.count do
		local cursor, handle = session.cursor + 1, session.handle --[[@as tickwire.AsobiHandle]]
		session.cursor = cursor
		local index = order[cursor]
		local kind, id = handle:head(index)
		if kind == UPDATED then
			local state = session.states[id]
			if state then
				local changed = handle:merge(index, state)
				if session.ended >= session.dismissed then
					emitter:emit("entity_updated", session.ids[id], state, changed)
				end
			end
		elseif by_kind[kind] then
			by_kind[kind](session, handle, index, id)
		end
	end
end

local function run_deferred(session)
	local due = session.deferred
	session.deferred = {}
	for _, run in ipairs(due) do
		session.emitter:call(run)
	end
end

---@param session asobi.Session
local function poll(session)
	local handle = session.handle --[[@as tickwire.AsobiHandle]]
	session:push_fields()
	local count = handle:poll()
	if count > 0 then
		put_in_order(handle, count, session.order)
		session.cursor, session.count, session.had_raw_tick = 0, count, false
		session.batches = session.batches + 1
		dispatch(session)
	end
end

---@param session asobi.Session
return function(session)
	local nested = session.updating
	if nested then
		if debug.getinfo(MAX_STACK_DEPTH, "l") then
			return
		end
		dispatch(session)
	end
	session.updating = true
	if session.deferred[1] then
		run_deferred(session)
	end
	if session.handle then
		poll(session)
	end
	session.updating = nested
	session.emitter:rethrow()
end
