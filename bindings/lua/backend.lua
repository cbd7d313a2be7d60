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
---@field scripts tickwire.Scripts
---@field wording table<string, string> Its words for a socket callback's reason, by code, and for a sign-in `expired`.
---@field token_field string The client's field for the access token.
---@field blocks boolean Whether a call with no callback waits for its result. If not, `wait` is never called.
---@field report_socket_error fun(emitter: tickwire.Emitter, message: string) Fires the engine's event for that.

--- For an engine that updates the clients itself, and in which a callback belongs to a script that can end.
---@class tickwire.Scripts
---@field bind fun(callback: any, forget?: function): any Calls it as the script that is running now, or else `forget`.
---@field unbind fun(bound: any): any
---@field enter fun(bound: any, run: function, a: any, b: any): boolean Calls `run(callback, a, b)` as its script.
---@field is_gone fun(bound: any): boolean
---@field keep fun(session: asobi.Session|freelay.Session) The session has something to update for.

---@class tickwire.Native
---@field base64 fun(bytes: string): string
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

--- A client of either kind, which is destroyed when it is collected. Nothing is called on it after `destroy`.
---@class tickwire.Handle
local Handle = {}

function Handle:destroy() end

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
function Handle:number(index) end

---@param index integer
---@return integer
function Handle:state(index) end

--- A new value each time, or nil if the event has none.
---@param index integer
---@return any
function Handle:payload(index) end

---@param level integer
function Handle:set_log_level(level) end

---@param conditions? asobi.Link
function Handle:simulate_link(conditions) end

--- Copies a struct's members into a table by their names, with no garbage. An enum is its member's name in lower case.
---@param what "status"|"stats"|"clock"|"connection"
---@param into table
---@param id? integer A Freelay connection. For one that has closed, the result is nil.
---@return any into
function Handle:read(what, into, id) end

--- A `tickwire_asobi`.
---@class tickwire.AsobiHandle: tickwire.Handle
local Asobi = {}

---@param operation string
---@param arguments? table
---@return integer? request, tickwire.Failure? refusal
function Asobi:call(operation, arguments) end

---@return integer? request, tickwire.Failure? refusal
function Asobi:connect() end

function Asobi:disconnect() end

---@param request integer
---@return tickwire.Failure? failure, any payload
function Asobi:wait(request) end

--- Makes no garbage. A refusal has a message only if the input itself is at fault.
---@param input? table
---@param seq? integer
---@return integer? seq, string? class, string? message
function Asobi:send_world_input(input, seq) end

---@param input? table
---@return true? sent, string? class, string? message
function Asobi:send_match_input(input) end

---@param switch integer
---@param on boolean
function Asobi:set(switch, on) end

--- Nil stands for empty, here and in `set_tokens`.
---@return string? access, string? refresh, string? player_id
function Asobi:tokens() end

---@return tickwire.Failure? refusal
function Asobi:set_tokens(access, refresh, player_id) end

---@param index integer
---@return integer
function Asobi:tick(index) end

--- One member of the payload, with the rest left unconverted.
---@param index integer
---@param key string
---@return any
function Asobi:member(index, key) end

---@param index integer
---@return tickwire.Failure?
function Asobi:failure(index) end

--- Writes the batch's changes into the entities' tables in `states`, which is by handle.
---@param index integer That of the one ENTITY_UPDATED, which stands for them all.
---@param states table<integer, table>
function Asobi:merge_updates(index, states) end

--- Follows `merge_updates`. For each updated entity, from 1, it puts the handle in `entities` and the fields' names in
--- `changes`. Those lists may be shared, and never change.
---@param entities integer[]
---@param changes string[][]
---@return integer count
function Asobi:list_updates(entities, changes) end

--- Writes a column into `into`, from index 1.
---@param name string
---@param into number[]
---@return integer count
function Asobi:column(name, into) end

--- Writes the entities' ids into `into` likewise. `known` has most of them already, by handle.
---@param into string[]
---@param known table<integer, string>
---@return integer count
function Asobi:ids(into, known) end

--- A new table of the fields of an ENTITY_ADDED or a RECONCILE.
---@param index integer
---@return table
function Asobi:fields_of(index) end

--- Raises if the library refuses the settings, as `set_predicted` and `simulate_link` do.
---@param motion? asobi.Motion
function Asobi:set_motion(motion) end

--- Writes the smoothed field with this number, from 1, as `column` does. While motion is off it writes nothing.
---@param field integer
---@param into number[]
---@return integer count
function Asobi:smoothed(field, into) end

--- Writes one entity's smoothed fields. For an unknown id, or while motion is off, it writes nothing.
---@param id string
---@param into number[]
function Asobi:smoothed_entity(id, into) end

---@param values number[]
---@param corrected boolean
function Asobi:set_predicted(values, corrected) end
