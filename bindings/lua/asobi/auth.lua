-- Signing in and out. Each call that succeeds leaves its tokens in the client.

local api = require("asobi.api").auth
local device = require("asobi.device")
local engine = require("asobi.engine")
local request = require("asobi.core.request")

---@class asobi.auth
local auth = {
	login = api.login,
	guest = api.guest,
	oauth = api.oauth,
	upgrade_guest = api.upgrade_guest,
	link_provider = api.link_provider,
	unlink_provider = api.unlink_provider,
	refresh = api.refresh,
}

---@param client asobi.Client
---@param username string
---@param password string
---@param display_name? string|asobi.Callback By default the username.
---@param callback? asobi.Callback
---@return any data, asobi.Error? err
function auth.register(client, username, password, display_name, callback)
	if type(display_name) == "function" then
		display_name, callback = nil, display_name
	end
	return api.register(client, username, password, display_name or username, callback)
end

--- Signs in as this device's guest, who is made and saved the first time.
---@param client asobi.Client
---@param options? asobi.DeviceOptions|asobi.Callback
---@param callback? asobi.Callback
---@return any data, asobi.Error? err
function auth.guest_device(client, options, callback)
	if type(options) == "function" then
		options, callback = nil, options
	end
	local id, secret, is_new, problem = device.load_or_create(options)
	client.device_error = problem
	if not (id and secret) then
		return request.settle(client, callback, problem)
	end
	local function review(data, err)
		-- The server knew credentials that were made just now, so the game's random source repeats itself.
		if data and is_new and not data.created and not (options and options.device_id) then
			client.device_collision = true
			print("[asobi] another install has this guest's credentials: leave out opts.random_bytes")
		end
		return data, err
	end
	return review(api.guest(client, id, secret, callback and function(data, err)
		callback(review(data, err))
	end))
end

--- Revokes the tokens. The client forgets them even if the server cannot be told.
---@param client asobi.Client
---@param callback? asobi.Callback
---@return any data, asobi.Error? err
function auth.logout(client, callback)
	if client[engine.token_field] or client.refresh_token then
		return api.logout(client, callback)
	end
	client.player_id = nil
	return request.settle(client, callback)
end

return auth
