//! A bare client on virtual time.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Value, json};
use tickwire_sandbox::asobi::{Config, Output, Server, SocketId};

pub struct Player {
    pub id: String,
    pub token: String,
    pub socket: SocketId,
}

pub struct Harness {
    pub server: Server,
    pub now: Duration,
    texts: BTreeMap<SocketId, Vec<Value>>,
    /// Everything but text messages.
    pub others: Vec<Output>,
}

impl Harness {
    pub fn new(config: Config) -> Self {
        Self { server: Server::new(config), now: Duration::ZERO, texts: BTreeMap::new(), others: Vec::new() }
    }

    pub fn wait(&mut self, ms: u64) {
        self.now += Duration::from_millis(ms);
        self.server.advance(self.now);
        while let Some(output) = self.server.poll_output() {
            match output {
                Output::Text(id, text) => self.texts.entry(id).or_default().push(serde_json::from_str(&text).unwrap()),
                other => self.others.push(other),
            }
        }
    }

    /// Waits while keeping a socket alive.
    pub fn play(&mut self, player: &Player, seconds: u64) {
        for _ in 0..seconds {
            self.server.ws_ping(self.now, player.socket);
            self.wait(1000);
        }
    }

    /// `line` is a method and a path under `/api/v1`.
    pub fn rest(&mut self, token: &str, line: &str, body: Value) -> (u16, Value) {
        let (method, path) = line.split_once(' ').unwrap();
        let (status, body) =
            self.server.http(self.now, method, &format!("/api/v1{path}"), Some(token), &body.to_string());
        (status, serde_json::from_str(&body).unwrap_or_default())
    }

    pub fn register(&mut self, name: &str) -> Value {
        self.rest("", "POST /auth/register", json!({"username": name, "password": "secret12345"})).1
    }

    pub fn player(&mut self, name: &str, wire: &str) -> Player {
        let account = self.register(name);
        let [id, token] = ["player_id", "access_token"].map(|name| account[name].as_str().unwrap().to_owned());
        let mut player = Player { id, token, socket: SocketId(0) };
        assert_eq!(self.connect(&mut player, wire)["wire"], wire);
        player
    }

    pub fn connect(&mut self, player: &mut Player, wire: &str) -> Value {
        player.socket = self.server.ws_open(self.now);
        self.ask(player, "session.connect", json!({"token": player.token, "wire": wire}))
    }

    pub fn tell(&mut self, player: &Player, message: Value) {
        self.server.ws_text(self.now, player.socket, &message.to_string());
        self.wait(0);
    }

    /// The payload of the reply, or null.
    pub fn ask(&mut self, player: &Player, kind: &str, payload: Value) -> Value {
        self.tell(player, json!({"type": kind, "payload": payload, "cid": "c"}));
        let texts = self.texts.entry(player.socket).or_default();
        let reply = texts.iter().position(|message| message["cid"] == "c");
        reply.map_or(Value::Null, |index| texts.remove(index)["payload"].take())
    }

    pub fn rpc(&mut self, player: &Player, method: &str, params: Value) -> Value {
        self.ask(player, "rpc.call", json!({"protocol": 1, "method": method, "params": params}))
    }

    pub fn join(&mut self, player: &Player, mode: &str) -> String {
        self.ask(player, "world.find_or_create", json!({"mode": mode}))["world_id"].as_str().unwrap().into()
    }

    /// Takes the payloads of the messages of this type that have arrived.
    pub fn take(&mut self, player: &Player, kind: &str) -> Vec<Value> {
        let texts = self.texts.entry(player.socket).or_default();
        texts.extract_if(.., |message| message["type"] == kind).map(|mut message| message["payload"].take()).collect()
    }
}
