function love.conf(config)
	config.identity = "tickwire-chat"
	config.window.title, config.window.width, config.window.height = "Freelay chat", 640, 400
end
