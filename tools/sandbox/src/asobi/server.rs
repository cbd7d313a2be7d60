//! The server with no I/O: what goes in, what comes out, and the passing of time.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::time::Duration;

use fastrand::Rng;
use serde_json::Value;

use super::auth::Accounts;
use super::chat::History;
use super::gateway::Credentials;
use super::lobby::Lobby;
use super::matches::Matches;
use super::network::{Arrival, DROPPED, Inbound, Network};
use super::records::Records;
use super::schedule::{Schedule, Window};
use super::session::Socket;
use super::{Config, Counters, LogEntry, Output, SocketId, Switches};

/// Work that the server has put off.
pub(super) enum Timer {
    CheckIdle(SocketId),
    WorldTick { world: String },
    GraceOver { player: String },
    Matchmake { mode: String },
    ExpireTicket { ticket: String },
    MatchTick { id: String },
    Poses { conn_id: u32, bodies: Vec<Vec<u8>> },
    UdpInput { socket: SocketId, body: Vec<u8> },
    ExpireCredential { conn_id: u32 },
}

/// A stand-in for an Asobi server and its gateway, on virtual time.
///
/// `now` is the time since the start. Every method that takes it first does the work that has
/// fallen due. The same calls on the same [`Config`] give the same outputs.
pub struct Server {
    pub(super) config: Config,
    pub(super) now: Duration,
    /// The wall clock of a real-time run, in which ticks that are already late are skipped.
    pub(super) real_now: Option<Duration>,
    pub(super) rng: Rng,
    pub(super) network: Network,
    pub(super) timers: Schedule<Timer>,
    pub(super) sockets: BTreeMap<SocketId, Socket>,
    pub(super) accounts: Accounts,
    pub(super) records: Records,
    pub(super) chat: History,
    pub(super) lobby: Lobby,
    pub(super) matches: Matches,
    pub(super) credentials: Credentials,
    pub(super) rest_windows: BTreeMap<&'static str, Window>,
    pub(super) frozen: bool,
    pub(super) counters: Counters,
    pub(super) log: Vec<LogEntry>,
}

impl Server {
    /// A server at time zero.
    ///
    /// # Panics
    /// If [`Config::check`] fails.
    pub fn new(config: Config) -> Self {
        config.check().expect("invalid sandbox config");
        let mut rng = Rng::with_seed(config.seed);
        Self {
            now: Duration::ZERO,
            real_now: None,
            network: Network::new(config.switches.clone(), rng.fork()),
            timers: Schedule::default(),
            sockets: BTreeMap::new(),
            accounts: Accounts::default(),
            records: Records::default(),
            chat: History::new(),
            lobby: Lobby::default(),
            matches: Matches::default(),
            credentials: Credentials::new(&mut rng),
            rest_windows: BTreeMap::new(),
            frozen: false,
            counters: Counters::default(),
            log: Vec::new(),
            config,
            rng,
        }
    }

    /// Answers a request with a status and a body. `target` is the path and query, and `bearer`
    /// the bare token.
    pub fn http(
        &mut self,
        now: Duration,
        method: &str,
        target: &str,
        bearer: Option<&str>,
        body: &str,
    ) -> (u16, String) {
        self.advance(now);
        let response = self.route(method, target, bearer, body);
        self.advance(now);
        response
    }

    /// Opens a WebSocket.
    pub fn ws_open(&mut self, now: Duration) -> SocketId {
        self.advance(now);
        self.counters.sockets_opened += 1;
        let id = SocketId(self.counters.sockets_opened);
        if self.network.switches.refuse_connections {
            self.network.delivered.push_back(Output::Close(id, DROPPED));
        } else {
            self.network.open.insert(id);
            self.sockets.insert(id, Socket::new(self.now));
            self.check_idle(id);
        }
        id
    }

    /// A client sends a text message.
    pub fn ws_text(&mut self, now: Duration, id: SocketId, text: &str) {
        self.accept(now, Arrival::Socket(id, Inbound::Text(text.into())));
    }

    /// A client sends a binary message, which is always refused.
    pub fn ws_binary(&mut self, now: Duration, id: SocketId) {
        self.accept(now, Arrival::Socket(id, Inbound::Binary));
    }

    /// A client sends a WebSocket ping.
    pub fn ws_ping(&mut self, now: Duration, id: SocketId) {
        self.accept(now, Arrival::Socket(id, Inbound::Ping));
    }

    /// A client closes or loses its socket.
    pub fn ws_closed(&mut self, now: Duration, id: SocketId) {
        self.accept(now, Arrival::Socket(id, Inbound::Closed));
        self.network.open.remove(&id);
    }

    /// A client sends a datagram to the gateway.
    pub fn udp(&mut self, now: Duration, from: SocketAddr, datagram: &[u8]) {
        self.accept(now, Arrival::Datagram(from, datagram.into()));
    }

