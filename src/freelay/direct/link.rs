//! What the engine, its caller and a WebRTC stack know of each other.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use bytes::BytesMut;

use crate::freelay::cipher::FrameType;

/// Names one attempt at a direct link, and the link that comes of it. It is never used twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DirectId(pub(super) u64);

/// What the caller must do for a direct link.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SocketAction {
    /// Open a UDP socket on this local address, or on each, and answer with [`SocketEvent::Bound`].
    Bind(Option<IpAddr>),
    /// Look a server up, and answer with [`SocketEvent::Resolved`].
    Resolve {
        /// To be given back.
        server: usize,
        /// Its name or address.
        host: String,
        /// Its port.
        port: u16,
    },
    /// Send a datagram.
    Send {
        /// The address of one of the link's sockets.
        from: SocketAddr,
        /// Where it goes.
        to: SocketAddr,
        /// The datagram.
        bytes: BytesMut,
    },
    /// Close the link's sockets, and forget its lookups.
    Release,
}

/// What the caller reports for a direct link.
#[derive(Clone, Debug)]
pub enum SocketEvent<'a> {
    /// The addresses of the new sockets, or why there is none.
    Bound(Result<Vec<SocketAddr>, String>),
    /// The addresses of this server, or why there is none.
    Resolved(usize, Result<Vec<SocketAddr>, String>),
    /// A datagram came.
    Received {
        /// Its sender.
        from: SocketAddr,
        /// The address of the socket.
        to: SocketAddr,
        /// The datagram.
        bytes: &'a [u8],
    },
}

/// A data channel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::freelay) enum Lane {
    Reliable,
    Unreliable,
    Extension,
}

/// How a link begins.
pub(super) enum Role<'a> {
    Offer { with_extension: bool },
    Answer { offer: &'a [u8] },
}

pub(super) enum Output {
    Socket(SocketAction),
    /// A frame for the peer, to go through the session.
    Signal(FrameType, Vec<u8>),
    /// `fl-r` and `fl-u` are both open.
    Opened {
        through_turn: bool,
    },
    Message(Lane, BytesMut),
    /// The link is of no more use, for this reason.
    Failed(String),
}

/// One peer connection. After any call, take everything from `poll`.
pub(super) trait Stack: Send {
    fn handle_socket(&mut self, now: Duration, event: SocketEvent<'_>);

    /// Takes an answer or a candidate.
    fn handle_signal(&mut self, now: Duration, kind: FrameType, body: &[u8]);

    fn handle_timeout(&mut self, now: Duration);

    fn awaits_answer(&self) -> bool;

    fn is_open(&self, lane: Lane) -> bool;

    fn send(&mut self, now: Duration, lane: Lane, message: &[u8]);

    /// How many of a lane's bytes the peer's stack has yet to acknowledge.
    fn outstanding(&mut self, lane: Lane) -> usize;

    /// Tells the peer and the TURN servers that this is the end.
    fn close(&mut self, now: Duration);

    fn poll(&mut self, now: Duration) -> Option<Output>;

    fn deadline(&mut self) -> Option<Duration>;
}
