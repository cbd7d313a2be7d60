//! Local stand-ins for the servers that Tickwire talks to.

pub mod asobi;
pub mod broker;
pub mod stream;
pub mod tls;

pub use asobi::{Config, Sandbox};
