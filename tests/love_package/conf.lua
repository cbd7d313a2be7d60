function love.conf(config)
	config.identity, config.window = "tickwire-package", false
	config.modules.audio, config.modules.graphics, config.modules.window = false, false, false
end
