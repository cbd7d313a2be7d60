//! A multiplayer client SDK.

#![warn(missing_docs)]

pub mod asobi;
mod error;
#[doc(hidden)]
pub mod net;
pub mod value;
pub mod world;

pub use error::{Error, ErrorKind, Result};
