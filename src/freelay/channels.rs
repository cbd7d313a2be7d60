//! Public channels: joining, members and messages.

use std::sync::Arc;

use super::envelope::EnvelopeType;
use super::mqtt::Publish;
use super::names::ChannelKey;
use super::outbox::StreamId;
use super::peers::DOUBT;
use super::presence::Beacon;
use super::stream::{Farewell, Seal};
use super::{ChannelId, CloseReason, Engine, Event, MAX_CHANNELS, Map, Now, PeerId, Route};

/// How many peers one channel follows.
const MAX_CANDIDATES: usize = 1024;

/// Past this many, memberships that look stale are not followed in case their clocks are off: they must not crowd
/// out the living.
const MAX_DOUBTFUL: usize = 512;

pub(super) struct Channel {
    pub id: ChannelId,
    pub stream: StreamId,
    pub beacon: Beacon,
    /// The topics of its messages and of everyone's membership.
    filters: [Arc<str>; 2],
    awaited_suback: Option<u16>,
    joined: bool,
    /// The peers that have announced themselves, and whether the game knows each as a member.
    candidates: Map<PeerId, bool>,
}

impl Engine {
    /// Joins a channel, now or once the broker is there, under an id that is not in use.
    pub fn join(&mut self, now: Now, id: ChannelId, name: &str) {
        self.begin(now);
        let key = ChannelKey::of(name);
        self.end_channel(key, CloseReason::Left);
        if self.channels.len() == MAX_CHANNELS {
            return self.events.push(Event::Left(id, CloseReason::TooMany));
        }
        let filters = [self.topics.messages(key), self.topics.membership(key, "+")];
        let stream = self.outbox.open_stream(filters[0].clone(), Seal::Sign, self.clock.elapsed);
        let mut beacon = Beacon::new(self.topics.membership(key, self.me));
        let awaited_suback = self.link.is_up().then(|| {
            beacon.publish(&mut self.outbox, self.clock);
            self.link.subscribe(&filters)
        });
        let channel =
            Channel { id, stream, beacon, filters, awaited_suback, joined: false, candidates: Map::default() };
        self.channels.insert(key, channel);
    }

    /// Leaves a channel. What was sent to it still goes out.
    pub fn leave(&mut self, now: Now, id: ChannelId) {
        self.clock.advance(now);
        if let Some((&key, _)) = self.channels.iter().find(|(_, channel)| channel.id == id) {
            self.end_channel(key, CloseReason::Left);
        }
    }

    pub(super) fn leave_channels(&mut self) {
        while let Some((&key, _)) = self.channels.iter().min_by_key(|(_, channel)| channel.id) {
            self.end_channel(key, CloseReason::Left);
        }
    }

    fn end_channel(&mut self, key: ChannelKey, reason: CloseReason) {
        let Some(channel) = self.channels.remove(&key) else { return };
        self.link.unsubscribe(&channel.filters);
        self.outbox.end_stream(channel.stream, Farewell::Leave(channel.beacon.topic));
        channel.candidates.into_keys().for_each(|peer| self.unwatch(peer));
        self.events.push(Event::Left(channel.id, reason));
    }

    pub(super) fn subscribe_channels(&mut self) {
        for channel in self.channels.values_mut() {
            channel.awaited_suback = Some(self.link.subscribe(&channel.filters));
        }
    }

    pub(super) fn handle_channel_suback(&mut self, id: u16, granted: bool) {
        let awaiting = self.channels.iter_mut().find(|(_, channel)| channel.awaited_suback == Some(id));
        let Some((&key, channel)) = awaiting else { return };
        channel.awaited_suback = None;
        if !granted {
            self.end_channel(key, CloseReason::Refused("the broker refused the subscription".into()));
        } else if !std::mem::replace(&mut channel.joined, true) {
            self.events.push(Event::Joined(channel.id));
        }
    }

    pub(super) fn handle_channel_message(&mut self, publish: &Publish<'_>, key: ChannelKey) {
        let Some(id) = self.channels.get(&key).map(|channel| channel.id) else { return };
        let Some((sender, envelope)) = self.read_envelope(publish) else { return };
        if envelope.kind != EnvelopeType::Data {
            return self.stats.invalid += 1;
        }
        if let Some(peer) = self.admit(publish, &envelope, sender, |sender| &mut sender.in_channel(key).last_message) {
            self.events.push_message(Route::Channel(id), peer, envelope.body);
        }
    }

    /// Starts to follow a peer whose membership has just come, if that is an online.
    pub(super) fn add_candidate(&mut self, key: ChannelKey, peer: PeerId) {
        let membership = self.peers.get(peer).and_then(|sender| sender.in_channel(key).membership.as_mut());
        let (Some(channel), Some(membership)) = (self.channels.get_mut(&key), membership) else { return };
        if !membership.online || channel.candidates.contains_key(&peer) {
            return;
        }
        let room = if membership.counts(self.clock.elapsed) { MAX_CANDIDATES } else { MAX_DOUBTFUL };
        if channel.candidates.len() >= room {
            return self.stats.crowded_out += 1;
        }
        membership.seen_at = self.clock.elapsed;
        channel.candidates.insert(peer, false);
        self.watch(peer);
    }

    pub(super) fn review_memberships(&mut self, peer: PeerId) {
        let now = self.clock.elapsed;
        let Some(sender) = self.peers.get(peer) else { return };
        let presence = sender.presence.filter(|presence| presence.counts(now));
        let mut dropped = 0;
        for (&key, channel) in &mut self.channels {
            let Some(is_member) = channel.candidates.get_mut(&peer) else { continue };
            let Some(membership) = sender.in_channel(key).membership else { continue };
            let belongs = membership.counts(now)
                && presence.is_some_and(|presence| {
                    // What an earlier connection left behind does not make a member of a peer that has restarted.
                    let is_current = membership.connection_id == presence.connection_id
                        || membership.stamp.unix_ms >= presence.stamp.unix_ms;
                    *is_member || (is_current && sender.presence_confirmed)
                });
            if belongs != std::mem::replace(is_member, belongs) {
                self.events.push(if belongs { Event::PeerJoined } else { Event::PeerLeft }(channel.id, sender.peer));
            }
            let until = if membership.counts(now) { membership.expires } else { membership.seen_at + DOUBT };
            if !membership.online || self.alarm.is_due(until, now) {
                channel.candidates.remove(&peer);
                dropped += 1;
            }
        }
        (0..dropped).for_each(|_| self.unwatch(peer));
    }
}
