//! The connection to a broker: which one to try and when, the keepalive, and the bytes that wait to be written.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::mqtt;
use crate::diagnostics::RoundTrip;

/// What the broker is told. It publishes the Last Will after one and a half of these.
pub(super) const KEEP_ALIVE_S: u16 = 10;
const PING_AFTER: Duration = Duration::from_secs(4);
const PING_TIMEOUT: Duration = Duration::from_millis(5500);

/// The time that a broker has to accept the client and its first subscriptions.
const GREETING_TIMEOUT: Duration = Duration::from_secs(10);

const FIRST_RETRY: Duration = Duration::from_millis(250);
const LONGEST_RETRY: Duration = Duration::from_secs(8);

/// A connection that lasted this long was sound, so retries start quickly again.
const SOUND_AFTER: Duration = Duration::from_secs(10);

/// Attempts on a lost broker before the next is tried: the other peers are probably waiting for it too.
const LOYAL_ATTEMPTS: u32 = 4;

/// Unwritten bytes past which nothing more is published.
const CONGESTED_BYTES: usize = 64 << 10;

/// Unwritten bytes past which a broker that sends but does not read is given up.
const STUCK_BYTES: usize = 4 << 20;

/// Publishes use the packet ids below this one, and subscriptions the rest.
pub(super) const FIRST_SUBSCRIPTION_ID: u16 = 0x8000;

/// What the caller must do with its socket, after writing what `poll_transmit` gave.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkAction {
    /// Connect to the broker that has this place in the list. Report success or failure in a bounded time.
    Dial(usize),
    /// Close the connection after writing what is queued.
    HangUp,
    /// Drop the connection or the attempt at once.
    Abort,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Closed,
    Waiting { until: Duration },
    Dialing,
    AwaitingConnack { until: Duration },
    Subscribing { until: Duration, id: u16 },
    Up { since: Duration },
}

pub(super) struct Link {
    pub state: State,
    pub actions: VecDeque<LinkAction>,
    pub out: Vec<u8>,
    /// What the caller's socket has yet to write.
    pub unsent: usize,
    /// The start of a packet.
    pub partial: Vec<u8>,
    /// What is still to come of an oversized publish.
    pub skip: usize,
    names: Vec<String>,
    refused: Vec<bool>,
    current: usize,
    loyal_attempts: u32,
    rounds: u32,
    last_heard: Duration,
    last_spoke: Duration,
    pinged_at: Option<Duration>,
    /// When the greeting, or the oldest ping with no answer, was sent.
    asked_at: Option<Duration>,
    pub round_trip: RoundTrip,
    last_id: u16,
}

impl Link {
    pub fn new(names: Vec<String>) -> Self {
        Self {
            state: State::Closed,
            actions: VecDeque::new(),
            out: Vec::new(),
            unsent: 0,
            partial: Vec::new(),
            skip: 0,
            refused: vec![false; names.len()],
            names,
            current: 0,
            loyal_attempts: 0,
            rounds: 0,
            last_heard: Duration::ZERO,
            last_spoke: Duration::ZERO,
            pinged_at: None,
            asked_at: None,
            round_trip: RoundTrip::default(),
            last_id: 0,
        }
    }

    pub fn is_up(&self) -> bool {
        matches!(self.state, State::Up { .. })
    }

    pub fn is_connected(&self) -> bool {
        matches!(self.state, State::AwaitingConnack { .. } | State::Subscribing { .. } | State::Up { .. })
    }

    pub fn is_congested(&self) -> bool {
        self.unsent + self.out.len() >= CONGESTED_BYTES
    }

    pub fn broker_name(&self) -> &str {
        &self.names[self.current]
    }

    pub fn open(&mut self) {
        self.refused.fill(false);
        (self.current, self.rounds, self.loyal_attempts) = (0, 0, 0);
        self.dial();
    }

    fn dial(&mut self) {
        self.state = State::Dialing;
        self.actions.push_back(LinkAction::Dial(self.current));
    }

    pub fn greet(&mut self, connect: &[u8], now: Duration) {
        self.out.clear();
        self.out.extend_from_slice(connect);
        self.partial.clear();
        self.asked_at = Some(now);
        (self.skip, self.unsent, self.last_spoke) = (0, 0, now);
        self.state = State::AwaitingConnack { until: now + GREETING_TIMEOUT };
    }

