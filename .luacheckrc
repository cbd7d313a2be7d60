max_line_length = 120
self = false
exclude_files = { "target", "dist" }

-- The shared layer and its tests run on plain Lua 5.1 too.
std = "lua51"
for folder in ("bindings/love benches/**/love examples/love tests/love tests/love_package tests/packages/love"):gmatch("%S+") do
	files[folder] = { std = "luajit+love" }
end
for _, folder in ipairs({ "bindings/defold", "benches/frame/defold", "tests/defold" }) do
	files[folder] = { read_globals = { "sys", "socket", "engine" } }
end

files["bindings/lua/*backend.lua"] = { unused = false }
files["bindings/lua/asobi/api.lua"] = { max_line_length = false }
files["bindings/love/asobi/native/declarations.lua"] = { max_line_length = false }
-- The server calls a script's globals, with more arguments than it needs.
files["examples/server"] = { std = "lua53", allow_defined_top = true, unused_args = false, ignore = { "131" } }
