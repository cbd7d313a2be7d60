-- The official SDK's save files. The engine's functions raise an error for what these give as a cause.

local saves = {}

local NO_SUCH_FILE = 2

--- The saved table, which is empty if there is no file.
---@param app? string
---@param file string
---@return table? saved, string? cause
function saves.read(app, file)
	local ok, saved = pcall(function()
		local path = sys.get_save_file(app or "asobi", file)
		-- sys.load takes a file that it cannot open for one that is not there.
		local opened, cause, number = io.open(path, "rb")
		assert(opened and opened:close() or number == NO_SUCH_FILE, cause)
		return sys.load(path)
	end)
	return ok and saved or nil, not ok and tostring(saved) or nil
end

---@param app? string
---@param file string
---@return string? cause Why it was not written.
function saves.write(app, file, contents)
	local ok, result = pcall(function()
		return sys.save(sys.get_save_file(app or "asobi", file), contents)
	end)
	return not ok and tostring(result) or result == false and "sys.save refused it" or nil
end

return saves
