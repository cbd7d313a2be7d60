-- A game at 60 frames a second that uses only the official API, so that it runs on either SDK.
-- It prints, for one server tick: microseconds in update, microseconds of CPU on all threads, bytes of garbage, and
-- calls of its handler.

local asobi = require("asobi")

local WARM_UP_SECONDS, SECONDS, GARBAGE_SECONDS, TICKS_A_SECOND = 2, 6, 1, 20
local now = love.timer.getTime

--- Runs frames, and gives the seconds spent in `update`, and the process's CPU seconds.
local function play(seconds, update)
	local start, cpu, busy = now(), os.clock(), 0
	for frame = 1, seconds * 60 do
		-- The first reading of the clock after a sleep is slow, and is not the SDK's cost.
		now()
		local before = now()
		update()
		busy = busy + now() - before
		love.timer.sleep(math.max(0, start + frame / 60 - now()))
	end
	return busy, os.clock() - cpu
end

function love.load(arguments)
	local port, wire = tonumber(arguments[1]), arguments[2]
	-- What the loop and its sleeps cost with no SDK.
	local _, loop_cpu = play(SECONDS / 2, function() end)
	local client = asobi.new({ host = "127.0.0.1", port = port })
	assert(asobi.auth.guest(client, asobi.device.generate()))
	local realtime, sprites, calls = client.realtime, {}, 0
	realtime.request_binary_wire, realtime.request_datagram = wire ~= "json", wire == "plane"
	realtime:on("connected", function()
		realtime:create_world("crowd")
	end)
	realtime:on("entity_added", function(id, state)
		sprites[id] = { x = state.x, y = state.y }
	end)
	realtime:on("entity_updated", function(id, state)
		local sprite = sprites[id]
		sprite.x, sprite.y, calls = state.x, state.y, calls + 1
	end)
	assert(realtime:connect())
	local function update()
		realtime:update()
	end

	play(WARM_UP_SECONDS, update)
	calls = 0
	local busy, cpu = play(SECONDS, update)
	local calls_a_tick = calls / SECONDS / TICKS_A_SECOND
	collectgarbage("stop")
	local kilobytes = collectgarbage("count")
	play(GARBAGE_SECONDS, update)
	local garbage = (collectgarbage("count") - kilobytes) * 1024 / GARBAGE_SECONDS / TICKS_A_SECOND

	local to_micros_a_tick = 1e6 / SECONDS / TICKS_A_SECOND
	print(busy * to_micros_a_tick, (cpu - loop_cpu * 2) * to_micros_a_tick, garbage, calls_a_tick)
	love.event.quit()
end
