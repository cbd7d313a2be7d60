//! The pretend network between the server and its clients, where the switches act.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::net::SocketAddr;
use std::time::Duration;

use fastrand::Rng;

use super::schedule::Schedule;

/// The close code of a socket that was cut, with no closing handshake.
pub const DROPPED: u16 = 1006;

/// Names one WebSocket. Never reused.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct SocketId(pub u64);

/// Something that has reached a client.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Output {
    /// A text message.
    Text(SocketId, String),
    /// A binary message.
    Binary(SocketId, Vec<u8>),
    /// The answer to the socket's oldest unanswered ping.
    Pong(SocketId),
    /// The socket's end, with a close code or [`DROPPED`].
    Close(SocketId, u16),
    /// A datagram to this address, from the gateway's endpoint.
    Datagram(SocketAddr, Vec<u8>),
}

/// The network's condition. It can be changed at any time.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Switches {
    /// The share of datagrams lost each way, from 0 to 1.
    pub udp_loss: f64,
    /// Added to each datagram's journey.
    pub udp_delay: Duration,
    /// Up to this much more is added at random, which reorders datagrams.
    pub udp_jitter: Duration,
    /// Loses every datagram from a client.
    pub block_udp_up: bool,
    /// Loses every datagram to a client.
    pub block_udp_down: bool,
    /// Added to each socket message's journey, each way.
    pub ws_delay: Duration,
    /// Holds everything on every socket, pongs and closes too, until it is turned off.
    pub stall_sockets: bool,
    /// Answers REST with an empty 503 and drops new sockets at once. Open ones carry on.
    pub refuse_connections: bool,
    /// How long after its tick a pose leaves. `None` leaves it to the `late_poses` fault.
    pub pose_delay: Option<Duration>,
    /// Withholds this many of the next sequenced frames, which leaves gaps to resync.
    pub lose_frames: u32,
}

impl Switches {
    /// Blocks or unblocks UDP both ways.
    pub fn block_udp(&mut self, blocked: bool) {
        self.block_udp_up = blocked;
        self.block_udp_down = blocked;
    }
}

/// Something that has reached the server on a socket.
pub(super) enum Inbound {
    Text(String),
    Binary,
    Ping,
    Closed,
}

/// Something that has reached the server.
pub(super) enum Arrival {
    Socket(SocketId, Inbound),
    Datagram(SocketAddr, Vec<u8>),
}

enum Flight {
    Up(Arrival),
    Down(Output),
}

impl Flight {
    fn socket(&self) -> Option<SocketId> {
        use Output::{Binary, Close, Pong, Text};
        match self {
            Self::Up(Arrival::Socket(id, _)) | Self::Down(Text(id, _) | Binary(id, _) | Pong(id) | Close(id, _)) => {
                Some(*id)
            }
            _ => None,
        }
    }
}

#[derive(Default)]
pub(super) struct Stalls {
    /// Sockets stalled whatever the switch says.
    pub sockets: BTreeSet<SocketId>,
    held: BTreeMap<SocketId, Vec<Flight>>,
}

pub(super) struct Network {
    pub switches: Switches,
    /// Sockets that their clients take to be open.
    pub open: BTreeSet<SocketId>,
    pub stalls: Stalls,
    pub delivered: VecDeque<Output>,
    flights: Schedule<Flight>,
    /// Keeps socket messages in order when the delay shrinks.
    last_socket_due: Duration,
    rng: Rng,
}

impl Network {
    pub fn new(switches: Switches, rng: Rng) -> Self {
        Self {
            switches,
            open: BTreeSet::new(),
            stalls: Stalls::default(),
            delivered: VecDeque::new(),
            flights: Schedule::default(),
            last_socket_due: Duration::ZERO,
            rng,
        }
    }

    pub fn send_up(&mut self, now: Duration, arrival: Arrival) {
        self.launch(now, Flight::Up(arrival), self.switches.block_udp_up);
    }

    pub fn send_down(&mut self, now: Duration, output: Output) {
        self.launch(now, Flight::Down(output), self.switches.block_udp_down);
    }

    fn launch(&mut self, now: Duration, flight: Flight, udp_blocked: bool) {
        if flight.socket().is_some() {
            self.last_socket_due = self.last_socket_due.max(now + self.switches.ws_delay);
            self.flights.add(self.last_socket_due, flight);
        } else if !udp_blocked && self.rng.f64() >= self.switches.udp_loss {
            let jitter = self.switches.udp_jitter.mul_f64(self.rng.f64());
            self.flights.add(now + self.switches.udp_delay + jitter, flight);
        }
    }

    pub fn is_stalled(&self, id: SocketId) -> bool {
        self.switches.stall_sockets || self.stalls.sockets.contains(&id)
    }

    fn resumed_socket(&self) -> Option<SocketId> {
        if self.switches.stall_sockets {
            return None;
        }
        self.stalls.held.keys().copied().find(|&id| !self.is_stalled(id))
    }

    pub fn next_due(&self) -> Option<Duration> {
        match self.resumed_socket() {
            Some(_) => Some(Duration::ZERO),
            None => self.flights.next_due(),
        }
    }

    /// Delivers what is due to clients, stopping at the first thing due to the server.
    pub fn next_arrival(&mut self, now: Duration) -> Option<Arrival> {
        while let Some(id) = self.resumed_socket() {
            for flight in self.stalls.held.remove(&id).unwrap_or_default() {
                self.flights.add(Duration::ZERO, flight);
            }
        }
        loop {
            let flight = self.flights.pop_due(now)?;
            match (flight.socket(), flight) {
                (Some(id), Flight::Down(_)) if !self.open.contains(&id) => {}
                (Some(id), flight) if self.is_stalled(id) => {
                    self.stalls.held.entry(id).or_default().push(flight);
                }
                (_, Flight::Up(arrival)) => return Some(arrival),
                (_, Flight::Down(output)) => {
                    if let Output::Close(id, _) = output {
                        self.open.remove(&id);
                    }
                    self.delivered.push_back(output);
                }
            }
        }
    }

    /// Cuts every socket, losing whatever was on its way.
    pub fn cut_sockets(&mut self) {
        self.flights.retain(|flight| flight.socket().is_none());
        self.stalls = Stalls::default();
        self.last_socket_due = Duration::ZERO;
        let cut = std::mem::take(&mut self.open).into_iter();
        self.delivered.extend(cut.map(|id| Output::Close(id, DROPPED)));
    }
}
