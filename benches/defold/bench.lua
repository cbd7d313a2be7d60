-- A Defold game at 60 frames a second, which copies each entity's position from handlers or from columns.
-- It prints, for one server tick: microseconds in the frame, bytes of garbage, and entities read.

local asobi = require("asobi.client")

local url, style, wire = ...
local WARM_UP_SECONDS, SECONDS, TICKS_A_SECOND = 10, 6, 20

local client = asobi.create({ url = url, registry = style == "handlers", save_refresh_token = false })
local realtime, sprites, reads = client.realtime, {}, 0
realtime.request_binary_wire = wire == "binary"
realtime:on("entity_added", function(id) sprites[id] = { x = 0, y = 0 } end)
if style == "handlers" then
	realtime:on("entity_updated", function(id, state)
		local sprite = sprites[id]
		sprite.x, sprite.y, reads = state.x, state.y, reads + 1
	end)
end
local id, secret = asobi.device.generate()
client.auth.guest(client, id, secret)
realtime:connect()
realtime:create_world("crowd")

local function read_columns()
	local ids, xs, ys = realtime:ids(), realtime:column("x"), realtime:column("y")
	for index = 1, #ids do
		local sprite = sprites[ids[index]]
		sprite.x, sprite.y = xs[index], ys[index]
	end
	reads = reads + #ids
end

local last_x

--- Gives the seconds that the frames took. Two of three have no tick, and count too.
local function play(seconds)
	local start, busy = engine.now(), 0
	for frame = 1, seconds * 60 do
		-- The first reading of the clock after a sleep is slow, and is not the SDK's cost.
		engine.now()
		local before = engine.now()
		assert(engine.frame() == nil)
		if style == "columns" and realtime:column("x")[1] ~= last_x then
			last_x = realtime:column("x")[1]
			read_columns()
		end
		busy = busy + engine.now() - before
		engine.sleep(math.max(0, start + frame / 60 - engine.now()))
	end
	return busy
end

play(WARM_UP_SECONDS)
reads = 0
collectgarbage("stop")
local kilobytes, ticks = collectgarbage("count"), SECONDS * TICKS_A_SECOND
local busy = play(SECONDS)
local garbage = (collectgarbage("count") - kilobytes) * 1024
print(busy * 1e6 / ticks, garbage / ticks, reads / ticks)
