//! Players in one world of the sandbox, over TLS, who come back from whatever happens.

use std::collections::BTreeSet;
use std::fmt;
use std::time::Instant;

use fastrand::Rng;
use serde_json::{Value as Json, json};
use tickwire::asobi::{ConnectionState, Event, InputKind, PlaneState, RequestId, Settings, Switch};
use tickwire::world::MotionSettings;
use tickwire::{AsobiConfig, LinkConditions, LogLevel};
use tickwire_sandbox::asobi::{Config, Mode, Sandbox};

use crate::player::{Player, config_for, guest};
use crate::support::{ms, on_binary_wire, payload, secs, with_plane};

struct Regular {
    player: Player,
    config: AsobiConfig,
    device: Json,
    /// The requests that have had no result.
    pending: BTreeSet<u32>,
    next_request: Instant,
}

pub struct World {
    regulars: Vec<Regular>,
    sandbox: Sandbox,
    is_frozen: bool,
    results: u64,
}

impl Regular {
    fn new(config: AsobiConfig, device: Json) -> Self {
        let mut player = Player::new(config.clone());
        player.set_log_level(LogLevel::Debug).unwrap();
        player
            .set_motion(config.settings.datagram.then(|| MotionSettings { predict: true, ..Default::default() }))
            .unwrap();
        Self { player, config, device, pending: BTreeSet::new(), next_request: Instant::now() }
    }

    /// What a game would ask for next: a way back into the world, or else anything.
    fn request(&mut self, random: &mut Rng) -> Option<RequestId> {
        let (status, player) = (self.player.status(), &mut self.player);
        match status.connection {
            _ if player.batch().tokens.refresh.is_empty() => Some(player.start("auth.guest", self.device.clone())),
            ConnectionState::Disconnected => player.connect().ok(),
            ConnectionState::Connected if !status.in_world => {
                player.call_text("world.find_or_create", &[("mode", "soak")]).ok()
            }
            _ => player.call_text(random.choice(["session.heartbeat", "world.list", "saves.list"])?, &[]).ok(),
        }
    }
}

impl World {
    pub fn new() -> Self {
        let mode = Mode { entities: 12, grace: secs(5), persistent: true, ..Mode::arena() };
        let sandbox = Sandbox::start(Config { tls: true, ..Config::default() }.with_mode("soak", mode)).unwrap();
        let everything = Settings { udp_input: true, raw_ticks: true, ..with_plane() };
        let kinds = [(Settings::default(), false), (on_binary_wire(), true), (with_plane(), true), (everything, false)];
        let regular =
            |(settings, no_thread)| Regular::new(AsobiConfig { no_thread, ..config_for(&sandbox, settings) }, guest());
        Self { regulars: kinds.map(regular).into(), sandbox, is_frozen: false, results: 0 }
    }

    fn set(&self, switches: Json) {
        self.sandbox.with_server(|server, _| server.set(&switches).unwrap());
    }

    pub fn frame(&mut self, random: &mut Rng) {
        for regular in &mut self.regulars {
            regular.player.frame();
            for event in regular.player.events.drain(..) {
                assert!(!matches!(event, Event::Malformed { .. } | Event::MessagesDropped(_)), "{event:?}");
                if let Event::Result(reply) = event {
                    assert!(regular.pending.remove(&reply.request.0), "a second result: {reply:?}");
                    self.results += 1;
                }
            }
            let is_busy = self.is_frozen && regular.player.status().in_world;
            if regular.pending.is_empty() && Instant::now() >= regular.next_request && !is_busy {
                let request = regular.request(random);
                regular.pending.extend(request.map(|request| request.0));
                regular.next_request = Instant::now() + ms(300);
            }
            if !self.is_frozen && random.u8(..4) == 0 {
                let step = json!({ "kind": "move", "dx": random.i8(-9..=9), "dy": random.i8(-9..=9) });
                _ = regular.player.send_input(InputKind::World(None), payload(&step).root());
            }
        }
    }

    pub fn fault(&mut self, random: &mut Rng) {
        let lasting = ["block_udp", "block_udp_down", "stall_sockets", "stall_open_sockets", "refuse_connections"];
        let index = random.usize(..self.regulars.len());
        let regular = &mut self.regulars[index];
        match random.u8(..16) {
            0..3 => self.set(json!({ "drop_sockets": true, "expire_tokens": random.bool() })),
            3..6 => self.set(json!({ random.choice(lasting).unwrap(): true })),
            6 => self
                .set(json!({ "udp_loss": random.f64(), "udp_jitter_ms": random.u8(..), "ws_delay_ms": random.u8(..) })),
            7 => self.set(json!({ random.choice(["restart", "revoke_tokens"]).unwrap(): true })),
            8 => regular.player.simulate_link(bad_link(random)).unwrap(),
            9 => regular.player.disconnect().unwrap(),
            10 => *regular = Regular::new(regular.config.clone(), regular.device.clone()),
            _ => self.mend(),
        }
    }

    pub fn mend(&mut self) {
        self.set(json!({
            "block_udp": false, "stall_sockets": false, "stall_open_sockets": false, "refuse_connections": false,
            "udp_loss": 0, "udp_jitter_ms": 0, "ws_delay_ms": 0,
        }));
        for Regular { player, config, .. } in &mut self.regulars {
            player.simulate_link(LinkConditions::default()).unwrap();
            player.set(Switch::Datagram, config.settings.datagram).unwrap();
        }
    }

    pub fn freeze(&mut self, is_frozen: bool) {
        self.is_frozen = is_frozen;
        self.set(json!({ "freeze": is_frozen }));
    }

    pub fn has_its_planes(&self) -> bool {
        self.regulars.iter().all(|it| it.config.settings.datagram == (it.player.status().plane == PlaneState::Active))
    }

    pub fn is_whole(&self) -> bool {
        let mut statuses = self.regulars.iter().map(|regular| regular.player.status());
        statuses.all(|status| status.connection == ConnectionState::Connected && status.in_world)
    }

    /// Whether every request has ended, and each player sees what the server says that it should.
    pub fn is_right(&self) -> bool {
        self.regulars.iter().all(|Regular { player, pending, .. }| {
            let truth = self.sandbox.with_server(|server, _| server.truth(&player.id()));
            pending.is_empty() && truth.contains_key(&player.id()) && player.mirror.entities == truth
        })
    }
}

pub fn bad_link(random: &mut Rng) -> LinkConditions {
    let (delay, jitter) = (ms(random.u64(..300)), ms(random.u64(..100)));
    LinkConditions { delay, jitter, loss: random.f64() / 4.0, seed: random.u64(..), ..LinkConditions::default() }
}

impl fmt::Display for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let counters = self.sandbox.with_server(|server, _| server.counters());
        let (results, sessions, poses) = (self.results, counters.sessions, counters.pose_datagrams);
        write!(f, "Asobi: {results} results, {sessions} sessions, {poses} pose datagrams")?;
        for Regular { player, pending, .. } in &self.regulars {
            let (truth, seen) =
                (self.sandbox.with_server(|server, _| server.truth(&player.id())), &player.mirror.entities);
            let wrong: BTreeSet<_> =
                truth.keys().chain(seen.keys()).filter(|&id| truth.get(id) != seen.get(id)).collect();
            let wrong: Vec<_> = wrong.into_iter().map(|id| (id, truth.get(id), seen.get(id))).collect();
            if self.is_frozen || !self.is_whole() {
                write!(f, "\n{:?}, waiting for {pending:?}, differing in {wrong:?}", player.status())?;
            }
        }
        Ok(())
    }
}
