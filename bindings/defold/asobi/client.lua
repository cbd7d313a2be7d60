-- Tickwire for Defold, under the names of the official Asobi SDK.

local Client = require("asobi.core.client")
local saves = require("asobi.saves")
require("asobi.defold_realtime")

---@class asobi.Options
---@field keep_nulls? boolean Gives a JSON null as `asobi.json.null`. By default it is nil, as from `json.decode`.
---@field save_refresh_token? boolean False neither reads nor writes the saved one, as for a second local player.

---@class asobi.Client
---@field access_token? string
---@field set_tokens fun(access_token?: string, refresh_token?: string) Takes them on, and saves the refresh token.
---@field clear_tokens fun()

---@class asobi
local asobi = { api = require("asobi.api"), device = require("asobi.device"), json = require("asobi.json") }

local TOKEN_FILE = "auth"

local function load_refresh_token()
	local saved, cause = saves.read(nil, TOKEN_FILE)
	if not saved then
		print("[asobi] the saved refresh token cannot be read, so the player must sign in: " .. cause)
	end
	local token = saved and saved.refresh_token
	return type(token) == "string" and token ~= "" and token or nil
end

local function save_refresh_token(token)
	local cause = saves.write(nil, TOKEN_FILE, { refresh_token = token or "" })
	if cause then
		print("[asobi] the refresh token was not saved, so the player must sign in at the next start: " .. cause)
	end
end

--- Makes a client, with the saved refresh token. It contacts nobody until it is asked to, and needs no update.
---@param host? string|asobi.Options A host, or all the options in one table.
---@param port? integer By default 8084.
---@param use_ssl? boolean
---@return asobi.Client
function asobi.create(host, port, use_ssl)
	local options = type(host) == "table" and host or { host = host, port = port, use_ssl = use_ssl }
	local client = Client.new(options)
	local session = client._session
	if options.save_refresh_token ~= false and not options.replay_path then
		client.refresh_token, session.save_refresh_token = load_refresh_token(), save_refresh_token
	end
	function client.set_tokens(access_token, refresh_token)
		client.access_token, client.refresh_token = access_token, refresh_token
		if session.save_refresh_token then
			session.save_refresh_token(refresh_token)
		end
	end
	function client.clear_tokens()
		client.set_tokens(nil, nil)
	end
	return client
end

---@class asobi.QuickStart
---@field host string
---@field ssl? boolean By default true.
---@field port? integer By default 443, or 8084 without TLS.
---@field mode? string The matchmaker's mode. By default "default".
---@field on_signed_in? fun(data: table)
---@field on_queued? fun(payload: table)
---@field on_matched? fun(payload: table)
---@field on_state? fun(state: table)
---@field on_failed? fun(failure: { reason: string })

---@type table<string, asobi.Event>
local QUICK_EVENTS = {
	on_queued = "matchmaker_queued",
	on_matched = "match_matched",
	on_state = "match_state",
	on_failed = "matchmaker_failed",
}

--- Signs in as this device's guest, connects and queues for a match.
---@param options asobi.QuickStart
---@return asobi.Client
function asobi.quick_start(options)
	if type(options) ~= "table" or not options.host then
		error("asobi.quick_start: opts.host is required", 2)
	end
	local use_ssl = options.ssl ~= false
	local client = asobi.create(options.host, options.port or use_ssl and 443 or nil, use_ssl)
	local realtime = client.realtime
	local function fail(err)
		if options.on_failed then
			options.on_failed({ reason = err.reason or err.error })
		end
	end
	for option, event in pairs(QUICK_EVENTS) do
		if options[option] then
			realtime:on(event, options[option])
		end
	end
	realtime:on("error", fail)
	realtime:on("connected", function() realtime:quick_play(options.mode) end)
	client.auth.guest_device(client, function(data, err)
		if err then
			return fail(err)
		elseif options.on_signed_in then
			options.on_signed_in(data)
		end
		realtime:connect()
	end)
	return client
end

return asobi
