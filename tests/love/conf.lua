function love.conf(config)
	config.identity = "tickwire-tests"
	config.window = false
	for _, module in ipairs({ "audio", "graphics", "joystick", "sound", "video", "window" }) do
		config.modules[module] = false
	end
end

function love.errorhandler(cause)
	print(debug.traceback(tostring(cause)))
	os.exit(1)
end
