-- Freelay for LÖVE.

local found, cause = pcall(require, "asobi.core.constants")
if not found then
	error("freelay: the asobi folder, which has the native library, must be beside this one: " .. tostring(cause), 0)
end

return require("freelay.freelay")
