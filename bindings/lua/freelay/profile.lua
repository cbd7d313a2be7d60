-- A player's identity. Its secret stays in the library, and leaves it only to be saved.

local native = require("freelay.native")

---@class freelay.Profile
---@field peer_id string The id that others know this player by.
---@field public_key string The 32 bytes of its Ed25519 key.
---@field _handle tickwire.ProfileHandle
local Profile = {}
Profile.__index = Profile

---@return freelay.Profile?, string?, string?
local function wrap(handle, code, message)
	if not handle then
		return nil, message, code
	end
	local peer_id, public_key = handle:peer()
	return setmetatable({ peer_id = peer_id, public_key = public_key, _handle = handle }, Profile), nil, nil
end

local function text(name, value)
	return type(value) == "string" and value or error(("freelay: the %s must be a string"):format(name), 3)
end

--- A path that is not absolute is in the game's save folder, with or without Godot's `user://`.
local function resolve(path, is_written)
	local is_absolute = path:find("^[/\\]") or path:find("^%a:[/\\]")
	return is_absolute and path or native.save_path((path:gsub("^user://", "")), is_written)
end

--- Makes a new identity from the system's random source.
---@return freelay.Profile
function Profile.generate()
	return (assert(wrap(native.generate_profile())))
end

--- Makes the identity that 32 secret bytes stand for.
---@param seed string
---@return freelay.Profile? profile, string? message, string? code
function Profile.from_seed(seed)
	return wrap(native.profile_from_seed(text("seed", seed)))
end

--- Reads a profile that this library or the Godot addon saved. It blocks while it hashes the password.
---@param path string
---@param password? string
---@return freelay.Profile? profile, string? message, string? code "not_found" for no file, "refused" for the password.
function Profile.load_from(path, password)
	return wrap(native.load_profile(resolve(text("path", path), false), text("password", password or "")))
end

--- Writes the profile, whole or not at all. It blocks while it hashes the password; with none, the secret is in clear.
---@param path string
---@param password? string
---@return boolean saved, string? message, string? code
function Profile:save(path, password)
	local saved, code, message = self._handle:save(resolve(text("path", path), true), text("password", password or ""))
	return saved or false, message, code
end

return Profile
