//! Who is online: this client's own announcements and their repair, and what other peers announce.

use std::sync::Arc;
use std::time::Duration;

use super::envelope::{Envelope, EnvelopeType};
use super::mqtt::Publish;
use super::names::ChannelKey;
use super::outbox::Outbox;
use super::peers::{FRESH_MS, Status};
use super::time::{Alarm, Clock};
use super::{Engine, Event, PeerId};

const REFRESH: Duration = Duration::from_secs(30);
const REPAIR_INTERVAL: Duration = Duration::from_secs(1);

/// A rival that has been quiet for this long has gone, so another is worth reporting.
const RIVAL_GONE: Duration = Duration::from_secs(90);

/// How many topics go in one SUBSCRIBE. Some brokers take no more.
const SUBSCRIBE_BATCH: usize = 8;

/// This client's retained online on one topic.
pub(super) struct Beacon {
    pub topic: Arc<str>,
    latest: Vec<u8>,
    /// Whatever arrives before the echo of `latest` has been overwritten by it.
    awaiting_echo: bool,
    needs_repair: bool,
    next_repair: Duration,
}

impl Beacon {
    pub fn new(topic: Arc<str>) -> Self {
        Self { topic, latest: Vec::new(), awaiting_echo: false, needs_repair: false, next_repair: Duration::ZERO }
    }

    pub fn publish(&mut self, outbox: &mut Outbox, clock: Clock) {
        outbox.push_status(&self.topic, true, clock).clone_into(&mut self.latest);
        (self.awaiting_echo, self.needs_repair) = (true, false);
    }

    fn repair_if_due(&mut self, outbox: &mut Outbox, alarm: &mut Alarm, clock: Clock) {
        if self.needs_repair && alarm.is_due(self.next_repair, clock.elapsed) {
            self.next_repair = clock.elapsed + REPAIR_INTERVAL;
            self.publish(outbox, clock);
        }
    }
}

/// Whether a presence envelope says online, and its connection id.
fn read_status(envelope: &Envelope<'_>) -> Option<(bool, [u8; 8])> {
    let (&[status @ (0 | 1), connection_id @ ..], _) = envelope.body.split_first_chunk::<9>()? else { return None };
    (envelope.kind == EnvelopeType::Presence).then_some((status == 1, connection_id))
}

impl Engine {
    /// Announces this client on a new connection, and follows the same peers as before.
    pub(super) fn start_presence(&mut self) {
        let mut watched: Vec<_> = self.peers.watched.keys().copied().collect();
        watched.sort_unstable();
        for batch in watched.chunks(SUBSCRIBE_BATCH) {
            batch.iter().for_each(|&peer| self.unconfirm(peer));
            self.link.subscribe(&batch.iter().map(|&peer| self.topics.presence(peer)).collect::<Vec<_>>());
        }
        self.next_refresh = self.clock.elapsed;
        self.announce();
    }

    fn announce(&mut self) {
        if !self.link.is_up() {
            return;
        }
        let refresh = self.clock.elapsed >= self.next_refresh;
        if refresh {
            self.next_refresh = self.clock.elapsed + REFRESH;
        }
        self.alarm.ring_by(self.next_refresh);
        let memberships = self.channels.values_mut().map(|channel| &mut channel.beacon);
        for beacon in [&mut self.beacon].into_iter().chain(memberships) {
            match refresh {
                true => beacon.publish(&mut self.outbox, self.clock),
                false => beacon.repair_if_due(&mut self.outbox, &mut self.alarm, self.clock),
            }
        }
    }

    pub(super) fn watch(&mut self, peer: PeerId) {
        let watchers = self.peers.watched.entry(peer).or_default();
        *watchers += 1;
        if *watchers == 1 && self.link.is_up() {
            self.link.subscribe(&[self.topics.presence(peer)]);
        }
    }

    pub(super) fn unwatch(&mut self, peer: PeerId) {
        let Some(watchers) = self.peers.watched.get_mut(&peer) else { return };
        *watchers -= 1;
        if *watchers == 0 {
            self.peers.watched.remove(&peer);
            self.unconfirm(peer);
            self.link.unsubscribe(&[self.topics.presence(peer)]);
        }
    }

    fn unconfirm(&mut self, peer: PeerId) {
        if let Some(sender) = self.peers.get(peer) {
            (sender.presence_confirmed, sender.reported_online) = (false, false);
        }
    }

