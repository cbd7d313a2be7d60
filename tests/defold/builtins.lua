-- Stands in for the parts of Defold's Lua API that the binding uses, and for its scripts.

-- luacheck: globals sys socket engine

-- Defold has no init.lua, and no library outside the project.
package.path, package.cpath = "./?.lua", ""

socket = { gettime = engine.now }

sys = {}

function sys.get_save_file(application_id, file_name)
	return ("%s/%s-%s"):format(os.getenv("DM_SAVE_HOME"), application_id, file_name)
end

--- The engine's format is its own. Like the engine's, these raise an error for a file that they cannot write or read.
function sys.save(path, contents)
	local file = io.open(path, "wb") or error(("Could not write to the file %s."):format(path))
	for key, value in pairs(contents) do
		file:write(("[%q] = %q,"):format(key, value))
	end
	return file:close()
end

function sys.load(path)
	local file = io.open(path, "rb")
	if not file then
		return {}
	end
	local chunk = loadstring("return {" .. (file:read("*a") or "?") .. "}")
	file:close()
	return (chunk or error(("Could not read from the file %s."):format(path)))()
end

local Script = {}

function Script:__is_valid()
	return not self.is_deleted
end

--- A script instance. Set its `is_deleted` to end it.
function engine.new_script()
	return setmetatable({}, Script)
end

function engine.running()
	local script = engine.enter(nil)
	engine.enter(script)
	return script
end

--- Calls a function with that script running.
function engine.as(script, run, ...)
	local outer = engine.enter(script)
	local result = run(...)
	engine.enter(outer)
	return result
end

engine.enter(engine.new_script())
