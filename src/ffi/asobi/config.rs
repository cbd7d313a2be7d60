//! An Asobi client's settings in their C form.

use std::time::Duration;

use crate::asobi::Settings;
use crate::ffi::out::Zeroable;
use crate::ffi::sized::assign;
use crate::ffi::text::tickwire_text;
use crate::net::NetConfig;
use crate::{AsobiConfig, Result};

/// The settings of a `tickwire_asobi`. Zero it, then set `size` and `url`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickwire_asobi_config {
    /// `sizeof(tickwire_asobi_config)`.
    pub size: u32,
    /// Asks for positions over UDP, and so for the binary wire too.
    pub datagram: bool,
    /// Asks for binary ticks, which round floats to 32 bits and wrap integers to 32 bits.
    pub binary_wire: bool,
    /// Sends world input over UDP while the plane is active.
    pub udp_input: bool,
    /// Gives each `world.tick` as an event too.
    pub raw_ticks: bool,
    /// The server, such as "https://game.example.com" or "http://localhost:8084". A path is taken as a prefix.
    pub url: tickwire_text,
    /// PEM certificates to trust beside the built-in public roots.
    pub ca_pem: tickwire_text,
    /// How long a request may take. The default is 15,000.
    pub request_timeout_ms: u32,
    /// How long a removal waits for the add of a zone crossing. The default is 100, and a negative number is no wait.
    pub crossing_wait_ms: i32,
    /// How often a lost connection is tried before giving up. The default is 25, and a negative number is never.
    pub reconnect_attempts: i32,
    /// The largest message or reply to accept. The default is 16 MiB.
    pub max_message_bytes: u32,
    /// How many bytes of messages may wait for a poll before more are dropped. The default is 32 MiB.
    pub max_queued_bytes: u32,
    /// Does the I/O inside your calls, with no thread. You must then poll at least every few seconds.
    pub no_thread: bool,
    /// Records the session, without its secrets, in a new file at this path. A file that exists is refused.
    pub record_path: tickwire_text,
    /// Plays this recording at its own pace, with its own settings, in place of a server. `url` may be empty. Requests,
    /// waits, input, tokens and switches then give `TICKWIRE_ERROR_INVALID_STATE`: the recorded ones are played.
    pub replay_path: tickwire_text,
}

unsafe impl Zeroable for tickwire_asobi_config {}

impl tickwire_asobi_config {
    pub(super) unsafe fn convert(&self) -> Result<AsobiConfig> {
        let Self { binary_wire, datagram, udp_input, raw_ticks, .. } = *self;
        let mut settings = Settings { binary_wire, datagram, udp_input, raw_ticks, ..Settings::default() };
        let mut net =
            NetConfig { ca_pem: unsafe { self.ca_pem.bytes("config.ca_pem") }?.to_vec(), ..Default::default() };
        assign(&mut settings.request_timeout, self.request_timeout_ms, Duration::from_millis);
        assign(&mut settings.crossing_wait, self.crossing_wait_ms, Duration::from_millis);
        assign(&mut settings.reconnect_attempts, self.reconnect_attempts, |count| count as u32);
        assign(&mut settings.max_queued_bytes, self.max_queued_bytes, |bytes| bytes as usize);
        assign(&mut net.max_message_bytes, self.max_message_bytes, |bytes| bytes as usize);
        Ok(AsobiConfig {
            url: unsafe { self.url.str("config.url") }?.to_owned(),
            settings,
            net,
            no_thread: self.no_thread,
            record_path: unsafe { self.record_path.str("config.record_path") }?.to_owned(),
            replay_path: unsafe { self.replay_path.str("config.replay_path") }?.to_owned(),
        })
    }
}
