-- The world of examples/love/arena, for an Asobi server: 3 by 3 zones of wandering drones, and players who move.

game_type = "world"
match_size = 1
max_players = 32
grid_size = 3
zone_size = 100
view_radius = 1
tick_rate = 50
broadcast_interval = 1

local SIZE, TICK_SECONDS, DRONES_A_ZONE, LONGEST_MOVE = grid_size * zone_size, tick_rate / 1000, 4, 10

local function clamp(value, least, most)
	return math.max(least, math.min(most, value))
end

local function turn(drone)
	local angle, speed = math.random() * 2 * math.pi, 10 + math.random() * 20
	drone.vx, drone.vy = math.cos(angle) * speed, math.sin(angle) * speed
end

local function bounce(position, velocity)
	local next_position = position + velocity * TICK_SECONDS
	if next_position < 1 or next_position > SIZE - 1 then
		return position, -velocity
	end
	return next_position, velocity
end

function init(config)
	return {}
end

function generate_world(seed, config)
	local zones = {}
	for column = 0, grid_size - 1 do
		for row = 0, grid_size - 1 do
			-- zone_tick is given `game_state`, and nil if there is none.
			zones[column .. "," .. row] = { game_state = { column = column, row = row, is_new = true } }
		end
	end
	return zones
end

function join(player_id, state)
	return state
end

function leave(player_id, state)
	return state
end

function spawn_position(player_id, state)
	return { x = SIZE / 2, y = SIZE / 2 }
end

function post_tick(tick, state)
	return state
end

function zone_tick(entities, zone)
	if zone and zone.is_new then
		zone.is_new = false
		for number = 1, DRONES_A_ZONE do
			local drone = { type = "npc" }
			drone.x, drone.y = (zone.column + math.random()) * zone_size, (zone.row + math.random()) * zone_size
			drone.x, drone.y = clamp(drone.x, 2, SIZE - 2), clamp(drone.y, 2, SIZE - 2)
			turn(drone)
			entities["drone_" .. zone.column .. "_" .. zone.row .. "_" .. number] = drone
		end
	end
	for _, entity in pairs(entities) do
		if entity.type == "npc" then
			if math.random(80) == 1 then
				turn(entity)
			end
			entity.x, entity.vx = bounce(entity.x, entity.vx)
			entity.y, entity.vy = bounce(entity.y, entity.vy)
		end
	end
	return entities, zone
end

function handle_input(player_id, input, entities)
	local player = entities[player_id]
	if player and input.kind == "move" and type(input.dx) == "number" and type(input.dy) == "number" then
		player.x = clamp(player.x + clamp(input.dx, -LONGEST_MOVE, LONGEST_MOVE), 0, SIZE - 1)
		player.y = clamp(player.y + clamp(input.dy, -LONGEST_MOVE, LONGEST_MOVE), 0, SIZE - 1)
	end
	return entities
end
