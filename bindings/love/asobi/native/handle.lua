-- A `tickwire_asobi` through LuaJIT's FFI. bindings/lua/backend.lua describes its methods.

local Batch = require("asobi.native.batch")
local Entities = require("asobi.native.entities")
local Writer = require("asobi.native.writer")
local constants = require("asobi.core.constants")
local ffi = require("ffi") --[[@as any]]
local library = require("asobi.native.library")
local memory = require("asobi.native.memory")
local reader = require("asobi.native.reader")
local structs = require("asobi.native.structs")

local errors, lend = constants.error, structs.lend
local writer = Writer.new("json")

-- Out-parameters. Each is read before the next call.
local request, sent_seq, length = ffi.new("uint32_t[1]"), ffi.new("uint64_t[1]"), ffi.new("size_t[1]")
local result, lent = ffi.new("const tickwire_event *[1]"), ffi.new("const void *[1]")
local tokens, entity = ffi.new("tickwire_tokens"), ffi.new("tickwire_entity")
local function view(object, pointer_type)
	return { object = object, words = memory.words(object), pointer = ffi.cast(pointer_type or "void *", object) }
end
local sent_seq_view, length_view = view(sent_seq), view(length)
local lent_numbers, lent_handles = view(lent, "const double **"), view(lent, "const uint32_t **")

---@class love.AsobiHandle: tickwire.Batch, tickwire.Entities
local Handle = {}
Handle.__index = Handle
for _, methods in ipairs({ Batch, Entities }) do
	for name, method in pairs(methods) do
		Handle[name] = method
	end
end

local function refusal(self, code)
	return reader.refusal(code, memory.string(library.tickwire_asobi_last_error(self.client)))
end

local function check(self, code)
	if code ~= 0 then
		error("asobi: " .. refusal(self, code).message, 0)
	end
end

local function create(url, options)
	local config = structs.settings("tickwire_asobi_config", options)
	lend(config.url, url, "url")
	local created, message = ffi.new("tickwire_asobi *[1]"), ffi.new("char[512]")
	local code = library.tickwire_asobi_create(config, created, message, ffi.sizeof(message))
	if code ~= 0 then
		return nil, reader.refusal(code, ffi.string(message))
	end
	local client = ffi.gc(created[0], library.tickwire_asobi_destroy)
	library.tickwire_asobi_group_updates(client, true)
	return Batch.init(setmetatable({ client = client, arrays = {}, smoothed_seen = {} }, Handle)):init_entities()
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
	library.tickwire_asobi_set(self.client, switch, on)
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
		lend(tokens[name], value, name)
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

local function copy(array, first, count, into)
	for index = 1, count do
		into[index] = array[first + index - 1]
	end
	return count
end

function Handle:column(name, into)
	check(self, library.tickwire_asobi_column(self.client, name, #name, lent_numbers.pointer, length))
	local array, count = lent_array(self, name, lent_numbers)
	return copy(array, 0, count, into)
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

local MAX_SMOOTHED = 8
local numbers, smoothed = ffi.new("double[?]", MAX_SMOOTHED), view(ffi.new("tickwire_smoothed"))
local _, SMOOTHED_VALUES, SMOOTHED_ENTITIES, SMOOTHED_FIELDS =
	memory.layout("tickwire_smoothed", "values", "entity_count", "field_count")

function Handle:set_motion(motion)
	local config, fields
	if motion then
		local given = motion.fields or {}
		fields = structs.list("tickwire_smoothed_field", given)
		config = structs.settings("tickwire_motion_config", motion)
		config.fields, config.field_count, config.no_interpolation = fields, #given, motion.interpolate == false
	end
	-- The config does not keep its array alive.
	self.motion_fields = fields
	check(self, library.tickwire_asobi_set_motion(self.client, config))
end

--- How many fields are smoothed, as of the last poll.
local function lend_smoothed(self)
	library.tickwire_asobi_smoothed(self.client, smoothed.object)
	return smoothed.words[SMOOTHED_FIELDS]
end

function Handle:smoothed(field, into)
	if field > lend_smoothed(self) then
		return 0
	end
	local seen, count = self.smoothed_seen, smoothed.words[SMOOTHED_ENTITIES]
	if memory.moved(seen, smoothed.words, SMOOTHED_VALUES) then
		seen.array = smoothed.object.values
	end
	return copy(seen.array, (field - 1) * count, count, into)
end

function Handle:smoothed_entity(id, into)
	local found = library.tickwire_asobi_find_entity(self.client, id, #id, entity) == 0
		and library.tickwire_asobi_smoothed_entity(self.client, entity.handle, numbers, MAX_SMOOTHED) == 0
	copy(numbers, 0, found and lend_smoothed(self) or 0, into)
end

function Handle:set_predicted(values, corrected)
	local count = #values
	assert(count <= MAX_SMOOTHED, "asobi: set_predicted takes one number for each smoothed field")
	for index = 1, count do
		numbers[index - 1] = values[index]
	end
	check(self, library.tickwire_asobi_set_predicted(self.client, numbers, count, corrected))
end

function Handle:set_log_level(level)
	check(self, library.tickwire_asobi_set_log_level(self.client, level))
end

function Handle:simulate_link(conditions)
	local given = conditions and structs.settings("tickwire_link_conditions", conditions) or nil
	check(self, library.tickwire_asobi_simulate_link(self.client, given))
end

local READABLE = {
	status = { library.tickwire_asobi_get_status, structs.reader("tickwire_asobi_status") },
	stats = { library.tickwire_asobi_get_stats, structs.reader("tickwire_stats") },
	clock = { library.tickwire_asobi_get_clock, structs.reader("tickwire_clock") },
}

function Handle:read(what, into)
	local fill, struct, copy_members = unpack(READABLE[what])
	check(self, fill(self.client, struct))
	return copy_members(into)
end

return { create = create, generate_device = generate_device }
