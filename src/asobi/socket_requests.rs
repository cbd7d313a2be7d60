//! Socket messages that wait for the send budget, and requests that wait for their reply.

use std::collections::VecDeque;
use std::time::Duration;

use super::encode::{self, Tag};
use super::session::Context;
use super::{Link, Reply, RequestId};
use crate::value::Payload;

/// The server takes 60 a second, and never answers a request past that. Two are left for uneven delay.
const MESSAGES_PER_SECOND: usize = 58;

/// Starts the `cid` of the session's own requests, whose replies the game never sees.
const OWN_PREFIX: char = 't';

/// Whose a request is.
pub(super) enum Purpose {
    Game {
        id: RequestId,
        is_rpc: bool,
        /// A join's `ctx`, kept for joining again after a reconnect.
        ctx: Payload,
    },
    Mint,
    /// A heartbeat, asked for at this time.
    ServerTime(Duration),
    RejoinWorld,
    RejoinMatch,
    RejoinChannel(String),
    /// Nothing follows from the reply.
    Other,
}

pub(super) struct Request {
    pub purpose: Purpose,
    /// Empty if the server does not answer.
    pub cid: String,
    pub json: Vec<u8>,
    pub deadline: Duration,
}

/// The times of the last second's sends.
#[derive(Default)]
pub(super) struct Budget(VecDeque<Duration>);

impl Budget {
    fn free_at(&self) -> Duration {
        let oldest = self.0.front().filter(|_| self.0.len() == MESSAGES_PER_SECOND);
        oldest.map_or(Duration::ZERO, |&sent| sent + Duration::from_millis(1_001))
    }

    pub fn try_spend(&mut self, now: Duration) -> bool {
        let free = self.free_at() <= now;
        if free {
            self.0.reserve_exact(MESSAGES_PER_SECOND - self.0.len());
            if self.0.len() == MESSAGES_PER_SECOND {
                self.0.pop_front();
            }
            self.0.push_back(now);
        }
        free
    }
}

#[derive(Default)]
pub(super) struct SocketRequests {
    pub budget: Budget,
    /// The session's own, which go first and belong to one connection.
    own: VecDeque<Request>,
    /// The game's, which wait through a reconnect.
    unsent: VecDeque<Request>,
    sent: VecDeque<Request>,
    own_count: u64,
}

impl SocketRequests {
    pub fn is_own(cid: &str) -> bool {
        cid.starts_with(OWN_PREFIX)
    }

    pub fn next_own_cid(&mut self) -> String {
        self.own_count += 1;
        format!("{OWN_PREFIX}{}", self.own_count)
    }

    pub fn len(&self) -> usize {
        self.unsent.len() + self.sent.len()
    }

    pub fn requests(&self) -> impl Iterator<Item = RequestId> {
        self.unsent.iter().chain(&self.sent).filter_map(|request| match request.purpose {
            Purpose::Game { id, .. } => Some(id),
            _ => None,
        })
    }

    pub fn has_unsent(&self) -> bool {
        !self.own.is_empty() || !self.unsent.is_empty()
    }

    pub fn push_game(&mut self, request: Request) {
        self.unsent.push_back(request);
    }

    /// Queues one of the session's own messages. With no purpose it expects no reply.
    pub fn push_own(&mut self, name: &str, payload: &impl serde::Serialize, purpose: Option<Purpose>) {
        let cid = if purpose.is_some() { self.next_own_cid() } else { String::new() };
        let mut json = Vec::new();
        let tag = if cid.is_empty() { Tag::None } else { Tag::Cid(&cid) };
        // One that is too long still goes: the server refuses it, and the request times out.
        _ = encode::socket_message(&mut json, name, payload, tag);
        self.own.push_back(Request { purpose: purpose.unwrap_or(Purpose::Other), cid, json, deadline: Duration::ZERO });
    }

    /// Sends what the budget allows. The game's requests go only when `ready`.
    pub fn flush(&mut self, cx: &mut Context, link: Link, ready: bool) {
        loop {
            let queue = if self.own.is_empty() && ready { &mut self.unsent } else { &mut self.own };
            let Some(mut request) = queue.pop_front_if(|_| self.budget.try_spend(cx.now)) else { return };
            cx.out.text(link, &std::mem::take(&mut request.json));
            request.deadline = cx.now + cx.request_timeout;
            match request.purpose {
                _ if !request.cid.is_empty() => self.sent.push_back(request),
                Purpose::Game { id, .. } => cx.queue.push_reply(Reply::empty(id, None)),
                _ => {}
            }
        }
    }

    pub fn take_answered(&mut self, cid: &str) -> Option<Purpose> {
        let at = self.sent.iter().position(|request| request.cid == cid)?;
        self.sent.remove(at).map(|request| request.purpose)
    }

    /// Ends a connection's requests. The game's unsent ones stay unless `all`: the server has not seen them.
    pub fn take_cut(&mut self, all: bool) -> Vec<Purpose> {
        self.own.clear();
        self.budget = Budget::default();
        let unsent = self.unsent.drain(..if all { self.unsent.len() } else { 0 });
        self.sent.drain(..).chain(unsent).map(|request| request.purpose).collect()
    }

    /// A request whose time is up. Waiting for the budget, which is sure to come, does not count.
    pub fn take_expired(&mut self, now: Duration, ready: bool) -> Option<Purpose> {
        let sent = self.sent.pop_front_if(|request| request.deadline <= now);
        sent.or_else(|| self.unsent.pop_front_if(|request| !ready && request.deadline <= now)).map(|r| r.purpose)
    }

    pub fn deadline(&self, ready: bool) -> Option<Duration> {
        let paced = (!self.own.is_empty() || ready && !self.unsent.is_empty()).then(|| self.budget.free_at());
        let held = self.unsent.front().filter(|_| !ready);
        self.sent.front().into_iter().chain(held).map(|request| request.deadline).chain(paced).min()
    }
}
