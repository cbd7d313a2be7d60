-- Any route of the server, for extensions. A path starts with a slash, as in "/api/v1/wallets".

local errors = require("asobi.core.errors")
local request = require("asobi.core.request")

local function verb(method, place)
	---@param client asobi.Client
	---@param path string
	---@param values? any The query of a GET, and otherwise the body.
	---@param callback? asobi.Callback
	---@return any data, asobi.Error? err
	return function(client, path, values, callback)
		return request.rest(client, "http.request", { method = method, path = path, [place] = values or nil }, callback)
	end
end

---@class asobi.http
return {
	get = verb("GET", "query"),
	post = verb("POST", "body"),
	put = verb("PUT", "body"),
	delete = verb("DELETE", "body"),
	error_of = errors.of_body,
}
