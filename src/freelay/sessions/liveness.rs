//! Keepalives, interruptions, and the timers that close a session.

use std::mem;
use std::time::Duration;

use super::handshake::reason;
use super::{Phase, Session};
use crate::freelay::{CloseReason, ConnectionId, Engine, Event, PeerId};

const KEEPALIVE: Duration = Duration::from_secs(15);
const MAX_SILENCE: Duration = Duration::from_secs(60);
const MAX_PEER_OFFLINE: Duration = Duration::from_secs(20);

/// After this long with neither the broker nor a direct link, the peer has given the session up or is about to.
const MAX_OUTAGE: Duration = Duration::from_secs(15);

/// Why a ready session cannot use the relay.
#[derive(Clone, Copy)]
pub(super) enum Away {
    /// This client is without its broker.
    Broker,
    /// The peer has not been seen online since this time.
    Peer(Duration),
}

impl Session {
    /// Since when there has been no way to the peer at all, if the relay was lost at this time.
    fn cut_off_since(&self, relay_lost_at: Duration) -> Option<Duration> {
        (!self.upgrade.is_direct).then_some(relay_lost_at.max(self.upgrade.fell_back_at))
    }
}

impl Engine {
    /// Whether a session is ready and both ends have their broker.
    pub(in crate::freelay) fn has_relay(&self, id: ConnectionId) -> bool {
        self.link.is_up() && self.sessions.get(&id).and_then(Session::ready).is_some_and(|keyed| keyed.away.is_none())
    }

    /// Takes the relay from a ready session, or gives it back. Messages for the relay wait meanwhile.
    pub(super) fn set_away(&mut self, id: ConnectionId, away: Option<Away>) {
        let Some(keyed) = self.sessions.ready_mut(id) else { return };
        keyed.away = away;
        self.outbox.set_paused(keyed.stream, away.is_some());
        self.alarm.ring_by(self.clock.elapsed);
        self.report_interruption(id);
    }

    pub(in crate::freelay) fn report_interruption(&mut self, id: ConnectionId) {
        let is_direct = self.sessions.get(&id).is_some_and(|session| session.upgrade.is_direct);
        let Some(keyed) = self.sessions.ready_mut(id) else { return };
        let is_interrupted = keyed.away.is_some() && !is_direct;
        if mem::replace(&mut keyed.is_interrupted, is_interrupted) != is_interrupted {
            self.events.push(if is_interrupted { Event::Interrupted(id) } else { Event::Resumed(id) });
        }
    }

    pub(in crate::freelay) fn handle_peer_online(&mut self, peer: PeerId, online: bool) {
        if self.link.is_up() {
            let away = (!online).then_some(Away::Peer(self.clock.elapsed));
            self.for_each_session(|engine, id| {
                if engine.sessions[&id].peer == peer {
                    engine.set_away(id, away);
                }
            });
        }
    }

    pub(in crate::freelay) fn interrupt_sessions(&mut self) {
        self.for_each_session(|engine, id| engine.set_away(id, Some(Away::Broker)));
    }

    /// Picks sessions up on a new connection to the broker. Each resumes once its peer shows as online.
    pub(in crate::freelay) fn restore_sessions(&mut self, lost_at: Option<Duration>) {
        let now = self.clock.elapsed;
        self.for_each_session(|engine, id| {
            let Some(session) = engine.sessions.get_mut(&id) else { return };
            let cut_off_since = lost_at.and_then(|lost_at| session.cut_off_since(lost_at));
            match &mut session.phase {
                Phase::Requested { .. } => {}
                Phase::Dialing(dial) => {
                    (dial.hellos_sent, dial.next_hello) = (0, now);
                    engine.send_hello_if_due(id);
                }
                Phase::Keyed(keyed) if keyed.welcome.is_some() => engine.repeat_welcome(id),
                Phase::Keyed(_) if cut_off_since.is_some_and(|since| now - since >= MAX_OUTAGE) => {
                    engine.end_session(id, CloseReason::BrokerOutage, Some(reason::UNSPECIFIED));
                }
                Phase::Keyed(_) => {
                    engine.confirm(id);
                    engine.set_away(id, Some(Away::Peer(now)));
                }
            }
        });
        self.alarm.ring_by(now);
    }

    pub(in crate::freelay) fn review_sessions(&mut self) {
        self.for_each_session(|engine, id| {
            engine.review_session(id);
            engine.repeat_announcement_if_due(id);
            engine.offer_if_due(id);
        });
    }

    fn review_session(&mut self, id: ConnectionId) {
        let (now, session) = (self.clock.elapsed, &self.sessions[&id]);
        let Some(keyed) = session.ready() else {
            return match self.alarm.is_due(session.ready_by, now) {
                true => self.end_session(id, CloseReason::HandshakeTimeout, None),
                false => self.send_hello_if_due(id),
            };
        };
        let offline_since = if let Some(Away::Peer(since)) = keyed.away { session.cut_off_since(since) } else { None };
        if offline_since.is_some_and(|since| self.alarm.is_due(since + MAX_PEER_OFFLINE, now)) {
            self.end_session(id, CloseReason::PeerOffline, Some(reason::UNSPECIFIED));
        } else if self.alarm.is_due(keyed.last_received + MAX_SILENCE, now) {
            let why = if self.link.is_up() { CloseReason::Silence } else { CloseReason::BrokerOutage };
            self.end_session(id, why, Some(reason::UNSPECIFIED));
        } else if self.link.is_up() && self.alarm.is_due(self.outbox.last_sent(keyed.stream) + KEEPALIVE, now) {
            if !self.outbox.is_crowded() {
                self.confirm(id);
            }
            self.alarm.ring_by(now + KEEPALIVE);
        }
    }
}
