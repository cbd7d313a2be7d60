//! How two Tickwire peers recognise each other.
//!
//! The responder announces itself just before its WELCOME, and the initiator keeps that frame until it has the key. Both
//! therefore know by the time that they are ready, and a Godot responder is sent nothing at all.

use std::time::Duration;

use super::Delivery;
use crate::freelay::cipher::FrameType;
use crate::freelay::{ConnectionId, Engine};

const VERSION: u8 = 1;
const REPEATS: u8 = 2;
const REPEAT_INTERVAL: Duration = Duration::from_secs(2);

/// The repeats that a responder makes in case the broker lost an announcement.
pub(in crate::freelay) struct Announcer {
    repeats: u8,
    next: Duration,
}

impl Announcer {
    pub fn new(is_responder: bool) -> Self {
        Self { repeats: if is_responder { REPEATS } else { 0 }, next: Duration::ZERO }
    }
}

impl Engine {
    /// Sends the announcement, if the extension is on.
    pub(in crate::freelay) fn announce_extension(&mut self, id: ConnectionId) {
        if let Some(keyed) = self.sessions.keyed_mut(id).filter(|_| self.config.delivery_extension) {
            let body = [VERSION, keyed.delivery.is_some().into()];
            self.outbox.push_frame(keyed.stream, FrameType::ANNOUNCE, &body, self.clock);
        }
    }

    /// Sends the frame that ends the handshake and serves as the keepalive.
    pub(in crate::freelay) fn confirm(&mut self, id: ConnectionId) {
        match self.sessions.keyed_mut(id) {
            Some(keyed) if keyed.delivery.is_some() => self.announce_extension(id),
            Some(keyed) => self.outbox.push_frame(keyed.stream, FrameType::CONFIRM, &[], self.clock),
            None => {}
        }
    }

    /// Any frame of the extension shows that the peer has it.
    pub(in crate::freelay) fn adopt_extension(&mut self, id: ConnectionId) {
        if let Some(keyed) = self.sessions.keyed_mut(id).filter(|_| self.config.delivery_extension) {
            keyed.delivery.get_or_insert_with(Delivery::default);
        }
    }

    /// A later version is expected to speak this one too.
    pub(in crate::freelay) fn handle_announcement(&mut self, id: ConnectionId, body: &[u8]) {
        let &[VERSION..=u8::MAX, knows_of_us, ..] = body else { return self.stats.invalid += 1 };
        self.adopt_extension(id);
        if knows_of_us == 0 && !self.outbox.is_crowded() {
            self.announce_extension(id);
        }
    }

    pub(in crate::freelay) fn repeat_announcement_if_due(&mut self, id: ConnectionId) {
        let (now, has_relay) = (self.clock.elapsed, self.has_relay(id));
        let Some(keyed) = self.sessions.ready_mut(id).filter(|keyed| has_relay && keyed.delivery.is_none()) else {
            return;
        };
        if keyed.announcer.repeats > 0 && self.alarm.is_due(keyed.announcer.next, now) {
            keyed.announcer = Announcer { repeats: keyed.announcer.repeats - 1, next: now + REPEAT_INTERVAL };
            self.alarm.ring_by(keyed.announcer.next);
            self.announce_extension(id);
        }
    }
}