    /// Does everything that falls due up to `now`, each at its own time.
    pub fn advance(&mut self, now: Duration) {
        let now = now.max(self.now);
        while let Some(due) = self.next_deadline().filter(|&due| due <= now) {
            self.now = due;
            while let Some(arrival) = self.network.next_arrival(due) {
                match arrival {
                    Arrival::Socket(id, inbound) => self.on_socket(id, inbound),
                    Arrival::Datagram(from, bytes) => self.on_datagram(from, &bytes),
                }
            }
            if let Some(timer) = self.timers.pop_due(due) {
                self.on_timer(timer);
            }
        }
        self.now = now;
    }

    /// When [`advance`](Self::advance) next has work. Ask again after any other call.
    pub fn next_deadline(&self) -> Option<Duration> {
        let due = match (self.network.next_due(), self.timers.next_due()) {
            (Some(network), Some(timer)) => network.min(timer),
            (network, timer) => network.or(timer)?,
        };
        Some(due.max(self.now))
    }

    /// The next thing that has reached a client.
    pub fn poll_output(&mut self) -> Option<Output> {
        self.network.delivered.pop_front()
    }

    /// The network's condition.
    pub fn switches_mut(&mut self) -> &mut Switches {
        &mut self.network.switches
    }

    /// Cuts every socket, with no closing handshake. Both ends notice at once.
    pub fn drop_sockets(&mut self, now: Duration) {
        self.advance(now);
        self.network.cut_sockets();
        while let Some(&id) = self.sockets.keys().next() {
            self.forget_socket(id);
        }
    }

    /// Stalls the sockets that are open now, as a dead path would, or resumes them. Unlike
    /// [`Switches::stall_sockets`], it lets new ones work.
    pub fn stall_open_sockets(&mut self, stalled: bool) {
        let network = &mut self.network;
        network.stalls.sockets = network.open.iter().copied().filter(|_| stalled).collect();
    }

    /// Loses worlds, matches, sockets and datagram credentials. Accounts, tokens and stored data stay.
    pub fn restart(&mut self, now: Duration) {
        self.drop_sockets(now);
        self.timers = Schedule::default();
        self.lobby = Lobby::default();
        self.matches = Matches::default();
        self.credentials = Credentials::new(&mut self.rng);
    }

    fn accept(&mut self, now: Duration, arrival: Arrival) {
        self.advance(now);
        self.network.send_up(self.now, arrival);
        self.advance(now);
    }

    fn on_timer(&mut self, timer: Timer) {
        match timer {
            Timer::CheckIdle(id) => self.check_idle(id),
            Timer::WorldTick { world } => self.tick_world(world),
            Timer::GraceOver { player } => self.end_grace(&player),
            Timer::Matchmake { mode } => self.matchmake(&mode),
            Timer::ExpireTicket { ticket } => self.expire_ticket(&ticket),
            Timer::MatchTick { id } => self.tick_match(id),
            Timer::Poses { conn_id, bodies } => self.send_poses(conn_id, &bodies),
            Timer::UdpInput { socket, body } => self.apply_udp_input(socket, &body),
            Timer::ExpireCredential { conn_id } => self.expire_credential(conn_id),
        }
    }

    pub(super) fn schedule_tick(&mut self, period: Duration, timer: Timer) {
        let next = self.now + period;
        let overrun = self.real_now.filter(|&real_now| real_now >= next);
        self.timers.add(overrun.map_or(next, |real_now| real_now + period), timer);
    }

    pub(super) fn emit(&mut self, output: Output) {
        self.network.send_down(self.now, output);
    }

    pub(super) fn send(&mut self, id: SocketId, kind: &str, payload: &Value) {
        self.emit(Output::Text(id, super::session::envelope(kind, payload, None)));
    }

    pub(super) fn unix_ms(&self) -> u64 {
        (self.config.start_time + self.now).as_millis() as u64
    }

    /// The time as REST writes it.
    pub(super) fn timestamp(&self) -> String {
        let at = time::OffsetDateTime::UNIX_EPOCH + self.config.start_time + self.now;
        let (month, (hour, minute, second)) = (at.month() as u8, at.to_hms());
        format!("{}-{month:02}-{:02}T{hour:02}:{minute:02}:{second:02}Z", at.year(), at.day())
    }

    /// A version 7 UUID.
    pub(super) fn new_id(&mut self) -> String {
        let ms = self.unix_ms();
        format!(
            "{:08x}-{:04x}-7{:03x}-{:04x}-{:012x}",
            ms >> 16,
            ms & 0xffff,
            self.rng.u16(..0x1000),
            self.rng.u16(0x8000..0xc000),
            self.rng.u64(..1 << 48)
        )
    }
}
