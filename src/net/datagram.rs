//! A link over a connected UDP socket.

use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::time::Instant;

use mio::event::Event;
use mio::net::UdpSocket;

use super::address::Endpoint;
use super::link::{Emit, Fate, Link, LinkId, Outgoing, Readiness, Shared};
use super::lookup::Lookup;
use super::{NetError, NetErrorKind, NetEvent};

/// The most that UDP carries over IPv4.
const MAX_DATAGRAM_BYTES: usize = 65_507;
const READS_PER_TURN: usize = 64;
/// Past either of these, a datagram is lost as it would be in a full router.
const MAX_QUEUED_BYTES: usize = 256 << 10;
const MAX_QUEUED_DATAGRAMS: usize = 4096;
/// A send can fail with the ICMP error of an earlier datagram, without sending its own.
const SEND_TRIES: usize = 3;

pub(super) struct DatagramLink {
    id: LinkId,
    endpoint: Endpoint,
    lookup: Option<Lookup>,
    open_by: Option<Instant>,
    /// The host's addresses, with the one in use first.
    addresses: Vec<SocketAddr>,
    socket: Option<UdpSocket>,
    ready: Readiness,
    /// The queued datagrams, end to end.
    queued: Vec<u8>,
    queued_lengths: Vec<usize>,
    send_error: Option<NetError>,
}

impl DatagramLink {
    pub fn start(shared: &Shared, id: LinkId, endpoint: Endpoint) -> Self {
        Self {
            id,
            lookup: Some(shared.resolver.start(&endpoint)),
            endpoint,
            open_by: shared.open_deadline(),
            addresses: Vec::new(),
            socket: None,
            ready: Readiness::UNTRIED,
            queued: Vec::new(),
            queued_lengths: Vec::new(),
            send_error: None,
        }
    }

    /// Moves to the first of the next `count` addresses that has a route.
    fn connect(&mut self, shared: &Shared, count: usize) -> io::Result<()> {
        let mut outcome = Ok(());
        for _ in 0..count {
            outcome = self.connect_to(shared, self.addresses[0]);
            if outcome.is_ok() {
                break;
            }
            self.addresses.rotate_left(1);
        }
        outcome
    }

    fn connect_to(&mut self, shared: &Shared, peer: SocketAddr) -> io::Result<()> {
        let mut socket = UdpSocket::bind(match peer {
            SocketAddr::V4(_) => (Ipv4Addr::UNSPECIFIED, 0).into(),
            SocketAddr::V6(_) => (Ipv6Addr::UNSPECIFIED, 0).into(),
        })?;
        socket.connect(peer)?;
        shared.watch(&mut socket, self.id.token(0))?;
        self.socket = Some(socket);
        self.ready = Readiness::UNTRIED;
        Ok(())
    }

    fn step(&mut self, shared: &Shared, now: Instant, scratch: &mut [u8], emit: Emit) -> Result<(), NetError> {
        if let Some(error) = self.send_error.take() {
            return Err(error);
        }
        if let Some(lookup) = &self.lookup {
            match lookup.poll()? {
                Some(addresses) => self.addresses = addresses,
                None if self.open_by.is_none_or(|deadline| now < deadline) => return Ok(()),
                None => return Err(shared.timed_out(Lookup::WAITING_FOR)),
            }
            (self.lookup, self.open_by) = (None, None);
            self.connect(shared, self.addresses.len()).map_err(|error| {
                NetError::new(NetErrorKind::Connect, format!("cannot send datagrams there: {error}"))
            })?;
            emit(NetEvent::Opened { addresses: self.addresses.len() });
        }
        self.flush();
        self.read(scratch, emit).map_err(NetError::io)
    }

    /// `scratch` holds any datagram, so none is cut short.
    fn read(&mut self, scratch: &mut [u8], emit: Emit) -> io::Result<()> {
        let Some(socket) = self.socket.as_ref().filter(|_| self.ready.readable) else {
            return Ok(());
        };
        let mut errors = 0;
        for _ in 0..READS_PER_TURN {
            match socket.recv(scratch) {
                Ok(count) => emit(NetEvent::Binary(&scratch[..count])),
                Err(error) => match error.kind() {
                    ErrorKind::WouldBlock => {
                        self.ready.readable = false;
                        break;
                    }
                    // ICMP's "port unreachable", which Windows calls a reset (10054).
                    ErrorKind::ConnectionRefused | ErrorKind::ConnectionReset => {}
                    // Other ICMP errors also come once each. Only a dead socket keeps failing.
                    _ if errors + 1 < READS_PER_TURN => errors += 1,
                    _ => return Err(error),
                },
            }
        }
        Ok(())
    }
}

impl Link for DatagramLink {
    fn send(&mut self, message: Outgoing<'_>) {
        let datagram = message.payload();
        let has_room =
            self.queued.len() + datagram.len() <= MAX_QUEUED_BYTES && self.queued_lengths.len() < MAX_QUEUED_DATAGRAMS;
        if datagram.len() > MAX_DATAGRAM_BYTES {
            let message = format!("a datagram holds at most {MAX_DATAGRAM_BYTES} bytes");
            self.send_error = Some(NetError::new(NetErrorKind::TooLarge, message));
        } else if has_room && !matches!(message, Outgoing::Ping) {
            self.queued.extend_from_slice(datagram);
            self.queued_lengths.push(datagram.len());
        }
    }

    fn unsent_bytes(&self) -> usize {
        self.queued.len()
    }

    fn next_address(&mut self, shared: &Shared) {
        if self.addresses.len() > 1 {
            // What is queued was meant for the address in use.
            self.flush();
            self.addresses.rotate_left(1);
            // If no other has a route, the list comes full circle and the socket stays.
            let _ = self.connect(shared, self.addresses.len() - 1);
        }
    }

    fn close(&mut self) -> bool {
        self.flush();
        false
    }

    fn flush(&mut self) -> bool {
        let Some(socket) = self.socket.as_ref().filter(|_| self.ready.writable) else {
            return false;
        };
        let (mut count, mut start) = (0, 0);
        for &length in &self.queued_lengths {
            if !offer(socket, &self.queued[start..start + length]) {
                self.ready.writable = false;
                break;
            }
            count += 1;
            start += length;
        }
        self.queued.drain(..start);
        self.queued_lengths.drain(..count);
        count > 0
    }

    fn due(&self, now: Instant) -> Option<Instant> {
        let has_work = self.send_error.is_some() || (self.socket.is_some() && self.ready.readable);
        has_work.then_some(now).or(self.open_by)
    }

    fn note(&mut self, _slot: usize, event: &Event) {
        self.ready.note(event);
    }

    fn advance(&mut self, shared: &Shared, now: Instant, scratch: &mut [u8], emit: Emit) -> Fate {
        match self.step(shared, now, scratch, emit) {
            Ok(()) => Fate::Alive,
            Err(error) => {
                emit(NetEvent::Failed(error.at(&self.endpoint)));
                Fate::Over
            }
        }
    }
}

/// Sends a datagram, or loses it if the network is down. Returns false if the socket is full.
fn offer(socket: &UdpSocket, datagram: &[u8]) -> bool {
    for _ in 0..SEND_TRIES {
        match socket.send(datagram) {
            Ok(_) => break,
            Err(error) if error.kind() == ErrorKind::WouldBlock => return false,
            Err(_) => {}
        }
    }
    true
}
