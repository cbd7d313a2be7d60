-- The order in which a batch is dispatched.
--
-- The library gives messages, then entity changes, then ticks. Lua games expect two things more. The registry is up
-- to date when an ack or a match state arrives, so the changes go ahead of the first of those. And the registry is
-- empty when the player has left, so the removals go ahead of that news.

local kinds = require("asobi.core.constants").event_kind

local REMOVED, RAW_TICK = kinds.ENTITY_REMOVED, kinds.RAW_TICK
local ONLY_AFTER_MESSAGES =
	{ [kinds.ENTITY_ADDED] = true, [kinds.ENTITY_UPDATED] = true, [kinds.TICK] = true, [kinds.RECONCILE] = true }

local NEEDS_STATE, ARRIVAL, DEPARTURE = 1, 2, 3
--- By a message's type, or by another event's kind.
local ROLES = {
	[kinds.ACK] = NEEDS_STATE,
	["match.state"] = NEEDS_STATE,
	[kinds.CONNECTED] = ARRIVAL,
	["world.joined"] = ARRIVAL,
	["match.joined"] = ARRIVAL,
	["match.matched"] = ARRIVAL,
	[kinds.DISCONNECTED] = DEPARTURE,
	[kinds.REJOIN_FAILED] = DEPARTURE,
	["world.left"] = DEPARTURE,
	["match.left"] = DEPARTURE,
}

local function reverse(list, first, last)
	for offset = 0, (last - first - 1) / 2 do
		list[first + offset], list[last - offset] = list[last - offset], list[first + offset]
	end
end

--- Fills `order` with the indices of the batch's events.
---@param handle tickwire.AsobiHandle
---@param count integer
---@param order integer[]
return function(handle, count, order)
	local messages, first_in_need, index = 0, nil, 1
	while index <= count do
		local kind = handle:head(index)
		if ONLY_AFTER_MESSAGES[kind] then
			break
		end
		order[index] = index
		if kind ~= REMOVED and kind ~= RAW_TICK then
			local role = ROLES[(kind == kinds.MESSAGE or kind == kinds.RESULT) and handle:name(index) or kind]
			while role == DEPARTURE and index < count and handle:head(index + 1) == REMOVED do
				order[index], order[index + 1] = index + 1, order[index]
				index = index + 1
			end
			if role then
				first_in_need = role == NEEDS_STATE and (first_in_need or index) or nil
			end
			messages = index
		end
		index = index + 1
	end

	for change = messages + 1, count do
		order[change] = change
	end
	if first_in_need then
		reverse(order, first_in_need, messages)
		reverse(order, messages + 1, count)
		reverse(order, first_in_need, count)
	end
end
