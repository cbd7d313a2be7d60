//! What the game is told.

use std::collections::VecDeque;
use std::fmt;
use std::ops::Range;

use super::{KEPT_BYTES, PeerId};

/// A joined channel. The caller chooses it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ChannelId(pub u32);

/// A private session. The caller chooses an odd id for each that it dials; incoming ones get even ids.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConnectionId(pub u32);

/// Where a message goes or came through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Route {
    /// Signed, to everyone who listens.
    Channel(ChannelId),
    /// Encrypted, to one peer.
    Connection(ConnectionId),
}

impl Route {
    /// The channel's or the connection's id.
    pub fn id(self) -> u32 {
        let (Self::Channel(ChannelId(id)) | Self::Connection(ConnectionId(id))) = self;
        id
    }
}

/// A peer whose signature has been checked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Peer {
    /// Its name.
    pub id: PeerId,
    /// Its Ed25519 key.
    pub public_key: [u8; 32],
}

/// How far a client is with its broker.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)]
pub enum ClientState {
    /// Not opened yet, closed, or refused for good.
    #[default]
    Closed = 0,
    /// Opened, and has not reached a broker yet.
    Connecting = 1,
    /// Connected.
    Open = 2,
    /// Has lost its broker, and is trying again.
    Reconnecting = 3,
    /// Sending what is left before it signs off.
    Closing = 4,
}

/// Why a client, a channel or a connection ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum CloseReason {
    /// The game closed it.
    ClosedLocally,
    /// The game left the channel, or closed the client.
    Left,
    /// The game rejected the request.
    RejectedLocally,
    /// The peer rejected it: 0 unspecified, 1 declined, 2 rate limited, 3 unsupported version, 4 shutting down.
    RejectedByPeer(u8),
    /// The peer closed the connection, with one of the same numbers.
    ClosedByPeer(u8),
    /// The session was not ready in time.
    HandshakeTimeout,
    /// The peer's ephemeral key was not usable.
    HandshakeFailed,
    /// The peer was offline for 20 s.
    PeerOffline,
    /// Nothing came from the peer for 60 s.
    Silence,
    /// This client was without its broker for 15 s or more.
    BrokerOutage,
    /// The client has as many channels or connections as it may.
    TooMany,
    /// The broker refused for good.
    Refused(String),
}

impl fmt::Display for CloseReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::ClosedLocally => "closed locally",
            Self::Left => "left",
            Self::RejectedLocally => "rejected locally",
            Self::RejectedByPeer(reason) => return write!(f, "rejected by peer (reason {reason})"),
            Self::ClosedByPeer(reason) => return write!(f, "closed by peer (reason {reason})"),
            Self::HandshakeTimeout => "handshake timeout",
            Self::HandshakeFailed => "handshake failed",
            Self::PeerOffline => "peer went offline",
            Self::Silence => "peer went silent",
            Self::BrokerOutage => "broker outage",
            Self::TooMany => "too many channels or connections",
            Self::Refused(reason) => reason,
        })
    }
}

/// Something that happened.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// The first connection to a broker is ready.
    Opened,
    /// The broker was lost, for this reason. The client is trying again.
    Disconnected(String),
    /// A later connection to a broker is ready.
    Reconnected,
    /// An attempt to reach a broker failed, for this reason.
    ConnectionFailed(String),
    /// The client has stopped.
    Closed(CloseReason),
    /// This many reliable messages were discarded, or given up without an acknowledgement.
    ReliableDropped(u64),
    /// This many unreliable messages were not sent: a newer one took their place, or the broker was away.
    UnreliableDropped(u64),
    /// This many messages are waiting for `outbound_limit`. It comes at most once a second.
    OutboundThrottled(u64),
    /// Another client is online with this identity.
    DuplicateIdentity,
    /// The channel's messages now arrive.
    Joined(ChannelId),
    /// The channel has ended.
    Left(ChannelId, CloseReason),
    /// A peer became a member.
    PeerJoined(ChannelId, Peer),
    /// A member left or went offline.
    PeerLeft(ChannelId, Peer),
    /// A message came.
    Message(Route, Peer),
    /// A peer asks for a session.
    ConnectionRequested(ConnectionId, Peer),
    /// The session can carry messages.
    Ready(ConnectionId, Peer),
    /// The peer, or this client, is without its broker, and there is no direct link.
    Interrupted(ConnectionId),
    /// There is a way to the peer again.
    Resumed(ConnectionId),
    /// The session has gone direct, and whether that is through a TURN server.
    Upgraded(ConnectionId, bool),
    /// The session is back on the relay, for this reason.
    FellBack(ConnectionId, String),
    /// No direct link came about, for this reason. The session carries on.
    UpgradeFailed(ConnectionId, String),
    /// The session is about to end with this many reliable messages that its peer has not acknowledged.
    Unacknowledged(ConnectionId, u64),
    /// The session, or the attempt at one, has ended.
    ConnectionClosed(ConnectionId, PeerId, CloseReason),
    /// This many messages were dropped because the game did not poll.
    MessagesDropped(u64),
    /// An authentic message was not a Variant, for this reason. Its payload has only the raw bytes.
    Undecodable(Route, Peer, String),
    /// A line of the log.
    Log(crate::LogLine),
}

/// How many incoming publishes were dropped, by cause.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Stats {
    /// Malformed, forged or altered.
    pub invalid: u64,
    /// Seen before, or older than one that was.
    pub replayed: u64,
    /// Too far from the sender's present.
    pub stale: u64,
    /// Over 65,536 bytes.
    pub oversized: u64,
    /// From a muted peer.
    pub muted: u64,
    /// Past `inbound_limit_per_peer`.
    pub rate_limited: u64,
    /// From a new peer while the table of peers, members or requests was full.
    pub crowded_out: u64,
}

/// An event as it leaves the engine.
pub(crate) struct News<'a> {
    pub event: Event,
    pub payload: &'a [u8],
    /// Whether it is a message whose sender counts it as delivered, so that nothing may drop it now.
    pub is_acknowledged: bool,
}

/// Events that wait to be polled, with their messages' bytes side by side.
#[derive(Default)]
pub(super) struct Events {
    queue: VecDeque<(Event, Range<usize>, bool)>,
    bytes: Vec<u8>,
}

impl Events {
    pub fn push(&mut self, event: Event) {
        self.queue.push_back((event, 0..0, false));
    }

    pub fn push_message(&mut self, route: Route, peer: Peer, payload: &[u8]) {
        self.push_payload(Event::Message(route, peer), payload, false);
    }

    pub fn push_acknowledged(&mut self, route: Route, peer: Peer, payload: &[u8]) {
        self.push_payload(Event::Message(route, peer), payload, true);
    }

    fn push_payload(&mut self, event: Event, payload: &[u8], is_acknowledged: bool) {
        let start = self.bytes.len();
        self.bytes.extend_from_slice(payload);
        self.queue.push_back((event, start..self.bytes.len(), is_acknowledged));
    }

    pub fn is_empty(&self) -> bool {
        self.queue.is_empty()
    }

    pub fn pop(&mut self) -> Option<News<'_>> {
        let Some((event, range, is_acknowledged)) = self.queue.pop_front() else {
            self.bytes.clear();
            self.bytes.shrink_to(KEPT_BYTES);
            return None;
        };
        Some(News { event, payload: &self.bytes[range], is_acknowledged })
    }
}
