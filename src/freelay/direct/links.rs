//! The table of direct links, which may outlive their sessions for a moment.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use super::link::{DirectId, Lane, Output, SocketAction, Stack};
use crate::freelay::{Backlog, ConnectionId};

/// Behind this many bytes that are not acknowledged, an unreliable message would be stale, and is dropped.
const CONGESTED_BYTES: usize = 256 << 10;

pub(super) struct Link {
    pub stack: Box<dyn Stack>,
    pub session: ConnectionId,
    /// Set once the session has ended.
    pub close_at: Option<Duration>,
    deadline: Option<Duration>,
    /// Whether the stack may have output.
    stirred: bool,
    /// The lengths of the messages on `fl-r` that are not acknowledged, and their sum.
    in_flight: VecDeque<usize>,
    in_flight_bytes: usize,
}

#[derive(Default)]
pub(in crate::freelay) struct Links {
    links: BTreeMap<DirectId, Link>,
    last_id: u64,
    pub(super) actions: VecDeque<(DirectId, SocketAction)>,
}

impl Links {
    pub(super) fn add(&mut self, session: ConnectionId, stack: Box<dyn Stack>) -> DirectId {
        self.last_id += 1;
        let (close_at, deadline, in_flight, in_flight_bytes) = Default::default();
        let link = Link { stack, session, close_at, deadline, stirred: true, in_flight, in_flight_bytes };
        self.links.insert(DirectId(self.last_id), link);
        DirectId(self.last_id)
    }

    pub(super) fn get(&self, id: DirectId) -> Option<&Link> {
        self.links.get(&id)
    }

    /// Gives a link that is about to get some input.
    pub(super) fn stir(&mut self, id: DirectId) -> Option<&mut Link> {
        let link = self.links.get_mut(&id)?;
        link.stirred = true;
        Some(link)
    }

    pub(super) fn next_stirred(&self) -> Option<DirectId> {
        self.links.iter().find_map(|(&id, link)| link.stirred.then_some(id))
    }

    pub fn send(&mut self, id: DirectId, lane: Lane, message: &[u8], now: Duration) {
        let Some(link) = self.stir(id) else { return };
        link.stack.send(now, lane, message);
        if lane == Lane::Reliable {
            link.in_flight.push_back(message.len());
            link.in_flight_bytes += message.len();
        }
    }

    pub(super) fn is_congested(&mut self, id: DirectId) -> bool {
        self.links.get_mut(&id).is_some_and(|link| link.stack.outstanding(Lane::Unreliable) >= CONGESTED_BYTES)
    }

    /// The next output that concerns a session which has not ended.
    pub(super) fn poll(&mut self, id: DirectId, now: Duration) -> Option<(ConnectionId, Output)> {
        let link = self.links.get_mut(&id)?;
        while let Some(output) = link.stack.poll(now) {
            match output {
                Output::Socket(action) => self.actions.push_back((id, action)),
                output if link.close_at.is_none() => return Some((link.session, output)),
                _ => {}
            }
        }
        (link.stirred, link.deadline) = (false, link.stack.deadline());
        let outstanding = link.stack.outstanding(Lane::Reliable);
        while let Some(length) = link.in_flight.pop_front_if(|length| link.in_flight_bytes - *length >= outstanding) {
            link.in_flight_bytes -= length;
        }
        None
    }

    /// The messages on one link's `fl-r` that are not acknowledged.
    pub fn in_flight(&self, id: DirectId) -> Backlog {
        let of = |link: &Link| Backlog { messages: link.in_flight.len(), bytes: link.in_flight_bytes };
        self.links.get(&id).map(of).unwrap_or_default()
    }

    pub fn backlog(&self) -> Backlog {
        self.links.keys().fold(Backlog::default(), |sum, &id| sum + self.in_flight(id))
    }

    pub(super) fn close(&mut self, id: DirectId, now: Duration) {
        let Some(link) = self.links.get_mut(&id) else { return };
        link.stack.close(now);
        link.close_at = Some(now);
        self.poll(id, now);
        self.links.remove(&id);
        self.actions.push_back((id, SocketAction::Release));
    }

    /// Closes the links of ended sessions whose time is up `by` then.
    pub(super) fn close_ended(&mut self, by: Duration, now: Duration) {
        let is_over = |(&id, link): (&DirectId, &Link)| link.close_at.is_some_and(|time| time <= by).then_some(id);
        while let Some(id) = self.links.iter().find_map(is_over) {
            self.close(id, now);
        }
    }

    pub fn deadline(&self) -> Option<Duration> {
        self.links.values().flat_map(|link| [link.deadline, link.close_at]).flatten().min()
    }

    pub fn handle_timeout(&mut self, now: Duration) {
        self.close_ended(now, now);
        for link in self.links.values_mut().filter(|link| link.deadline.is_some_and(|time| time <= now)) {
            link.stack.handle_timeout(now);
            link.stirred = true;
        }
    }
}
