//! The Freelay protocol on virtual time, through the sandbox's broker.

mod channels;
mod clocks;
mod hostile;
mod limits;
mod link;
mod sessions;
mod sim;
