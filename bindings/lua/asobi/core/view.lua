-- The methods of `client.realtime` that read entities in bulk, smoothed and predicted.

---@class asobi.Motion
---@field fields? { name: string, velocity?: string, turn?: number }[] Up to 8. By default x and y, with vx and vy.
---@field predict? boolean Fires `reconcile` for the player's own entity, and draws it where `set_predicted` says.
---@field interpolate? boolean False leaves other entities at their newest values.
---@field min_delay_ms? integer The least that drawing trails arrivals by.
---@field max_delay_ms? integer The most. By default 500.
---@field max_extrapolation_ms? integer How far past its last value a moving entity is carried. By default 150.
---@field fade_ms? integer The time in which a correction fades to about a third. By default 100.
---@field teleport_distance? number A longer move in one broadcast is a jump. By default none is.

--- Times are in seconds.
---@class asobi.Clock
---@field round_trip number
---@field jitter number How much later than its best a tick arrives, on average.
---@field server_time number The server's Unix time, while motion is on.
---@field tick_rate number
---@field tick number The tick that the server is at now.
---@field render_tick number The tick that entities are drawn at.
---@field delay number How far that trails the arrival of ticks.

---@class asobi.View
---@field session asobi.Session
local View = {}

local IDS, DEFAULT_FIELDS = true, { { name = "x" }, { name = "y" } }
local one_entity = {}

local function cut_to(values, count)
	for index = #values, count + 1, -1 do
		values[index] = nil
	end
	return values, count
end

---@param session asobi.Session
local function column_of(session, key)
	local column, handle = session.columns[key] or { batch = -1, values = {} }, session.handle
	session.columns[key] = column
	local values = column.values
	if column.batch == session.batches then
		return values, #values
	end
	column.batch = session.batches
	if not handle then
		return cut_to(values, 0)
	end
	return cut_to(values, key == IDS and handle:ids(values, session.ids) or handle:column(key, values))
end

--- One field of every entity, in the order of `ids`. A boolean is 0 or 1, and a missing number is NaN.
--- The array is the same one each time, refilled after an update: read it, and do not change it.
---@param name string
---@return number[] values, integer count
function View:column(name)
	return column_of(self.session, tostring(name))
end

--- Every entity's id, in the order of the columns. The array is reused as theirs are.
---@return string[] ids, integer count
function View:ids()
	return column_of(self.session, IDS)
end

--- Turns smoothing and prediction on or changes them, from the next update. Nil turns them off.
---@param motion? asobi.Motion
function View:set_motion(motion)
	local session, fields = self.session, motion and motion.fields
	session:require_handle():set_motion(motion)
	session.smoothed = {}
	for number, field in ipairs(fields and fields[1] and fields or motion and DEFAULT_FIELDS or {}) do
		session.smoothed[field.name] = { number = number, values = {} }
	end
end

--- Where to draw every entity: a column of one smoothed field. It is empty until the update after `set_motion`.
---@param name string
---@return number[] values, integer count
function View:smoothed(name)
	local field, handle = self.session.smoothed[name], self.session.handle
	if not field then
		error(("asobi: %s is not a smoothed field: name it in set_motion"):format(tostring(name)), 2)
	end
	return cut_to(field.values, handle and handle:smoothed(field.number, field.values) or 0)
end

--- Where to draw one entity: each smoothed field in order, or nothing.
---@param id string
---@return number ...
function View:smoothed_entity(id)
	local handle = self.session.handle
	cut_to(one_entity, 0)
	if handle and id then
		handle:smoothed_entity(id, one_entity)
	end
	return unpack(one_entity)
end

--- Takes the game's prediction of the player's own entity, after a step or, `corrected`, after a `reconcile`.
---@param values number[] One for each smoothed field.
---@param corrected? boolean
function View:set_predicted(values, corrected)
	self.session:require_handle():set_predicted(values, corrected or false)
end

--- The time as of the last update.
---@param into? table A table to fill, for a game that asks in every frame.
---@return asobi.Clock
function View:clock(into)
	return self.session:require_handle():read("clock", into or {})
end

return View
