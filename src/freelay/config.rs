//! The protocol's settings.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use zeroize::Zeroizing;

use super::{IceServer, MAX_DELIVERED_BYTES};
use crate::{Error, Result};

/// A budget that refills evenly and holds one second's worth. Zero is no limit.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RateLimit {
    /// Messages a second.
    pub max_publishes_per_sec: u32,
    /// Bytes of MQTT payload a second.
    pub max_bytes_per_sec: u32,
}

impl RateLimit {
    pub(super) fn is_enabled(self) -> bool {
        self != Self::default()
    }
}

/// The settings of an [`Engine`](super::Engine).
#[derive(Clone)]
pub struct Config {
    /// Names the game. Only clients with the same id meet.
    pub app_id: String,
    /// The user name for the broker, or nothing.
    pub broker_username: String,
    /// The password for the broker, or nothing.
    pub broker_password: Zeroizing<String>,
    /// Accepts every connection request. They are still reported.
    pub auto_accept_peers: bool,
    /// The QoS of reliable messages: 1, or 0 for no acknowledgement and no resending.
    pub reliable_qos: u8,
    /// How many reliable messages a second go to one channel or connection once a burst of half as many is spent.
    /// A broker acknowledges faster than its subscribers read, and drops what they fall behind by.
    pub reliable_per_sec: u32,
    /// How long either end waits for a session to become ready.
    pub handshake_timeout: Duration,
    /// How many reliable messages wait while the broker is away, before the oldest is dropped.
    pub offline_buffer_size: usize,
    /// The budget for everything that is published.
    pub outbound_limit: RateLimit,
    /// How many reliable messages wait for `outbound_limit`, before the oldest is dropped.
    pub max_queued_reliable: usize,
    /// The budget for each sender's messages and requests. What exceeds it is dropped.
    pub inbound_limit_per_peer: RateLimit,
    /// How far a peer's clock may be from this one. Two minutes are always allowed.
    pub max_clock_skew: Duration,
    /// Whether a new connection may go direct, which shows this machine's addresses to its peer.
    pub rtc_enabled: bool,
    /// The STUN and TURN servers of a new connection. Without any, only a peer that is directly reachable goes direct.
    pub ice_servers: Arc<[IceServer]>,
    /// The one local address to use for WebRTC, in place of each interface's.
    pub rtc_local_address: Option<IpAddr>,
    /// Whether to announce and use the delivery extension. Without it, this client does only what the Godot addon does.
    pub delivery_extension: bool,
    /// The memory for rejoining long messages, across all connections. A sender waits until there is room.
    pub max_rejoin_bytes: usize,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            app_id: String::new(),
            broker_username: String::new(),
            broker_password: Zeroizing::default(),
            auto_accept_peers: false,
            reliable_qos: 1,
            reliable_per_sec: 1000,
            handshake_timeout: Duration::from_secs(10),
            offline_buffer_size: 1024,
            outbound_limit: RateLimit::default(),
            max_queued_reliable: 1024,
            inbound_limit_per_peer: RateLimit::default(),
            max_clock_skew: Duration::from_hours(6),
            rtc_enabled: true,
            ice_servers: Arc::default(),
            rtc_local_address: None,
            delivery_extension: true,
            max_rejoin_bytes: 64 << 20,
        }
    }
}

impl Config {
    pub(super) fn check(&self) -> Result<()> {
        let (name, password) = (&self.broker_username, &self.broker_password);
        IceServer::check(&self.ice_servers, "ice_servers")?;
        let day = Duration::from_hours(24);
        let faults = [
            (self.app_id.is_empty(), "app_id is empty; set it to the name that all of the game's clients share"),
            (self.reliable_qos > 1, "reliable_qos must be 0 or 1"),
            (self.reliable_per_sec == 0, "reliable_per_sec must be at least 1"),
            (name.is_empty() && !password.is_empty(), "MQTT allows no broker_password without a broker_username"),
            (name.contains('\0'), "broker_username may not hold a NUL character"),
            (name.len().max(password.len()) > 65_535, "broker_username and broker_password may each be 65,535 bytes"),
            (self.handshake_timeout.is_zero(), "the handshake timeout must be above zero"),
            (self.handshake_timeout > day, "the handshake timeout may be a day at most"),
            (self.max_clock_skew > 2 * day, "the largest clock skew may be two days at most"),
            (self.max_rejoin_bytes < MAX_DELIVERED_BYTES, "max_rejoin_bytes must hold the largest message, 16 MiB"),
            (
                self.rtc_local_address.is_some_and(|address| address.is_unspecified()),
                "rtc_local_address must be one interface's address; leave it empty to use them all",
            ),
        ];
        faults.into_iter().find(|&(found, _)| found).map_or(Ok(()), |(_, fault)| Err(Error::argument(fault)))
    }
}
