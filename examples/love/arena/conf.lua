function love.conf(config)
	config.identity = "tickwire-arena"
	config.window.title, config.window.width, config.window.height = "Tickwire arena", 920, 640
	config.window.resizable, config.window.minwidth, config.window.minheight = true, 720, 600
	config.modules.audio, config.modules.physics = false, false
end
