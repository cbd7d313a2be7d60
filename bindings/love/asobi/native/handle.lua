-- A `tickwire_asobi` through LuaJIT's FFI. bindings/lua/backend.lua describes its methods.

local Batch = require("asobi.native.batch")
local Writer = require("asobi.native.writer")
local constants = require("asobi.core.constants")
local ffi = require("ffi") --[[@as any]]
local library = require("asobi.native.library")
local memory = require("asobi.native.memory")
local reader = require("asobi.native.reader")

local errors = constants.error
local writer = Writer.new(true)

-- Out-parameters. Each is read before the next call.
local request, sent_seq, length = ffi.new("uint32_t[1]"), ffi.new("uint64_t[1]"), ffi.new("size_t[1]")
local result, lent = ffi.new("const tickwire_event *[1]"), ffi.new("const void *[1]")
local tokens, entity = ffi.new("tickwire_tokens"), ffi.new("tickwire_entity")
local status = ffi.new("tickwire_asobi_status", { size = ffi.sizeof("tickwire_asobi_status") })
local stats = ffi.new("tickwire_stats", { size = ffi.sizeof("tickwire_stats") })
local function view(object, pointer_type)
	return { object = object, words = memory.words(object), pointer = ffi.cast(pointer_type or "void *", object) }
end
local sent_seq_view, length_view, stats_view = view(sent_seq), view(length), view(stats)
local lent_numbers, lent_handles = view(lent, "const double **"), view(lent, "const uint32_t **")

---@class love.AsobiHandle: tickwire.Batch
local Handle = {}
Handle.__index = Handle
for name, method in pairs(Batch) do
	Handle[name] = method
end

local function refusal(self, code)
	return reader.refusal(code, memory.string(library.tickwire_asobi_last_error(self.client)))
end

local function check(self, code)
	if code ~= 0 then
		error("asobi: " .. refusal(self, code).message, 0)
	end
end

--- Points a `tickwire_text` at a string, which the caller keeps alive.
local function lend(text, value)
	text.ptr, text.len = value, #value
end

local function create(url, options)
	local config, ca_pem = ffi.new("tickwire_asobi_config"), options.ca_pem or ""
	config.size = ffi.sizeof(config)
	lend(config.url, url)
	lend(config.ca_pem, ca_pem)
	for _, name in ipairs({ "request_timeout_ms", "max_message_bytes", "max_queued_bytes" }) do
		config[name] = options[name] or 0
	end
	-- In C, zero is the default and a negative number is none.
	for _, name in ipairs({ "reconnect_attempts", "crossing_wait_ms" }) do
		config[name] = options[name] == 0 and -1 or options[name] or 0
	end
	local created, message = ffi.new("tickwire_asobi *[1]"), ffi.new("char[512]")
	local code = library.tickwire_asobi_create(config, created, message, ffi.sizeof(message))
	if code ~= 0 then
		return nil, reader.refusal(code, ffi.string(message))
	end
	local client = ffi.gc(created[0], library.tickwire_asobi_destroy)
	return Batch.init(setmetatable({ client = client, arrays = {} }, Handle))
end

local function generate_device()
	local device = ffi.new("tickwire_device")
	assert(library.tickwire_asobi_generate_device(device) == 0, "asobi: the system gave no random bytes")
	return ffi.string(device.id), ffi.string(device.secret)
end

function Handle:destroy()
	library.tickwire_asobi_destroy(ffi.gc(self.client, nil))
	self.client = nil
end

local function started(self, code)
	if code ~= 0 then
		return nil, refusal(self, code)
	end
	return request[0]
end

