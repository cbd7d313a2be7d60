-- Every REST module, under the names that the official SDKs give them.

local api = require("asobi.api")

---@class asobi.Modules
local modules = {
	auth = require("asobi.auth"),
	http = require("asobi.http"),
	matchmaker = require("asobi.matchmaker"),
	players = require("asobi.players"),
	economy = api.economy,
	iap = api.iap,
	inventory = api.inventory,
	matches = api.matches,
	notifications = api.notifications,
	tournaments = api.tournaments,
	votes = api.votes,
	worlds = api.worlds,
	dm = { send = api.dm.post, history = api.dm.history },
	leaderboards = {
		get_top = api.leaderboards.get_top,
		get_around_player = api.leaderboards.get_around,
		submit_score = api.leaderboards.submit_score,
	},
	social = {
		get_friends = api.friends.list,
		add_friend = api.friends.add,
		remove_friend = api.friends.remove,
		create_group = api.groups.create,
		get_group = api.groups.get,
		join_group = api.groups.join,
		leave_group = api.groups.leave,
		get_chat_history = api.chat.history,
	},
	storage = {
		list_saves = api.saves.list,
		get_save = api.saves.get,
		put_save = api.saves.put,
		list_storage = api.storage.list,
		get_storage = api.storage.get,
		put_storage = api.storage.put,
		delete_storage = api.storage.delete,
	},
}

---@param client asobi.Client
---@param board_id string
---@param range? integer|asobi.Callback
---@param callback? asobi.Callback
---@return any data, asobi.Error? err
function modules.leaderboards.get_around_self(client, board_id, range, callback)
	return api.leaderboards.get_around(client, board_id, client.player_id, range, callback)
end

---@return fun(client: asobi.Client, friend_id: string, callback?: asobi.Callback): any, asobi.Error?
local function set_friendship(status)
	return function(client, friend_id, callback)
		return api.friends.update(client, friend_id, status, callback)
	end
end

modules.social.accept_friend = set_friendship("accepted")
modules.social.block_friend = set_friendship("blocked")

return modules
