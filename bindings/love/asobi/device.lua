-- A guest's credentials, in the save file that the official SDK keeps. They are the only way back into the account.

local guest = require("asobi.core.guest")

local HEADER = "asobi-device-v2"

---@class asobi.device
local device = { generate = guest.generate }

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

--- Reads the saved pair, or makes and saves one. A file that cannot be used is left as it is, and gives no pair.
--- A pair that cannot be saved comes with the error.
---@param options? asobi.DeviceOptions
---@return string? id, string? secret, boolean is_new, asobi.Error? err
function device.load_or_create(options)
	options = options or {}
	local store, file = store_of(options), guest.file_of(options)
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
		return nil, nil, false, guest.damaged(file, secret)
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
	return id, secret, true, guest.unwritten(file, why or "the store refused it")
end

--- Removes the saved pair, so that the next sign-in makes a new guest. The account stays on the server.
---@param options? asobi.DeviceOptions
function device.clear(options)
	options = options or {}
	local store = store_of(options)
	if store then
		store.remove(guest.file_of(options))
	end
end

return device
