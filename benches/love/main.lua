-- A game at 60 frames a second that uses only the official API, so that it runs on either SDK.
-- It takes the sandbox's port and the name of some work, which comes 20 times a second. For one time, it prints:
-- microseconds in the frame, microseconds of CPU on all threads, bytes of garbage, and calls of its handler.

local asobi = require("asobi")
local work = require("work")

local WARM_UP_SECONDS, SECONDS, GARBAGE_SECONDS, TICKS_A_SECOND = 2, 6, 1, 20
local now = love.timer.getTime

--- Runs frames, and gives the seconds spent in `update`, and the process's CPU seconds.
local function play(seconds, update)
	local start, cpu, busy = now(), os.clock(), 0
	for frame = 1, seconds * 60 do
		-- The first reading of the clock after a sleep is slow, and is not the SDK's cost.
		now()
		local before = now()
		update(frame)
		busy = busy + now() - before
		love.timer.sleep(math.max(0, start + frame / 60 - now()))
	end
	return busy, os.clock() - cpu
end

function love.load(arguments)
	-- What the loop and its sleeps cost with no SDK.
	local _, loop_cpu = play(SECONDS / 2, function() end)
	local client, counter = asobi.new({ host = "127.0.0.1", port = tonumber(arguments[1]) }), { calls = 0 }
	assert(asobi.auth.guest(client, asobi.device.generate()))
	local realtime, ask = client.realtime, work[arguments[2]](client, counter)
	assert(realtime:connect())
	local function update(frame)
		realtime:update()
		if ask and frame % (60 / TICKS_A_SECOND) == 0 then
			ask()
		end
	end

	play(WARM_UP_SECONDS, update)
	counter.calls = 0
	local busy, cpu = play(SECONDS, update)
	local calls_a_tick = counter.calls / SECONDS / TICKS_A_SECOND
	collectgarbage("stop")
	local kilobytes = collectgarbage("count")
	play(GARBAGE_SECONDS, update)
	local garbage = (collectgarbage("count") - kilobytes) * 1024 / GARBAGE_SECONDS / TICKS_A_SECOND

	local to_micros_a_tick = 1e6 / SECONDS / TICKS_A_SECOND
	print(busy * to_micros_a_tick, (cpu - loop_cpu * 2) * to_micros_a_tick, garbage, calls_a_tick)
	love.event.quit()
end
