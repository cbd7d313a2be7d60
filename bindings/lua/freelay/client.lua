-- A player in a serverless game.

local Channel = require("freelay.channel")
local Connection = require("freelay.connection")
local Diagnostics = require("asobi.core.diagnostics")
local Session = require("freelay.session")
local object = require("freelay.object")
local scripts = require("asobi.engine").scripts
local settings = require("freelay.settings")

---@alias freelay.ClientSignal
---| "opened"
---| "broker_lost" # (reason)
---| "reconnected"
---| "connection_failed" # (reason), for each attempt
---| "closed" # (reason, code)
---| "peer_connection_requested" # (connection)
---| "reliable_dropped" # (count, connection?), with the connection if it is closing with that many unacknowledged
---| "unreliable_dropped" # (count)
---| "outbound_throttled" # (count)
---| "messages_dropped" # (count), of those that came while there was no update
---| "duplicate_identity"
---| "undecodable" # (peer, why, bytes)
---| "log" # (level, text)
local SIGNALS = "opened broker_lost reconnected connection_failed closed peer_connection_requested reliable_dropped "
	.. "unreliable_dropped outbound_throttled messages_dropped duplicate_identity undecodable log"

---@class freelay.Status
---@field state "closed"|"connecting"|"open"|"reconnecting"|"closing"
---@field now_msec integer The time of the last update, since the client was made.
---@field queued_messages integer What waits to be published.
---@field queued_bytes integer

--- Its settings can be read as fields.
---@class freelay.Client: freelay.Settings
---@field profile freelay.Profile
---@field session freelay.Session
---@field on fun(self: freelay.Client, signal: freelay.ClientSignal, handler: function)
---@field off fun(self: freelay.Client, signal: freelay.ClientSignal, handler?: function)
---@field status fun(self: freelay.Client, into?: table): freelay.Status
---@field stats fun(self: freelay.Client, into?: table): asobi.Stats
---@field set_log_level fun(self: freelay.Client, level: "off"|"error"|"warn"|"info"|"debug"|"trace")
---@field simulate_link fun(self: freelay.Client, conditions?: asobi.Link)
local Client = setmetatable({}, { __index = Diagnostics }) --[[@as any]]

local getters = {}
for name in pairs(settings.NAMES) do
	getters[name] = function(self)
		return self.settings[name]
	end
end
local metatable = object.define(Client, SIGNALS, getters)

--- Makes a client, which contacts nobody until it is opened. A bad setting raises an error.
---@param given freelay.Settings
---@return freelay.Client
function Client.new(given)
	local own = settings.complete(given)
	local session = Session.new(settings.to_config(own))
	session.client = setmetatable({ settings = own, session = session, emitter = session.emitter }, metatable)
	scripts.keep(session)
	return session.client
end

--- Starts connecting, and reconnects for as long as some broker has not refused for good.
function Client:open()
	self.session:require_handle():open()
	self.session.wants_open = true
	scripts.keep(self.session)
end

--- Ends every connection and channel, sends what is queued for up to 5 s, and signs off. It can be opened again.
function Client:close()
	if self.session.handle then
		self.session.handle:close()
		self.session.wants_open = false
		self.session:mark_all_ended()
	end
end

--- Runs the handlers that are due. If one raises an error, the rest still run, and then it is raised.
function Client:update()
	self.session:update()
end

--- Signs off and frees the client's thread and sockets now, rather than when it is collected. No signal follows.
function Client:destroy()
	self.session:destroy()
end

local function call(self, method, text, ...)
	if type(text) ~= "string" then
		error(("freelay: %s takes a string, not a %s"):format(method, type(text)), 3)
	end
	local handle = self.session:require_handle()
	local value, code, message = handle[method](handle, text, ...)
	return value, message, code
end

--- Joins a public channel, now or once the client is connected. Joining it again gives the same object.
---@param name string
---@return freelay.Channel? channel, string? message, string? code
function Client:join(name)
	local id, message, code = call(self, "join", name)
	return id and Channel.of(self.session, id, name), message, code
end

--- Asks a peer for a private session, or finds the one that is ready or under way. Wait for `ready` or `closed`.
---@param peer_id string
---@return freelay.Connection? connection, string? message, string? code
function Client:connect_peer(peer_id)
	local id, message, code = call(self, "connect_peer", peer_id)
	return id and Connection.of(self.session, id), message, code
end

--- The connection with a peer, if there is one. Of several it is the newest that is ready.
---@param peer_id string
---@return freelay.Connection?
function Client:get_connection(peer_id)
	local id = call(self, "get_connection", peer_id)
	return id and id ~= 0 and Connection.of(self.session, id) or nil
end

--- Drops a peer's messages and requests. It still counts as a member.
---@param peer_id string
---@return true? muted, string? message, string? code
function Client:mute_peer(peer_id)
	self.session.has_muted = true
	return call(self, "mute_peer", peer_id, true)
end

---@param peer_id string
---@return true? unmuted, string? message, string? code
function Client:unmute_peer(peer_id)
	return call(self, "mute_peer", peer_id, false)
end

return Client
