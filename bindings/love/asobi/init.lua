-- Tickwire for LÖVE, under the names of the official Asobi SDK.

---@class asobi: asobi.Modules
local asobi = {
	new = require("asobi.core.client").new,
	api = require("asobi.api"),
	device = require("asobi.device"),
	json = require("asobi.json"),
	realtime_module = require("asobi.realtime"),
}

for name, module in pairs(require("asobi.modules")) do
	asobi[name] = module
end

return asobi
