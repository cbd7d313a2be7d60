//! A private session's life: frames, keepalives, interruptions and the rules for closing.

use std::time::Duration;

use super::cipher::{FrameKey, FrameType, ReplayWindow};
use super::handshake::{Dial, reason};
use super::names::SessionId;
use super::outbox::StreamId;
use super::stream::Farewell;
use super::{CloseReason, ConnectionId, Engine, Event, Now, Peer, PeerId, Route};

const KEEPALIVE: Duration = Duration::from_secs(15);
const MAX_SILENCE: Duration = Duration::from_secs(60);
const MAX_PEER_OFFLINE: Duration = Duration::from_secs(20);

/// After an outage this long, the peer has given the session up or is about to.
const MAX_OUTAGE: Duration = Duration::from_secs(15);

pub(super) struct Session {
    pub wire_id: SessionId,
    pub peer: PeerId,
    pub ready_by: Duration,
    pub phase: Phase,
}

pub(super) enum Phase {
    Dialing(Dial),
    Requested { peer: Peer, ephemeral: [u8; 32] },
    Keyed(Box<Keyed>),
}

pub(super) struct Keyed {
    pub peer: Peer,
    pub stream: StreamId,
    pub key: FrameKey,
    pub window: ReplayWindow,
    /// The responder's WELCOME, until the first frame makes the session ready.
    pub welcome: Option<Vec<u8>>,
    pub last_received: Duration,
    pub away: Option<Away>,
}

/// Why a ready session is interrupted.
#[derive(Clone, Copy)]
pub(super) enum Away {
    /// This client is without its broker.
    Broker,
    /// The peer has not been seen online since this time.
    Peer(Duration),
}

impl Session {
    /// Whether a peer asked for this session and it is not ready yet.
    pub fn is_request(&self) -> bool {
        !matches!(self.phase, Phase::Dialing(_)) && self.ready().is_none()
    }

    fn ready(&self) -> Option<&Keyed> {
        match &self.phase {
            Phase::Keyed(keyed) if keyed.welcome.is_none() => Some(keyed),
            _ => None,
        }
    }

    pub fn ready_stream(&self) -> Option<StreamId> {
        self.ready().map(|keyed| keyed.stream)
    }
}

impl Engine {
    /// Closes a connection, after what was sent on it. An unanswered request is rejected.
    pub fn close_connection(&mut self, now: Now, id: ConnectionId) {
        self.clock.advance(now);
        self.end_session(id, CloseReason::ClosedLocally, Some(reason::UNSPECIFIED));
    }

    /// When each ready connection last had a sign of life from its peer.
    pub fn last_received(&self) -> impl Iterator<Item = (ConnectionId, Duration)> {
        self.sessions.iter().filter_map(|(&id, session)| Some((id, session.ready()?.last_received)))
    }

    pub(super) fn close_sessions(&mut self) {
        self.for_each_session(|engine, id| {
            engine.end_session(id, CloseReason::ClosedLocally, Some(reason::SHUTTING_DOWN));
        });
    }

    fn for_each_session(&mut self, mut visit: impl FnMut(&mut Self, ConnectionId)) {
        let mut from = ConnectionId(0);
        while let Some((&id, _)) = self.sessions.range(from..).next() {
            visit(self, id);
            let Some(next) = id.0.checked_add(1) else { break };
            from = ConnectionId(next);
        }
    }

    /// Ends a session in any phase. The peer is told if there is a reason to `tell` it.
    pub(super) fn end_session(&mut self, id: ConnectionId, why: CloseReason, tell: Option<u8>) {
        let Some(session) = self.sessions.remove(&id) else { return };
        self.session_ids.remove(&session.wire_id);
        let mut rejection = None;
        match (session.phase, tell) {
            (Phase::Dialing(_), _) => {}
            (Phase::Requested { .. }, _) => rejection = tell,
            (Phase::Keyed(keyed), None) => self.outbox.remove_stream(keyed.stream),
            (Phase::Keyed(keyed), Some(reason)) => {
                // With the peer away, publishing would lose the messages unnoticed.
                if why != CloseReason::ClosedLocally || matches!(keyed.away, Some(Away::Peer(_))) {
                    self.outbox.drop_queue(keyed.stream);
                }
                self.outbox.end_stream(keyed.stream, Farewell::Fin(reason));
            }
        }
        self.answer_request(session.peer, session.wire_id, rejection);
        self.unwatch(session.peer);
        self.events.push(Event::ConnectionClosed(id, session.peer, why));
    }

