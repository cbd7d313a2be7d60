//! A client with a game's loop around it.

use std::ops::{Deref, DerefMut};
use std::time::{Duration, Instant};

use serde_json::{Value as Json, json};
use tickwire::asobi::{Event, InputKind, Reply, RequestId, Settings, Status};
use tickwire::{AsobiClient, AsobiConfig, DeviceCredentials};
use tickwire_sandbox::Sandbox;

use crate::support::mirror::Mirror;
use crate::support::{ms, payload, to_json};

/// Far longer than anything here takes, even on a loaded machine.
pub const PATIENCE: Duration = Duration::from_secs(60);

pub struct Player {
    client: AsobiClient,
    pub mirror: Mirror,
    pub events: Vec<Event>,
}

impl Deref for Player {
    type Target = AsobiClient;

    fn deref(&self) -> &AsobiClient {
        &self.client
    }
}

impl DerefMut for Player {
    fn deref_mut(&mut self) -> &mut AsobiClient {
        &mut self.client
    }
}

pub fn config_for(sandbox: &Sandbox, settings: Settings) -> AsobiConfig {
    let mut config = AsobiConfig { settings, ..AsobiConfig::new(sandbox.url()) };
    config.net.ca_pem = sandbox.ca_pem().unwrap_or_default().into();
    config
}

pub fn guest() -> Json {
    let device = DeviceCredentials::generate().unwrap();
    json!({ "device_id": device.device_id, "device_secret": device.device_secret })
}

impl Player {
    pub fn new(config: AsobiConfig) -> Self {
        Self { client: AsobiClient::new(config).unwrap(), mirror: Mirror::default(), events: Vec::new() }
    }

    pub fn connected(config: AsobiConfig) -> Self {
        let mut player = Self::new(config);
        player.expect("auth.guest", guest());
        let request = player.connect().unwrap();
        assert_eq!(player.wait(request, PATIENCE).unwrap().failure, None);
        player
    }

    /// In a new world of this mode, with its own entity in view.
    pub fn playing(config: AsobiConfig, mode: &str) -> Self {
        let mut player = Self::connected(config);
        player.expect("world.create", json!({ "mode": mode }));
        player.until(|player| player.mirror.entities.contains_key(&player.id()));
        player
    }

    pub fn id(&self) -> String {
        self.batch().tokens.player_id.clone()
    }

    pub fn status(&self) -> Status {
        self.batch().status
    }

    pub fn start(&mut self, operation: &str, arguments: Json) -> RequestId {
        self.call(operation, payload(&arguments).root()).unwrap()
    }

    pub fn request(&mut self, operation: &str, arguments: Json) -> Box<Reply> {
        let request = self.start(operation, arguments);
        self.wait(request, PATIENCE).unwrap()
    }

    #[track_caller]
    pub fn expect(&mut self, operation: &str, arguments: Json) -> Json {
        let reply = self.request(operation, arguments);
        assert_eq!(reply.failure, None, "{operation}");
        to_json(reply.payload.root())
    }

    pub fn step(&mut self, dx: f64) -> u64 {
        self.send_input(InputKind::World(None), payload(&json!({ "kind": "move", "dx": dx, "dy": 0 })).root()).unwrap()
    }

    pub fn frame(&mut self) {
        let batch = self.client.poll().unwrap();
        for event in &batch.events {
            match event {
                Event::Entity(event) => self.mirror.apply(event, &batch.view),
                Event::Tick(_) => {}
                other => self.events.push(other.clone()),
            }
        }
    }

    #[track_caller]
    pub fn until(&mut self, done: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        self.frame();
        while !done(self) {
            assert!(start.elapsed() < PATIENCE, "it never happened: {:?} {:?}", self.status(), self.events.last());
            std::thread::sleep(ms(10));
            self.frame();
        }
    }

    pub fn count(&self, is_it: impl Fn(&Event) -> bool) -> usize {
        self.events.iter().filter(|event| is_it(event)).count()
    }

    pub fn heard(&self, name: &str) -> Option<Json> {
        self.events.iter().find_map(|event| match event {
            Event::Message(message) if message.name == name => Some(to_json(message.payload.root())),
            _ => None,
        })
    }
}
