//! Links for peer-to-peer traffic: a UDP socket that talks to anyone, and a name lookup on its own.

use std::io::{self, ErrorKind};
use std::net::{IpAddr, SocketAddr};
use std::time::Instant;

use mio::Interest;
use mio::event::Event;
use mio::net::UdpSocket;

use super::link::{Emit, Fate, Link, LinkId, Outgoing, Shared};
use super::lookup::Lookup;
use super::{NetError, NetEvent};

const READS_PER_TURN: usize = 64;

/// The addresses at which peers may reach this machine. Loopback is given only if there is no other.
#[cfg(feature = "webrtc")]
pub fn local_addresses() -> io::Result<Vec<IpAddr>> {
    // A link-local address needs a scope, which a peer cannot be told.
    let usable = if_addrs::get_if_addrs()?.into_iter().filter(|it| it.is_oper_up() && !it.is_link_local());
    let (loopback, mut others): (Vec<_>, Vec<_>) = usable.map(|it| it.ip()).partition(IpAddr::is_loopback);
    others.sort_by_key(IpAddr::is_ipv6);
    Ok(if others.is_empty() { loopback } else { others })
}

/// A UDP socket that is not connected. It keeps no queue: what the system cannot take is lost, as in a full router.
pub(super) struct Port {
    socket: UdpSocket,
    readable: bool,
}

impl Port {
    pub fn bind(shared: &Shared, id: LinkId, address: IpAddr) -> io::Result<(Self, SocketAddr)> {
        let mut socket = UdpSocket::bind((address, 0).into())?;
        shared.registry().register(&mut socket, id.token(0), Interest::READABLE)?;
        let bound = socket.local_addr()?;
        Ok((Self { socket, readable: true }, bound))
    }
}

impl Link for Port {
    fn send(&mut self, message: Outgoing<'_>) {
        if let Outgoing::Datagram(to, bytes) = message {
            // Many of a peer's addresses have no route from here, and the protocol above finds that out.
            let _ = self.socket.send_to(bytes, to);
        }
    }

    fn due(&self, now: Instant) -> Option<Instant> {
        self.readable.then_some(now)
    }

    fn note(&mut self, _slot: usize, _event: &Event) {
        self.readable = true;
    }

    fn advance(&mut self, _shared: &Shared, _now: Instant, scratch: &mut [u8], emit: Emit) -> Fate {
        let mut errors = 0;
        for _ in 0..if self.readable { READS_PER_TURN } else { 0 } {
            match self.socket.recv_from(scratch) {
                Ok((count, from)) => emit(NetEvent::Datagram(from, &scratch[..count])),
                Err(error) if error.kind() == ErrorKind::WouldBlock => {
                    self.readable = false;
                    break;
                }
                // Windows reports each ICMP "port unreachable" as a reset (10054).
                Err(error) if error.kind() == ErrorKind::ConnectionReset => {}
                // Other ICMP errors also come once each. Only a dead socket keeps failing.
                Err(_) if errors + 1 < READS_PER_TURN => errors += 1,
                Err(error) => {
                    emit(NetEvent::Failed(NetError::io(error)));
                    return Fate::Over;
                }
            }
        }
        Fate::Alive
    }
}

/// A lookup whose answer goes to the caller.
pub(super) struct Query(pub Lookup);

impl Link for Query {
    fn advance(&mut self, _shared: &Shared, _now: Instant, _scratch: &mut [u8], emit: Emit) -> Fate {
        match self.0.poll().transpose() {
            Some(found) => emit(found.map_or_else(NetEvent::Failed, NetEvent::Resolved)),
            None => return Fate::Alive,
        }
        Fate::Over
    }
}
