//! Clients and a broker joined by a network with a fixed delay, on a clock that jumps to the next deadline.

#[path = "udp.rs"]
mod udp;

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use tickwire::freelay::wire::{Envelope, EnvelopeType, Stamp, Topics};
use tickwire::freelay::{
    ChannelId, CloseReason, Config, ConnectionId, Engine, Event, LinkAction, Now, PeerId, Profile, Route,
};
use tickwire_sandbox::broker::{ClientId, Message, Output, Server, Settings};

use self::udp::Udp;

pub const APP: &str = "test-game";
pub const LOBBY: ChannelId = ChannelId(1);
pub const DIALLED: ConnectionId = ConnectionId(3);
pub const ANSWERED: ConnectionId = ConnectionId(2);
const START_MS: i64 = 1_800_000_000_000;
const DELAY: Duration = Duration::from_millis(5);

pub fn secs(seconds: f64) -> Duration {
    Duration::from_secs_f64(seconds)
}

pub fn config() -> Config {
    Config { app_id: APP.into(), auto_accept_peers: true, ..Config::default() }
}

/// A client that does only what the Godot addon does.
pub fn godot() -> Config {
    Config { delivery_extension: false, ..config() }
}

pub fn profile(number: usize) -> Profile {
    let mut seed = [7; 32];
    seed[..8].copy_from_slice(&(number as u64).to_le_bytes());
    Profile::from_seed(&seed)
}

pub fn numbered(numbers: Range<u32>) -> Vec<Vec<u8>> {
    numbers.map(|number| number.to_le_bytes().into()).collect()
}

enum Packet {
    Up(Vec<u8>),
    UpEnds,
    Down(Vec<u8>),
    DownEnds,
}

pub struct Client {
    pub engine: Engine,
    pub id: PeerId,
    pub skew_ms: i64,
    /// Cannot connect, and loses all that its connection carries.
    pub cut_off: bool,
    /// Loses what the broker sends.
    pub deaf: bool,
    pub events: Vec<Event>,
    pub messages: Vec<Vec<u8>>,
    pub dials: Vec<usize>,
    alive: bool,
    socket: Option<ClientId>,
}

pub struct Sim {
    pub time: Duration,
    pub broker: Server,
    /// Which places in the broker list lead to the broker.
    pub reachable: [bool; 2],
    pub clients: Vec<Client>,
    pub topics: Topics,
    pub udp: Udp,
    /// The share of session frames that the broker takes and does not deliver.
    pub frame_loss: f64,
    pub random: fastrand::Rng,
    /// The client of each connection ever made.
    owners: Vec<usize>,
    wire: VecDeque<(Duration, ClientId, Packet)>,
}

impl Sim {
    pub fn new() -> Self {
        Self {
            time: Duration::ZERO,
            broker: Server::new(Settings { record: true, ..Settings::default() }),
            reachable: [true; 2],
            clients: Vec::new(),
            topics: Topics::new(APP),
            udp: Udp::default(),
            frame_loss: 0.0,
            random: fastrand::Rng::with_seed(0),
            owners: Vec::new(),
            wire: VecDeque::new(),
        }
    }

    /// Clients that are all in the lobby, with the events of getting there cleared.
    pub fn lobby(configs: &[Config]) -> Self {
        let mut sim = Self::new();
        for config in configs {
            let client = sim.add(config.clone());
            sim.join(client);
        }
        sim.run(2.0);
        sim.clients.iter_mut().for_each(|client| client.events.clear());
        sim
    }

    /// Two clients in no channel, where client 0's `DIALLED` is client 1's `ANSWERED`.
    pub fn session(configs: [Config; 2]) -> Self {
        let mut sim = Self::new();
        let [first, second] = configs.map(|config| sim.add(config));
        sim.run(1.0);
        sim.dial(first, second);
        sim.run(1.0);
        for client in [first, second] {
            assert!(matches!(sim.events(client).last(), Some(Event::Ready(..))));
        }
        sim
    }

    pub fn add(&mut self, config: Config) -> usize {
        self.add_as(self.clients.len(), 0, config)
    }

