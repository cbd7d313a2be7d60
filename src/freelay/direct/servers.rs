//! STUN and TURN servers, as a game names them.

use zeroize::Zeroizing;

use crate::{Error, Result};

const MAX_SERVERS: usize = 16;

/// A STUN or TURN server.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct IceServer {
    /// `stun:host` or `turn:host`, with a `:port` if it is not 3478.
    pub url: String,
    /// The user name for a TURN server.
    pub username: String,
    /// Its password.
    pub credential: Zeroizing<String>,
}

impl IceServer {
    /// A server that needs no password.
    pub fn new(url: &str) -> Self {
        Self { url: url.into(), ..Self::default() }
    }

    /// Refuses a list that cannot work, by cause. `setting` is its name.
    ///
    /// Providers list one server under several transports, so those over TCP or TLS are passed over if one is over UDP.
    pub fn check(servers: &[Self], setting: &str) -> Result<()> {
        if servers.len() > MAX_SERVERS {
            return Err(Error::limit(format!(
                "{setting} has {} entries, and the most is {MAX_SERVERS}",
                servers.len()
            )));
        }
        #[cfg(feature = "webrtc")]
        {
            let refuse =
                |index: usize, cause: &str| Error::argument(format!("{setting}, entry {}: {cause}", index + 1));
            let parse = |(index, server)| super::webrtc::Server::parse(server).map_err(|cause| refuse(index, cause));
            let servers = servers.iter().enumerate().map(parse).collect::<Result<Vec<_>>>()?;
            let has_udp = |needs_turn: bool| servers.iter().any(|it| it.is_udp && (it.is_turn || !needs_turn));
            if let Some(index) = servers.iter().position(|server| !has_udp(server.is_turn)) {
                return Err(refuse(index, "servers are reached by UDP only; add this one's stun: or turn: address"));
            }
        }
        Ok(())
    }
}
