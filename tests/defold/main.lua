-- Takes the game's files, and runs those that are tests.

local modules = {}
for _, file in ipairs({ ... }) do
	local folder, name = file:match("^(.*)/(.*)%.lua$")
	modules[#modules + 1] = (folder == "portable" or folder == "only_defold") and folder .. "." .. name or nil
end
require("host").files = { ... }

-- Both Luas run at once.
local print, name = print, rawget(_G, "jit") and "LuaJIT" or _VERSION
rawset(_G, "print", function(text)
	print(("%-9s%s"):format(name, tostring(text)))
end)

assert(require("harness").run(modules), "a test failed")
