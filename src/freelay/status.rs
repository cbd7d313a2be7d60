//! What can be read of a client and its connections.

use std::ops::{Add, Sub};
use std::time::Duration;

use super::ConnectionId;

/// Some of the game's messages. Its sums wrap, so that it can also count all that were ever sent.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Backlog {
    /// How many there are.
    pub messages: usize,
    /// Their size.
    pub bytes: usize,
}

impl Add for Backlog {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self { messages: self.messages.wrapping_add(other.messages), bytes: self.bytes.wrapping_add(other.bytes) }
    }
}

impl Sub for Backlog {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self { messages: self.messages.wrapping_sub(other.messages), bytes: self.bytes.wrapping_sub(other.bytes) }
    }
}

/// What carries a connection's messages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)]
pub enum Transport {
    /// The broker.
    #[default]
    Relay = 0,
    /// WebRTC data channels.
    Rtc = 1,
}

impl Transport {
    /// "relay" or "rtc".
    pub fn name(self) -> &'static str {
        match self {
            Self::Relay => "relay",
            Self::Rtc => "rtc",
        }
    }
}

/// What is at the other end of a connection.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)]
pub enum PeerKind {
    /// The connection is not ready.
    #[default]
    Unknown = 0,
    /// The Godot addon, or any other peer that has not announced the delivery extension.
    Godot = 1,
    /// Tickwire: reliable messages arrive exactly once and in order, and may hold 16 MiB.
    Tickwire = 2,
}

/// What no event says of a ready connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ConnectionStatus {
    /// Which one.
    pub id: ConnectionId,
    /// The last sign of life from its peer.
    pub last_received: Duration,
    /// What its peer is.
    pub peer_kind: PeerKind,
    /// All the reliable messages that were sent on it, less those that await the peer's acknowledgement.
    pub settled: Backlog,
}
