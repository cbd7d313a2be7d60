-- A guest's credentials, in the save file that the official SDK keeps. They are the only way back into the account.

local native = require("asobi.engine").native

local HEADER = "asobi-device-v2"
local DEFAULT_FILE = "guest_device"

---@class asobi.device
local device = {}

local function problem(code, message)
	print("[asobi] " .. message)
	return { status_code = 0, code = code, error = message }
end

local function store_of(options)
	return options.store or love and love.filesystem
end

--- The id and the secret, which follow the header or, in the older form, come first.
local function parse(text)
	local lines = {}
	for line in text:gsub("^\239\187\191", ""):gmatch("[^\r\n]+") do
		lines[#lines + 1] = line:match("^%s*(.*%S)")
	end
	local first = lines[1] == HEADER and 2 or 1
	local id, secret = lines[first], lines[first + 1]
	if text:find("%z") then
		return nil, "it is not UTF-8 text"
	elseif not secret then
		return nil, "it lacks the id's line or the secret's"
	elseif #secret < 44 or not secret:find("^[%w+/]+=?=?$") then
		return nil, "its secret is not 32 or more bytes in base64"
	end
	return id, secret
end

local function random_text(random_bytes, count)
	local bytes = random_bytes(count)
	if type(bytes) ~= "string" or #bytes < count then
		error(("asobi.device: random_bytes(%d) must return at least %d bytes"):format(count, count), 3)
	end
	return love.data.encode("string", "base64", bytes:sub(1, count)) --[[@as string]]
end

--- Makes a new pair, and does not save it.
---@param options? asobi.DeviceOptions
---@return string id, string secret
function device.generate(options)
	options = options or {}
	if options.random_bytes then
		local secret = random_text(options.random_bytes, 32)
		return options.device_id or random_text(options.random_bytes, 16), secret
	end
	local id, secret = native.generate_device()
	return options.device_id or id, secret
end

--- Reads the saved pair, or makes and saves one. A file that cannot be used is left as it is, and gives no pair.
--- A pair that cannot be saved comes with the error.
---@param options? asobi.DeviceOptions
---@return string? id, string? secret, boolean is_new, asobi.Error? err
function device.load_or_create(options)
	options = options or {}
	local store, file = store_of(options), options.file or DEFAULT_FILE
	local text, cause
	if store then
		text, cause = store.read(file)
	end
	-- A game's own store may say "" for nothing. A file that is there, even empty or unreadable, may be restored.
	if text and text ~= "" or store and store.getInfo and store.getInfo(file) then
		local id, secret = nil, cause
		if text then
			id, secret = parse(text)
		end
		if id then
			return id, secret, false
		end
		local message = "the guest's save file %q cannot be used (%s). Restore it, or call asobi.device.clear() to start anew"
		return nil, nil, false, problem("device_file_damaged", message:format(file, tostring(secret)))
	end

	local id, secret = device.generate(options)
	local written, why = false, "there is no love.filesystem and no opts.store"
	if store then
		written, why = store.write(file, table.concat({ HEADER, id, secret, "" }, "\n"))
	end
	if written then
		return id, secret, true
	end
	if store and store.getInfo then
		-- Part of a file would read as damage at the next start.
		store.remove(file)
	end
	local message = "the guest's save file %q was not written, so the next start makes a new guest: %s"
	return id, secret, true, problem("device_file_unwritten", message:format(file, why or "the store refused it"))
end

--- Removes the saved pair, so that the next sign-in makes a new guest. The account stays on the server.
---@param options? asobi.DeviceOptions
function device.clear(options)
	options = options or {}
	local store = store_of(options)
	if store then
		store.remove(options.file or DEFAULT_FILE)
	end
end

return device
