//! One client: its life cycle, its link to the broker, and the routing of what comes in.

use std::collections::{BTreeMap, VecDeque};
use std::mem;
use std::time::Duration;

use data_encoding::HEXLOWER;
use mqtt_protocol_core::mqtt::result_code::ConnectReturnCode;
use zeroize::Zeroizing;

use super::channels::Channel;
use super::envelope::{Envelope, EnvelopeType, Stamp};
use super::event::Events;
use super::link::{KEEP_ALIVE_S, Link, LinkAction, State};
use super::mqtt::{self, Malformed, Packet, Publish};
use super::names::{ChannelKey, SessionId, Topic, Topics};
use super::outbox::Outbox;
use super::peers::{FRESH_MS, Peers, Sender};
use super::presence::Beacon;
use super::sessions::Session;
use super::time::{Alarm, Clock};
use super::{ClientState, CloseReason, Config, ConnectionId, Event, Map, Now, PeerId, Profile, Route, Stats};
use super::{KEPT_BYTES, MAX_CHANNEL_BYTES, MAX_SESSION_BYTES};
use crate::{Error, Result};

/// Fills a buffer with bytes that nobody can predict.
pub type Random = Box<dyn FnMut(&mut [u8]) + Send>;

/// The game's messages that wait to be published.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Backlog {
    /// How many there are.
    pub messages: usize,
    /// Their size.
    pub bytes: usize,
}

/// One Freelay client, without a socket or a clock.
///
/// Call [`handle_timeout`](Self::handle_timeout) when [`poll_timeout`](Self::poll_timeout) says. After any input, take
/// the output of [`poll_transmit`](Self::poll_transmit), [`poll_action`](Self::poll_action) and
/// [`poll_event`](Self::poll_event), in that order. A call about a channel or connection that has ended does nothing.
pub struct Engine {
    pub(super) config: Config,
    pub(super) topics: Topics,
    pub(super) me: PeerId,
    pub(super) clock: Clock,
    pub(super) link: Link,
    pub(super) outbox: Outbox,
    pub(super) events: Events,
    pub(super) stats: Stats,
    /// Covers every deadline of presence, channels and sessions.
    pub(super) alarm: Alarm,
    pub(super) peers: Peers,
    pub(super) muted: foldhash::HashSet<PeerId>,
    pub(super) beacon: Beacon,
    pub(super) next_refresh: Duration,
    /// The time at which the present connection was made. An online of this identity from before it is no rival.
    pub(super) connected_ms: i64,
    pub(super) rival_seen_at: Option<Duration>,
    pub(super) channels: BTreeMap<ChannelKey, Channel>,
    pub(super) sessions: BTreeMap<ConnectionId, Session>,
    pub(super) session_ids: Map<SessionId, ConnectionId>,
    /// Recent requests that have ended, with the reason if they were rejected.
    pub(super) answered: VecDeque<(SessionId, Option<u8>)>,
    pub(super) last_incoming: u32,
    random: Random,
    /// When the broker was lost, if this client has had one since it was opened.
    lost_at: Option<Duration>,
    /// Until when a closing client goes on sending its backlog.
    closing_until: Option<Duration>,
    next_throttled_event: Duration,
}

impl Engine {
    /// A closed client. `brokers` are the names, for messages, of the brokers to try in order.
    pub fn new(config: Config, profile: Profile, brokers: Vec<String>, random: Random) -> Result<Self> {
        config.check()?;
        if brokers.is_empty() {
            return Err(Error::argument("broker_urls is empty, and there is no default broker"));
        }
        let (topics, me) = (Topics::new(&config.app_id), profile.peer_id());
        Ok(Self {
            beacon: Beacon::new(topics.presence(me)),
            config,
            topics,
            me,
            clock: Clock::default(),
            link: Link::new(brokers),
            outbox: Outbox::new(profile),
            events: Events::default(),
            stats: Stats::default(),
            alarm: Alarm::default(),
            peers: Peers::default(),
            muted: foldhash::HashSet::default(),
            next_refresh: Duration::ZERO,
            connected_ms: 0,
            rival_seen_at: None,
            channels: BTreeMap::new(),
            sessions: BTreeMap::new(),
            session_ids: Map::default(),
            answered: VecDeque::new(),
            last_incoming: 0,
            random,
            lost_at: None,
            closing_until: None,
            next_throttled_event: Duration::ZERO,
        })
    }

    /// Starts connecting, and keeps at it.
    pub fn open(&mut self, now: Now) {
        self.begin(now);
        if self.link.state == State::Closed {
            self.lost_at = None;
            self.link.open();
        }
    }

