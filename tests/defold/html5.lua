-- The extension's sources built for HTML5 link with no library, and the modules say why they cannot be used.

for _, module in ipairs({ "asobi.client", "freelay.freelay" }) do
	local loaded, cause = pcall(require, module)
	assert(not loaded and cause:find("HTML5 is not supported"), cause)
	for name in pairs(package.loaded) do
		package.loaded[name] = not name:find("^asobi") and package.loaded[name] or nil
	end
end
