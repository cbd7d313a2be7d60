//! What a session carries: the game's messages going out, and each kind of frame coming in.

use std::mem;

use super::handshake::reason;
use super::{Phase, Session};
use crate::freelay::cipher::{self, FrameType};
use crate::freelay::names::SessionId;
use crate::freelay::{Backlog, CloseReason, ConnectionId, Engine, Event, PeerId, Route, Sending};

impl Engine {
    pub(in crate::freelay) fn send_on_session(&mut self, id: ConnectionId, payload: &[u8], how: Sending) {
        let Some(keyed) = self.sessions.ready_mut(id).filter(|keyed| keyed.closing.is_none()) else {
            return self.outbox.count_dropped(how.is_reliable());
        };
        if how.is_reliable() {
            keyed.taken = keyed.taken + Backlog { messages: 1, bytes: payload.len() };
        }
        let (stream, delivery) = (keyed.stream, keyed.delivery.as_mut().filter(|_| how.is_reliable()));
        if Self::check_size(Route::Connection(id), payload.len(), delivery.is_some()).is_err() {
            return self.outbox.count_dropped(how.is_reliable());
        }
        if let Some(delivery) = delivery {
            return delivery.push(payload, how == Sending::ReliableByRelay);
        }
        // Under a limit, reliable messages are better left to share publishes.
        if !self.config.outbound_limit.is_enabled() {
            self.write_all_segments(id);
        }
        if how == Sending::ReliableByRelay || !self.try_send_direct(id, payload, how.is_reliable()) {
            self.publish(stream, payload, how.is_reliable());
        }
    }

    /// Takes a frame from the relay.
    pub(in crate::freelay) fn handle_frame(&mut self, frame: &[u8], session: SessionId) {
        let Some(&id) = self.session_ids.get(&session) else { return };
        let keyed = match self.sessions.get_mut(&id).map(|session| &mut session.phase) {
            Some(Phase::Keyed(keyed)) => keyed,
            Some(Phase::Dialing(dial)) => return dial.keep_early_frame(frame),
            _ => return,
        };
        let mut plaintext = mem::take(&mut self.scratch);
        plaintext.clear();
        match keyed.key.open(&mut plaintext, frame) {
            None => self.stats.invalid += 1,
            Some((_, counter)) if !keyed.window.admit(counter) => self.stats.replayed += 1,
            Some((kind, _)) => {
                self.note_frame(id, kind);
                self.handle_plaintext(id, kind, &plaintext);
            }
        }
        self.scratch = plaintext;
    }

    /// Any frame shows that the peer is there and has the keys.
    fn note_frame(&mut self, id: ConnectionId, kind: FrameType) {
        if matches!(kind, FrameType::SEGMENT | FrameType::RTC_REFUSAL) {
            self.adopt_extension(id);
        }
        let (now, Some(keyed)) = (self.clock.elapsed, self.sessions.keyed_mut(id)) else { return };
        keyed.last_received = now;
        if keyed.welcome.take().is_some() {
            self.events.push(Event::Ready(id, keyed.peer));
            self.alarm.ring_by(now);
        } else if keyed.away.is_some() && kind != FrameType::FIN {
            self.set_away(id, None);
        }
    }

    pub(in crate::freelay) fn handle_plaintext(&mut self, id: ConnectionId, kind: FrameType, body: &[u8]) {
        match kind {
            FrameType::RELIABLE | FrameType::UNRELIABLE => self.handle_bare_message(id, body),
            FrameType::SEGMENT => self.handle_segment(id, body),
            FrameType::ANNOUNCE => self.handle_announcement(id, body),
            FrameType::RTC_OFFER | FrameType::RTC_ANSWER | FrameType::RTC_CANDIDATE | FrameType::RTC_REFUSAL => {
                self.handle_signal(id, kind, body);
            }
            FrameType::FIN => {
                let reason = body.first().copied().unwrap_or(reason::UNSPECIFIED);
                self.end_session(id, CloseReason::ClosedByPeer(reason), None);
            }
            _ => {}
        }
    }

    /// Takes a message that the extension did not carry.
    pub(in crate::freelay) fn handle_bare_message(&mut self, id: ConnectionId, payload: &[u8]) {
        let Some(peer) = self.sessions.get(&id).and_then(Session::open).map(|keyed| keyed.peer) else { return };
        if self.muted.contains(&peer.id) {
            self.stats.muted += 1;
        } else if self.spend_inbound(peer.id, payload.len()) {
            self.events.push_message(Route::Connection(id), peer, payload);
        } else {
            self.stats.rate_limited += 1;
        }
    }

    /// Whether `inbound_limit_per_peer` allows a session's message of this length.
    pub(in crate::freelay) fn spend_inbound(&mut self, peer: PeerId, length: usize) -> bool {
        let (limit, now) = (self.config.inbound_limit_per_peer, self.clock.elapsed);
        !limit.is_enabled()
            || self.peers.get(peer).is_none_or(|sender| sender.budget.try_spend(limit, length + cipher::OVERHEAD, now))
    }
}
