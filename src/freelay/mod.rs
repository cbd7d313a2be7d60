//! The Freelay protocol: signed lobbies and encrypted sessions through any MQTT broker.
//!
//! [`Engine`] is one client. It opens no socket and reads no clock or random source: its caller gives it the time and
//! the broker's bytes with `handle_*`, and takes bytes, events and deadlines from it with `poll_*`. The
//! exception is the WebRTC stack, which draws its own keys.

mod bucket;
mod channels;
/// cbindgen:ignore
mod cipher;
mod config;
mod delivery;
mod direct;
mod engine;
mod envelope;
mod event;
mod incoming;
mod link;
mod mqtt;
mod names;
mod outbox;
mod peers;
mod presence;
mod profile;
mod sessions;
mod status;
mod stream;
mod time;
mod xchacha;

pub use config::{Config, RateLimit};
pub use direct::{DirectId, IceServer, SocketAction, SocketEvent};
pub use engine::{Engine, Random, Sending};
pub(crate) use event::News;
pub use event::{ChannelId, ClientState, CloseReason, ConnectionId, Event, Peer, Route, Stats};
pub use link::LinkAction;
pub use names::PeerId;
pub use profile::Profile;
pub use status::{Backlog, ConnectionStatus, PeerKind, Transport};
pub use time::Now;

/// The protocol's names and bytes, for tools and tests.
pub mod wire {
    pub use super::cipher::{FrameKey, FrameType, SessionKeys};
    pub use super::envelope::{Envelope, EnvelopeType, Stamp};
    pub use super::names::{ChannelKey, SessionId, Topics};
}

/// The most that one MQTT payload may hold.
const MAX_PUBLISH_BYTES: usize = 65_536;

/// The largest payload of a channel message.
pub const MAX_CHANNEL_BYTES: usize = MAX_PUBLISH_BYTES - envelope::OVERHEAD;

/// The largest payload of a session message.
pub const MAX_SESSION_BYTES: usize = MAX_PUBLISH_BYTES - cipher::OVERHEAD;

/// The largest reliable message between two Tickwire peers.
pub const MAX_DELIVERED_BYTES: usize = 16 << 20;

/// The largest message on a data channel.
pub const MAX_DIRECT_BYTES: usize = 16_000;

/// The most channels that a client can be in.
pub const MAX_CHANNELS: usize = 64;

/// The most connections that a client can have, requests included.
pub const MAX_CONNECTIONS: usize = 256;

/// What a burst may leave allocated in one buffer.
pub(crate) const KEPT_BYTES: usize = 512 << 10;

/// The first byte of every envelope and frame.
const VERSION: u8 = 1;

type Map<K, V> = foldhash::HashMap<K, V>;
