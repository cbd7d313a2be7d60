//! A game whose server is the test itself.

use std::ops::{Deref, DerefMut};
use std::time::Duration;

use serde_json::{Value as Json, json};
use tickwire::asobi::{HttpRequest, Input, Link, Outbox, Output, Settings, Tokens};

use super::game::Game;

/// The mint that [`Script::bind`] gives.
pub const CONN_ID: u32 = 77;
pub const EPOCH: u16 = 900;

pub struct Script {
    game: Game,
    pub socket: Option<Link>,
    pub udp: Option<Link>,
    pub requests: Vec<(Link, HttpRequest)>,
    pub sent: Vec<(Duration, Json)>,
    pub datagrams: Vec<(Duration, Vec<u8>)>,
    pub address_changes: usize,
}

impl Deref for Script {
    type Target = Game;

    fn deref(&self) -> &Game {
        &self.game
    }
}

impl DerefMut for Script {
    fn deref_mut(&mut self) -> &mut Game {
        &mut self.game
    }
}

impl Script {
    pub fn new(settings: Settings) -> Self {
        let (socket, udp, requests, sent, datagrams, address_changes) = Default::default();
        Self { game: Game::new(settings), socket, udp, requests, sent, datagrams, address_changes }
    }

    pub fn signed_in(settings: Settings) -> Self {
        let mut script = Self::new(settings);
        script.session.set_tokens(Duration::ZERO, Tokens::new("access", "refresh", "me").unwrap());
        script
    }

    pub fn connected(settings: Settings) -> Self {
        let mut script = Self::signed_in(settings);
        script.session.connect(Duration::ZERO).unwrap();
        script.answer("session.connect", "session.connected", json!({ "player_id": "me", "wire": "binary" }));
        script
    }

    pub fn in_world(settings: Settings) -> Self {
        let mut script = Self::connected(settings);
        script.push("world.joined", json!({ "world_id": "w", "grid_size": 3 }));
        script.events.clear();
        script
    }

    /// Collects what the session sends, opens its WebSocket, answers its pings, and polls.
    pub fn flush(&mut self) {
        let mut outbox = Outbox::default();
        loop {
            self.game.session.poll_outputs(&mut outbox);
            if outbox.iter().next().is_none() {
                break;
            }
            for (link, output) in outbox.iter() {
                match output {
                    Output::Request(request) => self.requests.push((link, request.clone())),
                    Output::OpenSocket => {
                        self.socket = Some(link);
                        self.game.input(link, Input::Opened { addresses: 1 });
                    }
                    Output::OpenDatagram(_) => self.udp = Some(link),
                    Output::Text(text) => self.sent.push((self.game.now, serde_json::from_str(text).unwrap())),
                    Output::Datagram(bytes) => self.datagrams.push((self.game.now, bytes.to_vec())),
                    Output::Ping => self.game.input(link, Input::Pong),
                    Output::NextAddress => self.address_changes += 1,
                    Output::Close | Output::Abort => {}
                }
            }
        }
        self.poll();
    }

    pub fn run_until(&mut self, end: Duration) {
        self.flush();
        while let Some(deadline) = self.session.deadline().filter(|&deadline| deadline <= end) {
            self.now = self.now.max(deadline);
            self.fire_timers();
            self.flush();
        }
        self.now = self.now.max(end);
    }

    pub fn run(&mut self, time: Duration) {
        self.run_until(self.now + time);
    }

    pub fn feed_text(&mut self, text: &str) {
        self.game.text(self.socket.unwrap(), text);
        self.flush();
    }

    pub fn feed_binary(&mut self, bytes: &[u8]) {
        self.game.binary(self.socket.unwrap(), bytes);
        self.flush();
    }

    pub fn feed_datagram(&mut self, bytes: &[u8]) {
        self.game.input(self.udp.unwrap(), Input::Datagram(bytes));
        self.flush();
    }

    pub fn push(&mut self, name: &str, payload: Json) {
        self.feed_text(&json!({ "type": name, "payload": payload }).to_string());
    }

    /// Like [`push`](Self::push), while the game is not polling.
    pub fn push_unpolled(&mut self, name: &str, payload: Json) {
        self.game.text(self.socket.unwrap(), &json!({ "type": name, "payload": payload }).to_string());
    }

    pub fn sent_of(&self, name: &str) -> Vec<&(Duration, Json)> {
        self.sent.iter().filter(|(_, message)| message["type"] == name).collect()
    }

    /// Answers the last request of a type.
    pub fn answer(&mut self, request: &str, name: &str, payload: Json) {
        self.flush();
        let cid = self.sent_of(request).last().expect(request).1["cid"].clone();
        self.feed_text(&json!({ "type": name, "payload": payload, "cid": cid }).to_string());
    }

    /// Answers the last REST request.
    pub fn answer_http(&mut self, status: u16, body: &str) {
        self.flush();
        self.game.respond(self.requests.last().unwrap().0, status, body);
        self.flush();
    }

    pub fn mint() -> Json {
        let fields = ["x", "y"].map(|name| json!({ "name": name, "scale": 100 }));
        let kup = "A".repeat(43) + "=";
        json!({ "conn_id": CONN_ID, "kup": kup, "epoch": EPOCH, "endpoint": "gateway:1", "expires_in": 60, "fields": fields })
    }

    pub fn open_udp(&mut self, addresses: usize) {
        self.game.input(self.udp.unwrap(), Input::Opened { addresses });
        self.run(Duration::ZERO);
    }

    /// Takes the plane to active.
    pub fn bind(&mut self, path_tag: u64) {
        self.answer("rpc.call", "rpc.ok", json!({ "result": Self::mint() }));
        self.open_udp(1);
        self.feed_datagram(&tickwire_sandbox::asobi::wire::downlink(2, CONN_ID, path_tag, &[9; 8]));
    }
}
