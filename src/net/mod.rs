//! Sockets: HTTP, WebSocket, byte streams and datagrams on one event loop.
//!
//! [`Net`] owns every link. Its calls only queue work; [`Net::turn`] writes, waits and reports.
//! Nothing blocks but that wait, and nothing here knows the protocols that ride on the links.

mod address;
mod datagram;
mod dial;
mod error;
mod exchange;
mod link;
mod lookup;
mod pool;
mod port;
mod reactor;
mod simulator;
mod talk;
mod tap;
mod tcp;
mod tls;
/// cbindgen:ignore
mod transport;
mod upgrade;
mod websocket;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

pub use address::{Address, AddressError, Scheme};
pub use error::{NetError, NetErrorKind};
pub use link::LinkId;
pub use lookup::Resolve;
#[cfg(feature = "webrtc")]
pub use port::local_addresses;
pub use reactor::{Net, Waker};
pub use simulator::{Delivery, Direction, LinkConditions, LinkSimulator};
pub use tap::NetMonitor;

/// The settings of a [`Net`].
#[derive(Clone)]
pub struct NetConfig {
    /// PEM certificates to trust beside the built-in public roots.
    pub ca_pem: Vec<u8>,
    /// The largest WebSocket message or HTTP body to accept from a peer.
    pub max_message_bytes: usize,
    /// The time allowed for the name lookup, the connection, TLS and the upgrade together.
    /// The wait for an HTTP response is not part of it: the caller aborts a request that is late.
    pub connect_timeout: Duration,
    /// Replaces the system's resolver.
    pub resolver: Option<Arc<dyn Resolve>>,
}

impl Default for NetConfig {
    fn default() -> Self {
        Self {
            ca_pem: Vec::new(),
            max_message_bytes: 16 << 20,
            connect_timeout: Duration::from_secs(10),
            resolver: None,
        }
    }
}

/// Something that happened on a link. `Response`, `Resolved`, `Closed` and `Failed` are its last event.
#[derive(Debug)]
pub enum NetEvent<'a> {
    /// A WebSocket, stream or datagram link is ready. HTTP requests do not report this.
    Opened {
        /// How many addresses the link can be aimed at: more than one only for datagrams.
        addresses: usize,
    },
    /// A WebSocket text message.
    Text(&'a str),
    /// A WebSocket binary message, some bytes of a stream, or one datagram.
    Binary(&'a [u8]),
    /// A datagram that came to a port from this address.
    Datagram(SocketAddr, &'a [u8]),
    /// The addresses that a lookup found, best first. There is at least one.
    Resolved(Vec<SocketAddr>),
    /// A WebSocket's peer is alive: a ping or part of a message arrived.
    Activity,
    /// A WebSocket pong.
    Pong,
    /// The answer to an HTTP request, whatever its status. Redirects are not followed.
    Response {
        /// The HTTP status.
        status: u16,
        /// The whole body.
        body: &'a [u8],
    },
    /// The peer closed the link.
    Closed {
        /// The code in the WebSocket close frame, if there was one.
        code: Option<u16>,
        /// The reason in the WebSocket close frame, or nothing.
        reason: &'a str,
    },
    /// The link could not be opened, or broke.
    Failed(NetError),
}
