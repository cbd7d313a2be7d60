-- A game with the installed package beside it: it signs in, joins a world, and sees its entities move.

local asobi = require("asobi")

local realtime
local give_up = os.time() + 60
local first_x = {}

function love.load()
	local client = asobi.new({ url = os.getenv("TICKWIRE_URL") })
	local _, err = asobi.auth.guest_device(client)
	assert(not err, err and err.error)
	realtime = client.realtime
	realtime:on("connected", function()
		realtime:find_or_create_world("arena")
	end)
	assert(realtime:connect())
end

function love.update()
	assert(os.time() < give_up, "no entity moved")
	realtime:update()
	for id, entity in pairs(realtime.entities) do
		first_x[id] = first_x[id] or entity.x
		if entity.x ~= first_x[id] then
			print("saw " .. id .. " move")
			return love.event.quit()
		end
	end
end
