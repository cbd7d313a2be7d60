-- Each mode's script. Put this file and arena.lua in the server's game folder.
return {
	arena = "arena.lua",
}
