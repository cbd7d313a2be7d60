//! What the game can read of its client between polls.

use std::time::Duration;

use foldhash::{HashMap, HashSet};

use super::mailbox::Snapshot;
use crate::freelay::{Backlog, ChannelId, ClientState, ConnectionId, Event, Peer, PeerId, Profile, Route};
use crate::freelay::{Config, PeerKind, Transport};
use crate::value::Payload;
use crate::{Error, ErrorKind, Result, Statistics};

/// How far a connection is. One that has closed is no longer found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum SessionState {
    /// The peer asked, and the game has not answered.
    Requested = 1,
    /// The handshake is under way.
    Connecting = 2,
    /// It carries messages.
    Ready = 3,
    /// One end is without its broker, and there is no direct link. Reliable messages wait.
    Interrupted = 4,
}

impl SessionState {
    pub(super) fn is_ready(self) -> bool {
        matches!(self, Self::Ready | Self::Interrupted)
    }
}

/// A channel that the client is in.
pub struct ChannelView {
    /// Its id.
    pub id: ChannelId,
    /// The name that it was joined by.
    pub name: String,
    /// Whether its messages arrive yet.
    pub joined: bool,
    /// The other members, in the order they came.
    pub peers: Vec<Peer>,
}

/// A private session, or a request for one.
pub struct ConnectionView {
    /// Its id.
    pub id: ConnectionId,
    /// The other end.
    pub peer_id: PeerId,
    /// The other end's key, once it has signed something.
    pub public_key: Option<[u8; 32]>,
    /// How far it is.
    pub state: SessionState,
    /// The last sign of life from the other end, keepalives included, on the clock of [`FreelayView::now`].
    pub last_received: Duration,
    /// What carries its messages.
    pub transport: Transport,
    /// What the other end is.
    pub peer_kind: PeerKind,
    /// Whether it may go direct.
    pub rtc_enabled: bool,
    /// The reliable messages that a Tickwire peer has yet to acknowledge.
    pub unacknowledged: Backlog,
    /// All the reliable messages that were sent on it.
    pub(super) sent: Backlog,
}

/// A client's identity, channels and connections.
pub struct FreelayView {
    pub(super) me: Peer,
    pub(super) channels: Vec<ChannelView>,
    pub(super) connections: Vec<ConnectionView>,
    pub(super) muted: HashSet<PeerId>,
    pub(super) meta: HashMap<PeerId, Payload>,
    pub(super) snapshot: Snapshot,
    pub(super) stats: Statistics,
    /// Messages that were waiting for a poll when their sender was muted.
    pub(super) muted_in_queue: u64,
    now: Duration,
    auto_accepts: bool,
    rtc_enabled: bool,
}

fn unknown(what: &str, id: u32) -> Error {
    Error::new(ErrorKind::NotFound, format!("there is no {what} {id}: it has ended, or never was"))
}

impl FreelayView {
    pub(super) fn new(profile: &Profile, config: &Config) -> Self {
        let me = Peer { id: profile.peer_id(), public_key: profile.public_key() };
        let (channels, connections, muted, meta, snapshot, stats, muted_in_queue, now) = Default::default();
        let (auto_accepts, rtc_enabled) = (config.auto_accept_peers, config.rtc_enabled);
        Self { me, channels, connections, muted, meta, snapshot, stats, muted_in_queue, now, auto_accepts, rtc_enabled }
    }

    pub(super) fn add_connection(
        &mut self,
        id: ConnectionId,
        peer_id: PeerId,
        key: Option<[u8; 32]>,
        state: SessionState,
    ) {
        let (last_received, transport, peer_kind, unacknowledged, sent) = Default::default();
        let (public_key, rtc_enabled) = (key, self.rtc_enabled);
        self.connections.push(ConnectionView {
            id,
            peer_id,
            public_key,
            state,
            last_received,
            transport,
            peer_kind,
            rtc_enabled,
            unacknowledged,
            sent,
        });
    }

    /// This client, as others know it.
    pub fn me(&self) -> Peer {
        self.me
    }

    /// How far the client is with its broker.
    pub fn state(&self) -> ClientState {
        self.snapshot.state
    }

    /// The client's statistics.
    pub fn stats(&self) -> &Statistics {
        &self.stats
    }

    /// What waits to be published.
    pub fn backlog(&self) -> Backlog {
        self.snapshot.backlog
    }

    /// The time of the last poll, since the client was made.
    pub fn now(&self) -> Duration {
        self.now
    }

    /// Every channel.
    pub fn channels(&self) -> &[ChannelView] {
        &self.channels
    }