function Handle:call(operation, arguments)
	local payload = writer:write(arguments)
	return started(self, library.tickwire_asobi_call(self.client, operation, #operation, payload, request))
end

function Handle:connect()
	return started(self, library.tickwire_asobi_connect(self.client, request))
end

function Handle:disconnect()
	library.tickwire_asobi_disconnect(self.client)
end

function Handle:wait(id)
	local code = library.tickwire_asobi_wait(self.client, id, 0, result)
	if code ~= 0 then
		return refusal(self, code)
	end
	return reader.failure(result[0].failure), reader.payload(result[0].payload)
end

local function refused_input(self, code)
	if code == errors.RATE_LIMITED or code == errors.INVALID_STATE then
		return nil, reader.ERROR_NAMES[code]
	end
	return nil, reader.ERROR_NAMES[code], refusal(self, code).message
end

function Handle:send_world_input(input, seq)
	local code = library.tickwire_asobi_send_world_input(self.client, writer:write(input), seq or -1, sent_seq)
	if code ~= 0 then
		return refused_input(self, code)
	end
	return memory.count(sent_seq_view.words, 0)
end

function Handle:send_match_input(input)
	local code = library.tickwire_asobi_send_match_input(self.client, writer:write(input))
	if code ~= 0 then
		return refused_input(self, code)
	end
	return true
end

function Handle:set(switch, on)
	check(self, library.tickwire_asobi_set(self.client, switch, on))
end

local function unless_empty(text)
	return text.len > 0 and memory.string(text) or nil
end

function Handle:tokens()
	library.tickwire_asobi_tokens(self.client, tokens)
	return unless_empty(tokens.access), unless_empty(tokens.refresh), unless_empty(tokens.player_id)
end

function Handle:set_tokens(access, refresh, player_id)
	for name, value in pairs({ access = access or "", refresh = refresh or "", player_id = player_id or "" }) do
		if type(value) ~= "string" then
			return reader.refusal(errors.INVALID_ARGUMENT, "the client's tokens and player_id must be strings")
		end
		lend(tokens[name], value)
	end
	local code = library.tickwire_asobi_set_tokens(self.client, tokens)
	return code ~= 0 and refusal(self, code) or nil
end

function Handle:poll()
	check(self, library.tickwire_asobi_poll(self.client, self.batch))
	return self:open()
end

--- The array that the last call lent. Its pointer object is kept for as long as the array stays where it is.
local function lent_array(self, key, out)
	local seen = self.arrays[key] or {}
	if memory.moved(seen, out.words, 0) then
		self.arrays[key], seen.array = seen, out.pointer[0]
	end
	return seen.array, length_view.words[0]
end

function Handle:column(name, into)
	check(self, library.tickwire_asobi_column(self.client, name, #name, lent_numbers.pointer, length))
	local numbers, count = lent_array(self, name, lent_numbers)
	for index = 1, count do
		into[index] = numbers[index - 1]
	end
	return count
end

local function id_of(self, handle)
	check(self, library.tickwire_asobi_entity(self.client, handle, entity))
	return memory.string(entity.id)
end

function Handle:ids(into, known)
	check(self, library.tickwire_asobi_handles(self.client, lent_handles.pointer, length))
	local handles, count = lent_array(self, lent_handles, lent_handles)
	for index = 1, count do
		into[index] = known[handles[index - 1]] or id_of(self, handles[index - 1])
	end
	return count
end

local CONNECTIONS, PLANES = reader.names(constants.connection), reader.names(constants.plane)
local REASONS, explanations = reader.names(constants.plane_reason), {}
local COUNTS = {}
local stats_members = require("asobi.native.declarations").c:match("struct tickwire_stats (%b{})")
for name in stats_members:gmatch("uint64_t (%S+);") do
	COUNTS[name] = select(2, memory.layout("tickwire_stats", name))
end

function Handle:status(into)
	check(self, library.tickwire_asobi_get_status(self.client, status))
	local reason = status.plane_reason
	explanations[reason] = explanations[reason] or memory.string(status.plane_explanation)
	into.connection, into.plane = CONNECTIONS[status.connection], PLANES[status.plane]
	into.plane_reason, into.plane_explanation = REASONS[reason], explanations[reason]
	into.binary_wire, into.udp_input = status.binary_wire, status.udp_input
	into.in_world, into.in_match = status.in_world, status.in_match
	check(self, library.tickwire_asobi_get_stats(self.client, stats))
	into.round_trip_ms = stats.round_trip_us / 1000
	for name, at in pairs(COUNTS) do
		into[name] = memory.count(stats_view.words, at)
	end
	return into
end

return { create = create, generate_device = generate_device }
