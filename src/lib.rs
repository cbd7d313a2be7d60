//! A multiplayer client SDK. [`AsobiClient`] plays on an Asobi server; the C API in `include/tickwire.h` wraps it.

#![warn(missing_docs)]

#[cfg(feature = "asobi")]
pub mod asobi;
mod client;
mod error;
mod ffi;
#[cfg(feature = "freelay")]
pub mod freelay;
#[doc(hidden)]
pub mod net;
pub mod value;
#[cfg(feature = "asobi")]
pub mod world;

#[cfg(feature = "asobi")]
pub use client::{AsobiClient, AsobiConfig, DeviceCredentials};
pub use error::{Error, ErrorKind, Result};
pub use net::NetConfig;
