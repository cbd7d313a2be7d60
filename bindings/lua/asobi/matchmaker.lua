-- Matchmaker tickets over REST. The match itself is announced on the socket.

local request = require("asobi.core.request")
local tickets = require("asobi.api").tickets

---@class asobi.matchmaker
local matchmaker = { status = tickets.get, cancel = tickets.cancel }

---@param client asobi.Client
---@param options? string|asobi.Ticket A mode, or a whole ticket.
---@param callback? asobi.Callback
---@return any data, asobi.Error? err
function matchmaker.add(client, options, callback)
	return request.rest(client, "tickets.create", request.ticket(options), callback)
end

return matchmaker
