//! A Freelay client's settings in their C form.

use std::time::Duration;

use super::direct::{ice_servers, tickwire_ice_server};
use super::profile::tickwire_profile;
use crate::ffi::out::Zeroable;
use crate::ffi::sized::assign;
use crate::ffi::text::{array, tickwire_text};
use crate::freelay::RateLimit;
use crate::{Error, FreelayConfig, Result};

/// A budget that refills evenly and holds one second's worth. Zero is no limit.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickwire_rate_limit {
    /// Messages a second.
    pub max_publishes_per_sec: u32,
    /// Bytes of MQTT payload a second.
    pub max_bytes_per_sec: u32,
}

impl From<tickwire_rate_limit> for RateLimit {
    fn from(limit: tickwire_rate_limit) -> Self {
        Self { max_publishes_per_sec: limit.max_publishes_per_sec, max_bytes_per_sec: limit.max_bytes_per_sec }
    }
}

/// The settings of a `tickwire_freelay`. Zero it, then set `size`, `app_id` and the brokers.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickwire_freelay_config {
    /// `sizeof(tickwire_freelay_config)`.
    pub size: u32,
    /// Accepts every connection request. They are still reported.
    pub auto_accept_peers: bool,
    /// Sends and receives bytes as they are, instead of Godot Variants. Both ends must agree.
    pub raw_payloads: bool,
    /// Does the I/O and the cryptography inside your calls, with no thread. You must then poll every few seconds.
    pub no_thread: bool,
    /// Names the game. Only clients with the same id meet.
    pub app_id: tickwire_text,
    /// The brokers to try, in order, such as "wss://broker.example.com:8884/mqtt" or "mqtt://localhost".
    pub broker_urls: *const tickwire_text,
    /// How many. There is no default broker.
    pub broker_url_count: usize,
    /// The user name for the brokers.
    pub broker_username: tickwire_text,
    /// The password for the brokers.
    pub broker_password: tickwire_text,
    /// PEM certificates to trust beside the built-in public roots.
    pub ca_pem: tickwire_text,
    /// The player's identity, which is copied. The default is a new one.
    pub profile: *const tickwire_profile,
    /// The QoS of reliable messages. The default is 1, and a negative number is QoS 0: no acknowledgement or resending.
    pub reliable_qos: i32,
    /// How many reliable messages a second go to one channel or connection after a burst of half as many. The default
    /// is 1,000, which a broker's queues for slower subscribers can take.
    pub reliable_per_sec: u32,
    /// How long either end waits for a session to become ready. The default is 10,000.
    pub handshake_timeout_ms: u32,
    /// How many reliable messages wait while the broker is away. The default is 1,024, and a negative number is none.
    pub offline_buffer_size: i32,
    /// The budget for everything that is published.
    pub outbound_limit: tickwire_rate_limit,
    /// The budget for each sender's messages and requests. What exceeds it is dropped.
    pub inbound_limit_per_peer: tickwire_rate_limit,
    /// How many reliable messages wait for `outbound_limit`. The default is 1,024.
    pub max_queued_reliable: u32,
    /// How far a peer's clock may be off. The default is 21,600, and a negative number allows only two minutes.
    pub max_clock_skew_s: i32,
    /// How many bytes of messages may wait for a poll before more are dropped, or Tickwire peers are told to wait. The
    /// default is 32 MiB.
    pub max_queued_bytes: u32,
    /// The largest WebSocket message to take from a broker. The default is 16 MiB.
    pub max_message_bytes: u32,
    /// The STUN and TURN servers for WebRTC. There is none by default, so that only peers that can reach each other's
    /// own addresses go direct.
    pub ice_servers: *const tickwire_ice_server,
    /// How many.
    pub ice_server_count: usize,
    /// The one local IP address to use for WebRTC, such as "127.0.0.1". The default is each interface's.
    pub rtc_local_address: tickwire_text,
    /// The memory for rejoining long messages, across all connections. The default is 64 MiB, and the least 16 MiB.
    pub max_rejoin_bytes: u32,
    /// Keeps new connections on the relay, so that their peers are never shown this machine's addresses.
    pub no_rtc: bool,
}

unsafe impl Zeroable for tickwire_freelay_config {}

impl tickwire_freelay_config {
    pub(super) unsafe fn convert(&self) -> Result<FreelayConfig> {
        let urls = unsafe { array(self.broker_urls, self.broker_url_count, "config.broker_urls") }?;
        let urls = urls.iter().map(|url| unsafe { url.str("config.broker_urls") }).collect::<Result<Vec<_>>>()?;
        let mut config = FreelayConfig::new(unsafe { self.app_id.str("config.app_id") }?, urls);
        let settings = &mut config.settings;
        unsafe {
            config.profile = self.profile.as_ref().map(|profile| profile.0.clone());
            config.net.ca_pem = self.ca_pem.bytes("config.ca_pem")?.to_vec();
            settings.broker_username = self.broker_username.str("config.broker_username")?.to_owned();
            settings.broker_password = self.broker_password.str("config.broker_password")?.to_owned().into();
            settings.ice_servers = ice_servers(self.ice_servers, self.ice_server_count, "config.ice_servers")?.into();
        }
        let local_address = unsafe { self.rtc_local_address.str("config.rtc_local_address") }?.trim();
        if !local_address.is_empty() {
            let not_one =
                |_| Error::argument("rtc_local_address is not an IP address, such as 192.168.1.7, with no port");
            settings.rtc_local_address = Some(local_address.trim_matches(['[', ']']).parse().map_err(not_one)?);
        }
        settings.rtc_enabled = !self.no_rtc;
        (config.raw_payloads, config.no_thread) = (self.raw_payloads, self.no_thread);
        settings.auto_accept_peers = self.auto_accept_peers;
        settings.outbound_limit = self.outbound_limit.into();
        settings.inbound_limit_per_peer = self.inbound_limit_per_peer.into();
        assign(&mut settings.reliable_qos, self.reliable_qos, |qos| qos.min(2) as u8);
        assign(&mut settings.reliable_per_sec, self.reliable_per_sec, |rate| rate as u32);
        assign(&mut settings.handshake_timeout, self.handshake_timeout_ms, Duration::from_millis);
        assign(&mut settings.offline_buffer_size, self.offline_buffer_size, |count| count as usize);
        assign(&mut settings.max_queued_reliable, self.max_queued_reliable, |count| count as usize);
        assign(&mut settings.max_clock_skew, self.max_clock_skew_s, Duration::from_secs);
        assign(&mut settings.max_rejoin_bytes, self.max_rejoin_bytes, |bytes| bytes as usize);
        assign(&mut config.max_queued_bytes, self.max_queued_bytes, |bytes| bytes as usize);
        assign(&mut config.net.max_message_bytes, self.max_message_bytes, |bytes| bytes as usize);
        Ok(config)
    }
}
