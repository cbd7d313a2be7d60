-- The client table that each engine's entry point hands out.

local Realtime = require("asobi.realtime")
local Session = require("asobi.core.session")
local modules = require("asobi.modules")

---@class asobi.Options
---@field host? string By default "localhost".
---@field port? integer|string By default 8084.
---@field use_ssl? boolean
---@field url? string The three above in one, such as "https://game.example.com". A path is taken as a prefix.
---@field ca_pem? string Certificates to trust beside the public roots.
---@field registry? boolean False leaves `entities` empty and `entity_updated` silent, for a game that reads columns.
---@field request_timeout_ms? integer By default 15,000.
---@field reconnect_attempts? integer By default 25. 0 is never.
---@field crossing_wait_ms? integer How long a removal waits for the add of a zone crossing. By default 100.
---@field max_message_bytes? integer By default 16 MiB.
---@field max_queued_bytes? integer What may wait for an update before messages are dropped. By default 32 MiB.
---@field record_path? string A file to record the session in.
---@field replay_path? string A recording to play in place of a server.

---@class asobi.Client: asobi.Modules
---@field host string
---@field port integer|string
---@field use_ssl boolean
---@field base_url string
---@field ws_url string
---@field session_token? string The access token in LÖVE.
---@field refresh_token? string
---@field player_id? string
---@field device_collision? boolean
---@field device_error? asobi.Error Why the guest's save file could not be read or written.
---@field realtime asobi.Realtime
---@field _session asobi.Session
local Client = setmetatable({}, { __index = modules })
Client.__index = Client

local function address(options)
	if options.url then
		local url = options.url:match("^%s*(.-)/*%s*$")
		local scheme, authority = url:lower():match("^(%a+)://([^/]*)")
		local use_ssl = scheme == "https" or scheme == "wss"
		authority = authority or url
		if options.use_ssl and not use_ssl then
			error("asobi: use_ssl is set, so the url must start with https://", 3)
		end
		local host, port = authority:match("^(.-):(%d+)$")
		return url, host or authority, tonumber(port) or use_ssl and 443 or 80, use_ssl
	end
	local host, port, use_ssl = options.host or "localhost", options.port or 8084, options.use_ssl or false
	local is_bare_ipv6 = host:find("^[%x.]*:[%x.]*:[%x.:]*$")
	local url = (use_ssl and "https://" or "http://") .. (is_bare_ipv6 and "[" .. host .. "]" or host) .. ":" .. port
	return url, host, port, use_ssl
end

--- Makes a client, which contacts nobody until it is asked to.
---@param options? asobi.Options
---@return asobi.Client
function Client.new(options)
	options = options or {}
	local url, host, port, use_ssl = address(options)
	local client = setmetatable({ host = host, port = port, use_ssl = use_ssl, base_url = url }, Client)
	client.ws_url = url:gsub("^http", "ws"):gsub("/ws$", "") .. "/ws"
	Session.of(client, options)
	client.realtime = Realtime.new(client)
	if options.replay_path then
		client._session:require_handle()
	end
	return client
end

--- The same as `client.realtime:update()`. It runs the callbacks of REST calls too.
function Client:update()
	self.realtime:update()
end

--- Signs off and frees the client's thread and sockets now, rather than when it is collected.
function Client:destroy()
	self._session:release("the client was destroyed before the reply")
	self._session.destroyed = true
end

return Client
