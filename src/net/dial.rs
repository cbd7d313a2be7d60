//! From a host's name to a connected TCP socket, racing its addresses (RFC 8305).

use std::io;
use std::net::SocketAddr;
use std::time::{Duration, Instant};

use mio::net::TcpStream;

use super::address::Endpoint;
use super::link::{LinkId, SLOTS, Shared};
use super::lookup::Lookup;
use super::{NetError, NetErrorKind};

/// How long an address has to itself before the next one is tried beside it.
const STAGGER: Duration = Duration::from_millis(250);

struct Attempt {
    slot: usize,
    address: SocketAddr,
    socket: TcpStream,
    has_news: bool,
}

impl Attempt {
    /// Whether the socket has connected. The answer holds only after an event on it.
    fn is_connected(&self) -> io::Result<bool> {
        if let Some(error) = self.socket.take_error()? {
            return Err(error);
        }
        match self.socket.peer_addr() {
            Ok(_) => self.socket.set_nodelay(true).map(|()| true),
            Err(error) if error.kind() == io::ErrorKind::NotConnected => Ok(false),
            Err(error) => Err(error),
        }
    }
}

/// A connection being made.
pub(super) struct Dialer {
    link: LinkId,
    lookup: Option<Lookup>,
    untried: std::iter::Enumerate<std::vec::IntoIter<SocketAddr>>,
    attempts: Vec<Attempt>,
    next_attempt_at: Instant,
    refusals: Vec<String>,
}

impl Dialer {
    pub fn start(shared: &Shared, link: LinkId, endpoint: &Endpoint) -> Self {
        Self {
            link,
            lookup: Some(shared.resolver.start(endpoint)),
            untried: Vec::new().into_iter().enumerate(),
            attempts: Vec::new(),
            next_attempt_at: Instant::now(),
            refusals: Vec::new(),
        }
    }

    pub fn waiting_for(&self) -> &'static str {
        match self.lookup {
            Some(_) => Lookup::WAITING_FOR,
            None => "the connection",
        }
    }

    pub fn due(&self) -> Option<Instant> {
        (self.untried.len() > 0).then_some(self.next_attempt_at)
    }

    pub fn note(&mut self, slot: usize) {
        for attempt in &mut self.attempts {
            attempt.has_news |= attempt.slot == slot;
        }
    }

    /// The first socket to connect, already registered for the link.
    pub fn poll(&mut self, shared: &Shared, now: Instant) -> Result<Option<TcpStream>, NetError> {
        if let Some(lookup) = &self.lookup {
            let Some(addresses) = lookup.poll()? else {
                return Ok(None);
            };
            self.untried = addresses.into_iter().enumerate();
            self.next_attempt_at = now;
            self.lookup = None;
        }
        while let Some(index) = self.attempts.iter().position(|attempt| attempt.has_news) {
            let mut attempt = self.attempts.remove(index);
            attempt.has_news = false;
            match attempt.is_connected() {
                Ok(true) => return Ok(Some(attempt.socket)),
                Ok(false) => self.attempts.push(attempt),
                Err(error) => self.refused(attempt.address, &error, now),
            }
        }
        while now >= self.next_attempt_at
            && let Some((index, address)) = self.untried.next()
        {
            match self.attempt(shared, index % SLOTS, address) {
                Ok(()) => self.next_attempt_at = now + STAGGER,
                Err(error) => self.refused(address, &error, now),
            }
        }
        if self.attempts.is_empty() {
            let message = format!("cannot connect to {}", self.refusals.join(", or to "));
            return Err(NetError::new(NetErrorKind::Connect, message));
        }
        Ok(None)
    }

    fn attempt(&mut self, shared: &Shared, slot: usize, address: SocketAddr) -> io::Result<()> {
        self.attempts.retain(|old| old.slot != slot);
        let mut socket = TcpStream::connect(address)?;
        shared.watch(&mut socket, self.link.token(slot))?;
        self.attempts.push(Attempt { slot, address, socket, has_news: false });
        Ok(())
    }

    fn refused(&mut self, address: SocketAddr, error: &io::Error, now: Instant) {
        self.refusals.push(format!("{address}: {error}"));
        self.next_attempt_at = now;
    }
}
