//! Recordings: everything that drove a session, from which another [`Session`](super::Session) does the same.
//!
//! A [`Step`] becomes a [`Record`] at once and cheaply. A [`Scrubber`] then takes the secrets out of it, on the way to
//! the file. docs/debugging.md describes the format.

mod format;
mod scrub;
mod step;

pub(crate) use format::{HEADER_BYTES, Header, LENGTH_BYTES, Record};
pub(crate) use scrub::Scrubber;
pub(crate) use step::{Arrival, Step};
