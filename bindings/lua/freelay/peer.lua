-- Another player. A client has one object for each, so they can be compared and used as keys.

---@class freelay.Peer
---@field peer_id string
---@field public_key? string The 32 bytes of its Ed25519 key, once it has signed something.
---@field meta table The game's own, and never sent. It lasts while the peer is a member, is connected or is held.
---@field session freelay.Session
local Peer = {}
Peer.__index = Peer

---@param session freelay.Session
---@param peer_id string
---@param public_key? string
---@return freelay.Peer
function Peer.of(session, peer_id, public_key)
	local peer = session.peers[peer_id] or setmetatable({ peer_id = peer_id, meta = {}, session = session }, Peer)
	session.peers[peer_id], peer.public_key = peer, peer.public_key or public_key
	return peer
end

--- Drops its messages and requests. It still counts as a member.
function Peer:mute()
	self.session.client:mute_peer(self.peer_id)
end

function Peer:unmute()
	self.session.client:unmute_peer(self.peer_id)
end

---@return boolean
function Peer:is_muted()
	local handle = self.session.handle
	return handle ~= nil and handle:is_muted(self.peer_id)
end

return Peer
