-- Runs the Lua tests, and has what they share. The engine's runner supplies the module `host`.

local host = require("host")
local http = require("asobi.http")
local json = require("asobi.json")

local GIVE_UP_SECONDS = 20

local t = { url = assert(os.getenv("TICKWIRE_URL"), "TICKWIRE_URL is not set") }
local tests, clients, app_id = {}, {}, nil

function t.test(name, run)
	tests[#tests + 1] = { name = name, run = run }
end

--- A test that needs the sandbox's switches, modes or broker.
function t.sandbox_test(name, run)
	tests[#tests + 1] = { name = name, run = run, needs_sandbox = true }
end

local function same(left, right)
	if type(left) ~= "table" or type(right) ~= "table" or left == json.null or right == json.null then
		return left == right
	end
	for key, value in pairs(left) do
		if not same(value, right[key]) then
			return false
		end
	end
	for key in pairs(right) do
		if left[key] == nil then
			return false
		end
	end
	return true
end
t.same = same

function t.equal(actual, expected)
	if not same(actual, expected) then
		error(("expected %s, got %s"):format(json.encode(expected), json.encode(actual)), 2)
	end
end

function t.contains(text, part)
	if not tostring(text):find(part, 1, true) then
		error(("expected %q in %q"):format(part, tostring(text)), 2)
	end
end

function t.raises(part, run, ...)
	local ok, cause = pcall(run, ...)
	assert(not ok, "expected an error")
	t.contains(cause, part)
end

--- A client that is updated while a test waits, and destroyed after it.
function t.client(options)
	options = options or {}
	options.url = not options.host and (options.url or t.url) or nil
	clients[#clients + 1] = host.new_client(options)
	return clients[#clients]
end

--- The sandbox broker's addresses: mqtt, ws, mqtts and wss.
t.broker_urls = {}
for url in (os.getenv("TICKWIRE_BROKER_URLS") or ""):gmatch("%S+") do
	t.broker_urls[#t.broker_urls + 1] = url
end

--- A Freelay client, kept as `t.client` keeps one. Each test has an app of its own.
function t.relay(settings)
	settings = settings or {}
	settings.app_id, settings.broker_urls = app_id, settings.broker_urls or { t.broker_urls[1] }
	settings.rtc_local_address = "127.0.0.1"
	clients[#clients + 1] = host.freelay.new(settings)
	return clients[#clients]
end

--- Opens a Freelay client, and gives its channel "lobby" once that is joined.
function t.lobby(client)
	client:open()
	local lobby = client:join("lobby")
	t.wait(function() return lobby:is_joined() end)
	return lobby
end

--- Two new Freelay clients' ends of a connection, and then the clients.
function t.session(settings, other_settings)
	local one, other, answered = t.relay(settings), t.relay(other_settings), nil
	other:on("peer_connection_requested", function(connection)
		answered = connection
		connection:accept()
	end)
	t.lobby(one)
	t.lobby(other)
	local dialled = one:connect_peer(other.profile.peer_id)
	t.wait(function() return dialled.state == "ready" and answered and answered.state == "ready" end)
	return dialled, answered, one, other
end

function t.update()
	if host.frame then
		return host.frame()
	end
	for _, client in ipairs(clients) do
		client:update()
	end
end

--- Runs `step`, by default an update of every client, until `condition` gives something.
function t.wait(condition, step)
	local deadline = host.now() + GIVE_UP_SECONDS
	repeat
		(step or t.update)()
		local value = condition()
		if value then
			return value
		end
		host.sleep(0.002)
	until host.now() > deadline
	error("gave up waiting", 2)
end

--- Calls a function with a callback after its arguments, and gives what that is called with.
function t.await(start, ...)
	local arguments, count, results = { ... }, select("#", ...), nil
	arguments[count + 1] = function(...)
		assert(not results, "a callback ran twice")
		results = { ... }
	end
	start(unpack(arguments, 1, count + 1))
	assert(not results, "a callback ran before an update")
	return unpack(t.wait(function() return results end), 1, 3)
end

--- The same, for a request that must succeed.
function t.ok(start, ...)
	local data, err = t.await(start, ...)
	return data or error("the request failed: " .. json.encode(err), 2)
end

function t.guest(options)
	local client = t.client(options)
	t.ok(client.auth.guest, client, require("asobi.engine").native.generate_device())
	return client
end

--- A connected guest, with these fields of `realtime` set first.
function t.connected(fields, options)
	local client = t.guest(options)
	for name, value in pairs(fields or {}) do
		client.realtime[name] = value
	end
	t.ok(client.realtime.connect, client.realtime)
	return client.realtime, client
end

--- Takes a connection into a new world, and gives its id.
function t.enter(realtime, mode)
	local world = t.ok(realtime.create_world, realtime, mode)
	t.wait(function() return realtime.entities[realtime.local_player_id] end)
	return world.world_id
end

--- A list that gets `{ event, arguments... }` for each of these events.
function t.record(realtime, ...)
	local log = {}
	for _, event in ipairs({ ... }) do
		realtime:on(event, function(first, second, third)
			log[#log + 1] = { event, first, second, third }
		end)
	end
	return log
end

--- Waits for an event in such a list, and gives its entry.
function t.heard(log, event)
	return t.wait(function()
		for _, entry in ipairs(log) do
			if entry[1] == event then
				return entry
			end
		end
	end)
end

--- How many threads the process has, or 0 where the system does not say.
function t.threads()
	local status = io.open("/proc/self/status")
	local text = status and status:read("*a")
	return status and status:close() and tonumber(text:match("Threads:%s*(%d+)")) or 0
end

local control

--- Calls a route of the sandbox's, and updates no other client meanwhile.
function t.control(verb, path, values)
	control = control or host.new_client({ url = t.url })
	local reply
	http[verb](control, "/sandbox/" .. path, values, function(data, err)
		reply = { data, err }
	end)
	t.wait(function() return reply end, function() control:update() end)
	return reply[1], reply[2]
end

function t.set(switches)
	local _, err = t.control("post", "set", switches)
	assert(not err, err and json.encode(err))
end

--- Has the sandbox send a player a message, given as a table or as JSON.
function t.push(realtime, message)
	t.set({ push = { player = realtime.local_player_id, message = message } })
end

--- Waits until the client's thread has taken in all that the server has sent, with no update. It needs `wait`.
function t.settle(realtime)
	assert(not realtime.session:block("session.heartbeat", {}))
end

--- Runs the tests in these modules, and tells whether all passed.
function t.run(modules)
	for _, module in ipairs(modules) do
		require(module)
	end
	local has_sandbox, only = t.control("get", "counters") ~= nil, os.getenv("TICKWIRE_LUA_TEST") or ""
	local counts = { ok = 0, FAILED = 0, ["left out"] = 0 }
	for _, test in ipairs(tests) do
		if test.name:find(only, 1, true) then
			local outcome, note = "left out", " (it needs the sandbox's switches)"
			app_id = require("asobi.engine").native.generate_device()
			if has_sandbox or not test.needs_sandbox then
				local ok, cause = xpcall(test.run, debug.traceback)
				outcome, note = ok and "ok" or "FAILED", ok and "" or "\n" .. tostring(cause)
			end
			while clients[1] do
				table.remove(clients):destroy()
			end
			if has_sandbox then
				t.set({ block_udp = false, restart = true })
			end
			counts[outcome] = counts[outcome] + 1
			print(("%-9s%s%s"):format(outcome, test.name, note))
		end
	end
	print(("%d passed, %d failed, %d left out"):format(counts.ok, counts.FAILED, counts["left out"]))
	return counts.FAILED == 0 and counts.ok > 0
end

return t
