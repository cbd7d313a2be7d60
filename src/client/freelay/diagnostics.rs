//! The Freelay client's statistics, log and link simulator. Payloads and keys are never logged.

use super::FreelayClient;
use crate::LogLevel::{Debug, Error, Info, Trace, Warn};
use crate::diagnostics::Log;
use crate::freelay::{CloseReason, Event};
use crate::value::Payload;
use crate::{LinkConditions, LogLevel, Result, Statistics};

impl FreelayClient {
    /// Sets the level up to which log lines come as events. A new client logs nothing.
    pub fn set_log_level(&mut self, level: LogLevel) {
        self.log.level = level;
    }

    /// Puts all traffic through a simulated bad link, or changes that link. The default conditions turn it off.
    pub fn simulate_link(&mut self, conditions: LinkConditions) -> Result<()> {
        self.monitor.simulate(conditions)
    }

    /// Brings the statistics up to this poll, and adds its log lines to its events.
    pub(super) fn take_stock(&mut self) {
        let (stats, snapshot, drops) = (&mut self.view.stats, &self.view.snapshot, self.view.snapshot.stats);
        *stats = Statistics {
            queued_events: self.events.len() as u64,
            queued_bytes: snapshot.queued_bytes as u64,
            dropped_invalid: drops.invalid,
            dropped_replayed: drops.replayed,
            dropped_stale: drops.stale,
            dropped_oversized: drops.oversized,
            dropped_muted: drops.muted + self.view.muted_in_queue,
            dropped_rate_limited: drops.rate_limited,
            dropped_crowded_out: drops.crowded_out,
            ..*stats
        };
        snapshot.round_trip.report(stats);
        self.monitor.report(stats);
        for (event, payload) in &self.events {
            count(stats, event);
            describe(&mut self.log, event, payload.raw().len());
        }
        self.events.extend(self.log.drain().map(|line| (Event::Log(line), Payload::default())));
    }
}

fn count(stats: &mut Statistics, event: &Event) {
    match event {
        Event::Disconnected(_) | Event::ConnectionFailed(_) => stats.reconnects += 1,
        Event::MessagesDropped(count) => stats.dropped_messages += count,
        Event::ReliableDropped(count) | Event::Unacknowledged(_, count) => stats.dropped_reliable += count,
        Event::UnreliableDropped(count) => stats.dropped_unreliable += count,
        _ => {}
    }
}

/// A channel goes by its id, since its name may be a private room's code.
fn describe(log: &mut Log, event: &Event, bytes: usize) {
    macro_rules! say {
        ($level:expr, $($line:tt)*) => { log.write($level, format_args!($($line)*)) };
    }
    match event {
        Event::Opened => say!(Info, "connected to the broker"),
        Event::Reconnected => say!(Info, "reconnected"),
        Event::Disconnected(why) => say!(Warn, "the broker was lost: {why}"),
        Event::ConnectionFailed(why) => say!(Warn, "no broker was reached: {why}"),
        Event::Closed(why) => say!(if matches!(why, CloseReason::Refused(_)) { Error } else { Info }, "closed: {why}"),
        Event::ReliableDropped(count) => say!(Warn, "{count} reliable messages were dropped"),
        Event::UnreliableDropped(count) => say!(Debug, "{count} unreliable messages were not sent"),
        Event::OutboundThrottled(count) => say!(Warn, "{count} messages are waiting for outbound_limit"),
        Event::MessagesDropped(count) => {
            say!(Warn, "{count} messages were dropped: poll sooner, or raise max_queued_bytes")
        }
        Event::DuplicateIdentity => say!(Warn, "another client is online with this profile"),
        Event::Joined(id) => say!(Info, "joined channel {}", id.0),
        Event::Left(id, why) => say!(Info, "channel {} ended: {why}", id.0),
        Event::PeerJoined(id, peer) => say!(Debug, "peer {} joined channel {}", peer.id, id.0),
        Event::PeerLeft(id, peer) => say!(Debug, "peer {} left channel {}", peer.id, id.0),
        Event::ConnectionRequested(id, peer) => say!(Debug, "peer {} asks for connection {}", peer.id, id.0),
        Event::Ready(id, peer) => say!(Info, "connection {} with peer {} is ready", id.0, peer.id),
        Event::Interrupted(id) => say!(Warn, "connection {} is interrupted", id.0),
        Event::Resumed(id) => say!(Info, "connection {} has resumed", id.0),
        Event::Upgraded(id, false) => say!(Info, "connection {} is direct", id.0),
        Event::Upgraded(id, true) => say!(Info, "connection {} is direct, through a TURN server", id.0),
        Event::FellBack(id, why) => say!(Info, "connection {} is back on the relay: {why}", id.0),
        Event::UpgradeFailed(id, why) => say!(Warn, "connection {} stays on the relay: {why}", id.0),
        Event::Unacknowledged(id, count) => say!(Warn, "{count} messages on connection {} were not acknowledged", id.0),
        Event::ConnectionClosed(id, peer, why) => say!(Info, "connection {} with peer {peer} ended: {why}", id.0),
        Event::Undecodable(route, peer, _) => say!(Warn, "peer {} sent what is no Variant on {}", peer.id, route.id()),
        Event::Message(route, peer) => say!(Trace, "received {bytes} bytes from peer {} on {}", peer.id, route.id()),
        Event::Log(_) => {}
    }
}
