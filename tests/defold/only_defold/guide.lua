local t = require("harness")

local function block(number)
	local file, blocks = assert(io.open("defold.md")), {}
	for source in file:read("*a"):gmatch("```lua\n(.-)```") do
		blocks[#blocks + 1] = source
	end
	file:close()
	return blocks[number]
end

--- Loads a block as a script component, with the test's servers for its addresses, and runs its `init`.
local function start(source, globals)
	local script = engine.new_script()
	source = source:gsub('"localhost", 8084', ('"%s", %s'):format(t.url:match("//(.*):(%d+)")))
	source = source:gsub("mqtt://localhost", t.broker_urls[1])
	setfenv(assert(loadstring(source)), setmetatable(globals, { __index = _G }))()
	engine.as(script, globals.init, script)
	return script
end

t.sandbox_test("guide: the script moves a game object, and only as itself", function()
	local objects, script = {}, nil
	local function as_script(run)
		return function(...)
			assert(engine.running() == script, "the engine would refuse this call outside the script")
			return run(...)
		end
	end
	local globals = {
		hash = tostring,
		msg = { post = function() end },
		vmath = { vector3 = function(x, y) return { x = x, y = y } end },
		factory = {
			create = as_script(function(_, position)
				local id = {}
				objects[id] = position
				return id
			end),
		},
		go = {
			set_position = as_script(function(position, id) objects[id] = position end),
			delete = as_script(function(id) objects[id] = nil end),
		},
	}
	script = start(block(1), globals)
	local own = t.wait(function() return script.objects[script.client.player_id] end)
	local x = objects[own].x
	engine.as(script, globals.on_input, script, "right", {})
	t.wait(function() return objects[own].x > x end)
	script.client.realtime:leave_world()
	t.wait(function() return next(objects) == nil end)
	engine.as(script, globals.final, script)
end)

t.sandbox_test("guide: two Freelay scripts greet each other", function()
	local heard, globals = {}, {}
	function globals.print(peer_id, text)
		heard[#heard + 1] = text == "hello" and peer_id or nil
	end
	local one, other = start(block(2), globals), start(block(2), globals)
	t.wait(function() return heard[2] end)
	assert(heard[1] ~= heard[2])
	engine.as(one, globals.final, one)
	engine.as(other, globals.final, other)
end)
