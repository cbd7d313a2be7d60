---@meta
-- What an engine gives the shared Lua layer, as the modules `asobi.engine` and `asobi.device`. This file is read by
-- people and by lua-language-server, and is never loaded.
--
-- A backend converts types and never calls the game. Values come from the library as follows, and go back the same way.
--
--   null             `require("asobi.core.values").null`
--   empty array      an empty table with the metatable `values.ARRAY`; any other empty table is an object
--   integer          a number up to 2^53; beyond it, an exact type of the engine's or a refusal by name
--   table (sent)     an array if its keys are 1..n, and otherwise an object, with number keys written as text
--   NaN, infinity    sent as null
--   anything else    raises an error that names the type

--- What differs between the official SDKs.
---@class tickwire.Engine
---@field native tickwire.Native
---@field token_field string The client's field for the access token.
---@field blocks boolean Whether a call with no callback waits for its result. If not, `wait` is never called.
---@field report_socket_error fun(emitter: tickwire.Emitter, message: string) Fires the engine's event for that.

---@class tickwire.Native
---@field create fun(url: string, options: asobi.Options): tickwire.AsobiHandle?, tickwire.Failure?
---@field generate_device fun(): string, string An id and a secret from the system's random source.
---@field encode_json fun(value: any): string
---@field decode_json fun(text: string): any, string?

--- A `tickwire_failure`, or an error code with the handle's last error.
---@class tickwire.Failure
---@field class string The name of its `tickwire_error` in lower case, such as "refused".
---@field status integer
---@field code string
---@field message string
---@field details? any

--- A `tickwire_asobi`, which is destroyed when it is collected. Nothing is called on it after `destroy`.
---@class tickwire.AsobiHandle
local Handle = {}

function Handle:destroy() end

---@param operation string
---@param arguments? table
---@return integer? request, tickwire.Failure? refusal
function Handle:call(operation, arguments) end

---@return integer? request, tickwire.Failure? refusal
function Handle:connect() end

function Handle:disconnect() end

---@param request integer
---@return tickwire.Failure? failure, any payload
function Handle:wait(request) end

--- Makes no garbage. A refusal has a message only if the input itself is at fault.
---@param input? table
---@param seq? integer
---@return integer? seq, string? class, string? message
function Handle:send_world_input(input, seq) end

---@param input? table
---@return true? sent, string? class, string? message
function Handle:send_match_input(input) end

---@param switch integer
---@param on boolean
function Handle:set(switch, on) end

--- Nil stands for empty, here and in `set_tokens`.
---@return string? access, string? refresh, string? player_id
function Handle:tokens() end

---@return tickwire.Failure? refusal
function Handle:set_tokens(access, refresh, player_id) end

--- Starts a new batch, whose events the calls below read by an index from 1. Raises if the client has panicked.
---@return integer count
function Handle:poll() end

---@param index integer
---@return integer kind, integer id
function Handle:head(index) end

---@param index integer
---@return string
function Handle:name(index) end

--- Nil if it is empty.
---@param index integer
---@return string?
function Handle:text(index) end

---@param index integer
---@return integer
function Handle:tick(index) end

---@param index integer
---@return integer
function Handle:number(index) end

---@param index integer
---@return integer
function Handle:state(index) end

--- A new value each time, or nil if the event has none.
---@param index integer
---@return any
function Handle:payload(index) end

--- One member of the payload, with the rest left unconverted.
---@param index integer
---@param key string
---@return any
function Handle:member(index, key) end

---@param index integer
---@return tickwire.Failure?
function Handle:failure(index) end

--- Writes an entity event's fields into `state`, and gives their names. The list may be shared, and never changes.
---@param index integer
---@param state table
---@return string[] changed
function Handle:merge(index, state) end

--- Writes a column into `into`, from index 1.
---@param name string
---@param into number[]
---@return integer count
function Handle:column(name, into) end

--- Writes the entities' ids into `into` likewise. `known` has most of them already, by handle.
---@param into string[]
---@param known table<integer, string>
---@return integer count
function Handle:ids(into, known) end

---@param into table
---@return asobi.Status into
function Handle:status(into) end

--- A `tickwire_asobi_status` with the counts of `tickwire_stats`, which are totals over the client's life.
---@class asobi.Status
---@field connection "disconnected"|"connecting"|"connected"|"reconnecting"
---@field plane "off"|"minting"|"probing"|"active"|"degraded"
---@field plane_reason string Why the plane is off or degraded, such as "no_answer", or else "none".
---@field plane_explanation string The same as a sentence.
---@field binary_wire boolean
---@field in_world boolean
---@field in_match boolean
---@field udp_input boolean
---@field round_trip_ms number Of the last WebSocket ping, or 0 before the first.
---@field frames integer
---@field stale_frames integer
---@field malformed_frames integer
---@field resyncs integer
---@field malformed_datagrams integer
---@field foreign_datagrams integer
---@field pose_datagrams integer
---@field lost_pose_datagrams integer
---@field poses_first integer
---@field poses_late integer
---@field poses_unknown integer
---@field poses_saturated integer

---@class asobi.DeviceOptions
---@field file? string The save file's name. By default "guest_device".
---@field store? { read: (fun(name: string): string?), write: (fun(name: string, text: string): any), remove: function }
---@field random_bytes? fun(count: integer): string In place of the system's random source.
---@field device_id? string In place of a random id.
