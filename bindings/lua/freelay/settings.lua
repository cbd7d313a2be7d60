-- The addon's settings, as the members of a `tickwire_freelay_config`.

local Profile = require("freelay.profile")

--- A budget for each second. Zero is no limit.
---@class freelay.RateLimit
---@field enabled? boolean False turns it off.
---@field max_publishes_per_sec? integer
---@field max_bytes_per_sec? integer
---@field max_queued_reliable? integer In `outbound_limit`: how many reliable messages may wait. By default 1,024.

--- A STUN or TURN server, as in "stun:host:3478". A string stands for its `urls`.
---@alias freelay.IceServer string|{ urls: string|string[], username?: string, credential?: string }

---@class freelay.Settings
---@field app_id string Only clients with the same id meet.
---@field broker_urls string[] `mqtt`, `mqtts`, `ws` or `wss` addresses, tried in order. There is no default.
---@field broker_username? string
---@field broker_password? string
---@field ca_pem? string Certificates to trust beside the public roots.
---@field profile? freelay.Profile By default a new one.
---@field auto_accept_peers? boolean
---@field rtc_enabled? boolean False keeps connections on the relay, so that no peer is shown this machine's addresses.
---@field ice_servers? freelay.IceServer[] By default none: only peers that can reach each other's addresses go direct.
---@field rtc_local_address? string The one local IP address to use for WebRTC. By default each interface's.
---@field max_rejoin_bytes? integer The memory for rejoining long messages. By default 64 MiB.
---@field raw_payloads? boolean Sends and receives strings as they are, instead of Variants. Both ends must agree.
---@field reliable_qos? 0|1 By default 1. 0 gives up acknowledgements and resending.
---@field reliable_per_sec? integer The pace of each channel and connection. By default 1,000.
---@field handshake_timeout_s? number By default 10. Raise it on every client if players accept by hand.
---@field offline_buffer_size? integer How many reliable messages wait for the broker. By default 1,024.
---@field outbound_limit? freelay.RateLimit
---@field max_queued_reliable? integer The same as in `outbound_limit`.
---@field inbound_limit_per_peer? freelay.RateLimit
---@field max_clock_skew_s? integer By default 21,600.
---@field max_queued_bytes? integer What may wait for an update before messages are dropped. By default 32 MiB.
---@field max_message_bytes? integer The largest WebSocket message to take from a broker. By default 16 MiB.

local settings = {}

local function set_of(words)
	local set = {}
	for word in words:gmatch("%S+") do
		set[word] = true
	end
	return set
end

settings.NAMES = set_of([[
	app_id broker_urls broker_username broker_password ca_pem profile auto_accept_peers raw_payloads reliable_qos
	reliable_per_sec handshake_timeout_s offline_buffer_size outbound_limit max_queued_reliable inbound_limit_per_peer
	max_clock_skew_s max_queued_bytes max_message_bytes rtc_enabled ice_servers rtc_local_address max_rejoin_bytes
]])
local LIMIT_NAMES = set_of("enabled max_publishes_per_sec max_bytes_per_sec max_queued_reliable")
local SERVER_NAMES = set_of("urls username credential")

local function refuse(message, ...)
	error("freelay: " .. message:format(...), 0)
end

local function checked_copy(given, names, what)
	if type(given) ~= "table" then
		refuse("%s takes a table, not a %s", what, type(given))
	end
	local copy = {}
	for name, value in pairs(given) do
		copy[name] = value
		if not names[name] then
			refuse("%s has no setting %s", what, tostring(name))
		end
	end
	return copy
end

--- One address may stand for a list of one.
---@return table
local function as_list(value)
	return type(value) == "table" and value or { value }
end

local function rate_limit(config, name)
	local limit = config[name] and checked_copy(config[name], LIMIT_NAMES, name)
	config[name] = limit and limit.enabled ~= false and limit or nil
end

--- The addon's list of servers as `tickwire_ice_server`s, each of which has one address.
---@param servers freelay.IceServer[]
function settings.ice_servers(servers)
	if type(servers) ~= "table" or #servers == 0 and next(servers) then
		refuse("ice_servers is a list, as in {{urls = \"stun:host\"}}")
	end
	local list = {}
	for _, given in ipairs(servers) do
		local server = type(given) == "string" and { urls = given } or checked_copy(given, SERVER_NAMES, "an ICE server")
		for _, url in ipairs(as_list(server.urls or "")) do
			list[#list + 1] = { url = url, username = server.username, credential = server.credential }
		end
	end
	return list
end

--- A copy of the game's settings, with a profile.
---@param given freelay.Settings
---@return freelay.Settings
function settings.complete(given)
	local own = checked_copy(given, settings.NAMES, "new")
	own.profile, own.ice_servers = own.profile or Profile.generate(), own.ice_servers or {}
	own.rtc_enabled = own.rtc_enabled == nil or own.rtc_enabled
	if type(own.rtc_enabled) ~= "boolean" then
		refuse("the setting rtc_enabled must be true or false")
	end
	if getmetatable(own.profile) ~= Profile then
		refuse("the setting profile must come from freelay.RelayProfile")
	end
	return own
end

---@param own freelay.Settings
---@return table
function settings.to_config(own)
	local config, urls, timeout = checked_copy(own, settings.NAMES, "new"), own.broker_urls, own.handshake_timeout_s
	config.profile, config.broker_urls = own.profile._handle, as_list(urls)
	if timeout ~= nil and not (type(timeout) == "number" and timeout > 0) then
		refuse("the setting handshake_timeout_s must be a number above 0")
	end
	config.handshake_timeout_ms = timeout and math.ceil(timeout * 1000)
	config.no_rtc, config.ice_servers = not own.rtc_enabled, settings.ice_servers(own.ice_servers)
	rate_limit(config, "outbound_limit")
	rate_limit(config, "inbound_limit_per_peer")
	config.max_queued_reliable = own.max_queued_reliable or (config.outbound_limit or {}).max_queued_reliable
	return config
end

return settings
