//! What a poll tells the game.

use super::{Failure, PlaneReason, PlaneState, Tokens};
use crate::LogLine;
use crate::value::Payload;
use crate::world::{EntityEvent, EntityId};

/// Ties a request to its one [`Reply`]. Never zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RequestId(pub u32);

/// A message from the server.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Message {
    /// Its type, such as `chat.message`.
    pub name: String,
    /// Its payload.
    pub payload: Payload,
}

/// How a request ended.
#[derive(Clone, Debug, PartialEq)]
pub struct Reply {
    /// The request.
    pub request: RequestId,
    /// The type of the socket message that answered it. Empty for REST, and where none did.
    pub name: String,
    /// What the server sent, also when it refused. For an RPC that succeeded, its `result`.
    pub payload: Payload,
    /// Why the request failed, if it did.
    pub failure: Option<Failure>,
}

impl Reply {
    pub(super) fn empty(request: RequestId, failure: Option<Failure>) -> Self {
        Self { request, name: String::new(), payload: Payload::default(), failure }
    }
}

/// One thing that happened since the last poll.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// A request ended.
    Result(Box<Reply>),
    /// A message that answers no waiting request.
    Message(Box<Message>),
    /// The server has applied every input up to `seq`, as of `tick`.
    Ack {
        /// The world's clock.
        tick: u64,
        /// The highest input applied.
        seq: u64,
    },
    /// The tokens changed, and are empty after signing out. Save the refresh token: the one before it is spent.
    Tokens(Box<Tokens>),
    /// The tokens no longer work and have been dropped.
    SignInRequired(Box<Failure>),
    /// A connect succeeded, with this `session.connected`. An automatic reconnect does not repeat it.
    Connected(Box<Message>),
    /// The connection was lost, and another is about to be tried.
    Reconnecting {
        /// Counts from 1.
        attempt: u32,
        /// Why the last connection or attempt ended.
        cause: Box<Failure>,
    },
    /// The connection is back, and so is the player, where the server allowed it.
    Reconnected,
    /// The server did not take the player back into the world or match, whose entities are removed.
    RejoinFailed(Box<Failure>),
    /// The connection has ended for good: by a failure, or with none because the game asked.
    Disconnected(Option<Box<Failure>>),
    /// The datagram plane changed state.
    Plane(PlaneState, PlaneReason),
    /// World input changed carrier.
    InputCarrier {
        /// Whether it now goes by UDP.
        udp: bool,
        /// Why.
        reason: &'static str,
    },
    /// This many messages were dropped because the queue was full.
    MessagesDropped(u64),
    /// This many inputs were refused for want of send budget.
    InputsRefused(u64),
    /// This many frames or datagrams could not be used.
    Malformed {
        /// How many.
        count: u64,
        /// What was wrong with the last.
        cause: &'static str,
    },
    /// A line of the log.
    Log(Box<LogLine>),
    /// The recording could not be written, and has stopped. The session goes on.
    RecordingFailed(Box<Failure>),
    /// The replay has ended: with a failure if the file is cut short or damaged. The view stays as it is.
    ReplayEnded(Option<Box<Failure>>),
    /// The view changed.
    Entity(EntityEvent),
    /// The server has confirmed a state of the player's own entity: see the batch's `reconciliation`.
    Reconcile(EntityId),
    /// Frames were merged, the newest with this tick.
    Tick(u64),
    /// One `world.tick` in its JSON shape, for a game that asked for raw ticks.
    RawTick(Box<Message>),
}
