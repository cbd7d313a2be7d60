-- A request that gives `data, err`: to its callback, or else to its caller where the engine may block.

local Session = require("asobi.core.session")
local engine = require("asobi.engine")
local errors = require("asobi.core.errors")

local request = {}

---@alias asobi.Callback fun(data?: any, err?: asobi.Error)

--- Finds a callback that was given in the place of an optional argument.
local function take_callback(arguments)
	for name, value in pairs(arguments) do
		if type(value) == "function" then
			arguments[name] = nil
			return value
		end
	end
end

local function run(client, operation, arguments, callback, outcome)
	local session = Session.of(client)
	callback = callback or take_callback(arguments)
	if not callback and engine.blocks then
		return outcome(session, session:block(operation, arguments))
	end
	local could_refresh = client.refresh_token and not operation:find("^auth%.")
	session:start(operation, arguments, function(failure, payload)
		local data, err = outcome(session, failure, payload)
		if err and err.status_code == 401 and could_refresh and not client.refresh_token then
			err.error = engine.wording.expired or err.error
		end
		if callback then
			callback(data, err)
		end
	end)
end

local function socket_outcome(_, failure, payload)
	if failure then
		return nil, errors.of(failure, payload)
	end
	return payload == nil and {} or payload, nil
end

local function rest_outcome(session, failure, payload)
	local data, err = socket_outcome(session, failure, payload)
	-- The library does not ask the server what it would say to nobody. Games test for that answer.
	if err and failure.class == "invalid_state" and session.handle and not session.tokens.refresh then
		err.status_code, err.code = 401, "unauthenticated"
	end
	return data, err
end

---@param client asobi.Client
---@param callback? asobi.Callback
---@return any data, asobi.Error? err
function request.rest(client, operation, arguments, callback)
	return run(client, operation, arguments, callback, rest_outcome)
end

---@param client asobi.Client
---@param callback? asobi.Callback
---@return any data, asobi.Error? err
function request.socket(client, operation, arguments, callback)
	return run(client, operation, arguments, callback, socket_outcome)
end

--- Ends a call that needs no request, the way that a request would.
---@param client asobi.Client
---@param callback? asobi.Callback
---@param err? asobi.Error
---@return nil, asobi.Error?
function request.settle(client, callback, err)
	if not callback then
		return nil, err
	end
	Session.of(client):defer(engine.scripts.bind(function()
		callback(nil, err)
	end))
end

---@class asobi.Ticket
---@field mode? string
---@field properties? table
---@field party? string[]

--- The arguments of a matchmaker ticket.
---@param options? string|asobi.Ticket
function request.ticket(options)
	if type(options) ~= "table" then
		return { mode = type(options) == "string" and options or "default" }
	end
	if options.mode == nil and rawget(options, 1) ~= nil then
		error('asobi: the matchmaker needs opts.mode, as in {mode = "duel"}, and not a positional {"duel"}', 3)
	end
	return { mode = options.mode or "default", properties = options.properties or nil, party = options.party or nil }
end

return request
