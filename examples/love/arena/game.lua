-- Catch the gold drone, and keep clear of the others. The server moves the drones and the players. The score is kept
-- here, so that the game runs on any world that has wandering entities and takes `{kind = "move", dx, dy}`.

local asobi = require("asobi")

local STEPS_A_SECOND, SPEED = 30, 70

local Game = { SIZE = 300, ZONE = 100, REACH = 7 }
Game.__index = Game

Game.LINKS = {
	{ name = "as it is" },
	{ name = "+80 ms, 2% loss", delay_ms = 40, jitter_ms = 10, loss = 0.02 },
	{ name = "+200 ms, 10% loss", delay_ms = 100, jitter_ms = 40, loss = 0.1 },
}

--- What the server does with an input, and so the whole of prediction.
local function step(position, input)
	position[1], position[2] = position[1] + input.dx, position[2] + input.dy
end

local function listen(self, realtime)
	local function tell(format)
		return function(first, second)
			local err = type(second) == "table" and second or type(first) == "table" and first or {}
			self.notice = format:format(err.error or err.reason or "")
		end
	end
	local function join()
		if not self.is_replay then
			realtime:find_or_create_world(self.mode)
		end
	end
	realtime:on("connected", join)
	realtime:on("rejoin_failed", join)
	realtime:on("world_joined", function()
		self.notice, self.position = nil, nil
	end)
	realtime:on("reconnected", function()
		self.notice = nil
	end)
	realtime:on("reconnecting", tell("Reconnecting: %s"))
	realtime:on("disconnected", tell("Disconnected: %s"))
	realtime:on("error", tell("The server refused: %s"))
	realtime:on("recording_failed", tell("The recording has stopped: %s"))
	realtime:on("replay_ended", tell("The replay has ended. %s"))
	realtime:on("reconcile", function(state, inputs)
		self.position = { state.x, state.y }
		for _, input in ipairs(inputs) do
			step(self.position, input)
		end
		realtime:set_predicted(self.position, true)
	end)
end

--- `files` may have a `record_path`, or a `replay_path` to watch in place of a server.
function Game.new(url, mode, files)
	files = files or {}
	-- The bad links stall the socket for longer than the default, and an entity would blink as it crossed zones.
	local client = asobi.new({
		url = url,
		crossing_wait_ms = 500,
		record_path = files.record_path,
		replay_path = files.replay_path,
	})
	local self = setmetatable({
		client = client,
		realtime = client.realtime,
		mode = mode,
		is_replay = files.replay_path ~= nil,
		notice = "Connecting to " .. url,
		smoothing = true,
		prediction = not files.replay_path,
		link = 1,
		score = 0,
		streak = 0,
		hurt = 0,
		owed = 0,
		input = { kind = "move", dx = 0, dy = 0 },
	}, Game)
	self.realtime.request_datagram = true
	self:set_motion()
	listen(self, self.realtime)
	if self.is_replay then
		return self
	end

	-- A new guest for each window, so that two can play on one machine. A real game calls `auth.guest_device`.
	local device_id, device_secret = asobi.device.generate()
	asobi.auth.guest(client, device_id, device_secret, function(_, err)
		if err then
			self.notice = "Cannot sign in: " .. err.error
			return
		end
		self.realtime:connect(function(ok, message)
			self.notice = ok and "Joining " .. mode or "Cannot connect: " .. message
		end)
	end)
	return self
end

function Game:set_motion()
	self.realtime:set_motion({ interpolate = self.smoothing, predict = self.prediction })
	self.position = self.prediction and self.position or nil
end

function Game:toggle(setting)
	if self.is_replay and setting ~= "smoothing" then
		return
	elseif setting == "plane" then
		self.realtime.request_datagram = not self.realtime.request_datagram
	elseif setting == "link" then
		self.link = self.link % #Game.LINKS + 1
		self.realtime:simulate_link(Game.LINKS[self.link])
	else
		self[setting] = not self[setting]
		self:set_motion()
	end
end

--- Where the player is drawn, once they are in the world.
function Game:player()
	return self.realtime:smoothed_entity(self.client.player_id)
end

local function move(self, x, y, towards_x, towards_y)
	local input, position = self.input, self.position
	local stride = SPEED / STEPS_A_SECOND / math.sqrt(towards_x ^ 2 + towards_y ^ 2)
	x, y = position and position[1] or x, position and position[2] or y
	input.dx = math.max(3, math.min(Game.SIZE - 3, x + towards_x * stride)) - x
	input.dy = math.max(3, math.min(Game.SIZE - 3, y + towards_y * stride)) - y
	if self.realtime:send_world_input(input) and position then
		step(position, input)
		self.realtime:set_predicted(position)
	end
end

local function touch_drones(self, x, y)
	local realtime = self.realtime
	local ids, xs, ys = realtime:ids(), realtime:smoothed("x"), realtime:smoothed("y")
	for index, id in ipairs(ids) do
		if realtime.entities[id].type ~= "player" and (xs[index] - x) ^ 2 + (ys[index] - y) ^ 2 < Game.REACH ^ 2 then
			if id == self.target then
				self.streak = self.streak + 1
				self.score, self.target, self.caught = self.score + self.streak, nil, { id = id, x = x, y = y, age = 0 }
			elseif not (self.caught and self.caught.id == id) then
				self.streak, self.hurt = 0, 1
			end
		end
	end
	if not realtime.entities[self.target] then
		local id = ids[math.random(#ids)]
		self.target = realtime.entities[id].type ~= "player" and id or nil
	end
end

--- With no direction at all, the player chases the gold drone by itself.
function Game:update(dt, towards_x, towards_y)
	self.realtime:update()
	self.hurt = math.max(0, self.hurt - dt * 2)
	if self.caught then
		self.caught.age = self.caught.age + dt
	end
	local x, y = self:player()
	if not x or self.is_replay then
		return
	end
	if not towards_x then
		local goal_x, goal_y = self.realtime:smoothed_entity(self.target)
		towards_x, towards_y = (goal_x or x) - x, (goal_y or y) - y
	end
	self.owed = math.min(self.owed + dt * STEPS_A_SECOND, 3)
	while self.owed >= 1 do
		self.owed = self.owed - 1
		if towards_x ~= 0 or towards_y ~= 0 then
			move(self, x, y, towards_x, towards_y)
		end
	end
	touch_drones(self, x, y)
end

return Game
