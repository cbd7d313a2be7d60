//! A game and the sandbox, on one virtual clock.

use std::net::SocketAddr;
use std::ops::{Deref, DerefMut};
use std::time::Duration;

use serde_json::{Value as Json, json};
use tickwire::ErrorKind;
use tickwire::asobi::{Failure, Input, Link, Outbox, Output, Reply, Settings};
use tickwire::net::{Delivery, Direction, LinkSimulator};
use tickwire_sandbox::asobi::{self as sandbox, Config, Server, SocketId};

use super::game::Game;
use super::{ms, secs};

pub struct Sim {
    game: Game,
    pub server: Server,
    /// How often the game polls, if it does.
    pub poll_every: Option<Duration>,
    /// The client's address as the gateway sees it. A NAT may change it.
    pub address: SocketAddr,
    /// When each text message was sent.
    pub send_times: Vec<Duration>,
    /// What happens on the way to the client, after the sandbox's own switches. A flow is a socket, or none for UDP.
    pub downlink: LinkSimulator<Option<SocketId>, sandbox::Output>,
    next_poll: Duration,
    sockets: Vec<(Link, SocketId)>,
    udp: Option<Link>,
}

impl Deref for Sim {
    type Target = Game;

    fn deref(&self) -> &Game {
        &self.game
    }
}

impl DerefMut for Sim {
    fn deref_mut(&mut self) -> &mut Game {
        &mut self.game
    }
}

impl Sim {
    pub fn signed_in(settings: Settings, config: Config) -> Self {
        let (send_times, next_poll, sockets, udp) = Default::default();
        let (game, server, address) = (Game::new(settings), Server::new(config), ([127, 0, 0, 1], 5000).into());
        let (poll_every, downlink) = (Some(ms(50)), LinkSimulator::new(Direction::Down));
        let mut sim = Self { game, server, poll_every, address, send_times, downlink, next_poll, sockets, udp };
        sim.expect("auth.register", json!({ "username": "player_one", "password": "secret12345" }));
        sim
    }

    pub fn connected(settings: Settings, config: Config) -> Self {
        let mut sim = Self::signed_in(settings, config);
        sim.game.session.connect(sim.game.now).unwrap();
        sim.run_until(|sim| sim.story().contains(&"connected"));
        sim
    }

    /// In a world of this mode, a second after joining it.
    pub fn playing(settings: Settings, config: Config, mode: &str) -> Self {
        let mut sim = Self::connected(settings, config);
        sim.expect("world.find_or_create", json!({ "mode": mode }));
        sim.run(secs(1));
        sim
    }

    pub fn player(&self) -> String {
        self.batch.tokens.player_id.clone()
    }

    pub fn world(&self) -> String {
        self.server.world_of(&self.player()).unwrap()
    }

    /// Works the sandbox's switches.
    pub fn set(&mut self, switches: Json) {
        self.server.set(&switches).unwrap();
    }

    pub fn request(&mut self, operation: &str, arguments: Json) -> Reply {
        let request = self.call(operation, arguments);
        self.run_until(|sim| sim.reply(request).is_some());
        self.reply(request).unwrap().clone()
    }

    /// Makes a request that must succeed, and gives its payload.
    pub fn expect(&mut self, operation: &str, arguments: Json) -> Json {
        let reply = self.request(operation, arguments);
        assert_eq!(reply.failure, None, "{operation}");
        super::to_json(reply.payload.root())
    }

    /// Gives the virtual time that it took.
    #[track_caller]
    pub fn run_until(&mut self, done: impl Fn(&Self) -> bool) -> Duration {
        let start = self.now;
        while !done(self) {
            assert!(self.now < start + secs(300), "it never happened: {:?}", self.batch.status);
            self.run(ms(50));
        }
        self.now - start
    }

