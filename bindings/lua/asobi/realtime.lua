-- The WebSocket session: `client.realtime`.

local Session = require("asobi.core.session")
local engine = require("asobi.engine")
local errors = require("asobi.core.errors")
local request = require("asobi.core.request")
local update = require("asobi.core.update")

--- The reply's payload, or else the server's reason (or the library's code) and the whole error.
---@alias asobi.Reply fun(payload?: any, reason?: string, err?: asobi.Error)
---@alias asobi.Filters string|{ mode?: string, has_capacity?: boolean, joinable?: boolean }
---@alias asobi.JoinOptions { ctx?: table }

---@class asobi.Realtime: asobi.View, asobi.Diagnostics
---@field client asobi.Client
---@field entities table<string, table> The state of each entity in view, by id.
---@field local_player_id? string
---@field wire "json"|"binary" What the server granted.
---@field request_binary_wire boolean Asks for binary ticks, from the next connection on.
---@field request_datagram boolean Asks for positions over UDP.
---@field request_udp_input boolean Sends world input over UDP while the plane is active.
---@field callbacks table<string, function[]> The official SDK has no `off`, so games empty or replace this.
local Realtime = {}
Realtime.__index = Realtime

--- Raw ticks cost time, so they are asked for only while a `tick` handler has a parameter for the payload.
local function review_tick_handlers(session)
	session.tick_needs_payload = false
	for _, bound in ipairs(session.emitter.handlers.tick or {}) do
		local handler = engine.scripts.unbind(bound)
		local shape = type(handler) == "function" and debug.getinfo(handler, "u") or {}
		-- Lua 5.1 does not count parameters.
		session.tick_needs_payload = session.tick_needs_payload or shape.isvararg or (shape.nparams or 2) > 1
	end
	if session.handle then
		session:push_fields()
	end
end

---@param client asobi.Client
---@return asobi.Realtime
function Realtime.new(client)
	local session = Session.of(client)
	session.realtime = setmetatable({
		client = client,
		session = session,
		callbacks = session.emitter.handlers,
		entities = session.realtime and session.realtime.entities or {},
		wire = "json",
		request_binary_wire = false,
		request_datagram = false,
		request_udp_input = false,
	}, Realtime)
	function session.emitter.pruned()
		review_tick_handlers(session)
	end
	return session.realtime
end

--- Adds a handler. An event's handlers run in the order they were added, inside `update`.
---@param event asobi.Event
---@param handler function
function Realtime:on(event, handler)
	self.session.emitter.handlers = self.callbacks
	self.session.emitter:on(event, handler)
	review_tick_handlers(self.session)
end

--- Removes one handler of an event, or all of them.
---@param event asobi.Event
---@param handler? function
function Realtime:off(event, handler)
	self.session.emitter:off(event, handler)
	review_tick_handlers(self.session)
end

--- Runs the handlers and callbacks that are due. If one raises an error, the rest still run, and then it is raised.
function Realtime:update()
	update(self.session)
end

local function end_connection(session)
	if session.handle then
		session.handle:disconnect()
	end
	session.dismissed = session.opened
end

--- Tells a connect's caller how it ended. No `disconnected` follows one that failed.
local function connect_outcome(session, connection, failure)
	if not failure then
		return true
	end
	session.dismissed = math.max(session.dismissed, connection)
	if failure.class == "refused" or failure.class == "invalid_state" then
		session:defer(function()
			local is_token = failure.code == "unauthenticated" or failure.class == "invalid_state"
			session.emitter:emit("error", { reason = is_token and "invalid_token" or failure.code })
		end)
	end
	return false, failure.message, errors.of(failure)
end

--- Opens the session, in place of any other, and keeps it open. With a callback it does not block.
---@param callback? fun(ok: boolean, message?: string, err?: asobi.Error)
---@return boolean? ok, string? message, asobi.Error? err
function Realtime:connect(callback)
	local session, id = self.session, nil
	local handle, failure = session:prepare()
	if handle then
		end_connection(session)
		id, failure = handle:connect()
	end
	local connection = id and session.opened + 1 or 0
	session.opened = math.max(session.opened, connection)

	if not callback and engine.blocks then
		if handle and id then
			failure = handle:wait(id)
			session:pull_tokens()
		end
		return connect_outcome(session, connection, failure)
	end
	callback = callback and engine.scripts.bind(callback)
	local function finish(cause)
		if callback then
			callback(connect_outcome(session, connection, cause))
		elseif not id then
			engine.report_socket_error(session.emitter, cause.message)
		end
	end
	if id then
		session.pending[id] = finish
	else
		session:defer(finish, failure)
	end
end

--- Closes the session and fires `disconnected` at once. The next update empties `entities`, with no events.
function Realtime:disconnect()
	local session = self.session
	end_connection(session)
	session.emitter:emit("disconnected", "closed")
	if not session.updating then
		session.emitter:rethrow()
	end
end

--- Sends a socket request. Its reply goes to the callback if there is one, and is an event otherwise.
local function send(self, operation, arguments, callback)
	local session = self.session
	if callback then
		session:start(operation, arguments, function(failure, payload)
			if failure then
				callback(nil, errors.reason(failure, payload), errors.of(failure))
			else
				callback(payload == nil and {} or payload, nil)
			end
		end)
	else
		session:start(operation, arguments, Session.announce)
	end
end

local function list(self, operation, filters, callback)
	if type(filters) == "function" then
		filters, callback = nil, filters
	end
	send(self, operation, type(filters) == "string" and { mode = filters } or filters, callback)
end

local function join(self, operation, arguments, options, callback)
	if type(options) == "function" then
		options, callback = nil, options
	end
	arguments.ctx = options and options.ctx
	send(self, operation, arguments, callback)
end

--- Calls an extension's method.
---@param method string
---@param params? table
---@param callback? fun(result?: any, err?: asobi.RpcError|string)
function Realtime:rpc(method, params, callback)
	local arguments = { method = method, params = params }
	if not callback then
		return send(self, "rpc.call", arguments)
	end
	self.session:start("rpc.call", arguments, function(failure, payload, name)
		if failure then
			callback(nil, errors.of_rpc(failure, payload, name))
		else
			callback(payload or {}, nil)
		end
	end)
end

local function send_input(session, method, input, seq)
	local handle = session.handle
	if not handle then
		return nil, "invalid_state"
	end
	local sent, code, message = handle[method](handle, input, seq)
	if message then
		session:defer(Session.announce, Session.failure(code, message))
	end
	return sent, code, message
end

--- Sends one input now. Past 58 messages a second it is refused as "rate_limited", since a queued input would be lag.
---@param input? table
---@param seq? integer A rising number of your own, for `world_ack`. By default it is the next one.
---@return integer? seq, string? code, string? message
function Realtime:send_world_input(input, seq)
	return send_input(self.session, "send_world_input", input, seq)
end

--- Sends one input now, or refuses it as `send_world_input` does.
---@param input? table
---@return true? sent, string? code, string? message
function Realtime:send_match_input(input)
	return send_input(self.session, "send_match_input", input)
end

---@param filters? asobi.Filters|asobi.Reply
---@param callback? asobi.Reply Or else the event `world_list`.
function Realtime:list_worlds(filters, callback)
	list(self, "world.list", filters, callback)
end

--- Makes a new world and joins it.
---@param mode string
---@param callback? asobi.Reply Or else the event `world_joined`.
function Realtime:create_world(mode, callback)
	send(self, "world.create", { mode = mode }, callback)
end

--- Joins a world that has room, or makes one.
---@param mode string
---@param callback? asobi.Reply Or else the event `world_joined`.
function Realtime:find_or_create_world(mode, callback)
	send(self, "world.find_or_create", { mode = mode }, callback)
end

---@param world_id string
---@param options? asobi.JoinOptions|asobi.Reply
---@param callback? asobi.Reply Or else the event `world_joined`.
function Realtime:join_world(world_id, options, callback)
	join(self, "world.join", { world_id = world_id }, options, callback)
end

---@param callback? asobi.Reply Or else the event `world_left`.
function Realtime:leave_world(callback)
	send(self, "world.leave", nil, callback)
end

---@param filters? asobi.Filters|asobi.Reply
---@param callback? asobi.Reply Or else the event `match_list`.
function Realtime:list_matches(filters, callback)
	list(self, "match.list", filters, callback)
end

--- Joins a match that has room, or makes one.
---@param mode string
---@param options? asobi.JoinOptions|asobi.Reply
---@param callback? asobi.Reply Or else the event `match_joined`.
function Realtime:find_or_create_match(mode, options, callback)
	join(self, "match.find_or_create", { mode = mode }, options, callback)
end

---@param match_id string
---@param options? asobi.JoinOptions|asobi.Reply
---@param callback? asobi.Reply Or else the event `match_joined`.
function Realtime:join_match(match_id, options, callback)
	join(self, "match.join", { match_id = match_id }, options, callback)
end

---@param callback? asobi.Reply Or else the event `match_left`.
function Realtime:leave_match(callback)
	send(self, "match.leave", nil, callback)
end

---@param options? string|asobi.Ticket A mode, or a whole ticket.
---@param callback? asobi.Reply Or else the event `matchmaker_queued`.
function Realtime:add_to_matchmaker(options, callback)
	send(self, "matchmaker.add", request.ticket(options), callback)
end

---@param ticket_id string
---@param callback? asobi.Reply Or else the event `matchmaker_removed`.
function Realtime:remove_from_matchmaker(ticket_id, callback)
	send(self, "matchmaker.remove", { ticket_id = ticket_id }, callback)
end

---@param vote_id string
---@param option_id string|string[]
---@param callback? asobi.Reply Or else the event `vote_cast_ok`.
function Realtime:cast_vote(vote_id, option_id, callback)
	send(self, "vote.cast", { vote_id = vote_id, option_id = option_id }, callback)
end

---@param vote_id string
---@param callback? asobi.Reply Or else the event `vote_veto_ok`.
function Realtime:cast_veto(vote_id, callback)
	send(self, "vote.veto", { vote_id = vote_id }, callback)
end

---@param channel_id string
---@param callback? asobi.Reply Or else the event `chat_joined`.
function Realtime:join_chat(channel_id, callback)
	send(self, "chat.join", { channel_id = channel_id }, callback)
end

---@param channel_id string
---@param content string At most 2,000 bytes.
---@param callback? asobi.Reply Runs once the message has been written, since the server does not answer.
function Realtime:send_chat_message(channel_id, content, callback)
	send(self, "chat.send", { channel_id = channel_id, content = content }, callback)
end

---@param channel_id string
---@param callback? asobi.Reply Or else the event `chat_left`.
function Realtime:leave_chat(channel_id, callback)
	send(self, "chat.leave", { channel_id = channel_id }, callback)
end

---@param recipient_id string
---@param content string
---@param callback? asobi.Reply Or else the event `dm_sent`.
function Realtime:send_dm(recipient_id, content, callback)
	send(self, "dm.send", { recipient_id = recipient_id, content = content }, callback)
end

---@param status? string By default "online".
---@param callback? asobi.Reply Or else the event `presence_changed`.
function Realtime:update_presence(status, callback)
	send(self, "presence.update", { status = status or "online" }, callback)
end

--- The library keeps the connection alive without this.
---@param callback? asobi.Reply Or else the event `heartbeat`.
function Realtime:send_heartbeat(callback)
	send(self, "session.heartbeat", nil, callback)
end

Realtime.quick_play = Realtime.add_to_matchmaker
Realtime.join_or_host = Realtime.find_or_create_world

for _, part in ipairs({ require("asobi.core.view"), (require("asobi.core.diagnostics")) }) do
	for name, method in pairs(part) do
		Realtime[name] = method
	end
end

return Realtime
