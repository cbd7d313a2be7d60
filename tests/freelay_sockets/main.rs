//! The Freelay client on real sockets, against the sandbox's broker.

mod addresses;
mod client;
mod diagnostics;
#[cfg(feature = "webrtc")]
mod direct;
mod player;
mod profiles;
mod scenarios;

use tickwire_sandbox::broker::Broker;

scenarios::all!(Broker,);