    /// Ends every session and channel, sends what is queued for up to `grace`, and signs off.
    pub fn close(&mut self, now: Now, grace: Duration) {
        self.clock.advance(now);
        self.end_everything();
        if self.link.is_up() {
            let until = self.clock.elapsed + grace;
            self.closing_until = Some(self.closing_until.map_or(until, |earlier| earlier.min(until)));
        } else {
            self.finish(CloseReason::ClosedLocally);
        }
    }

    /// How far the client is with its broker.
    pub fn state(&self) -> ClientState {
        match self.link.state {
            State::Closed => ClientState::Closed,
            State::Up { .. } if self.closing_until.is_some() => ClientState::Closing,
            State::Up { .. } => ClientState::Open,
            _ if self.lost_at.is_some() => ClientState::Reconnecting,
            _ => ClientState::Connecting,
        }
    }

    /// Whether the client has stopped, or was never opened.
    pub fn is_closed(&self) -> bool {
        self.link.state == State::Closed
    }

    /// Takes the time for a call that starts something, which must not mix with what is closing.
    pub(super) fn begin(&mut self, now: Now) {
        self.clock.advance(now);
        if self.closing_until.is_some() {
            self.finish(CloseReason::ClosedLocally);
        }
    }

    fn end_everything(&mut self) {
        self.close_sessions();
        self.leave_channels();
    }

    fn finish(&mut self, reason: CloseReason) {
        let was_open = !self.is_closed() || reason != CloseReason::ClosedLocally;
        self.closing_until = None;
        self.outbox.sign_off(&self.beacon.topic, &mut self.link, &self.config, self.clock);
        self.link.close();
        self.report_drops();
        if was_open {
            self.events.push(Event::Closed(reason));
        }
    }

    /// Refuses a payload that receivers would drop for its size.
    pub fn check_size(route: Route, bytes: usize) -> Result<()> {
        let (most, what) = match route {
            Route::Channel(_) => (MAX_CHANNEL_BYTES, "channel"),
            Route::Connection(_) => (MAX_SESSION_BYTES, "connection"),
        };
        match bytes <= most {
            true => Ok(()),
            false => Err(Error::limit(format!("the message is {bytes} bytes, and a {what} carries {most}; split it"))),
        }
    }

    /// Sends a payload. One that cannot be sent, now or later, is counted in an event.
    pub fn send(&mut self, now: Now, route: Route, payload: &[u8], reliable: bool) {
        self.clock.advance(now);
        let stream = match route {
            Route::Channel(id) => self.channels.values().find(|channel| channel.id == id).map(|channel| channel.stream),
            Route::Connection(id) => self.sessions.get(&id).and_then(Session::ready_stream),
        };
        let Some(stream) = stream.filter(|_| Self::check_size(route, payload.len()).is_ok()) else {
            return self.outbox.count_dropped(reliable);
        };
        self.outbox.push(stream, payload, reliable, self.link.is_up(), &self.config);
        self.outbox.flush(&mut self.link, &self.config, self.clock);
    }

    /// Drops, or stops dropping, a peer's messages and requests. Its presence still counts.
    pub fn set_muted(&mut self, peer: PeerId, muted: bool) {
        if muted {
            self.muted.insert(peer);
        } else {
            self.muted.remove(&peer);
        }
    }

    /// The game's messages that wait to be published.
    pub fn backlog(&self) -> Backlog {
        self.outbox.backlog
    }

    /// How many incoming publishes were dropped.
    pub fn stats(&self) -> Stats {
        self.stats
    }

    pub(crate) fn round_trip(&self) -> crate::diagnostics::RoundTrip {
        self.link.round_trip
    }

    pub(super) fn random<const N: usize>(&mut self) -> [u8; N] {
        let mut bytes = [0; N];
        (self.random)(&mut bytes);
        bytes
    }

    /// The socket that [`LinkAction::Dial`] asked for is open.
    pub fn handle_link_opened(&mut self, now: Now) {
        self.clock.advance(now);
        if self.link.state != State::Dialing {
            return;
        }
        self.outbox.connection_id = self.random();
        self.outbox.signer.restart();
        self.connected_ms = self.clock.unix_ms();
        let client_id = format!("fl{}", HEXLOWER.encode(&self.random::<10>()));
        let (mut will, topic) = (Vec::new(), &self.beacon.topic);
        let (stamp, body) = (Stamp { unix_ms: self.connected_ms, seq: 0 }, self.outbox.status(false));
        Envelope::write(&mut will, &self.outbox.signer.profile, topic, EnvelopeType::Presence, stamp, &body);
        let connect = Zeroizing::new(mqtt::connect(&self.config, &client_id, KEEP_ALIVE_S, topic, &will));
        self.link.greet(&connect, self.clock.elapsed);
    }

