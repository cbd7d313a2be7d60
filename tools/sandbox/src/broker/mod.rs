//! A small MQTT 3.1.1 broker: QoS 0 and 1, retained messages, Last Wills and passwords, with clean sessions only.
//!
//! [`Server`] is the behaviour alone, for virtual time. [`Broker`] runs it on loopback sockets.

mod connection;
mod server;
mod shell;
mod subscriptions;

pub use server::{ClientId, Message, Output, Server, Settings};
pub use shell::{Broker, Transport};
