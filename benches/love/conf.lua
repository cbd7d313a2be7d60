function love.conf(config)
	config.identity, config.window = "tickwire-bench", false
	config.modules.audio, config.modules.graphics, config.modules.window = false, false, false
end

function love.errorhandler(cause)
	io.stderr:write(debug.traceback(tostring(cause)), "\n")
	os.exit(1)
end
