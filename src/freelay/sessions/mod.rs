//! Private sessions, and the table that holds them.

mod closing;
mod frames;
mod handshake;
mod liveness;

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};
use std::time::Duration;

use self::closing::Closing;
use self::handshake::Dial;
use self::liveness::Away;
use super::cipher::{FrameKey, ReplayWindow};
use super::delivery::{Announcer, Delivery};
use super::direct::Upgrade;
use super::names::SessionId;
use super::outbox::StreamId;
use super::{Backlog, ConnectionId, ConnectionStatus, Engine, Peer, PeerId, PeerKind};

pub(super) struct Session {
    wire_id: SessionId,
    pub peer: PeerId,
    ready_by: Duration,
    phase: Phase,
    pub upgrade: Upgrade,
}

enum Phase {
    Dialing(Dial),
    Requested { peer: Peer, ephemeral: [u8; 32] },
    Keyed(Box<Keyed>),
}

pub(super) struct Keyed {
    pub peer: Peer,
    pub stream: StreamId,
    key: FrameKey,
    window: ReplayWindow,
    /// The responder's WELCOME, until the first frame makes the session ready.
    welcome: Option<Vec<u8>>,
    pub last_received: Duration,
    /// Why the relay cannot be used.
    away: Option<Away>,
    /// Whether the game knows the session as interrupted, which it is only without a direct link.
    is_interrupted: bool,
    /// Present once the peer is known to have the extension.
    pub delivery: Option<Delivery>,
    pub announcer: Announcer,
    /// The reliable messages that the game has sent. The sums wrap.
    taken: Backlog,
    pub closing: Option<Closing>,
}

impl Session {
    /// Whether a peer asked for this session and it is not ready yet.
    fn is_request(&self) -> bool {
        !matches!(self.phase, Phase::Dialing(_)) && self.ready().is_none()
    }

    pub fn ready(&self) -> Option<&Keyed> {
        match &self.phase {
            Phase::Keyed(keyed) if keyed.welcome.is_none() => Some(keyed),
            _ => None,
        }
    }

    /// Ready, and not closed by the game.
    pub fn open(&self) -> Option<&Keyed> {
        self.ready().filter(|keyed| keyed.closing.is_none())
    }
}

#[derive(Default)]
pub(super) struct Sessions(BTreeMap<ConnectionId, Session>);

impl Sessions {
    pub fn keyed_mut(&mut self, id: ConnectionId) -> Option<&mut Keyed> {
        match &mut self.0.get_mut(&id)?.phase {
            Phase::Keyed(keyed) => Some(keyed),
            _ => None,
        }
    }

    pub fn ready_mut(&mut self, id: ConnectionId) -> Option<&mut Keyed> {
        self.keyed_mut(id).filter(|keyed| keyed.welcome.is_none())
    }
}

impl Deref for Sessions {
    type Target = BTreeMap<ConnectionId, Session>;

    fn deref(&self) -> &Self::Target {
        &self.0
    }
}

impl DerefMut for Sessions {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl Engine {
    /// Each ready connection's status, in the order of the ids.
    pub fn connections(&self) -> impl Iterator<Item = ConnectionStatus> {
        self.sessions.iter().filter_map(|(&id, session)| {
            let Keyed { last_received, delivery, taken, .. } = session.ready()?;
            let peer_kind = if delivery.is_some() { PeerKind::Tickwire } else { PeerKind::Godot };
            let settled = *taken - delivery.as_ref().map(Delivery::unacknowledged).unwrap_or_default();
            Some(ConnectionStatus { id, last_received: *last_received, peer_kind, settled })
        })
    }

    pub(super) fn for_each_session(&mut self, mut visit: impl FnMut(&mut Self, ConnectionId)) {
        let mut from = ConnectionId(0);
        while let Some((&id, _)) = self.sessions.range(from..).next() {
            visit(self, id);
            let Some(next) = id.0.checked_add(1) else { break };
            from = ConnectionId(next);
        }
    }
}
