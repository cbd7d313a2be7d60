-- The LÖVE side of `cargo xtask bench frame`: the same game as frame.c.

local asobi = require("asobi")

local WARM_UP_TICKS, MEASURED_TICKS = 200, 100
local now = love.timer.getTime

function love.load(arguments)
	local reads_columns, sum, ticked = arguments[2] == "columns", 0, false
	local client = asobi.new({ url = arguments[1], registry = not reads_columns })
	assert(asobi.auth.guest(client, asobi.device.generate()))
	local realtime = client.realtime
	realtime.request_binary_wire = true
	realtime:on("connected", function()
		realtime:create_world("crowd")
	end)
	if not reads_columns then
		realtime:on("entity_updated", function(_, state)
			sum, ticked = sum + state.x + state.y, true
		end)
	end
	assert(realtime:connect())

	local function read_columns()
		local x, count = realtime:column("x")
		local y, total = realtime:column("y"), 0
		for index = 1, count do
			total = total + x[index] + y[index]
		end
		sum, ticked = total, total ~= sum
	end

	local times, ticks = {}, 0
	while #times < MEASURED_TICKS do
		now()
		local start = now()
		realtime:update()
		if reads_columns then
			read_columns()
		end
		local time = now() - start
		ticks = ticks + (ticked and 1 or 0)
		times[#times + 1] = ticked and ticks > WARM_UP_TICKS and time or nil
		ticked = false
		love.timer.sleep(0.016)
	end
	table.sort(times)
	print(times[MEASURED_TICKS / 2] * 1e6)
	love.event.quit()
end
