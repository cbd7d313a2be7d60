//! A model of a bad link, with no socket or clock of its own.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::time::Duration;

use foldhash::HashMap;

use crate::{Error, Result};

/// Past this, datagrams are lost and the oldest stream messages go on at once.
const MAX_HELD_BYTES: usize = 16 << 20;
/// What holding a message costs, beyond its own bytes.
const BYTES_PER_MESSAGE: usize = 256;
/// The least that Linux adds to the round trip before it sends a segment again on a timeout.
const RETRANSMIT_MARGIN: Duration = Duration::from_millis(200);
const MAX_RETRANSMITS: u32 = 6;
/// Long enough for the next datagram of a 20 Hz stream to overtake.
const REORDER_DELAY: Duration = Duration::from_millis(75);
const MAX_DELAY: Duration = Duration::from_secs(60);

/// What a simulated link does, in each direction. The default is a perfect link.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct LinkConditions {
    /// The one-way delay: the round trip grows by twice this.
    pub delay: Duration,
    /// Each message takes up to this much longer, at random. Order is kept.
    pub jitter: Duration,
    /// The share of messages lost, from 0 to 1. On a stream, a loss stalls that message and all behind it.
    pub loss: f64,
    /// How long such a stall lasts. Zero means twice `delay` plus 200 ms. It doubles when the repeat is lost too.
    pub stall: Duration,
    /// The share of datagrams, from 0 to 1, that are held back for others to overtake.
    pub reorder: f64,
    /// How long an outage lasts. In one, datagrams are lost and streams stall.
    pub outage: Duration,
    /// An outage ends each period of this length. Zero means a single outage, which starts at once.
    pub outage_every: Duration,
    /// The same seed and the same messages give the same fates.
    pub seed: u64,
}

impl LinkConditions {
    /// Refuses what is out of range, by name.
    pub fn check(&self) -> Result<()> {
        for (name, share) in [("loss", self.loss), ("reorder", self.reorder)] {
            if !(0.0..=1.0).contains(&share) {
                return Err(Error::argument(format!("{name} is {share}: give a share from 0 to 1, as 0.02 for 2%")));
            }
        }
        for (name, time) in [("delay", self.delay), ("jitter", self.jitter), ("stall", self.stall)] {
            if time > MAX_DELAY {
                return Err(Error::argument(format!("{name} is {} ms, and the most is 60,000", time.as_millis())));
            }
        }
        if !self.outage_every.is_zero() && self.outage >= self.outage_every {
            return Err(Error::argument("the outage must be shorter than outage_every, the period that it is part of"));
        }
        Ok(())
    }

    fn is_perfect(&self) -> bool {
        [self.delay, self.jitter, self.outage] == [Duration::ZERO; 3] && self.loss == 0.0 && self.reorder == 0.0
    }
}

/// Which way a simulator carries messages. The two draw different numbers from one seed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From the client.
    Up,
    /// To the client.
    Down,
}

/// What a flow promises.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Delivery {
    /// Everything arrives, in order.
    Stream,
    /// Nothing.
    Datagram,
}

/// When a message is due, and its number, which keeps the order of those that are due together.
type Turn = (Duration, u64);

struct Held<Flow, T> {
    flow: Flow,
    delivery: Delivery,
    cost: usize,
    message: T,
}

/// One direction of a link, which holds messages until they are due. A `Flow` names one connection or socket.
pub struct LinkSimulator<Flow, T> {
    direction: Direction,
    conditions: LinkConditions,
    since: Duration,
    random: fastrand::Rng,
    held: BTreeMap<Turn, Held<Flow, T>>,
    /// The turn of each flow's last message that keeps its order.
    tails: HashMap<Flow, Turn>,
    held_bytes: usize,
    sent: u64,
    losses: u64,
}

impl<Flow: Copy + Eq + Hash, T> LinkSimulator<Flow, T> {
    /// A perfect link.
    pub fn new(direction: Direction) -> Self {
        let (conditions, since, held, tails, held_bytes, sent, losses) = Default::default();
        let random = fastrand::Rng::with_seed(0);
        Self { direction, conditions, since, random, held, tails, held_bytes, sent, losses }
    }

