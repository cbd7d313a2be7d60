-- A guest's credentials, in the save file that the official SDK keeps. They are the only way back into the account.

local guest = require("asobi.core.guest")
local saves = require("asobi.saves")

---@class asobi.device
local device = { generate = guest.generate }

local function is_text(value)
	return type(value) == "string" and value ~= ""
end

--- Reads the saved pair, or makes and saves one. A file that cannot be used is left as it is, and gives no pair.
--- A pair that cannot be saved comes with the error.
---@param options? asobi.DeviceOptions
---@return string? id, string? secret, boolean is_new, asobi.Error? err
function device.load_or_create(options)
	local app, file = options and options.app, guest.file_of(options)
	local saved, cause = saves.read(app, file)
	if saved and is_text(saved.device_id) and is_text(saved.device_secret) then
		return saved.device_id, saved.device_secret, false
	elseif not saved or next(saved) then
		return nil, nil, false, guest.damaged(file, cause or "it lacks device_id or device_secret")
	end
	local id, secret = device.generate(options)
	cause = saves.write(app, file, { device_id = id, device_secret = secret })
	return id, secret, true, cause and guest.unwritten(file, cause)
end

--- Forgets the saved pair, so that the next sign-in makes a new guest. The account stays on the server.
---@param options? asobi.DeviceOptions
function device.clear(options)
	local cause = saves.write(options and options.app, guest.file_of(options), {})
	if cause then
		error("asobi: the guest's save file was not cleared: " .. cause, 2)
	end
end

return device