    pub fn close(&mut self) {
        if self.is_up() {
            self.out.extend(mqtt::DISCONNECT);
            self.actions.push_back(LinkAction::HangUp);
        } else {
            self.abort();
        }
        self.state = State::Closed;
    }

    fn abort(&mut self) {
        if self.actions.pop_back_if(|action| matches!(action, LinkAction::Dial(_))).is_some() {
            return;
        }
        if self.is_connected() || self.state == State::Dialing {
            self.out.clear();
            self.actions.push_back(LinkAction::Abort);
        }
    }

    /// Drops the connection and plans the next attempt. False if every broker has now refused for good.
    pub fn retry(&mut self, refused: bool, jitter: u8, now: Duration) -> bool {
        self.abort();
        self.refused[self.current] |= refused;
        if let State::Up { since } = self.state
            && now - since >= SOUND_AFTER
        {
            self.rounds = 0;
        }
        self.loyal_attempts = if self.is_up() { LOYAL_ATTEMPTS } else { self.loyal_attempts.saturating_sub(1) };
        let count = self.names.len();
        let first = self.current + usize::from(self.loyal_attempts == 0);
        let Some(next) = (first..first + count).map(|index| index % count).find(|&index| !self.refused[index]) else {
            self.state = State::Closed;
            return false;
        };
        let mut delay = Duration::ZERO;
        if next <= self.current {
            let longest = (FIRST_RETRY * (1 << self.rounds.min(8))).min(LONGEST_RETRY);
            delay = longest / 2 + longest * u32::from(jitter) / 512;
            self.rounds = self.rounds.saturating_add(1);
        }
        (self.current, self.state) = (next, State::Waiting { until: now + delay });
        true
    }

    /// Subscribes, and gives the id that the answer will carry.
    pub fn subscribe(&mut self, filters: &[Arc<str>]) -> u16 {
        let id = self.next_id();
        self.out.extend(mqtt::subscribe(id, filters));
        id
    }

    pub fn unsubscribe(&mut self, filters: &[Arc<str>]) {
        if self.is_up() {
            let id = self.next_id();
            self.out.extend(mqtt::unsubscribe(id, filters));
        }
    }

    fn next_id(&mut self) -> u16 {
        self.last_id = self.last_id.wrapping_add(1) | FIRST_SUBSCRIPTION_ID;
        self.last_id
    }

    pub fn heard(&mut self, now: Duration) {
        (self.last_heard, self.pinged_at) = (now, None);
    }

    /// The broker has answered the greeting or a ping.
    pub fn answered(&mut self, now: Duration) {
        self.asked_at.take().into_iter().for_each(|asked| self.round_trip.add(now - asked));
    }

    pub fn spoke(&mut self, now: Duration) {
        self.last_spoke = now;
    }

    pub fn deadline(&self) -> Option<Duration> {
        match self.state {
            State::Closed | State::Dialing => None,
            State::Waiting { until } | State::AwaitingConnack { until } | State::Subscribing { until, .. } => {
                Some(until)
            }
            State::Up { .. } => Some(match self.pinged_at {
                Some(pinged_at) => pinged_at + PING_TIMEOUT,
                None => self.last_heard.min(self.last_spoke) + PING_AFTER,
            }),
        }
    }

    /// Dials or pings if it is time to. An error says why the connection must be given up.
    pub fn handle_timeout(&mut self, now: Duration) -> Result<(), &'static str> {
        if self.is_up() && self.unsent > STUCK_BYTES {
            return Err("the broker has stopped reading");
        }
        match self.state {
            _ if self.deadline().is_none_or(|deadline| now < deadline) => {}
            State::Waiting { .. } => self.dial(),
            State::Up { .. } if self.pinged_at.is_none() => {
                self.out.extend(mqtt::PINGREQ);
                self.pinged_at = Some(now);
                self.asked_at.get_or_insert(now);
            }
            State::Up { .. } => return Err("the broker has stopped answering"),
            _ => return Err("no MQTT broker answered in 10 s; check the address's scheme and port"),
        }
        Ok(())
    }
}
