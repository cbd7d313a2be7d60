-- A chat room with no server: a public lobby, and whispers over private connections.

local freelay = require("freelay")
local utf8 = require("utf8")

local Room = {}
Room.__index = Room

local function short(peer)
	return peer.peer_id:sub(1, 6)
end

function Room:note(line)
	table.insert(self.lines, line)
	if #self.lines > 20 then
		table.remove(self.lines, 1)
	end
end

--- Anyone can send anything, so a message is checked before it is shown.
local function show(self, prefix, data)
	if type(data) == "table" and type(data.text) == "string" and utf8.len(data.text) then
		self:note(prefix .. data.text)
	end
end

local function listen(self, connection)
	connection:on("message", function(data) show(self, short(connection.peer) .. " whispers: ", data) end)
	connection:on("closed", function(reason) self:note(short(connection.peer) .. ": " .. reason) end)
end

function Room.new(broker_url)
	local client = freelay.new({ app_id = "tickwire-chat", broker_urls = { broker_url }, auto_accept_peers = true })
	local self = setmetatable({ client = client, lobby = client:join("lobby"), lines = {} }, Room)
	client:on("connection_failed", function(reason) self:note(reason) end)
	client:on("peer_connection_requested", function(connection) listen(self, connection) end)
	self.lobby:on("joined", function() self:note("You are " .. short(client.profile) .. ". Whisper with @name text.") end)
	self.lobby:on("peer_joined", function(peer) self:note(short(peer) .. " joined") end)
	self.lobby:on("peer_left", function(peer) self:note(short(peer) .. " left") end)
	self.lobby:on("message", function(peer, data) show(self, short(peer) .. ": ", data) end)
	client:open()
	return self
end

local function whisper(self, peer, data)
	local connection = self.client:get_connection(peer.peer_id)
	if not connection then
		connection = self.client:connect_peer(peer.peer_id)
		listen(self, connection)
	end
	if connection.state == "connecting" then
		connection:on("ready", function() connection:send(data) end)
	else
		connection:send(data)
	end
end

--- Says a line to the lobby or, after "@" and the start of an id, to one member.
function Room:say(line)
	self:note("> " .. line)
	local name, text = line:match("^@(%S+)%s+(.*)")
	if not name then
		return self.lobby:send({ text = line })
	end
	for id, peer in pairs(self.lobby.peers) do
		if id:sub(1, #name) == name then
			return whisper(self, peer, { text = text })
		end
	end
	self:note("Nobody here is called " .. name)
end

return Room
