//! The safe Rust API: each client joins a protocol to the network, and owns its thread and its events.

#[cfg(feature = "asobi")]
mod asobi;
#[cfg(feature = "freelay")]
mod freelay;
mod runner;

#[cfg(feature = "asobi")]
pub use asobi::{AsobiClient, AsobiConfig, DeviceCredentials};
#[cfg(feature = "freelay")]
pub use freelay::{ChannelView, ConnectionView, FreelayClient, FreelayConfig, FreelayView, SessionState};
pub(crate) use runner::panic_error;

use crate::net::{NetError, NetErrorKind};
use crate::{Error, ErrorKind, Result};

impl From<NetError> for Error {
    fn from(error: NetError) -> Self {
        let kind = match error.kind {
            NetErrorKind::Address => ErrorKind::InvalidArgument,
            NetErrorKind::Timeout => ErrorKind::Timeout,
            NetErrorKind::Certificate => ErrorKind::Certificate,
            NetErrorKind::Upgrade | NetErrorKind::Protocol => ErrorKind::Protocol,
            NetErrorKind::TooLarge => ErrorKind::Limit,
            NetErrorKind::Lookup | NetErrorKind::Connect | NetErrorKind::Tls | NetErrorKind::Io => ErrorKind::Network,
        };
        Self::new(kind, error.message)
    }
}

/// Bytes from the system's random source.
fn random_bytes<const N: usize>() -> Result<[u8; N]> {
    let mut bytes = [0; N];
    getrandom::fill(&mut bytes).map_err(|error| Error::new(ErrorKind::System, format!("no random bytes: {error}")))?;
    Ok(bytes)
}
