//! A multiplayer client SDK. [`AsobiClient`] plays on an Asobi server, and [`FreelayClient`] without a server,
//! through an MQTT broker. The C API in `include/tickwire.h` wraps both.

#![warn(missing_docs)]

#[cfg(feature = "asobi")]
pub mod asobi;
mod client;
mod diagnostics;
mod error;
#[doc(hidden)]
pub mod ffi;
#[cfg(feature = "freelay")]
pub mod freelay;
#[doc(hidden)]
pub mod net;
pub mod value;
#[cfg(feature = "asobi")]
pub mod world;

#[cfg(feature = "asobi")]
pub use client::{AsobiClient, AsobiConfig, DeviceCredentials};
#[cfg(feature = "freelay")]
pub use client::{ChannelView, ConnectionView, FreelayClient, FreelayConfig, FreelayView, SessionState};
pub use diagnostics::{LogLevel, LogLine, Statistics, Traffic};
pub use error::{Error, ErrorKind, Result};
pub use net::{LinkConditions, NetConfig};
