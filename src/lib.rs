//! A multiplayer client SDK.

#![warn(missing_docs)]

mod error;
pub mod value;

pub use error::{Error, ErrorKind, Result};
