-- The Lua side of `cargo xtask bench frame`: the same game as frame.c, for either engine.

local json = require("asobi.json")

local WARM_UP_TICKS, MEASURED_TICKS, FRAMES_A_REQUEST = 200, 100, 3

--- `host` has `update`, `now` and `sleep`, and the client has begun to sign in.
return function(host, client, way, mode, save)
	local realtime, sum, any, is_saved = client.realtime, 0, false, false
	local function read_message(payload)
		for _, player in pairs(payload.players or {}) do
			sum = sum + player.x
		end
		sum, any = sum + 1, true
	end
	local function read_columns()
		local x, count = realtime:column("x")
		local y, total = realtime:column("y"), 0
		for index = 1, count do
			total = total + x[index] + y[index]
		end
		sum, any = total, total ~= sum
	end

	realtime.request_binary_wire = true
	realtime:on("match_state", read_message)
	realtime:on("world_terrain", read_message)
	realtime:on("connected", function()
		if mode ~= "none" then
			realtime:find_or_create_world(mode)
		elseif way == "replies" then
			client.storage.put_save(client, "main", json.decode(save), nil, function(saved) is_saved = assert(saved) end)
		end
	end)
	if way == "events" then
		local function read_entity(_, state)
			sum, any = sum + (state.x or 0) + (state.y or 0), true
		end
		realtime:on("entity_added", read_entity)
		realtime:on("entity_updated", read_entity)
	end
	realtime:connect()

	local times, ticks, frame = {}, 0, 0
	while #times < MEASURED_TICKS do
		host.now()
		local before = host.now()
		host.update()
		if way == "columns" then
			read_columns()
		end
		local time = host.now() - before
		ticks, frame = ticks + (any and 1 or 0), frame + 1
		times[#times + 1] = any and ticks > WARM_UP_TICKS and time or nil
		any = false
		if is_saved and frame % FRAMES_A_REQUEST == 0 then
			client.storage.get_save(client, "main", read_message)
		end
		host.sleep(0.016)
	end
	table.sort(times)
	print(times[MEASURED_TICKS / 2] * 1e6)
end
