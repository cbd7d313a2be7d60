//! What is known of each sender: its key, its clock, and the last thing accepted from it on each topic.

use std::time::Duration;

use ed25519_dalek::VerifyingKey;

use super::bucket::Budget;
use super::envelope::{Envelope, EnvelopeType, Stamp};
use super::names::ChannelKey;
use super::time::Clock;
use super::{Map, Peer, PeerId, Stats};

/// How far a message's time may be from its sender's present.
pub(super) const FRESH_MS: i64 = 120_000;

/// How long an online counts.
const ONLINE_MS: i64 = 90_000;

/// How long an online of doubtful age counts: past its next refresh, which settles the doubt.
pub(super) const DOUBT: Duration = Duration::from_secs(45);

const MAX_PEERS: usize = 4096;

/// The latest status on a presence or membership topic.
#[derive(Clone, Copy)]
pub(super) struct Status {
    pub stamp: Stamp,
    pub online: bool,
    pub connection_id: [u8; 8],
    pub seen_at: Duration,
    /// Until when it counts, if it is an online.
    pub expires: Duration,
}

impl Status {
    pub fn counts(&self, now: Duration) -> bool {
        self.online && now < self.expires
    }
}

/// What a sender has said in one channel. It outlasts leaving, so that rejoining lets no replay in.
#[derive(Clone, Copy, Default)]
pub(super) struct InChannel {
    pub last_message: Stamp,
    pub membership: Option<Status>,
}

/// A sender's clock, measured against the local one that never steps.
#[derive(Default)]
struct SenderClock {
    newest_ms: i64,
    /// The time of the last live message, and when it came.
    sample: Option<(i64, i64)>,
    offset_ms: Option<i64>,
}

pub(super) struct Sender {
    pub peer: Peer,
    key: VerifyingKey,
    clock: SenderClock,
    /// Nothing as old as this is accepted: the sender may have been known and forgotten.
    floor_ms: i64,
    pub last_inbox: Stamp,
    pub presence: Option<Status>,
    /// Whether the broker has shown `presence` since the present subscription began.
    pub presence_confirmed: bool,
    /// Whether channels and sessions were last told that the peer is online.
    pub reported_online: bool,
    channels: Vec<(ChannelKey, InChannel)>,
    pub budget: Budget,
}

impl Sender {
    pub fn in_channel(&mut self, channel: ChannelKey) -> &mut InChannel {
        let index = self.channels.iter().position(|&(key, _)| key == channel).unwrap_or_else(|| {
            self.channels.push((channel, InChannel::default()));
            self.channels.len() - 1
        });
        &mut self.channels[index].1
    }

    /// Notes an authentic envelope's time, and says whether an online that did not count may do so now.
    pub fn observe(&mut self, envelope: &Envelope<'_>, live: bool, clock: Clock) -> bool {
        let (time, local) = (envelope.stamp.unix_ms, clock.elapsed_ms());
        let previous = self.clock.sample;
        // A peer refreshes its presence and its memberships together, often in one millisecond.
        let is_refresh = envelope.kind == EnvelopeType::Presence && previous.is_some_and(|(last, _)| last == time);
        let advances = time > self.clock.newest_ms || (is_refresh && time == self.clock.newest_ms);
        self.clock.newest_ms = self.clock.newest_ms.max(time);
        if !(live && advances) {
            return false;
        }
        self.clock.sample = Some((time, local));
        let in_step = previous.is_some_and(|(last_time, last_local)| {
            let passed = local - last_local;
            (time - last_time - passed).abs() <= (250 + passed / 4).min(5000)
        });
        in_step && self.learn(time, clock)
    }

    /// Takes `time` to be the sender's present, and says whether an online that did not count does so now.
    pub fn learn(&mut self, time: i64, clock: Clock) -> bool {
        let (offset, now) = (time - clock.elapsed_ms(), clock.elapsed);
        self.clock.offset_ms = Some(offset);
        let memberships = self.channels.iter_mut().filter_map(|(_, channel)| channel.membership.as_mut());
        let mut revived = false;
        for status in memberships.chain(&mut self.presence) {
            let counted = status.counts(now);
            status.expires = status.expires.max(expiry(status.stamp.unix_ms - offset, status.seen_at));
            revived |= status.counts(now) && !counted;
        }
        revived
    }

    /// Whether a message or a request of this time is recent, by the local clock or by the sender's own.
    pub fn is_fresh(&self, time: i64, clock: Clock) -> bool {
        let near = |present: i64| (time - present).abs() <= FRESH_MS;
        let by_sender = self.clock.offset_ms.is_some_and(|offset| near(clock.elapsed_ms() + offset));
        (by_sender || near(clock.unix_ms())) && time > self.floor_ms && time + FRESH_MS >= self.clock.newest_ms
    }

