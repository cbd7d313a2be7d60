-- Prints what the native library makes of a value, or why the SDK did not load. It runs in plain LuaJIT too.

if love then
	love.filesystem.setRequirePath("?.lua;?/init.lua;lib/?.lua;lib/?/init.lua")
end
local loaded, asobi = pcall(require, "asobi")
print(loaded and asobi.json.encode({ "loaded" }) or asobi)
os.exit(0)
