//! The Asobi protocol, with no socket, clock or random source of its own.
//!
//! A [`Session`] takes the game's calls, [`Input`]s from the network and the time, and gives [`Output`]s for the network
//! and [`Event`]s for the game. [`AsobiClient`](crate::AsobiClient) joins one to real sockets.

mod auth;
mod calls;
mod connection;
mod encode;
mod event;
mod failure;
mod input;
mod limits;
mod logging;
mod messages;
mod motion;
mod operations;
mod outbox;
mod plane;
mod prediction;
mod queue;
mod raw_ticks;
pub(crate) mod recording;
mod rest;
mod resync;
mod seats;
mod session;
mod settings;
mod socket_requests;
mod status;
mod tokens;
mod wire;

pub use event::{Event, Message, Reply, RequestId};
pub use failure::Failure;
pub use input::InputKind;
pub use motion::Clock;
pub use operations::{Carrier, OPERATIONS, Operation};
pub use outbox::{HttpRequest, Link, Outbox, Output};
pub use plane::{PlaneReason, PlaneState, Uplink};
pub use prediction::Reconciliation;
pub use queue::Batch;
pub use session::{Input, Session};
pub use settings::{Settings, Switch};
pub use status::{ConnectionState, Status};
pub use tokens::Tokens;
pub use wire::{Decoder, Inbound, Malformed, Source};
