local t = require("harness")

local function read(path)
	local file = assert(io.open(path, "rb"))
	local text = file:read("*a")
	file:close()
	return text
end

-- Defold bundles the modules that it finds by reading the source, and refuses a circle of them.
t.test("project: every require names a file of the package outright, and none leads back to itself", function()
	local finished = {}
	local function visit(module, trail)
		assert(finished[module] ~= false, "a circle: " .. trail)
		if not finished[module] then
			finished[module] = false
			for argument in read(module:gsub("%.", "/") .. ".lua"):gsub("%-%-[^\n]*", ""):gmatch("%f[%w_]require(%b())") do
				visit(assert(argument:match('^%("([%w_.]+)"%)$'), argument), trail .. " " .. module)
			end
			finished[module] = true
		end
	end
	visit("asobi.client", "")
	visit("freelay.freelay", "")
	for file in os.getenv("TICKWIRE_FILES"):gmatch("%S+") do
		local module = file:match("^(asobi/.*)%.lua$") or file:match("^(freelay/.*)%.lua$")
		assert(not module or finished[module:gsub("/", ".")], file)
	end
end)

t.test("project: the editor completes only what exists, and the manifest names the extension's symbol", function()
	local path, count = {}, 0
	path[0] = { asobi = require("asobi.client"), freelay = require("freelay.freelay"), tickwire = _G.tickwire }
	for indent, name in read("tickwire/api/tickwire.script_api"):gmatch("\n( *)%- name: (%S+)") do
		local depth = #indent / 2 + 1
		path[depth], count = assert(path[depth - 1][name], name), count + 1
	end
	assert(count > 80)
	local symbol = read("tickwire/ext.manifest"):match('name: "(%w+)"')
	t.contains(read("tickwire/src/extension.cpp"), ("DM_DECLARE_EXTENSION(%s,"):format(symbol))
end)

t.test("project: the extension refuses what is not its own, and a handle that is destroyed", function()
	local client = t.client()
	local handle = client._session:require_handle()
	t.raises("handle expected", handle.poll, io.stdout)
	t.raises("no such event", handle.head, handle, 1)
	t.raises("cannot encode userdata", require("asobi.json").encode, { io.stdout })
	t.raises("list of tables", client.realtime.set_motion, client.realtime, { fields = { "x" } })
	client:destroy()
	t.raises("asobi:", handle.poll, handle)
end)

t.test("project: an integer past 2^53 is exact, and can be compared", function()
	local json = require("asobi.json")
	local numbers = json.decode("[9007199254740993,9007199254740993,9007199254740994,9007199254740992]")
	assert(numbers[1] == numbers[2] and numbers[1] < numbers[3] and numbers[1] <= numbers[2])
	t.equal({ tostring(numbers[1]), numbers[4] }, { "9007199254740993", 2 ^ 53 })
end)
