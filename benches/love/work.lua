-- Each kind of work adds its handlers, which count their calls. If the game asks for the work, it returns how.

local http = require("asobi.http")

local work = {}

--- The handlers of `entity_added` and `entity_updated`.
function work.sprite_handlers(counter)
	local sprites = {}
	return function(id, state)
		sprites[id] = { x = state.x, y = state.y }
	end, function(id, state)
		local sprite = sprites[id]
		sprite.x, sprite.y, counter.calls = state.x, state.y, counter.calls + 1
	end
end

for _, wire in ipairs({ "JSON", "binary", "plane" }) do
	work[wire] = function(client, counter)
		local realtime, added, updated = client.realtime, work.sprite_handlers(counter)
		realtime.request_binary_wire, realtime.request_datagram = wire ~= "JSON", wire == "plane"
		realtime:on("connected", function()
			realtime:create_world("crowd")
		end)
		realtime:on("entity_added", added)
		realtime:on("entity_updated", updated)
	end
end

for name, event in pairs({ ["match.state"] = "match_state", ["world.terrain"] = "world_terrain" }) do
	work[name] = function(client, counter)
		client.realtime:on(event, function(payload)
			counter.calls = counter.calls + (next(payload) and 1 or 0)
		end)
	end
end

local inventory = { items = {} }
for number = 1, 400 do
	inventory.items[number] = { name = "item " .. number, count = number, weight = number / 7, tags = { "a", "b" } }
end

function work.RPC(client, counter)
	local function count(result)
		counter.calls = counter.calls + (result and 1 or 0)
	end
	return function()
		client.realtime:rpc("sandbox.echo", inventory, count)
	end
end

function work.REST(client, counter)
	assert(http.put(client, "/api/v1/saves/main", { data = inventory }))
	return function()
		counter.calls = counter.calls + (http.get(client, "/api/v1/saves/main") and 1 or 0)
	end
end

return work