    /// Until when an online of this time counts.
    pub fn expiry(&self, time: i64, live: bool, clock: Clock) -> Duration {
        let now = clock.elapsed;
        let by_sender = self.clock.offset_ms.map(|offset| expiry(time - offset, now));
        let age = clock.unix_ms() - time;
        // Until a sender's clock is known, an age may be up to two minutes of skew.
        let plausible = age.abs() <= ONLINE_MS + FRESH_MS && time + FRESH_MS >= self.clock.newest_ms;
        let by_local = (plausible && (by_sender.is_none() || live && age <= ONLINE_MS))
            .then(|| expiry(clock.elapsed_ms() - age, now).max(now + DOUBT));
        by_sender.max(by_local).unwrap_or_default()
    }
}

/// When an online stops counting, if it was signed at `signed_ms` of local time.
fn expiry(signed_ms: i64, seen_at: Duration) -> Duration {
    Duration::from_millis((signed_ms.min(seen_at.as_millis() as i64) + ONLINE_MS).max(0) as u64)
}

#[derive(Default)]
pub(super) struct Peers {
    senders: Map<PeerId, Box<Sender>>,
    /// How many channels and sessions follow each peer's presence. These peers are never forgotten.
    pub watched: Map<PeerId, u32>,
    /// Room to sort `watched`, so that events come in the same order on every run.
    pub in_order: Vec<PeerId>,
    /// The newest time of any forgotten sender.
    forgotten_ms: i64,
    next_sweep: Duration,
    scratch: Vec<u8>,
}

impl Peers {
    pub fn get(&mut self, id: PeerId) -> Option<&mut Sender> {
        self.senders.get_mut(&id).map(|sender| &mut **sender)
    }

    /// The sender of an envelope whose signature holds. `id` is that of the envelope's key.
    pub fn verify(
        &mut self,
        id: PeerId,
        envelope: &Envelope<'_>,
        topic: &[u8],
        clock: Clock,
        stats: &mut Stats,
    ) -> Option<&mut Sender> {
        let known = self.senders.get(&id);
        let key = known.map(|sender| sender.key).or_else(|| VerifyingKey::from_bytes(envelope.sender).ok());
        let holds = |key: &_| envelope.verify(key, topic, &mut self.scratch);
        let Some(key) = key.filter(|key| key.as_bytes() == envelope.sender).filter(holds) else {
            stats.invalid += 1;
            return None;
        };
        // A sender cannot be forgotten before its newest time has passed, so those with fast clocks get half the table.
        let is_ahead = |time| time > clock.unix_ms() + FRESH_MS;
        let goes_ahead =
            is_ahead(envelope.stamp.unix_ms) && !known.is_some_and(|sender| is_ahead(sender.clock.newest_ms));
        let room = match () {
            () if self.watched.contains_key(&id) => usize::MAX,
            () if goes_ahead => MAX_PEERS / 2,
            () if known.is_none() => MAX_PEERS,
            () => usize::MAX,
        };
        if self.senders.len() >= room {
            self.sweep(id, clock);
        }
        if self.senders.len() >= room {
            stats.crowded_out += 1;
            return None;
        }
        Some(self.senders.entry(id).or_insert_with(|| {
            Box::new(Sender {
                peer: Peer { id, public_key: *envelope.sender },
                key,
                clock: SenderClock::default(),
                floor_ms: self.forgotten_ms,
                last_inbox: Stamp::default(),
                presence: None,
                presence_confirmed: false,
                reported_online: false,
                channels: Vec::new(),
                budget: Budget::default(),
            })
        }))
    }

    /// Forgets the quieter half of the senders that nothing follows, at most once a second.
    fn sweep(&mut self, keep: PeerId, clock: Clock) {
        if clock.elapsed < self.next_sweep {
            return;
        }
        self.next_sweep = clock.elapsed + Duration::from_secs(1);
        let loose = self.senders.iter().filter(|&(id, _)| *id != keep && !self.watched.contains_key(id));
        let mut quiet: Vec<_> = loose.map(|(&id, sender)| (sender.clock.newest_ms, id)).collect();
        quiet.retain(|&(newest_ms, _)| newest_ms < clock.unix_ms() - 1000);
        quiet.sort_unstable();
        for &(newest_ms, id) in &quiet[..quiet.len().div_ceil(2)] {
            self.forgotten_ms = self.forgotten_ms.max(newest_ms);
            self.senders.remove(&id);
        }
    }
}
