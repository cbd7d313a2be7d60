//! What the event loop and every kind of link know of each other.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use mio::event::{Event, Source};
use mio::{Interest, Registry, Token};

use super::lookup::Resolver;
use super::transport::Transport;
use super::{NetError, NetErrorKind, NetEvent};

/// How many sockets one link may have at once, while it races a host's addresses.
pub(super) const SLOTS: usize = 16;

/// Names a link. An id is never used twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct LinkId(pub(super) usize);

impl LinkId {
    pub(super) fn token(self, slot: usize) -> Token {
        Token(self.0.wrapping_mul(SLOTS) + slot)
    }

    /// The link and the slot that a token stands for.
    pub(super) fn of_token(token: Token) -> (Self, usize) {
        (Self(token.0 / SLOTS), token.0 % SLOTS)
    }
}

/// Bytes waiting for a socket.
pub(super) type Outbox = VecDeque<u8>;

/// Takes a link's events.
pub(super) type Emit<'a> = &'a mut dyn FnMut(NetEvent<'_>);

/// What the caller sends.
#[derive(Clone, Copy)]
pub(super) enum Outgoing<'a> {
    Text(&'a str),
    Binary(&'a [u8]),
    Datagram(SocketAddr, &'a [u8]),
    Ping,
}

impl<'a> Outgoing<'a> {
    pub fn payload(self) -> &'a [u8] {
        match self {
            Self::Text(text) => text.as_bytes(),
            Self::Binary(bytes) | Self::Datagram(_, bytes) => bytes,
            Self::Ping => &[],
        }
    }
}

/// What all links share.
pub(super) struct Shared {
    pub poll: mio::Poll,
    pub resolver: Resolver,
    pub tls: Arc<rustls::ClientConfig>,
    pub connect_timeout: Duration,
    pub max_message_bytes: usize,
}

impl Shared {
    pub const INTEREST: Interest = Interest::READABLE.add(Interest::WRITABLE);

    pub fn registry(&self) -> &Registry {
        self.poll.registry()
    }

    pub fn watch(&self, socket: &mut impl Source, token: Token) -> std::io::Result<()> {
        self.registry().register(socket, token, Self::INTEREST)
    }

    /// When a link that starts now must be open.
    pub fn open_deadline(&self) -> Option<Instant> {
        Instant::now().checked_add(self.connect_timeout)
    }

    pub fn timed_out(&self, waiting_for: &str) -> NetError {
        let limit = self.connect_timeout;
        let message = format!("timed out after {limit:?} (connect_timeout) waiting for {waiting_for}");
        NetError::new(NetErrorKind::Timeout, message)
    }
}

/// What a socket can do. mio reports only changes, so this holds until a call would block.
#[derive(Clone, Copy)]
pub(super) struct Readiness {
    pub readable: bool,
    pub writable: bool,
}

impl Readiness {
    /// For a new socket: trying is the way to find out.
    pub const UNTRIED: Self = Self { readable: true, writable: true };

    pub fn note(&mut self, event: &Event) {
        self.readable |= event.is_readable() || event.is_read_closed() || event.is_error();
        self.writable |= event.is_writable() || event.is_write_closed() || event.is_error();
    }
}

/// Whether a link goes on after a turn.
pub(super) enum Fate {
    Alive,
    Over,
    /// Over, leaving a connection that can carry another HTTP request.
    Reusable(Box<Transport>),
}

/// A link as the event loop drives it.
pub(super) trait Link: Send {
    /// Queues a message.
    fn send(&mut self, _message: Outgoing<'_>) {}

    /// How many bytes are queued.
    fn unsent_bytes(&self) -> usize {
        0
    }

    /// Moves to the host's next address, if this kind of link can.
    fn next_address(&mut self, _shared: &Shared) {}

    /// Starts a silent, graceful end. Returns whether the link needs more turns for it.
    fn close(&mut self) -> bool {
        false
    }

    /// Whether the link is closing and has bytes left to write.
    fn is_draining(&self) -> bool {
        false
    }

    /// Writes a bounded amount of what is queued. Returns whether the queue got shorter.
    fn flush(&mut self) -> bool {
        false
    }

    /// When the link next needs a turn even if its sockets stay quiet.
    fn due(&self, _now: Instant) -> Option<Instant> {
        None
    }

    /// Notes an event on one of the link's sockets.
    fn note(&mut self, _slot: usize, _event: &Event) {}

    /// Does a bounded amount of work, reading through `scratch`.
    fn advance(&mut self, shared: &Shared, now: Instant, scratch: &mut [u8], emit: Emit) -> Fate;
}
