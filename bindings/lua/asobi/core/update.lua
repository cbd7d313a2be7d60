-- One frame: poll, keep the entity registry, and call the game's handlers.
--
-- A handler may update again, or destroy the client. So the place in the batch is kept in the session, and nothing is
-- read from an event once the game has been called.

local events = require("asobi.core.events")
local kinds = require("asobi.core.constants").event_kind
local put_in_order = require("asobi.core.order")
local scripts = require("asobi.engine").scripts

local by_kind = setmetatable({}, { __index = events.BY_KIND })

by_kind[kinds.ENTITY_ADDED] = function(session, handle, index, entity)
	local id, state = handle:name(index), handle:fields_of(index)
	session.ids[entity] = id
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

--- It stands for all of the batch's. They are merged together, and then told one by one.
by_kind[kinds.ENTITY_UPDATED] = function(session, handle, index)
	if session.options.registry ~= false then
		handle:merge_updates(index, session.states)
		if session.emitter.handlers.entity_updated then
			session.told, session.updates = 0, handle:list_updates(session.updated, session.changes)
		end
	end
end

--- Tells a sole handler the updates from the current one on, until it raises, or changes what is to be told or to whom.
---@param session asobi.Session
local function tell_one(handler, session, list)
	local emitter, bound, updated, changes = session.emitter, list[1], session.updated, session.changes
	local ids, states, batch, dismissed = session.ids, session.states, session.batches, session.dismissed
	for told = session.told, session.updates do
		local entity = updated[told]
		session.told = told
		handler(ids[entity], states[entity], changes[told])
		if session.told ~= told or session.batches ~= batch or session.dismissed ~= dismissed then
			return
		elseif emitter.handlers.entity_updated ~= list or list[1] ~= bound or list[2] then
			return
		end
	end
end

local function protect_one(handler, session, list)
	session.emitter:call(tell_one, handler, session, list)
end

---@param session asobi.Session
local function tell_updates(session)
	local list, told = session.emitter.handlers.entity_updated, session.told + 1
	session.told = told
	if not (list and list[1]) or session.ended < session.dismissed then
		session.told = session.updates
	elseif list[2] or not scripts.enter(list[1], protect_one, session, list) then
		local entity = session.updated[told]
		session.emitter:emit("entity_updated", session.ids[entity], session.states[entity], session.changes[told])
	end
end

---@param session asobi.Session
local function dispatch(session)
	while true do
		if session.told < session.updates then
			tell_updates(session)
		elseif session.cursor < session.count then
			session.cursor = session.cursor + 1
			local handle, index = session.handle --[[@as tickwire.AsobiHandle]], session.order[session.cursor]
			local kind, id = handle:head(index)
			if by_kind[kind] then
				by_kind[kind](session, handle, index, id)
			end
		else
			return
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
		if session.emitter.is_too_deep() then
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
