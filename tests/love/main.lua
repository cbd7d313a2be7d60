function love.load()
	io.stdout:setvbuf("line")
	local modules = {}
	for _, folder in ipairs({ "portable", "only_love" }) do
		for _, file in ipairs(love.filesystem.getDirectoryItems(folder)) do
			modules[#modules + 1] = folder .. "." .. file:gsub("%.lua$", "")
		end
	end
	love.event.quit(require("harness").run(modules) and 0 or 1)
end
