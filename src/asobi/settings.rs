//! A session's settings.

use std::time::Duration;

/// How a session behaves.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Settings {
    /// Asks for binary ticks, which round floats to f32 and wrap integers to i32. Off by default.
    pub binary_wire: bool,
    /// Asks for positions over UDP, and so for the binary wire too. Off by default.
    pub datagram: bool,
    /// Sends world input over UDP while the plane is active. Off by default.
    pub udp_input: bool,
    /// Gives each `world.tick` as an event too. Off by default.
    pub raw_ticks: bool,
    /// How long a request may take. 15 s by default.
    pub request_timeout: Duration,
    /// How long a removal waits for the add of a zone crossing. 100 ms by default.
    pub crossing_wait: Duration,
    /// How often a lost connection is tried before giving up. 25 by default, which is about two minutes.
    pub reconnect_attempts: u32,
    /// How many bytes of messages may wait for a poll before more are dropped. 32 MiB by default.
    pub max_queued_bytes: usize,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            binary_wire: false,
            datagram: false,
            udp_input: false,
            raw_ticks: false,
            request_timeout: Duration::from_secs(15),
            crossing_wait: Duration::from_millis(100),
            reconnect_attempts: 25,
            max_queued_bytes: 32 << 20,
        }
    }
}

/// A setting that can change while the client runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Switch {
    /// The binary wire, from the next connection on.
    BinaryWire = 1,
    /// The datagram plane. Turning it on also tries again after it gave up.
    Datagram = 2,
    /// World input by UDP. Turning it on also tries again after it returned to the WebSocket.
    UdpInput = 3,
    /// Raw tick events. They start with a made-up keyframe of each zone.
    RawTicks = 4,
}

impl Switch {
    pub(crate) fn numbered(number: u64) -> Option<Self> {
        [Self::BinaryWire, Self::Datagram, Self::UdpInput, Self::RawTicks].into_iter().find(|&it| it as u64 == number)
    }
}
