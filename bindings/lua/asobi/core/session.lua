-- One client's native handle, and the plain fields through which a game reads and sets its tokens and switches.

local Emitter = require("asobi.core.emitter")
local engine = require("asobi.engine")
local errors = require("asobi.core.errors")
local switch = require("asobi.core.constants").switch

local TOKEN, scripts = engine.token_field, engine.scripts

---@alias asobi.Finish fun(failure?: tickwire.Failure, payload?: any, name?: string)

---@class asobi.Session
---@field client asobi.Client
---@field options asobi.Options
---@field emitter tickwire.Emitter
---@field realtime? asobi.Realtime
---@field handle? tickwire.AsobiHandle Made at the first request, since a game may set `base_url` until then.
---@field url? string What the handle was made for.
---@field destroyed? boolean
---@field save_refresh_token? fun(token?: string) Given each new one of the library's.
---@field tokens table What the handle was last known to hold.
---@field switches table<integer, boolean> The same.
---@field pending table<integer, asobi.Finish> By request.
---@field deferred function[] Run by the next update.
---@field opened integer Connections begun. Each ends in one DISCONNECTED event, in order.
---@field ended integer Those whose end has been dispatched.
---@field dismissed integer The game hears no more of the connections up to this one.
---@field ids table<integer, string> Entity ids by handle.
---@field states table<integer, table> Entity states by handle.
---@field order integer[] The batch's events in the order of dispatch.
---@field cursor integer How many of them have been dispatched.
---@field count integer
---@field updated integer[] The handles of the entities that the batch updates.
---@field changes string[][] What changed on each.
---@field told integer How many of them the game has been told of.
---@field updates integer
---@field batches integer Polls that had events.
---@field columns table<string|true, { batch: integer, values: table }> By field, and the ids under `true`.
---@field smoothed table<string, { number: integer, values: number[] }> By field.
---@field updating? boolean
---@field had_raw_tick? boolean
---@field tick_needs_payload? boolean
local Session = {}
Session.__index = Session

--- The session behind a client table, which is made when it is first needed.
---@param client asobi.Client
---@param options? asobi.Options
---@return asobi.Session
function Session.of(client, options)
	if type(client) ~= "table" or not client.base_url then
		error("asobi: the first argument must be a client, and a dot must come before the function's name", 0)
	end
	client._session = client._session
		or setmetatable({
			client = client,
			options = options or {},
			emitter = Emitter.new(),
			tokens = {},
			switches = {},
			pending = {},
			deferred = {},
			opened = 0,
			ended = 0,
			dismissed = 0,
			ids = {},
			states = {},
			columns = {},
			smoothed = {},
			order = {},
			cursor = 0,
			count = 0,
			updated = {},
			changes = {},
			told = 0,
			updates = 0,
			batches = 0,
		}, Session)
	return client._session
end

--- A failure that never reached the library.
---@return tickwire.Failure
function Session.failure(code, message)
	return { class = code, status = 0, code = code, message = message }
end

--- Hands the library the tokens, if the game has written any.
---@return tickwire.Failure?
function Session:push_tokens()
	local client, known = self.client, self.tokens
	local access, refresh, player_id = client[TOKEN], client.refresh_token, client.player_id
	if access == known.access and refresh == known.refresh and player_id == known.player_id then
		return nil
	end
	local failure = self.handle:set_tokens(access, refresh, player_id)
	if not failure then
		known.access, known.refresh, known.player_id = access, refresh, player_id
	end
	return failure
end

--- Shows the game the library's tokens. What the game has written meanwhile wins.
function Session:pull_tokens()
	if self.handle and not self:push_tokens() then
		local client, known, before = self.client, self.tokens, self.tokens.refresh
		known.access, known.refresh, known.player_id = self.handle:tokens()
		client[TOKEN], client.refresh_token, client.player_id = known.access, known.refresh, known.player_id
		if self.save_refresh_token and known.refresh ~= before then
			self.save_refresh_token(known.refresh)
		end
	end
end

local function set(self, setting, wanted)
	local on = not not wanted
	if self.switches[setting] ~= on then
		self.switches[setting] = on
		self.handle:set(setting, on)
	end
end

--- Whether `world_tick` has a handler and is due. A game that asks for binary ticks and gets them has no such event.
function Session:wants_world_tick()
	local realtime = self.realtime --[[@as asobi.Realtime]]
	return self.emitter.handlers.world_tick and not (realtime.request_binary_wire and realtime.wire == "binary")
