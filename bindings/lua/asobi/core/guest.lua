-- What each engine's `asobi.device` has in common: making a guest's credentials, and saying what is wrong with a file.

local native = require("asobi.engine").native

---@class asobi.DeviceOptions
---@field file? string The save file's name. By default "guest_device".
---@field app? string In Defold, the application id for `sys.get_save_file`. By default "asobi".
---@field store? asobi.Store In LÖVE, in place of `love.filesystem`.
---@field random_bytes? fun(count: integer): string In place of the system's random source.
---@field device_id? string In place of a random id.

---@alias asobi.Store { read: (fun(name: string): string?), write: (fun(name: string, text: string): any), remove: any }

local guest = {}

local function random_text(random_bytes, count)
	local bytes = random_bytes(count)
	if type(bytes) ~= "string" or #bytes < count then
		error(("asobi.device: random_bytes(%d) must return at least %d bytes"):format(count, count), 3)
	end
	return native.base64(bytes:sub(1, count))
end

--- Makes a new pair, and does not save it.
---@param options? asobi.DeviceOptions
---@return string id, string secret
function guest.generate(options)
	options = options or {}
	if options.random_bytes then
		local secret = random_text(options.random_bytes, 32)
		return options.device_id or random_text(options.random_bytes, 16), secret
	end
	local id, secret = native.generate_device()
	return options.device_id or id, secret
end

---@param options? asobi.DeviceOptions
function guest.file_of(options)
	return options and options.file or "guest_device"
end

local function problem(code, message)
	print("[asobi] " .. message)
	return { status_code = 0, code = code, error = message }
end

---@return asobi.Error
function guest.damaged(file, cause)
	local message = "the guest's save file %q cannot be used (%s). Restore it, or call asobi.device.clear() to start anew"
	return problem("device_file_damaged", message:format(file, tostring(cause)))
end

---@return asobi.Error
function guest.unwritten(file, cause)
	local message = "the guest's save file %q was not written, so the next start makes a new guest: %s"
	return problem("device_file_unwritten", message:format(file, cause))
end

return guest
