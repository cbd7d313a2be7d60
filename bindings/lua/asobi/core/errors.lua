-- The library's one failure shape, in the shapes that games know.

local wording = require("asobi.engine").wording

local errors = {}

---@class asobi.Error
---@field status_code integer The HTTP status, or 0 where no reply came.
---@field code string What to branch on, such as "auth.invalid_credentials" or "timeout".
---@field error string The cause, for a developer to read.
---@field details? any The server's details.
---@field fields? table What is wrong with each field of a form.

---@class asobi.RpcError
---@field code string
---@field message? string
---@field details? any

--- The error that a reply with this body and status stands for.
---@param body any
---@param status integer
---@return asobi.Error
function errors.of_body(body, status)
	local given = type(body) == "table" and body.error
	local parts = type(given) == "table" and given or { message = given }
	return {
		status_code = status,
		code = type(parts.code) == "string" and parts.code or "",
		error = type(parts.message) == "string" and parts.message or "HTTP " .. status,
		details = parts.details,
		fields = type(body) == "table" and body.fields or nil,
	}
end

---@param failure tickwire.Failure
---@param body? any What the server answered.
---@return asobi.Error
function errors.of(failure, body)
	local status = failure.status
	if status >= 400 and (failure.code == "http_" .. status or type(body) == "table" and body.error) then
		return errors.of_body(body, status)
	end
	return { status_code = status, code = failure.code, error = failure.message, details = failure.details }
end

--- What a socket request's callback is given: the server's reason, or the library's code.
---@param failure tickwire.Failure
---@return string
function errors.reason(failure, payload)
	if failure.class == "refused" and type(payload) == "table" then
		return payload.reason or "unknown error"
	end
	return wording[failure.code] or failure.code
end

--- What an RPC's callback is given. A plain `error` message is a string, as for any other request.
---@param failure tickwire.Failure
---@return asobi.RpcError|string
function errors.of_rpc(failure, payload, name)
	if name == "error" then
		return errors.reason(failure, payload)
	end
	local given = type(payload) == "table" and payload.error
	local err = type(given) == "table" and given or { message = failure.message }
	err.code = err.code or failure.code
	return err
end

return errors
