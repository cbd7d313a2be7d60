-- `client.realtime`, with what the official Defold SDK does in its own way.

---@class asobi.Realtime
local Realtime = require("asobi.realtime")
local known = require("asobi.core.event_names")

local on, connect = Realtime.on, Realtime.connect

local overrides = {}

function overrides:on(event, handler)
	if not known[event] then
		error(("asobi: unknown event %q, which would never fire"):format(tostring(event)), 2)
	end
	on(self, event, handler)
end

--- With no callback, it leaves a connection that is open or on its way as it is.
function overrides:connect(callback)
	if callback or not self.session:is_connected() then
		connect(self, callback)
	end
end

for name, method in pairs(overrides) do
	Realtime[name] = method
end

--- Hands over tokens that the game has written. The library keeps the socket signed in without this.
function Realtime:reauth()
	self.session:prepare()
end

--- Times a heartbeat, to the frame. `realtime:stats().round_trip_us` is exact, and needs no request.
---@param callback? fun(milliseconds?: integer, reason?: string)
function Realtime:ping(callback)
	local start = socket.gettime()
	self:send_heartbeat(function(payload, reason)
		if callback then
			callback(payload and math.floor((socket.gettime() - start) * 1000 + 0.5), reason)
		end
	end)
end

return Realtime
