-- Profiles, and erasing one's own account.

local api = require("asobi.api").players
local request = require("asobi.core.request")

---@class asobi.players
local players = { get = api.get }

---@param client asobi.Client
---@param callback? asobi.Callback
---@return any data, asobi.Error? err
function players.get_self(client, callback)
	return api.get(client, client.player_id, callback)
end

---@param client asobi.Client
---@param player_id string
---@param fields { display_name?: string, avatar_url?: string, metadata?: table }
---@param callback? asobi.Callback
---@return any data, asobi.Error? err
function players.update(client, player_id, fields, callback)
	local arguments = {}
	for name, value in pairs(fields) do
		arguments[name] = value
	end
	arguments.player_id = player_id
	return request.rest(client, "players.update", arguments, callback)
end

--- Erases the account for good, and signs out if that succeeds.
---@param client asobi.Client
---@param password? string|asobi.Callback Needed if the account has one.
---@param callback? asobi.Callback
---@return any data, asobi.Error? err
function players.erase_self(client, password, callback)
	return api.erase_self(client, password ~= "" and password or nil, callback)
end

return players
