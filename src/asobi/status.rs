//! A session's state, as of a poll.

use std::time::Duration;

use super::{PlaneReason, PlaneState};
use crate::world::PoseCounts;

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

/// Totals over the client's life.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counters {
    /// `world.tick` frames merged.
    pub frames: u64,
    /// Frames that had been seen already.
    pub stale_frames: u64,
    /// WebSocket messages that were malformed or past a limit.
    pub malformed_frames: u64,
    /// Keyframes asked for.
    pub resyncs: u64,
    /// Datagrams that were malformed.
    pub malformed_datagrams: u64,
    /// Datagrams with a connection id, path tag or epoch that is not ours.
    pub foreign_datagrams: u64,
    /// Pose datagrams that arrived.
    pub pose_datagrams: u64,
    /// Pose datagrams that their numbering shows to be missing.
    pub lost_pose_datagrams: u64,
    /// What became of pose records.
    pub poses: PoseCounts,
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
    /// The round trip of the last WebSocket ping, or of the greeting before that.
    pub round_trip: Duration,
    /// Totals.
    pub counters: Counters,
}