    /// Changes the link to conditions that pass their [`check`](LinkConditions::check), and restarts its outages and
    /// its random numbers. What is on its way keeps its time, unless the link is now perfect: then it is all due.
    pub fn set(&mut self, now: Duration, conditions: LinkConditions) {
        (self.conditions, self.since) = (conditions, now);
        self.random.seed(if self.direction == Direction::Up { conditions.seed } else { !conditions.seed });
    }

    /// Whether the link is perfect and empty, so that messages may go round it.
    pub fn is_idle(&self) -> bool {
        self.held.is_empty() && self.conditions.is_perfect()
    }

    /// How many messages are on their way.
    pub fn held(&self) -> usize {
        self.held.len()
    }

    /// How many datagrams have been lost, and stream messages stalled for a loss.
    pub fn losses(&self) -> u64 {
        self.losses
    }

    /// Takes a message of this many bytes.
    pub fn send(&mut self, now: Duration, flow: Flow, delivery: Delivery, bytes: usize, message: T) {
        let LinkConditions { delay, jitter, loss, reorder, .. } = self.conditions;
        let mut due = now + delay + jitter.mul_f64(self.random.f64());
        let lost = self.random.f64() < loss;
        let overtaken = self.random.f64() < reorder && delivery == Delivery::Datagram;
        if delivery == Delivery::Datagram && (lost || self.is_full() || self.outage_end(due).is_some()) {
            return self.losses += 1;
        }
        if lost {
            self.losses += 1;
            due += self.stall();
        }
        self.sent += 1;
        let turn = if overtaken {
            (due + jitter + REORDER_DELAY, self.sent)
        } else {
            let tail = self.tails.entry(flow).or_default();
            *tail = (due.max(tail.0), self.sent);
            *tail
        };
        let cost = bytes + BYTES_PER_MESSAGE;
        self.held_bytes += cost;
        self.held.insert(turn, Held { flow, delivery, cost, message });
    }

    /// When [`poll`](Self::poll) next has something, which may be in the past.
    pub fn deadline(&self) -> Option<Duration> {
        let (&(due, _), _) = self.held.first_key_value()?;
        let at_once = self.conditions.is_perfect() || self.is_full();
        Some(if at_once { self.since } else { self.outage_end(due).unwrap_or(due) })
    }

    /// The next message that has arrived.
    pub fn poll(&mut self, now: Duration) -> Option<(Flow, T)> {
        while self.deadline()? <= now {
            let (turn, Held { flow, delivery, cost, message }) = self.held.pop_first()?;
            self.held_bytes -= cost;
            if self.tails.get(&flow) == Some(&turn) {
                self.tails.remove(&flow);
            }
            if delivery == Delivery::Stream || self.outage_end(turn.0).is_none() {
                return Some((flow, message));
            }
            self.losses += 1;
        }
        None
    }

    /// Forgets what is on its way in a flow that has ended.
    pub fn cancel(&mut self, flow: Flow) {
        self.tails.remove(&flow);
        let cancelled = self.held.extract_if(.., |_, held| held.flow == flow);
        self.held_bytes -= cancelled.map(|(_, held)| held.cost).sum::<usize>();
    }

    fn is_full(&self) -> bool {
        self.held_bytes > MAX_HELD_BYTES
    }

    /// How long it takes until a repeat of a lost message gets through.
    fn stall(&mut self) -> Duration {
        let LinkConditions { delay, loss, stall, .. } = self.conditions;
        let first = if stall.is_zero() { delay * 2 + RETRANSMIT_MARGIN } else { stall };
        let repeats = 1 + (1..MAX_RETRANSMITS).take_while(|_| self.random.f64() < loss).count();
        first * ((1 << repeats) - 1)
    }

    /// The end of the outage that this time is in, if it is in one.
    fn outage_end(&self, time: Duration) -> Option<Duration> {
        let LinkConditions { outage, outage_every, .. } = self.conditions;
        let elapsed = time.saturating_sub(self.since);
        let left = match elapsed.as_nanos().checked_rem(outage_every.as_nanos()) {
            Some(into_period) => outage_every - Duration::from_nanos(into_period as u64),
            None => outage.saturating_sub(elapsed),
        };
        (!left.is_zero() && left <= outage).then(|| (self.since + elapsed).saturating_add(left))
    }
}