    pub fn run(&mut self, time: Duration) {
        let end = self.now + time;
        loop {
            self.exchange();
            if let Some(every) = self.poll_every.filter(|_| self.now >= self.next_poll || self.now == end) {
                self.poll();
                self.next_poll = self.now + every;
            }
            if self.now == end {
                return;
            }
            let next = [self.session.deadline(), self.server.next_deadline(), self.poll_every.map(|_| self.next_poll)];
            self.now =
                next.into_iter().chain([self.downlink.deadline()]).flatten().fold(end, Duration::min).max(self.now);
        }
    }

    /// Holds the world still until all has arrived, and compares the view with the server's.
    #[track_caller]
    pub fn assert_view_is_right(&mut self) {
        self.server.freeze();
        self.run(ms(700));
        assert_eq!(self.mirror.entities, self.server.truth(&self.player()));
        self.server.unfreeze();
    }

    fn exchange(&mut self) {
        let mut outbox = Outbox::default();
        loop {
            self.server.advance(self.game.now);
            let mut busy = false;
            while let Some(output) = self.server.poll_output() {
                let socket = match &output {
                    sandbox::Output::Datagram(..) => None,
                    sandbox::Output::Text(id, _) | sandbox::Output::Binary(id, _) => Some(*id),
                    sandbox::Output::Pong(id) | sandbox::Output::Close(id, _) => Some(*id),
                };
                let delivery = if socket.is_some() { Delivery::Stream } else { Delivery::Datagram };
                self.downlink.send(self.game.now, socket, delivery, 0, output);
            }
            while let Some((_, output)) = self.downlink.poll(self.game.now) {
                self.receive(output);
                busy = true;
            }
            self.fire_timers();
            self.game.session.poll_outputs(&mut outbox);
            if outbox.iter().map(|(link, output)| self.send(link, output)).count() == 0 && !busy {
                return;
            }
        }
    }

    fn receive(&mut self, output: sandbox::Output) {
        let link = |socket| self.sockets.iter().find(|(_, id)| *id == socket).unwrap().0;
        match output {
            sandbox::Output::Text(socket, text) => self.game.text(link(socket), &text),
            sandbox::Output::Binary(socket, bytes) => self.game.binary(link(socket), &bytes),
            sandbox::Output::Pong(socket) => self.game.input(link(socket), Input::Pong),
            sandbox::Output::Close(socket, _) => {
                let failure = Failure::local(ErrorKind::Disconnected, "closed");
                self.game.input(link(socket), Input::Lost { failure, may_have_been_sent: true });
            }
            sandbox::Output::Datagram(to, bytes) => {
                if let Some(link) = self.udp.filter(|_| to == self.address) {
                    self.game.input(link, Input::Datagram(&bytes));
                }
            }
        }
    }

    fn send(&mut self, link: Link, output: Output) {
        let (now, socket) = (self.now, self.sockets.iter().find(|(own, _)| *own == link).map(|(_, id)| *id));
        match output {
            Output::Request(request) => {
                let bearer = Some(request.bearer.as_str()).filter(|bearer| !bearer.is_empty());
                let (status, body) = self.server.http(
                    now,
                    request.method.as_str(),
                    &request.target,
                    bearer,
                    str::from_utf8(&request.body).unwrap(),
                );
                self.game.respond(link, status, &body);
            }
            Output::OpenSocket => {
                self.sockets.push((link, self.server.ws_open(now)));
                self.game.input(link, Input::Opened { addresses: 1 });
            }
            Output::OpenDatagram(_) => {
                self.udp = Some(link);
                self.address.set_port(self.address.port() + 1);
                self.game.input(link, Input::Opened { addresses: 1 });
            }
            Output::Text(text) => {
                self.send_times.push(now);
                self.server.ws_text(now, socket.unwrap(), text);
            }
            Output::Ping => self.server.ws_ping(now, socket.unwrap()),
            Output::Datagram(bytes) => self.server.udp(now, self.address, bytes),
            Output::Close | Output::Abort => socket.into_iter().for_each(|socket| self.server.ws_closed(now, socket)),
            Output::NextAddress => {}
        }
    }
}
