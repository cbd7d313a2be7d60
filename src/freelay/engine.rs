//! One client: its life cycle, its link to the broker, and its timers.

use std::collections::{BTreeMap, VecDeque};
use std::mem;
use std::time::Duration;

use data_encoding::HEXLOWER;
use zeroize::Zeroizing;

use super::channels::Channel;
use super::direct::Links;
use super::envelope::{Envelope, EnvelopeType, Stamp};
use super::event::{Events, News};
use super::link::{KEEP_ALIVE_S, Link, LinkAction, State};
use super::mqtt;
use super::names::{ChannelKey, SessionId, Topics};
use super::outbox::{Outbox, StreamId};
use super::peers::Peers;
use super::presence::Beacon;
use super::sessions::Sessions;
use super::time::{Alarm, Clock};
use super::{Backlog, ClientState, CloseReason, Config, ConnectionId, Event, Map, Now, PeerId, Profile, Route, Stats};
use super::{MAX_CHANNEL_BYTES, MAX_DELIVERED_BYTES, MAX_SESSION_BYTES};
use crate::{Error, Result};

/// Fills a buffer with bytes that nobody can predict.
pub type Random = Box<dyn FnMut(&mut [u8]) + Send>;

/// How a message is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sending {
    /// It may be lost.
    Unreliable,
    /// In order, and never dropped in silence.
    Reliable,
    /// The same, and through the broker even on a connection that is direct.
    ReliableByRelay,
}

impl Sending {
    /// Whether it is either of the reliable ways.
    pub fn is_reliable(self) -> bool {
        self != Self::Unreliable
    }
}

impl From<bool> for Sending {
    fn from(reliable: bool) -> Self {
        if reliable { Self::Reliable } else { Self::Unreliable }
    }
}

/// One Freelay client, without a socket or a clock.
///
/// Call [`handle_timeout`](Self::handle_timeout) when [`poll_timeout`](Self::poll_timeout) says. After any input, take
/// the output of [`poll_transmit`](Self::poll_transmit), [`poll_action`](Self::poll_action),
/// [`poll_socket_action`](Self::poll_socket_action) and [`poll_event`](Self::poll_event), in that order.
/// A call about a channel or connection that has ended does nothing.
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
    pub(super) sessions: Sessions,
    pub(super) links: Links,
    /// Covers the extension's deadlines, which each flush sets anew.
    pub(super) delivery_alarm: Alarm,
    pub(super) queue_is_full: bool,
    /// Holds one frame's plaintext.
    pub(super) scratch: Vec<u8>,
    pub(super) session_ids: Map<SessionId, ConnectionId>,
    /// Recent requests that have ended, with the reason if they were rejected.
    pub(super) answered: VecDeque<(SessionId, Option<u8>)>,
    pub(super) last_incoming: u32,
    random: Random,
    /// When the broker was lost, if this client has had one since it was opened.
    lost_at: Option<Duration>,
    /// Until when a closing client goes on sending its backlog.
    pub(super) closing_until: Option<Duration>,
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
            sessions: Sessions::default(),
            links: Links::default(),
            delivery_alarm: Alarm::default(),
            queue_is_full: false,
            scratch: Vec::new(),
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
        self.abandon_sessions();
        self.outbox.sign_off(&self.beacon.topic, &mut self.link, &self.config, self.clock);
        self.link.close();
        self.report_drops();
        if was_open {
            self.events.push(Event::Closed(reason));
        }
    }

    /// Refuses a payload that receivers would drop for its size. The extension splits what is `acknowledged`.
    pub fn check_size(route: Route, bytes: usize, acknowledged: bool) -> Result<()> {
        let (most, what, advice) = match route {
            Route::Channel(_) => (MAX_CHANNEL_BYTES, "channel", ""),
            Route::Connection(_) if acknowledged => (MAX_DELIVERED_BYTES, "connection", ""),
            Route::Connection(_) => (MAX_SESSION_BYTES, "connection", ", or send it reliably to a Tickwire peer"),
        };
        let refusal = || format!("the message is {bytes} bytes, and a {what} carries {most}; split it{advice}");
        if bytes <= most { Ok(()) } else { Err(Error::limit(refusal())) }
    }

    /// Sends a payload, reliably if `how` is `true`. One that cannot be sent, now or later, is counted in an event.
    pub fn send(&mut self, now: Now, route: Route, payload: &[u8], how: impl Into<Sending>) {
        self.clock.advance(now);
        let how = how.into();
        let channel = match route {
            Route::Connection(id) => return self.send_on_session(id, payload, how),
            Route::Channel(id) => self.channels.values().find(|channel| channel.id == id),
        };
        match channel.filter(|_| Self::check_size(route, payload.len(), false).is_ok()) {
            Some(channel) => self.publish(channel.stream, payload, how.is_reliable()),
            None => self.outbox.count_dropped(how.is_reliable()),
        }
    }

    pub(super) fn publish(&mut self, stream: StreamId, payload: &[u8], reliable: bool) {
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

    /// What waits to be published, or for a direct link to take it. The extension keeps its own count.
    pub fn backlog(&self) -> Backlog {
        self.outbox.backlog + self.links.backlog()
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

    pub(super) fn gain_link(&mut self) {
        self.link.state = State::Up { since: self.clock.elapsed };
        let lost_at = self.lost_at.take();
        self.events.push(if lost_at.is_some() { Event::Reconnected } else { Event::Opened });
        self.subscribe_channels();
        self.start_presence();
        self.restore_sessions(lost_at);
    }

    pub(super) fn fail(&mut self, reason: &str, for_good: bool) {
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
        let others = [self.delivery_alarm.time(), self.links.deadline(), self.closing_until];
        deadlines.into_iter().chain(others).flatten().min()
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
        self.links.handle_timeout(now);
        self.serve_links();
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
        loop {
            self.flush();
            let is_done = self.sessions.is_empty() && self.outbox.is_delivered();
            if self.closing_until.is_some_and(|until| until <= now || is_done) {
                self.finish(CloseReason::ClosedLocally);
            }
            if !self.serve_links() {
                break;
            }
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
        self.poll_news().map(|news| (news.event, news.payload))
    }

    pub(crate) fn poll_news(&mut self) -> Option<News<'_>> {
        self.events.pop()
    }
}
