//! A stand-in for an Asobi server and its UDP gateway.
//!
//! [`Server`] is the whole behaviour, with no I/O and on virtual time. [`Sandbox`] puts one on
//! loopback sockets.

mod auth;
mod broadcast;
mod chat;
mod config;
mod control;
mod economy;
mod gateway;
mod inspect;
mod lobby;
mod matches;
mod network;
mod players;
mod records;
mod refusal;
mod rest;
mod rpc;
mod schedule;
mod server;
mod session;
mod shell;
pub mod wire;
mod world;
mod zone;

pub use config::{Config, Faults, Gateway, MatchMode, Mode};
pub use inspect::{Counters, LogEntry, Truth};
pub use network::{DROPPED, Output, SocketId, Switches};
pub use server::Server;
pub use shell::Sandbox;