    /// Every connection and request.
    pub fn connections(&self) -> &[ConnectionView] {
        &self.connections
    }

    /// One channel.
    pub fn channel(&self, id: ChannelId) -> Result<&ChannelView> {
        self.channels.iter().find(|channel| channel.id == id).ok_or_else(|| unknown("channel", id.0))
    }

    /// One connection.
    pub fn connection(&self, id: ConnectionId) -> Result<&ConnectionView> {
        self.connections.iter().find(|connection| connection.id == id).ok_or_else(|| unknown("connection", id.0))
    }

    pub(super) fn connection_mut(&mut self, id: ConnectionId) -> Result<&mut ConnectionView> {
        self.connections.iter_mut().find(|connection| connection.id == id).ok_or_else(|| unknown("connection", id.0))
    }

    /// The connection with a peer. Of several it is the newest of those that are furthest along.
    pub fn connection_with(&self, peer: PeerId) -> Option<&ConnectionView> {
        let progress = |connection: &&ConnectionView| {
            let state = connection.state;
            (state == SessionState::Ready, state.is_ready(), state == SessionState::Connecting)
        };
        self.connections.iter().filter(|connection| connection.peer_id == peer).max_by_key(progress)
    }

    /// The channel or connection that has this id. No id is both.
    pub fn route(&self, id: u32) -> Result<Route> {
        let channel = self.channels.iter().find(|it| it.id.0 == id).map(|it| Route::Channel(it.id));
        let connection = || self.connections.iter().find(|it| it.id.0 == id).map(|it| Route::Connection(it.id));
        channel.or_else(connection).ok_or_else(|| unknown("channel or connection", id))
    }

    /// Whether the game has muted a peer.
    pub fn is_muted(&self, peer: PeerId) -> bool {
        self.muted.contains(&peer)
    }

    /// What the game has kept for a peer.
    pub fn peer_meta(&self, peer: PeerId) -> Option<&Payload> {
        self.meta.get(&peer)
    }

    /// Takes an event in, and says whether the game should see it: not if it has left, closed or muted its source.
    pub(super) fn apply(&mut self, event: &Event) -> bool {
        match *event {
            Event::Message(route, peer) | Event::Undecodable(route, peer, _) => {
                self.muted_in_queue += u64::from(self.is_muted(peer.id));
                !self.is_muted(peer.id) && self.route(route.id()).is_ok()
            }
            Event::Joined(id) => self.change_channel(id, |channel| channel.joined = true),
            Event::PeerJoined(id, peer) => self.change_channel(id, |channel| channel.peers.push(peer)),
            Event::PeerLeft(id, peer) => self.change_channel(id, |channel| channel.peers.retain(|it| it.id != peer.id)),
            Event::Ready(id, peer) => self
                .change_connection(id, |it| (it.state, it.public_key) = (SessionState::Ready, Some(peer.public_key))),
            Event::Interrupted(id) => self.change_connection(id, |it| it.state = SessionState::Interrupted),
            Event::Resumed(id) => self.change_connection(id, |it| it.state = SessionState::Ready),
            Event::Upgraded(id, _) => self.change_connection(id, |it| it.transport = Transport::Rtc),
            Event::FellBack(id, _) => self.change_connection(id, |it| it.transport = Transport::Relay),
            Event::UpgradeFailed(id, _) => self.connection(id).is_ok(),
            Event::ConnectionRequested(id, peer) => {
                let state = if self.auto_accepts { SessionState::Connecting } else { SessionState::Requested };
                self.add_connection(id, peer.id, Some(peer.public_key), state);
                true
            }
            Event::ConnectionClosed(id, ..) => {
                self.connections.retain(|connection| connection.id != id);
                true
            }
            Event::Left(id, _) => {
                self.channels.retain(|channel| channel.id != id);
                true
            }
            _ => true,
        }
    }

    fn change_channel(&mut self, id: ChannelId, change: impl FnOnce(&mut ChannelView)) -> bool {
        self.channels.iter_mut().find(|channel| channel.id == id).map(change).is_some()
    }

    fn change_connection(&mut self, id: ConnectionId, change: impl FnOnce(&mut ConnectionView)) -> bool {
        self.connection_mut(id).map(change).is_ok()
    }

    pub(super) fn finish_poll(&mut self, now: Duration) {
        self.now = now;
        for connection in &mut self.connections {
            if let Some(status) = self.snapshot.connection(connection.id) {
                (connection.last_received, connection.peer_kind) = (status.last_received, status.peer_kind);
                if status.peer_kind == PeerKind::Tickwire {
                    connection.unacknowledged = connection.sent - status.settled;
                }
            }
        }
    }
}