    /// The socket could not be opened, or has closed.
    pub fn handle_link_closed(&mut self, now: Now, reason: &str) {
        self.clock.advance(now);
        if self.link.is_connected() || self.link.state == State::Dialing {
            self.lose_link(reason.into(), false);
        }
    }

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
                if self.link.is_up() && self.closing_until.is_none() {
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
            Some(Topic::Presence(peer)) => self.handle_status(publish, peer, None),
            Some(Topic::Membership(channel, peer)) => self.handle_status(publish, peer, Some(channel)),
            Some(Topic::Messages(channel)) => self.handle_channel_message(publish, channel),
            Some(Topic::Inbox(peer)) if peer == self.me => self.handle_inbox(publish),
            Some(Topic::Session(peer, session)) if peer == self.me => self.handle_frame(publish.payload, session),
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

    fn gain_link(&mut self) {
        let now = self.clock.elapsed;
        self.link.state = State::Up { since: now };
        let lost_at = self.lost_at.take();
        self.events.push(if lost_at.is_some() { Event::Reconnected } else { Event::Opened });
        self.subscribe_channels();
        self.start_presence();
        self.restore_sessions(lost_at.map(|lost_at| now - lost_at));
    }

    fn fail(&mut self, reason: &str, for_good: bool) {
        self.lose_link(format!("{}: {reason}", self.link.broker_name()), for_good);
    }

    fn lose_link(&mut self, reason: String, for_good: bool) {
        let (was_up, [jitter]) = (self.link.is_up(), self.random());
        let will_retry = self.link.retry(for_good, jitter, self.clock.elapsed);
        self.outbox.handle_link_lost();
        if self.closing_until.is_some() {
            self.finish(CloseReason::ClosedLocally);
        } else if was_up {
            self.lost_at = Some(self.clock.elapsed);
            self.events.push(Event::Disconnected(reason));
            self.interrupt_sessions();
        } else {
            self.events.push(Event::ConnectionFailed(reason.clone()));
            if !will_retry {
                self.end_everything();
                self.finish(CloseReason::Refused(reason));
            }
        }
    }

    /// When [`handle_timeout`](Self::handle_timeout) is next needed, on the clock of [`Now::elapsed`].
    pub fn poll_timeout(&self) -> Option<Duration> {
        let outbox = &self.outbox;
        let deadlines = [self.link.deadline(), self.alarm.time(), outbox.alarm.time(), outbox.ack_deadline()];
        deadlines.into_iter().chain([self.closing_until]).flatten().min()
    }

    /// Does whatever is due. Calling it early is harmless.
    pub fn handle_timeout(&mut self, now: Now) {
        self.clock.advance(now);
        let now = self.clock.elapsed;
        if let Err(reason) = self.link.handle_timeout(now) {
            self.fail(reason, false);
        } else if self.outbox.ack_deadline().is_some_and(|deadline| deadline <= now) {
            self.fail("the broker has stopped acknowledging", false);
        }
        if self.alarm.rings(now) {
            self.review_presence();
            self.review_sessions();
        }
    }

    /// Gives `write` the bytes for the broker, if there are any. `unsent` is how many the socket still holds.
    pub fn poll_transmit(&mut self, now: Now, unsent: usize, write: impl FnOnce(&[u8])) {
        self.clock.advance(now);
        let now = self.clock.elapsed;
        self.link.unsent = unsent;
        self.outbox.flush(&mut self.link, &self.config, self.clock);
        if self.closing_until.is_some_and(|until| until <= now || self.outbox.is_delivered()) {
            self.finish(CloseReason::ClosedLocally);
        }
        if self.outbox.throttled && now >= self.next_throttled_event {
            self.next_throttled_event = now + Duration::from_secs(1);
            self.events.push(Event::OutboundThrottled(self.outbox.waiting() as u64));
        }
        self.report_drops();
        if !self.link.out.is_empty() {
            write(&self.link.out);
            self.link.unsent += self.link.out.len();
            self.link.out.clear();
            self.link.spoke(now);
        }
    }

    fn report_drops(&mut self) {
        if let count @ 1.. = mem::take(&mut self.outbox.reliable_dropped) {
            self.events.push(Event::ReliableDropped(count));
        }
        if let count @ 1.. = mem::take(&mut self.outbox.unreliable_dropped) {
            self.events.push(Event::UnreliableDropped(count));
        }
    }

    /// The next thing to do with the socket.
    pub fn poll_action(&mut self) -> Option<LinkAction> {
        self.link.actions.pop_front()
    }

    /// Whether [`poll_event`](Self::poll_event) has something to give.
    pub fn has_events(&self) -> bool {
        !self.events.is_empty()
    }

    /// The next event, with its payload if it is a message.
    pub fn poll_event(&mut self) -> Option<(Event, &[u8])> {
        self.events.pop()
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
