-- A game at 60 frames a second that uses only the official API, so that it runs on either SDK.
-- It takes the sandbox's port, the name of some work that comes 20 times a second, and the number of entities.
-- For one time, it prints microseconds in the frame, microseconds of CPU on all threads, bytes of garbage, and calls
-- of its handler.

local asobi = require("asobi")
local ffi = require("ffi")
local work = require("work")

-- At 20 ticks a second, LuaJIT goes on compiling for several seconds.
local WARM_UP_SECONDS, SECONDS, GARBAGE_SECONDS, TICKS_A_SECOND = 10, 6, 1, 20
local FRAMES_A_TICK = 60 / TICKS_A_SECOND
local now = love.timer.getTime

ffi.cdef("int clock_gettime(int clock, void *time);")
-- A `timespec` is read as words, since a 64-bit integer would be garbage.
local PROCESS, THREAD, timespec, NANOSECONDS = 2, 3, ffi.new("int32_t[4]"), ffi.sizeof("long") / 4

local function cpu_time(clock)
	ffi.C.clock_gettime(clock, timespec)
	return timespec[0] + timespec[NANOSECONDS] / 1e9
end

--- Runs frames, and gives the seconds spent in `update`, and the CPU seconds of that and of all other threads.
local function play(seconds, update)
	local start, busy, cpu = now(), 0, cpu_time(THREAD) - cpu_time(PROCESS)
	for frame = 1, seconds * 60 do
		-- The first reading of a clock after a sleep is slow, and is not the SDK's cost.
		now()
		cpu_time(THREAD)
		local cpu_before, before = cpu_time(THREAD), now()
		update(frame)
		busy, cpu = busy + now() - before, cpu + cpu_time(THREAD) - cpu_before
		love.timer.sleep(math.max(0, start + frame / 60 - now()))
	end
	return busy, cpu + cpu_time(PROCESS) - cpu_time(THREAD)
end

--- Connects, and gives what runs in each frame.
local function connect(port, name, counter)
	local client = asobi.new({ host = "127.0.0.1", port = port })
	assert(asobi.auth.guest(client, asobi.device.generate()))
	local realtime, ask = client.realtime, work[name](client, counter)
	assert(realtime:connect())
	return function(frame)
		realtime:update()
		if ask and frame % FRAMES_A_TICK == 0 then
			ask()
		end
	end
end

--- The least that the API allows, with no SDK and no network: each entity's table is written, and the handler called.
local function without_sdk(entities, counter)
	local ids, states, added, updated = {}, {}, work.sprite_handlers(counter)
	for number = 1, entities do
		ids[number], states[number] = "n" .. number, { x = 0, y = 0, vx = 0, vy = 0, hp = 100, type = "npc" }
		added(ids[number], states[number])
	end
	return function(frame)
		local count = frame % FRAMES_A_TICK == 0 and entities or 0
		for number = 1, count do
			states[number].x, states[number].y = frame, number
		end
		for number = 1, count do
			updated(ids[number], states[number])
		end
	end
end

function love.load(arguments)
	local port, name, entities, counter = tonumber(arguments[1]), arguments[2], tonumber(arguments[3]), { calls = 0 }
	local update = name == "none" and without_sdk(entities, counter) or connect(port, name, counter)

	play(WARM_UP_SECONDS, update)
	counter.calls = 0
	local busy, cpu = play(SECONDS, update)
	local calls_a_tick = counter.calls / SECONDS / TICKS_A_SECOND
	collectgarbage("stop")
	local kilobytes = collectgarbage("count")
	play(GARBAGE_SECONDS, update)
	local garbage = (collectgarbage("count") - kilobytes) * 1024 / GARBAGE_SECONDS / TICKS_A_SECOND

	local to_micros_a_tick = 1e6 / SECONDS / TICKS_A_SECOND
	print(busy * to_micros_a_tick, cpu * to_micros_a_tick, garbage, calls_a_tick)
	love.event.quit()
end
