//! The Asobi client on real loopback sockets. The tests in `any_server` use the server that `TICKWIRE_LIVE_URL` names,
//! if it is set, and the others always use the sandbox.

#[path = "../support/mod.rs"]
mod support;

mod addresses;
mod any_server;
mod faults;
mod player;
mod recording;
mod recording_files;