end

--- Hands the library every field that the game may have written.
---@return tickwire.Failure?
function Session:push_fields()
	local realtime = self.realtime
	if realtime then
		self.emitter.handlers = realtime.callbacks
		set(self, switch.BINARY_WIRE, realtime.request_binary_wire)
		set(self, switch.DATAGRAM, realtime.request_datagram)
		set(self, switch.UDP_INPUT, realtime.request_udp_input)
		set(self, switch.RAW_TICKS, self.tick_needs_payload or self:wants_world_tick())
	end
	return self:push_tokens()
end

--- The handle, ready for a request.
---@return tickwire.AsobiHandle?, tickwire.Failure?
function Session:prepare()
	if self.destroyed then
		return nil, Session.failure("invalid_state", "the client has been destroyed")
	end
	scripts.keep(self)
	local url, failure = self.client.base_url, nil
	if not self.handle or self.url ~= url then
		self:release("base_url changed before the reply")
		self.url = url
		self.handle, failure = engine.native.create(url, self.options)
	end
	failure = failure or self:push_fields()
	return not failure and self.handle or nil, failure
end

--- The same, for a call that is no request, and so has no other way to fail than to raise.
---@return tickwire.AsobiHandle
function Session:require_handle()
	local handle, failure = self.handle, nil
	if not handle then
		handle, failure = self:prepare()
	end
	return handle or error("asobi: " .. assert(failure).message, 3)
end

--- Has the next update end a request.
---@param finish asobi.Finish
function Session:defer(finish, failure)
	scripts.keep(self)
	self.deferred[#self.deferred + 1] = function()
		if finish == Session.announce then
			self:report_unanswered(failure)
		else
			finish(failure)
		end
	end
end

--- Whether a connection that the game asked for is open, or on its way.
function Session:is_connected()
	return self.opened > math.max(self.ended, self.dismissed)
end

--- Whether the game is still owed a callback or an event.
function Session:is_busy()
	local is_replaying = self.handle ~= nil and self.options.replay_path ~= nil
	return next(self.pending) ~= nil or self.deferred[1] ~= nil or self:is_connected() or is_replaying
end

--- Frees the handle. Its requests fail at the next update, and a dispatch that is under way stops.
function Session:release(why)
	if not self.handle then
		return
	end
	-- A refresh since the last update has spent the token that the game holds.
	if pcall(self.handle.poll, self.handle) then
		self:pull_tokens()
	end
	self.handle:destroy()
	for _, finish in pairs(self.pending) do
		self:defer(finish, Session.failure("disconnected", why))
	end
	for entity, id in pairs(self.ids) do
		self.ids[entity], self.states[entity], self.realtime.entities[id] = nil, nil, nil
	end
	self.handle, self.tokens, self.switches, self.pending = nil, {}, {}, {}
	self.opened, self.ended, self.dismissed, self.count, self.updates = 0, 0, 0, 0, 0
	self.batches = self.batches + 1
end

--- Stands for the `finish` of a socket request that has no callback, and whose reply is an event.
function Session.announce() end

--- Tells the game of a request with no callback that the server never answered.
---@param failure tickwire.Failure
function Session:report_unanswered(failure)
	if failure.class == "invalid_argument" or failure.class == "limit" then
		-- The server would have refused it with this event.
		self.emitter:emit("error", { reason = failure.code, message = failure.message })
	end
	self.emitter:emit("request_failed", errors.of(failure))
end

--- Starts an operation. `finish` runs once, in a later update, even if the request is refused here.
---@param finish asobi.Finish
function Session:start(operation, arguments, finish)
	local request
	local handle, failure = self:prepare()
	if handle then
		request, failure = handle:call(operation, arguments)
	end
	finish = finish == Session.announce and finish or scripts.bind(finish)
	if request then
		self.pending[request] = finish
	else
		self:defer(finish, failure)
	end
end

--- Runs an operation to its end.
---@return tickwire.Failure? failure, any payload
function Session:block(operation, arguments)
	local request, payload
	local handle, failure = self:prepare()
	if handle then
		request, failure = handle:call(operation, arguments)
		if request then
			failure, payload = handle:wait(request)
			self:pull_tokens()
		end
	end
	return failure, payload
end

return Session
