-- A `tickwire_freelay` and a `tickwire_profile` through LuaJIT's FFI. bindings/lua/freelay_backend.lua describes them.

local Batch = require("asobi.native.batch")
local Writer = require("asobi.native.writer")
local ffi = require("ffi") --[[@as any]]
local library = require("asobi.native.library")
local memory = require("asobi.native.memory")
local reader = require("asobi.native.reader")
local structs = require("asobi.native.structs")

-- Out-parameters. Each is read before the next call.
local id, flag, peer = ffi.new("uint32_t[1]"), ffi.new("bool[1]"), ffi.new("tickwire_peer")
local message, made = ffi.new("char[512]"), ffi.new("tickwire_profile *[1]")
local writer, raw = Writer.new("variant"), ffi.new("tickwire_payload")

local native = {}

local function outcome(code, value)
	if code ~= 0 then
		return nil, reader.ERROR_NAMES[code], ffi.string(message)
	end
	return value
end

local Profile = {}
Profile.__index = Profile

local function profile(code)
	return outcome(code, code == 0 and setmetatable({ c = ffi.gc(made[0], library.tickwire_profile_destroy) }, Profile))
end

function native.generate_profile()
	return profile(library.tickwire_profile_generate(made, message, ffi.sizeof(message)))
end

function native.profile_from_seed(seed)
	return profile(library.tickwire_profile_from_seed(seed, #seed, made, message, ffi.sizeof(message)))
end

function native.load_profile(path, password)
	local size = ffi.sizeof(message)
	return profile(library.tickwire_profile_load_from(path, #path, password, #password, made, message, size))
end

function Profile:save(path, password)
	local size = ffi.sizeof(message)
	return outcome(library.tickwire_profile_save(self.c, path, #path, password, #password, message, size), true)
end

function Profile:peer()
	library.tickwire_profile_get_peer(self.c, peer)
	return ffi.string(peer.peer_id), ffi.string(peer.public_key, ffi.sizeof(peer.public_key))
end

function native.save_path(path, is_written)
	local files = love and love.filesystem
	if files and is_written then
		-- LÖVE makes the save folder itself only when it first writes there.
		files.createDirectory(path:match("^(.*)/") or "")
	end
	return files and files.getSaveDirectory() .. "/" .. path or path
end

---@class love.FreelayHandle: tickwire.Batch
local Handle = setmetatable({}, { __index = Batch })
Handle.__index = Handle

function native.create(settings)
	local config, urls = structs.settings("tickwire_freelay_config", settings), settings.broker_urls
	local texts, created = ffi.new("tickwire_text[?]", #urls), ffi.new("tickwire_freelay *[1]")
	for index, url in ipairs(urls) do
		structs.lend(texts[index - 1], url, "broker_urls")
	end
	config.broker_urls, config.broker_url_count, config.profile = texts, #urls, settings.profile.c
	local servers = structs.list("tickwire_ice_server", settings.ice_servers)
	config.ice_servers, config.ice_server_count = servers, #settings.ice_servers
	local code = library.tickwire_freelay_create(config, created, message, ffi.sizeof(message))
	-- The config does not keep its arrays alive.
	local handle = { urls = texts, servers = servers, raw_payloads = settings.raw_payloads }
	handle.client = code == 0 and ffi.gc(created[0], library.tickwire_freelay_destroy)
	return outcome(code, Batch.init(setmetatable(handle, Handle)))
end

function Handle:destroy()
	library.tickwire_freelay_destroy(ffi.gc(self.client, nil))
	self.client = nil
end

local function result(self, code, value)
	if code ~= 0 then
		return nil, reader.ERROR_NAMES[code], memory.string(library.tickwire_freelay_last_error(self.client))
	end
	return value
end

local function check(self, code)
	if code ~= 0 then
		error("freelay: " .. select(3, result(self, code)), 0)
	end
end

function Handle:poll()
	check(self, library.tickwire_freelay_poll(self.client, self.batch))
	return Batch.open(self)
end

function Handle:reason(index)
	return self.events[index - 1].reason
end

function Handle:raw(index)
	return memory.string(self.events[index - 1].payload.raw)
end

for name, call in pairs({ open = library.tickwire_freelay_open, close = library.tickwire_freelay_close }) do
	Handle[name] = function(self)
		check(self, call(self.client))
	end
end

for name, call in pairs({
	leave = library.tickwire_freelay_leave,
	accept = library.tickwire_freelay_accept,
	reject = library.tickwire_freelay_reject,
	close_connection = library.tickwire_freelay_close_connection,
	upgrade_to_rtc = library.tickwire_freelay_upgrade_to_rtc,
}) do
	Handle[name] = function(self, route)
		return result(self, call(self.client, route), true)
	end
end

for name, call in pairs({
	join = library.tickwire_freelay_join,
	connect_peer = library.tickwire_freelay_connect_peer,
	get_connection = library.tickwire_freelay_get_connection,
}) do
	Handle[name] = function(self, text)
		return result(self, call(self.client, text, #text, id), id[0])
	end
end

local function payload_of(self, data)
	if self.raw_payloads and type(data) == "string" then
		structs.lend(raw.raw, data, "data")
		return raw
	end
	return writer:write(data)
end

function Handle:send(route, data, reliable)
	return result(self, library.tickwire_freelay_send(self.client, route, payload_of(self, data), reliable), true)
end

function Handle:send_relay(connection, data)
	return result(self, library.tickwire_freelay_send_relay(self.client, connection, payload_of(self, data)), true)
end

function Handle:set_rtc_enabled(connection, enabled)
	return result(self, library.tickwire_freelay_set_rtc_enabled(self.client, connection, enabled), true)
end

function Handle:set_rtc_ice_servers(connection, servers)
	local array = structs.list("tickwire_ice_server", servers)
	return result(self, library.tickwire_freelay_set_rtc_ice_servers(self.client, connection, array, #servers), true)
end

function Handle:mute_peer(peer_id, muted)
	return result(self, library.tickwire_freelay_mute_peer(self.client, peer_id, #peer_id, muted), true)
end

function Handle:is_muted(peer_id)
	return library.tickwire_freelay_peer_info(self.client, peer_id, #peer_id, flag, nil) == 0 and flag[0]
end

function Handle:set_log_level(level)
	check(self, library.tickwire_freelay_set_log_level(self.client, level))
end

function Handle:simulate_link(conditions)
	local given = conditions and structs.settings("tickwire_link_conditions", conditions) or nil
	check(self, library.tickwire_freelay_simulate_link(self.client, given))
end

local READABLE = {
	status = { library.tickwire_freelay_get_status, structs.reader("tickwire_freelay_status") },
	stats = { library.tickwire_freelay_get_stats, structs.reader("tickwire_stats") },
}
local connection_info, copy_connection_info = structs.reader("tickwire_connection_info")

local function find_connection(self, connection)
	connection_info.size = ffi.sizeof(connection_info)
	return library.tickwire_freelay_connection_info(self.client, connection, connection_info) == 0
end

function Handle:read(what, into, connection)
	if what == "connection" then
		return find_connection(self, connection) and copy_connection_info(into) or nil
	end
	local fill, struct, copy_members = unpack(READABLE[what])
	check(self, fill(self.client, struct))
	return copy_members(into)
end

function Handle:peer_of(connection)
	assert(find_connection(self, connection))
	return ffi.string(connection_info.peer.peer_id)
end

return native