    pub(super) fn handle_frame(&mut self, frame: &[u8], session: SessionId) {
        let Some(&id) = self.session_ids.get(&session) else { return };
        let Some(Session { phase: Phase::Keyed(keyed), .. }) = self.sessions.get_mut(&id) else { return };
        let (start, peer, now) = (self.events.bytes.len(), keyed.peer, self.clock.elapsed);
        let Some((kind, counter)) = keyed.key.open(&mut self.events.bytes, frame) else {
            return self.stats.invalid += 1;
        };
        if !keyed.window.admit(counter) {
            return self.stats.replayed += 1;
        }
        keyed.last_received = now;
        if keyed.welcome.take().is_some() {
            self.events.push(Event::Ready(id, peer));
            self.alarm.ring_by(now);
        } else if keyed.away.is_some() && kind != FrameType::FIN {
            self.set_away(id, None);
        }
        match kind {
            FrameType::RELIABLE | FrameType::UNRELIABLE if self.may_deliver(peer.id, frame.len()) => {
                self.events.push_message(Route::Connection(id), peer, start);
            }
            FrameType::FIN => {
                let reason = self.events.bytes.get(start).copied().unwrap_or(reason::UNSPECIFIED);
                self.end_session(id, CloseReason::ClosedByPeer(reason), None);
            }
            _ => {}
        }
    }

    fn may_deliver(&mut self, peer: PeerId, bytes: usize) -> bool {
        let (limit, now) = (self.config.inbound_limit_per_peer, self.clock.elapsed);
        if self.muted.contains(&peer) {
            self.stats.muted += 1;
        } else if limit.is_enabled() && self.peers.get(peer).is_some_and(|it| !it.budget.try_spend(limit, bytes, now)) {
            self.stats.rate_limited += 1;
        } else {
            return true;
        }
        false
    }

    /// Interrupts or resumes a ready session. Its messages wait while it is interrupted.
    fn set_away(&mut self, id: ConnectionId, away: Option<Away>) {
        let Some(Session { phase: Phase::Keyed(keyed), .. }) = self.sessions.get_mut(&id) else { return };
        if keyed.welcome.is_some() {
            return;
        }
        if let Some(Away::Peer(since)) = away {
            self.alarm.ring_by(since + MAX_PEER_OFFLINE);
        }
        if std::mem::replace(&mut keyed.away, away).is_some() != away.is_some() {
            self.outbox.set_paused(keyed.stream, away.is_some());
            self.events.push(if away.is_some() { Event::Interrupted(id) } else { Event::Resumed(id) });
        }
    }

    pub(super) fn handle_peer_online(&mut self, peer: PeerId, online: bool) {
        if self.link.is_up() {
            let away = (!online).then_some(Away::Peer(self.clock.elapsed));
            self.for_each_session(|engine, id| {
                if engine.sessions[&id].peer == peer {
                    engine.set_away(id, away);
                }
            });
        }
    }

    pub(super) fn interrupt_sessions(&mut self) {
        self.for_each_session(|engine, id| engine.set_away(id, Some(Away::Broker)));
    }

    /// Picks sessions up on a new connection to the broker. Each resumes once its peer shows as online.
    pub(super) fn restore_sessions(&mut self, outage: Option<Duration>) {
        let now = self.clock.elapsed;
        self.for_each_session(|engine, id| {
            let Some(session) = engine.sessions.get_mut(&id) else { return };
            match &mut session.phase {
                Phase::Requested { .. } => {}
                Phase::Dialing(dial) => {
                    (dial.hellos_sent, dial.next_hello) = (0, now);
                    engine.send_hello_if_due(id);
                }
                Phase::Keyed(keyed) => match &keyed.welcome {
                    Some(welcome) => engine.outbox.push_repeat(engine.topics.inbox(session.peer), welcome),
                    None if outage.is_some_and(|outage| outage >= MAX_OUTAGE) => {
                        engine.end_session(id, CloseReason::BrokerOutage, Some(reason::UNSPECIFIED));
                    }
                    None => {
                        engine.outbox.push_frame(keyed.stream, FrameType::CONFIRM, &[], engine.clock);
                        engine.set_away(id, Some(Away::Peer(now)));
                    }
                },
            }
        });
        self.alarm.ring_by(now);
    }

    pub(super) fn review_sessions(&mut self) {
        self.for_each_session(Self::review_session);
    }

    fn review_session(&mut self, id: ConnectionId) {
        let (now, session) = (self.clock.elapsed, &self.sessions[&id]);
        let Some(keyed) = session.ready() else {
            return match self.alarm.is_due(session.ready_by, now) {
                true => self.end_session(id, CloseReason::HandshakeTimeout, None),
                false => self.send_hello_if_due(id),
            };
        };
        if matches!(keyed.away, Some(Away::Peer(since)) if self.alarm.is_due(since + MAX_PEER_OFFLINE, now)) {
            self.end_session(id, CloseReason::PeerOffline, Some(reason::UNSPECIFIED));
        } else if self.alarm.is_due(keyed.last_received + MAX_SILENCE, now) {
            let why = if self.link.is_up() { CloseReason::Silence } else { CloseReason::BrokerOutage };
            self.end_session(id, why, Some(reason::UNSPECIFIED));
        } else if self.link.is_up() && self.alarm.is_due(self.outbox.last_sent(keyed.stream) + KEEPALIVE, now) {
            if !self.outbox.is_crowded() {
                self.outbox.push_frame(keyed.stream, FrameType::CONFIRM, &[], self.clock);
            }
            self.alarm.ring_by(now + KEEPALIVE);
        }
    }
}
