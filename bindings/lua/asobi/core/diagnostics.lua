-- The methods of `client.realtime` that show what the network is doing, and that make it worse on purpose.

local levels = require("asobi.core.constants").log

---@class asobi.Status
---@field connection "disconnected"|"connecting"|"connected"|"reconnecting"
---@field plane "off"|"minting"|"probing"|"active"|"degraded"
---@field plane_reason string Why the plane is off or degraded, such as "no_answer", or else "none".
---@field plane_explanation string The same as a sentence.
---@field binary_wire boolean
---@field in_world boolean
---@field in_match boolean
---@field udp_input boolean
---@field replaying boolean

---@alias asobi.Traffic table<"bytes_sent"|"bytes_received"|"messages_sent"|"messages_received", integer>

--- The members of `tickwire_stats`, which tickwire.h explains. Counts are totals over the client's life.
---@class asobi.Stats
---@field round_trip_us integer
---@field jitter_us integer
---@field pose_datagrams integer
---@field lost_pose_datagrams integer
---@field http asobi.Traffic
---@field socket asobi.Traffic
---@field udp asobi.Traffic
---@field webrtc asobi.Traffic
---@field [string] integer

--- What a simulated link does, in each direction.
---@class asobi.Link
---@field delay_ms? integer
---@field jitter_ms? integer
---@field loss? number From 0 to 1. On TCP a loss is a stall.
---@field reorder? number From 0 to 1.
---@field stall_ms? integer
---@field outage_ms? integer
---@field outage_every_ms? integer
---@field seed? integer

---@class asobi.Diagnostics
---@field session asobi.Session
local Diagnostics = {}

--- The connection's state, as of the last update.
---@param into? table A table to fill, for a game that asks in every frame.
---@return asobi.Status
function Diagnostics:status(into)
	return self.session:require_handle():read("status", into or {})
end

--- The statistics, as of the last update.
---@param into? table
---@return asobi.Stats
function Diagnostics:stats(into)
	return self.session:require_handle():read("stats", into or {})
end

--- Has lines up to this level come as the event `log`.
---@param level "off"|"error"|"warn"|"info"|"debug"|"trace"
function Diagnostics:set_log_level(level)
	local number = levels[tostring(level):upper()]
		or error("asobi: the log level is off, error, warn, info, debug or trace, not " .. tostring(level), 2)
	self.session:require_handle():set_log_level(number)
end

--- Puts all of the client's traffic through a bad link. Nil turns that off.
---@param conditions? asobi.Link
function Diagnostics:simulate_link(conditions)
	self.session:require_handle():simulate_link(conditions)
end

return Diagnostics
