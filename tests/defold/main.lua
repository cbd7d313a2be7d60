-- Runs those of the game's files that are tests. Lua cannot list a folder, so `TICKWIRE_FILES` names them.

local modules = {}
for folder, name in os.getenv("TICKWIRE_FILES"):gmatch("(%S+)/([^/ ]+)%.lua") do
	modules[#modules + 1] = (folder == "portable" or folder == "only_defold") and folder .. "." .. name or nil
end

-- Both Luas run at once.
local print, name = print, rawget(_G, "jit") and "LuaJIT" or _VERSION
rawset(_G, "print", function(text)
	print(("%-9s%s"):format(name, tostring(text)))
end)

assert(require("harness").run(modules), "a test failed")
