//! An Asobi client's settings, and its server's address.

use crate::asobi::Settings;
use crate::net::{Address, NetConfig, Scheme};
use crate::{Error, Result};

/// Everything about an [`AsobiClient`](crate::AsobiClient) that is fixed when it is made.
#[derive(Clone, Default)]
pub struct AsobiConfig {
    /// The server, such as `https://game.example.com` or `http://localhost:8084`. A path is taken as a prefix.
    pub url: String,
    /// How the session behaves.
    pub settings: Settings,
    /// Certificates to trust, and the network's limits.
    pub net: NetConfig,
    /// Does the I/O inside the game's calls, with no thread. The game must then poll at least every few seconds.
    pub no_thread: bool,
    /// Records the session, without its secrets, in a new file at this path. A file that exists is refused.
    pub record_path: String,
    /// Plays this recording at its own pace, with its own settings, in place of a server. Requests, waits, input,
    /// tokens and switches are then refused: the recorded ones are played instead.
    pub replay_path: String,
}

impl AsobiConfig {
    /// The defaults, for this server.
    pub fn new(url: impl Into<String>) -> Self {
        Self { url: url.into(), ..Self::default() }
    }
}

/// The server's origin and path prefix. People paste the socket's address and the API's too.
pub(super) fn parse_server(url: &str) -> Result<(Address, String)> {
    let address = Address::parse(url).map_err(|error| Error::argument(format!("url: {error}")))?;
    if matches!(address.scheme(), Scheme::Mqtt | Scheme::Mqtts) {
        return Err(Error::argument("url: an Asobi server's address starts with https:// or http://"));
    }
    if address.query().is_some_and(|query| !query.is_empty()) {
        return Err(Error::argument("url: an Asobi server's address has no query: remove the ? and what follows"));
    }
    let path = address.path().trim_end_matches('/');
    let own = ["/ws", "/api/v1"].into_iter().find(|own| path.to_ascii_lowercase().ends_with(own));
    let prefix = path[..path.len() - own.map_or(0, str::len)].to_owned();
    Ok((address, prefix))
}
