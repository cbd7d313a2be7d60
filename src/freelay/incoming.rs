//! What comes from the broker: its packets, and the checks that a signed publish must pass.

use std::mem;

use mqtt_protocol_core::mqtt::result_code::ConnectReturnCode;

use super::envelope::{Envelope, Stamp};
use super::link::State;
use super::mqtt::{self, Malformed, Packet, Publish};
use super::names::Topic;
use super::peers::{FRESH_MS, Sender};
use super::{Engine, KEPT_BYTES, Now, PeerId};

impl Engine {
    /// Part of a message came, so the broker is alive.
    pub fn handle_link_activity(&mut self, now: Now) {
        self.clock.advance(now);
        self.link.heard(self.clock.elapsed);
    }

    /// Bytes came from the broker, cut anywhere.
    pub fn handle_link_bytes(&mut self, now: Now, bytes: &[u8]) {
        self.handle_link_activity(now);
        let mut partial = mem::take(&mut self.link.partial);
        if partial.is_empty() {
            let used = self.read_packets(bytes);
            partial.extend_from_slice(&bytes[used..]);
        } else {
            partial.extend_from_slice(bytes);
            let used = self.read_packets(&partial);
            partial.drain(..used);
            partial.shrink_to(KEPT_BYTES);
        }
        self.link.partial = partial;
    }

    fn read_packets(&mut self, bytes: &[u8]) -> usize {
        let mut used = 0;
        while self.link.is_connected() {
            let skipped = self.link.skip.min(bytes.len() - used);
            (self.link.skip, used) = (self.link.skip - skipped, used + skipped);
            match mqtt::read(&bytes[used..]) {
                Ok(Some((packet, len))) => {
                    self.link.skip = len;
                    self.handle_packet(packet);
                }
                Ok(None) => return used,
                Err(Malformed) => self.fail("the server does not speak MQTT 3.1.1 here; check scheme and port", false),
            }
        }
        bytes.len()
    }

    fn handle_packet(&mut self, packet: Packet<'_>) {
        match (packet, self.link.state) {
            (Packet::Connack(ConnectReturnCode::Accepted), State::AwaitingConnack { until }) => {
                self.link.answered(self.clock.elapsed);
                let own = [self.topics.inbox(self.me), self.topics.session(self.me, "+"), self.beacon.topic.clone()];
                self.link.state = State::Subscribing { until, id: self.link.subscribe(&own) };
            }
            (Packet::Connack(code), State::AwaitingConnack { .. }) => {
                self.fail(refusal(code), code != ConnectReturnCode::ServerUnavailable);
            }
            (Packet::Suback { id, granted }, State::Subscribing { id: awaited, .. }) if id == awaited => {
                match granted {
                    true => self.gain_link(),
                    false => self.fail("not authorized to subscribe to the topics under fl/", true),
                }
            }
            (Packet::Suback { id, granted }, _) => self.handle_channel_suback(id, granted),
            (Packet::Pingresp, _) => self.link.answered(self.clock.elapsed),
            (Packet::Puback(id), _) => self.outbox.handle_ack(id),
            (Packet::Publish(publish), _) => {
                self.link.out.extend(publish.id.into_iter().flat_map(mqtt::puback));
                if self.link.is_up() {
                    self.handle_publish(&publish);
                }
            }
            (Packet::Oversized(id), _) => {
                self.link.out.extend(id.into_iter().flat_map(mqtt::puback));
                self.stats.oversized += 1;
            }
            (Packet::Connack(_) | Packet::Other, _) => {}
        }
    }

    fn handle_publish(&mut self, publish: &Publish<'_>) {
        match self.topics.parse(publish.topic) {
            Some(Topic::Session(peer, session)) if peer == self.me => self.handle_frame(publish.payload, session),
            // A closing client still needs its sessions' acknowledgements, and nothing else.
            _ if self.closing_until.is_some() => {}
            Some(Topic::Presence(peer)) => self.handle_status(publish, peer, None),
            Some(Topic::Membership(channel, peer)) => self.handle_status(publish, peer, Some(channel)),
            Some(Topic::Messages(channel)) => self.handle_channel_message(publish, channel),
            Some(Topic::Inbox(peer)) if peer == self.me => self.handle_inbox(publish),
            _ => self.stats.invalid += 1,
        }
    }

    /// Reads an envelope that is not this client's own echo. Nothing is verified yet.
    pub(super) fn read_envelope<'a>(&mut self, publish: &Publish<'a>) -> Option<(PeerId, Envelope<'a>)> {
        let envelope = Envelope::parse(publish.payload);
        self.stats.invalid += u64::from(envelope.is_none() && !publish.payload.is_empty());
        envelope.map(|envelope| (PeerId::of(envelope.sender), envelope)).filter(|(id, _)| *id != self.me)
    }

    /// Whether a time is one that some tolerated clock could have shown lately.
    pub(super) fn is_within_skew(&self, time: i64, lately_ms: i64) -> bool {
        (time - self.clock.unix_ms()).abs() <= self.config.max_clock_skew.as_millis() as i64 + lately_ms
    }

    /// Puts a channel message or a request through every check. `last` finds the last stamp accepted on its topic.
    pub(super) fn admit(
        &mut self,
        publish: &Publish<'_>,
        envelope: &Envelope<'_>,
        id: PeerId,
        last: impl Fn(&mut Sender) -> &mut Stamp,
    ) -> Option<super::Peer> {
        let (stamp, clock) = (envelope.stamp, self.clock);
        let refused = if self.muted.contains(&id) {
            &mut self.stats.muted
        } else if !self.is_within_skew(stamp.unix_ms, FRESH_MS) {
            &mut self.stats.stale
        } else {
            let sender = self.peers.verify(id, envelope, publish.topic, clock, &mut self.stats)?;
            let revived = sender.observe(envelope, !publish.retain, clock);
            let limit = self.config.inbound_limit_per_peer;
            if stamp <= *last(sender) {
                &mut self.stats.replayed
            } else if !sender.is_fresh(stamp.unix_ms, clock) {
                &mut self.stats.stale
            } else {
                *last(sender) = stamp;
                let (peer, allowed) =
                    (sender.peer, sender.budget.try_spend(limit, publish.payload.len(), clock.elapsed));
                if revived {
                    self.review_peer(id);
                }
                if allowed {
                    return Some(peer);
                }
                &mut self.stats.rate_limited
            }
        };
        *refused += 1;
        None
    }
}

fn refusal(code: ConnectReturnCode) -> &'static str {
    match code {
        ConnectReturnCode::BadUserNameOrPassword => "bad credentials; check broker_username and broker_password",
        ConnectReturnCode::NotAuthorized => "not authorized; check broker_username and broker_password",
        ConnectReturnCode::UnacceptableProtocolVersion => "the broker does not accept MQTT 3.1.1",
        ConnectReturnCode::IdentifierRejected => "the broker does not accept a random client id",
        ConnectReturnCode::ServerUnavailable | ConnectReturnCode::Accepted => "the broker is unavailable",
    }
}
