-- Run it twice: love . mqtt://localhost

local Room = require("room")

local room, typed = nil, ""

function love.load(arguments)
	room = Room.new(arguments[1] or "mqtt://localhost")
	love.keyboard.setKeyRepeat(true)
end

function love.update()
	room.client:update()
end

function love.textinput(text)
	typed = typed .. text
end

function love.keypressed(key)
	if key == "backspace" then
		typed = typed:gsub("[^\128-\191][\128-\191]*$", "")
	elseif key == "return" and typed ~= "" then
		room:say(typed)
		typed = ""
	end
end

function love.draw()
	love.graphics.print(table.concat(room.lines, "\n"), 12, 12)
	love.graphics.print("> " .. typed .. "_", 12, love.graphics.getHeight() - 28)
end
