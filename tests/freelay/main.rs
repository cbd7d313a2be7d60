//! The Freelay protocol on virtual time, through the sandbox's broker.

mod bad_frames;
#[path = "../support/capped.rs"]
mod capped;
mod channels;
mod clocks;
mod delivery;
#[cfg(feature = "webrtc")]
mod direct;
mod hostile;
mod limits;
mod link;
mod sessions;
mod sim;
#[cfg(feature = "webrtc")]
mod storms;