    /// Something came on a peer's presence topic, or on its membership topic in `channel`.
    pub(super) fn handle_status(&mut self, publish: &Publish<'_>, peer: PeerId, channel: Option<ChannelKey>) {
        if peer == self.me {
            return self.handle_own_status(publish, channel);
        }
        let wanted = channel.map_or(self.peers.watched.contains_key(&peer), |key| self.channels.contains_key(&key));
        if !wanted || publish.payload.is_empty() {
            return;
        }
        let envelope = Envelope::parse(publish.payload).filter(|envelope| PeerId::of(envelope.sender) == peer);
        let Some(((online, connection_id), envelope)) = envelope.and_then(|e| Some((read_status(&e)?, e))) else {
            return self.stats.invalid += 1;
        };
        let (stamp, clock, live) = (envelope.stamp, self.clock, !publish.retain);
        let is_will = channel.is_none() && !online && stamp.seq == 0;
        if !is_will && !self.is_within_skew(stamp.unix_ms, 2 * FRESH_MS) {
            return self.stats.stale += 1;
        }
        let Some(sender) = self.peers.verify(peer, &envelope, publish.topic, clock, &mut self.stats) else { return };
        if is_will {
            if let Some(current) = sender.presence.as_mut().filter(|current| current.connection_id == connection_id) {
                current.online = false;
            }
            return self.review_peer(peer);
        }
        let last = channel.map_or(sender.presence, |key| sender.in_channel(key).membership).map(|last| last.stamp);
        if Some(stamp) < last {
            return self.stats.replayed += 1;
        }
        // The same stamp again changes nothing, but a new subscription gets it as the retained message.
        if Some(stamp) > last {
            sender.observe(&envelope, live, clock);
            let expires = sender.expiry(stamp.unix_ms, live, clock);
            let status = Some(Status { stamp, online, connection_id, seen_at: clock.elapsed, expires });
            match channel {
                Some(key) => sender.in_channel(key).membership = status,
                None => sender.presence = status,
            }
        }
        match channel {
            Some(key) => self.add_candidate(key, peer),
            None => sender.presence_confirmed = true,
        }
        self.review_peer(peer);
    }

    fn handle_own_status(&mut self, publish: &Publish<'_>, channel: Option<ChannelKey>) {
        let is_rival = self.is_from_rival(publish);
        let beacon = match channel {
            Some(key) => self.channels.get_mut(&key).map(|channel| &mut channel.beacon),
            None => Some(&mut self.beacon),
        };
        let Some(beacon) = beacon else { return };
        if is_rival {
            // Answering would set the rival off in turn, so both keep to their ordinary refreshes.
            let last_seen = self.rival_seen_at.replace(self.clock.elapsed);
            if last_seen.is_none_or(|seen| self.clock.elapsed - seen > RIVAL_GONE) {
                self.events.push(Event::DuplicateIdentity);
            }
        } else if publish.payload == beacon.latest {
            beacon.awaiting_echo = false;
        } else if !beacon.awaiting_echo {
            beacon.needs_repair = true;
            beacon.repair_if_due(&mut self.outbox, &mut self.alarm, self.clock);
        }
    }

    /// Whether this is a new online that another client signed with this identity.
    fn is_from_rival(&mut self, publish: &Publish<'_>) -> bool {
        Envelope::parse(publish.payload).is_some_and(|envelope| {
            let is_other = |(online, id)| online && id != self.outbox.connection_id;
            read_status(&envelope).is_some_and(is_other)
                && !publish.retain
                && envelope.stamp.unix_ms > self.connected_ms
                && PeerId::of(envelope.sender) == self.me
                && self.peers.verify(self.me, &envelope, publish.topic, self.clock, &mut self.stats).is_some()
        })
    }

    /// Brings channels and sessions into line with what is known of a peer now.
    pub(super) fn review_peer(&mut self, peer: PeerId) {
        let now = self.clock.elapsed;
        let Some(sender) = self.peers.get(peer) else { return };
        let presence = sender.presence.filter(|presence| presence.counts(now));
        presence.iter().for_each(|presence| self.alarm.ring_by(presence.expires));
        let online = presence.is_some() && sender.presence_confirmed;
        let has_changed = online != std::mem::replace(&mut sender.reported_online, online);
        self.review_memberships(peer);
        if has_changed {
            self.handle_peer_online(peer, online);
        }
    }

    pub(super) fn review_presence(&mut self) {
        self.announce();
        let mut watched = std::mem::take(&mut self.peers.in_order);
        watched.extend(self.peers.watched.keys());
        watched.sort_unstable();
        watched.drain(..).for_each(|peer| self.review_peer(peer));
        self.peers.in_order = watched;
    }
}
