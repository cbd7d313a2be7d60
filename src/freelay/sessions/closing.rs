//! How a session ends.

use std::time::Duration;

use super::Phase;
use super::handshake::reason;
use super::liveness::Away;
use crate::freelay::stream::Farewell;
use crate::freelay::{CloseReason, ConnectionId, Engine, Event, Now};

/// How long a closed session waits for its peer to acknowledge more.
const PATIENCE: Duration = Duration::from_secs(20);

/// A session that the game has closed, and whose FIN waits for the last acknowledgement.
#[derive(Clone, Copy)]
pub(in crate::freelay) struct Closing {
    reason: u8,
    until: Duration,
}

impl Closing {
    pub fn extend(&mut self, now: Duration) {
        self.until = now + PATIENCE;
    }
}

impl Engine {
    /// Closes a connection, after what was sent on it. An unanswered request is rejected.
    pub fn close_connection(&mut self, now: Now, id: ConnectionId) {
        self.clock.advance(now);
        self.close_session(id, reason::UNSPECIFIED);
    }

    pub(in crate::freelay) fn close_sessions(&mut self) {
        self.for_each_session(|engine, id| engine.close_session(id, reason::SHUTTING_DOWN));
    }

    /// Ends the sessions that still wait for acknowledgements.
    pub(in crate::freelay) fn abandon_sessions(&mut self) {
        self.for_each_session(|engine, id| {
            engine.end_session(id, CloseReason::ClosedLocally, Some(reason::SHUTTING_DOWN));
        });
    }

    fn close_session(&mut self, id: ConnectionId, reason: u8) {
        let (now, Some(keyed)) = (self.clock.elapsed, self.sessions.ready_mut(id)) else {
            return self.end_session(id, CloseReason::ClosedLocally, Some(reason));
        };
        keyed.closing.get_or_insert(Closing { reason, until: now + PATIENCE });
        keyed.delivery.iter_mut().for_each(|delivery| delivery.hurry(now));
        self.end_if_flushed(id);
    }

    pub(in crate::freelay) fn end_if_flushed(&mut self, id: ConnectionId) {
        let Some(session) = self.sessions.get(&id) else { return };
        let Some((keyed, closing)) = session.ready().and_then(|keyed| Some((keyed, keyed.closing?))) else { return };
        let is_flushed = keyed.delivery.as_ref().is_none_or(|delivery| delivery.is_settled())
            && session.upgrade.link().is_none_or(|link| self.links.in_flight(link).messages == 0);
        if is_flushed || self.delivery_alarm.is_due(closing.until, self.clock.elapsed) {
            self.end_session(id, CloseReason::ClosedLocally, Some(closing.reason));
        }
    }

    /// Ends a session in any phase. The peer is told if there is a reason to `tell` it.
    pub(super) fn end_session(&mut self, id: ConnectionId, mut why: CloseReason, tell: Option<u8>) {
        if why == CloseReason::ClosedLocally {
            self.write_last_segments(id);
        }
        let Some(session) = self.sessions.remove(&id) else { return };
        self.session_ids.remove(&session.wire_id);
        let on_link = session.upgrade.link().map_or(0, |link| self.links.in_flight(link).messages);
        let (mut rejection, mut unacknowledged) = (None, on_link);
        match session.phase {
            Phase::Dialing(_) => {}
            Phase::Requested { .. } => rejection = tell,
            Phase::Keyed(keyed) => {
                unacknowledged += keyed.delivery.map_or(0, |delivery| delivery.unacknowledged().messages);
                // With the peer away, publishing would lose the messages unnoticed.
                if why != CloseReason::ClosedLocally || matches!(keyed.away, Some(Away::Peer(_))) {
                    self.outbox.drop_queue(keyed.stream);
                }
                match tell {
                    Some(reason) => self.outbox.end_stream(keyed.stream, Farewell::Fin(reason)),
                    None => self.outbox.remove_stream(keyed.stream),
                }
                if keyed.closing.is_some() {
                    why = CloseReason::ClosedLocally;
                }
            }
        }
        self.end_link(id, &session.upgrade, tell);
        self.answer_request(session.peer, session.wire_id, rejection);
        self.unwatch(session.peer);
        if unacknowledged > 0 {
            self.events.push(Event::Unacknowledged(id, unacknowledged as u64));
        }
        self.events.push(Event::ConnectionClosed(id, session.peer, why));
    }
}
