-- Finds and loads the native library, which is in a folder beside this file that is named for the platform.

local declarations = require("asobi.native.declarations")
local ffi = require("ffi")

local FILE = ({ Windows = "tickwire.dll", OSX = "libtickwire.dylib" })[ffi.os] or "libtickwire.so"
local HERE = debug.getinfo(1, "S").source:match("^@(.*[/\\])") or "asobi/native/"
local PATH = HERE .. (ffi.os .. "-" .. ffi.arch):lower() .. "/" .. FILE

local function fail(cause)
	error(("asobi: the native library %s %s"):format(PATH, cause), 0)
end

--- The system loads only real files, so one in a .love archive or a fused game is copied to the save folder.
local function extract(files)
	local bytes, cause = files.read(PATH)
	if not bytes then
		fail("cannot be read: " .. tostring(cause))
	end
	local folder = "tickwire/" .. love.data.encode("string", "hex", love.data.hash("md5", bytes))
	local copy = folder .. "/" .. FILE
	-- A good copy is never written again, since another window of the game may be running it.
	if files.read(copy) ~= bytes then
		files.createDirectory(folder)
		local written, why = files.write(copy, bytes)
		if not written then
			fail(("cannot be copied to %s: %s"):format(files.getSaveDirectory(), why))
		end
	end
	return files.getSaveDirectory() .. "/" .. copy
end

local function is_real_file(path)
	local file = io.open(path, "rb")
	return file ~= nil and file:close()
end

local function locate()
	local files = love and love.filesystem
	if files and files.getInfo(PATH) then
		local real = files.getRealDirectory(PATH) .. "/" .. PATH
		return is_real_file(real) and real or extract(files)
	end
	if not is_real_file(PATH) then
		fail("is missing. Copy the whole asobi folder, from a package that was built for this platform")
	end
	return PATH
end

--- LuaJIT opens a library by its ANSI path, and a Windows save folder has the user's name in it. Once the library
--- is loaded by its Unicode path, its bare name finds it.
local function preload_on_windows(path)
	ffi.cdef([[
		int __stdcall MultiByteToWideChar(unsigned, unsigned long, const char *, int, wchar_t *, int);
		void *__stdcall LoadLibraryW(const wchar_t *);
	]])
	local utf8_page, wide = 65001, ffi.new("wchar_t[?]", #path + 1)
	ffi.C.MultiByteToWideChar(utf8_page, 0, path:gsub("/", "\\"), -1, wide, #path + 1)
	return ffi.C.LoadLibraryW(wide) ~= nil and FILE or path
end

-- Declarations outlive a reload of this module, and cannot be made twice.
if not pcall(ffi.typeof, "tickwire_text") then
	ffi.cdef(declarations.c)
end

local path = locate()
local loaded, library = pcall(ffi.load, ffi.os == "Windows" and preload_on_windows(path) or path)
if not loaded then
	fail("cannot be loaded: " .. tostring(library))
end

local is_tickwire, version = pcall(function()
	local text = library.tickwire_version()
	return ffi.string(text.ptr, text.len)
end)
if not is_tickwire then
	fail("is not Tickwire's")
elseif version ~= declarations.version then
	fail(("is version %s, and these Lua files are for %s"):format(version, declarations.version))
end

---@type any
return library