    /// Adds and opens a client that has the identity of this number.
    pub fn add_as(&mut self, identity: usize, skew_ms: i64, config: Config) -> usize {
        let (index, profile) = (self.clients.len(), profile(identity));
        let (id, mut random) = (profile.peer_id(), fastrand::Rng::with_seed(index as u64));
        let brokers = vec!["first".into(), "second".into()];
        let engine = Engine::new(config, profile, brokers, Box::new(move |bytes| random.fill(bytes))).unwrap();
        let (events, messages, dials) = Default::default();
        let (cut_off, deaf, alive, socket) = (false, false, true, None);
        self.clients.push(Client { engine, id, skew_ms, cut_off, deaf, events, messages, dials, alive, socket });
        self.act(index, Engine::open);
        index
    }

    pub fn now(&self, client: usize) -> Now {
        Now { elapsed: self.time, unix_ms: (self.unix_ms() + self.clients[client].skew_ms) as u64 }
    }

    pub fn unix_ms(&self) -> i64 {
        START_MS + self.time.as_millis() as i64
    }

    pub fn act(&mut self, client: usize, act: impl FnOnce(&mut Engine, Now)) {
        let now = self.now(client);
        act(&mut self.clients[client].engine, now);
        self.drain(client);
    }

    pub fn join(&mut self, client: usize) {
        self.act(client, |engine, now| engine.join(now, LOBBY, "lobby"));
    }

    pub fn dial(&mut self, client: usize, other: usize) {
        let peer = self.clients[other].id;
        self.act(client, |engine, now| engine.connect(now, DIALLED, peer));
    }

    /// Sends these numbers in one frame.
    pub fn send(&mut self, client: usize, route: Route, numbers: Range<u32>, reliable: bool) {
        self.act(client, |engine, now| numbered(numbers).iter().for_each(|it| engine.send(now, route, it, reliable)));
    }

    pub fn say(&mut self, client: usize, numbers: Range<u32>) {
        self.send(client, Route::Channel(LOBBY), numbers, true);
    }

    /// Takes a client's events other than messages.
    pub fn events(&mut self, client: usize) -> Vec<Event> {
        std::mem::take(&mut self.clients[client].events)
    }

    /// Takes the names of a client's events, such as `"Opened Joined"`.
    pub fn names(&mut self, client: usize) -> String {
        let name = |event: &Event| format!("{event:?}").split('(').next().unwrap().to_owned();
        self.events(client).iter().map(name).collect::<Vec<_>>().join(" ")
    }

    pub fn close_reason(&self, client: usize) -> Option<CloseReason> {
        self.clients[client].events.iter().find_map(|event| match event {
            Event::ConnectionClosed(.., reason) => Some(reason.clone()),
            _ => None,
        })
    }

    pub fn reliable_dropped(&self, client: usize) -> u64 {
        let count = |event: &Event| match event {
            Event::ReliableDropped(count) | Event::Unacknowledged(_, count) => *count,
            _ => 0,
        };
        self.clients[client].events.iter().map(count).sum()
    }

    /// Ends a client's process: its socket closes, and it never acts again.
    pub fn kill(&mut self, client: usize) {
        self.clients[client].alive = false;
        self.hang_up(client);
    }

    /// Has the broker drop a client's connection.
    pub fn kick(&mut self, client: usize) {
        self.clients[client].socket.into_iter().for_each(|socket| self.broker.close(socket));
    }

    pub fn kill_broker(&mut self) {
        self.reachable = [false; 2];
        let log = std::mem::take(&mut self.broker.log);
        self.broker = Server::new(self.broker.settings.clone());
        self.broker.log = log;
        self.wire.clear();
        let sockets = self.clients.iter().filter_map(|client| client.socket);
        self.wire.extend(sockets.map(|socket| (self.time, socket, Packet::DownEnds)));
    }

    pub fn publish(&mut self, topic: &str, payload: &[u8], retain: bool) {
        self.broker.publish(Message { topic: topic.into(), payload: payload.into(), qos: 0, retain });
    }

    /// Publishes an envelope that no client made, at the true time plus `skew_ms`.
    pub fn publish_as(&mut self, signer: &Profile, topic: &str, kind: EnvelopeType, skew_ms: i64, body: &[u8]) {
        let (mut envelope, stamp) = (Vec::new(), Stamp { unix_ms: self.unix_ms() + skew_ms, seq: 1 });
        Envelope::write(&mut envelope, signer, topic, kind, stamp, body);
        self.publish(topic, &envelope, kind == EnvelopeType::Presence);
    }

    /// What has been published on topics that contain `part`.
    pub fn published(&self, part: &str) -> Vec<Message> {
        self.broker.log.iter().filter(|message| message.topic.contains(part)).cloned().collect()
    }

