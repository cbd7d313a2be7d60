-- Clients are updated at the start of each frame, and each callback runs as the script that gave it, or not at all.

local extension = require("asobi.extension")

local call_as = extension.call_as
local scripts = {}

--- A callback and its script. It is a table, and not a closure, so that it can be taken apart again.
local Bound = {}

function Bound:__call(...)
	if not call_as(self.script, self.callback, ...) and self.forget then
		self.forget()
	end
end

function scripts.bind(callback, forget)
	return setmetatable({ script = extension.script(), callback = callback, forget = forget }, Bound)
end

function scripts.unbind(bound)
	return getmetatable(bound) == Bound and bound.callback or bound
end

function scripts.enter(bound, run, first, second)
	return getmetatable(bound) == Bound and call_as(bound.script, run, bound.callback, first, second)
end

function scripts.is_gone(bound)
	return getmetatable(bound) == Bound and not call_as(bound.script)
end

--- Every session that has been used, for as long as something else refers to it.
local sessions, count = setmetatable({}, { __mode = "v" }), 0
--- The busy ones, each with the script that it is kept for. That script need not hold on to its client.
local kept = {}

function scripts.keep(session)
	if not session.is_pumped then
		count = count + 1
		sessions[count], session.is_pumped = session, true
	end
	if not (kept[session] and call_as(kept[session].script)) then
		kept[session] = { script = extension.script() }
	end
end

local function update(session)
	session.client:update()
end

extension.set_pump(function()
	local live, index, first_error = 0, 0, nil
	-- A callback may add to the list.
	while index < count do
		index = index + 1
		local session = sessions[index]
		sessions[index] = nil
		if session then
			live = live + 1
			sessions[live] = session
			local ok, cause = pcall(update, session)
			first_error = first_error or not ok and { cause }
			if kept[session] and not (session:is_busy() and call_as(kept[session].script)) then
				kept[session] = nil
			end
		end
	end
	count = live
	if first_error then
		error(first_error[1], 0)
	end
end)

return scripts
