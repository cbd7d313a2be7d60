//! A session's state, as of a poll.

use super::{PlaneReason, PlaneState};

/// Where the WebSocket session stands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u32)]
pub enum ConnectionState {
    /// There is none, and none is being made.
    #[default]
    Disconnected = 0,
    /// The game asked for one, which is being made.
    Connecting = 1,
    /// It is up.
    Connected = 2,
    /// It was lost and is being restored.
    Reconnecting = 3,
}

/// A session's state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Status {
    /// The WebSocket session.
    pub connection: ConnectionState,
    /// Whether the server granted the binary wire.
    pub binary_wire: bool,
    /// Whether the player is in a world.
    pub in_world: bool,
    /// Whether the player is in a match.
    pub in_match: bool,
    /// The datagram plane.
    pub plane: PlaneState,
    /// Why it is in that state.
    pub plane_reason: PlaneReason,
    /// Whether world input goes by UDP.
    pub udp_input: bool,
    /// Whether the client plays a recording, and so takes no requests.
    pub replaying: bool,
}