    /// The type and counter of each frame that was published for a client.
    pub fn frames_to(&self, client: usize) -> Vec<(u8, u64)> {
        let header = |frame: Message| (frame.payload[1], u64::from_be_bytes(frame.payload[2..10].try_into().unwrap()));
        self.published(&format!("{}/s/", self.clients[client].id)).into_iter().map(header).collect()
    }

    pub fn run(&mut self, seconds: f64) {
        let end = self.time + secs(seconds);
        loop {
            while let Some(output) = self.broker.poll_output() {
                self.wire.push_back(match output {
                    Output::Bytes(socket, bytes) => (self.time + DELAY, socket, Packet::Down(bytes)),
                    Output::Close(socket) => (self.time + DELAY, socket, Packet::DownEnds),
                });
            }
            if let Some((_, socket, packet)) = self.wire.pop_front_if(|(due, ..)| *due <= self.time) {
                self.deliver(socket, packet);
                continue;
            }
            if let Some(datagram) = self.udp.arrived(self.time) {
                if self.clients[datagram.client].alive {
                    self.act(datagram.client, |engine, now| datagram.deliver(engine, now));
                }
                continue;
            }
            let deadline = |client: &Client| client.engine.poll_timeout().filter(|_| client.alive);
            let others = [self.broker.next_deadline(), self.wire.front().map(|(due, ..)| *due), self.udp.deadline()];
            let next = self.clients.iter().map(deadline).chain(others).flatten().min();
            self.time = next.unwrap_or(end).clamp(self.time, end);
            if next.is_none_or(|next| next > end) {
                return;
            }
            self.broker.advance(self.time);
            for client in 0..self.clients.len() {
                if deadline(&self.clients[client]).is_some_and(|due| due <= self.time) {
                    self.act(client, Engine::handle_timeout);
                }
            }
        }
    }

    fn deliver(&mut self, socket: ClientId, packet: Packet) {
        let owner = self.owners[socket];
        let client = &self.clients[owner];
        match packet {
            _ if client.cut_off => {}
            Packet::Up(bytes) => self.broker.receive(self.time, socket, &bytes),
            Packet::UpEnds => self.broker.close(socket),
            _ if client.socket != Some(socket) => {}
            Packet::Down(_) if client.deaf => {}
            // In two pieces, since a socket may cut anywhere.
            Packet::Down(mut bytes) => {
                // A frame whose tag is spoilt is acknowledged to the broker, and then dropped.
                if self.random.f64() < self.frame_loss && bytes.windows(3).take(64).any(|part| part == b"/s/") {
                    *bytes.last_mut().unwrap() ^= 1;
                }
                self.act(owner, |engine, now| {
                    bytes.chunks(bytes.len() / 2 + 1).for_each(|piece| engine.handle_link_bytes(now, piece));
                });
            }
            Packet::DownEnds => self.act(owner, |engine, now| engine.handle_link_closed(now, "closed")),
        }
    }

    fn hang_up(&mut self, client: usize) {
        let socket = self.clients[client].socket.take();
        self.wire.extend(socket.map(|socket| (self.time + DELAY, socket, Packet::UpEnds)));
    }

    fn drain(&mut self, index: usize) {
        let now = self.now(index);
        loop {
            let (client, mut wrote) = (&mut self.clients[index], false);
            client.engine.poll_transmit(now, 0, |bytes| {
                self.wire.push_back((self.time + DELAY, client.socket.unwrap(), Packet::Up(bytes.into())));
                wrote = true;
            });
            wrote |= self.udp.serve(index, &mut client.engine, now, &mut self.random);
            match client.engine.poll_action() {
                Some(LinkAction::Dial(broker)) if self.reachable[broker] && !client.cut_off => {
                    client.dials.push(broker);
                    client.socket = Some(self.owners.len());
                    self.broker.open(self.time, self.owners.len());
                    self.owners.push(index);
                    client.engine.handle_link_opened(now);
                }
                Some(LinkAction::Dial(broker)) => {
                    client.dials.push(broker);
                    client.engine.handle_link_closed(now, "unreachable");
                }
                Some(LinkAction::HangUp | LinkAction::Abort) => self.hang_up(index),
                None if wrote => {}
                None => break,
            }
        }
        let client = &mut self.clients[index];
        while let Some((event, payload)) = client.engine.poll_event() {
            match event {
                Event::Message(..) => client.messages.push(payload.into()),
                event => client.events.push(event),
            }
        }
    }
}
