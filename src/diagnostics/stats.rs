//! The one set of statistics, for both protocols.

use std::time::Duration;

/// What one carrier has moved, without the headers of HTTP, WebSocket, TLS and IP. A message that the link simulator
/// loses counts as sent, and not as received.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Traffic {
    /// Bytes sent.
    pub bytes_sent: u64,
    /// Bytes received.
    pub bytes_received: u64,
    /// Requests, messages or datagrams sent.
    pub messages_sent: u64,
    /// Replies, messages or datagrams received.
    pub messages_received: u64,
}

/// A client's statistics. Counts are totals over its life, and what its protocol lacks stays zero.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C)]
pub struct Statistics {
    /// `sizeof(tickwire_stats)`, which a caller in C sets.
    pub size: u32,
    /// The round trip of the last ping to the server or broker in microseconds, or 0 before the first.
    pub round_trip_us: u32,
    /// How much one round trip differs from the one before, on recent average, in microseconds.
    pub jitter_us: u32,
    /// Asobi: requests that wait for their result.
    pub pending_requests: u32,
    /// Events that were waiting when the last poll came, without entity changes and ticks.
    pub queued_events: u64,
    /// What the messages among them took, of `max_queued_bytes`.
    pub queued_bytes: u64,
    /// Bytes that the system has yet to take from the sockets' queues.
    pub unsent_bytes: u64,
    /// Messages that the link simulator is holding.
    pub simulator_held: u64,
    /// Datagrams that the link simulator lost, and TCP messages that it stalled for a loss.
    pub simulator_losses: u64,
    /// REST bodies.
    pub http: Traffic,
    /// The WebSocket to the server, or the connection to the broker, where a message is one read or write.
    pub socket: Traffic,
    /// The datagram plane.
    pub udp: Traffic,
    /// WebRTC.
    pub webrtc: Traffic,
    /// How often the connection was lost, or an attempt to restore it failed.
    pub reconnects: u64,
    /// Messages dropped because the game's queue was full.
    pub dropped_messages: u64,
    /// Asobi: inputs refused for want of send budget.
    pub refused_inputs: u64,
    /// Asobi: `world.tick` frames merged.
    pub frames: u64,
    /// Asobi: frames that had been seen already.
    pub stale_frames: u64,
    /// Asobi: WebSocket messages that were malformed or past a limit.
    pub malformed_frames: u64,
    /// Asobi: keyframes asked for.
    pub resyncs: u64,
    /// Asobi: datagrams that were malformed.
    pub malformed_datagrams: u64,
    /// Asobi: datagrams with a connection id, path tag or epoch that is not this client's.
    pub foreign_datagrams: u64,
    /// Asobi: pose datagrams that arrived.
    pub pose_datagrams: u64,
    /// Asobi: pose datagrams that their numbering shows to be missing.
    pub lost_pose_datagrams: u64,
    /// Asobi: pose records that came before the WebSocket had reached their tick.
    pub poses_first: u64,
    /// Asobi: pose records that came after it had.
    pub poses_late: u64,
    /// Asobi: pose records for an unknown zone, slot or generation.
    pub poses_unknown: u64,
    /// Asobi: pose values at the end of their range, which are never shown: the server's scale does not fit the world.
    pub poses_saturated: u64,
    /// Freelay: reliable messages that were discarded, or given up without the broker's acknowledgement.
    pub dropped_reliable: u64,
    /// Freelay: unreliable messages that were not sent.
    pub dropped_unreliable: u64,
    /// Freelay: publishes that were malformed, forged or altered.
    pub dropped_invalid: u64,
    /// Freelay: publishes seen before, or older than one that was.
    pub dropped_replayed: u64,
    /// Freelay: publishes too far from their sender's present.
    pub dropped_stale: u64,
    /// Freelay: publishes of more than 65,536 bytes.
    pub dropped_oversized: u64,
    /// Freelay: publishes from a muted peer.
    pub dropped_muted: u64,
    /// Freelay: publishes past `inbound_limit_per_peer`.
    pub dropped_rate_limited: u64,
    /// Freelay: publishes from a new peer while the table of peers, members or requests was full.
    pub dropped_crowded_out: u64,
}

/// The last round trip, and how much they vary.
#[derive(Clone, Copy, Default)]
pub(crate) struct RoundTrip {
    last: Option<Duration>,
    jitter: Option<Duration>,
}

impl RoundTrip {
    pub fn add(&mut self, sample: Duration) {
        // Pings are seconds apart, so each has much weight.
        let change = self.last.replace(sample).map(|last| last.abs_diff(sample));
        self.jitter = change.map(|change| self.jitter.map_or(change, |jitter| (jitter * 3 + change) / 4));
    }

    #[cfg(feature = "asobi")]
    pub fn last(self) -> Duration {
        self.last.unwrap_or_default()
    }

    pub fn report(self, stats: &mut Statistics) {
        let micros = |time: Option<Duration>| time.unwrap_or_default().as_micros().try_into().unwrap_or(u32::MAX);
        (stats.round_trip_us, stats.jitter_us) = (micros(self.last), micros(self.jitter));
    }
}
