//! What the stand-in is set up to be.

use std::collections::BTreeMap;
use std::time::Duration;

use super::Switches;

/// Settings for a [`Server`](super::Server) or a [`Sandbox`](super::Sandbox).
#[derive(Clone, Debug)]
pub struct Config {
    /// Fixes every random choice: ids, tokens, motion and loss.
    pub seed: u64,
    /// Unix time at the start. A `Sandbox` takes it from the system clock.
    pub start_time: Duration,
    /// World modes by name: `arena`, `idle`, `crowd` and `lua_arena` by default.
    pub modes: BTreeMap<String, Mode>,
    /// Match modes by name: `duel`, `solo` and `skirmish` by default.
    pub match_modes: BTreeMap<String, MatchMode>,
    /// The chat channels that anyone may join as `global:NAME`.
    pub global_channels: Vec<String>,
    /// Whether the binary wire is granted to those who ask.
    pub binary_wire: bool,
    /// Whether `game.message` and `game.error` accompany their `module.*` twins.
    pub legacy_twins: bool,
    /// Whether REST answers 429 at the real rates. Off, since all local clients share an address.
    pub rest_limits: bool,
    /// How a mint is answered.
    pub gateway: Gateway,
    /// The `host:port` that a mint names. A `Sandbox` puts its UDP address here.
    pub endpoint: String,
    /// Names and scales of the fields in a pose; at most eight.
    pub pose_fields: Vec<(String, u32)>,
    /// Which of the real gateway's faults are present.
    pub faults: Faults,
    /// The network's condition at the start.
    pub switches: Switches,
    /// Whether requests and socket messages are kept for [`take_log`](super::Server::take_log).
    pub log: bool,
    /// The TCP port of a `Sandbox`; 0 picks a free one.
    pub port: u16,
    /// Whether a `Sandbox` listens on `::1` instead of `127.0.0.1`.
    pub ipv6: bool,
    /// Whether a `Sandbox` speaks TLS.
    pub tls: bool,
}

impl Default for Config {
    fn default() -> Self {
        let lua_arena = Mode { lua: true, ..Mode::arena() };
        let modes =
            [("arena", Mode::arena()), ("idle", Mode::idle()), ("crowd", Mode::crowd(400)), ("lua_arena", lua_arena)];
        let match_modes = [
            ("duel", MatchMode { min_players: 2, max_players: 2, ticks: Some(40), updates: false }),
            ("solo", MatchMode { min_players: 1, max_players: 1, ticks: None, updates: false }),
            ("skirmish", MatchMode { min_players: 1, max_players: 8, ticks: None, updates: true }),
        ];
        Self {
            seed: 1,
            start_time: Duration::from_secs(1_800_000_000),
            modes: modes.map(|(name, mode)| (name.into(), mode)).into(),
            match_modes: match_modes.map(|(name, mode)| (name.into(), mode)).into(),
            global_channels: vec!["lobby".into(), "general".into()],
            binary_wire: true,
            legacy_twins: true,
            rest_limits: false,
            gateway: Gateway::Present,
            endpoint: "127.0.0.1:7777".into(),
            pose_fields: ["x", "y", "vx", "vy"].map(|name| (name.into(), 100)).into(),
            faults: Faults::REAL,
            switches: Switches::default(),
            log: false,
            port: 0,
            ipv6: false,
            tls: false,
        }
    }
}

impl Config {
    /// Adds or replaces a world mode.
    pub fn with_mode(mut self, name: &str, mode: Mode) -> Self {
        self.modes.insert(name.into(), mode);
        self
    }

    /// Names the first setting that is out of range.
    pub fn check(&self) -> Result<(), String> {
        if self.pose_fields.len() > 8 {
            return Err("a pose holds at most 8 fields".into());
        }
        for (name, mode) in &self.modes {
            let limits = [
                ("entities", mode.entities as f64, 0.0, 65_000.0),
                ("grid_size", mode.grid_size.into(), 1.0, 100.0),
                ("zone_size", mode.zone_size, 1.0, 1e9),
                ("tick_rate", mode.tick_rate.into(), 1.0, 1000.0),
            ];
            for (setting, value, least, most) in limits {
                if !(least..=most).contains(&value) {
                    return Err(format!("mode {name}: {setting} is {value}, but must be from {least} to {most}"));
                }
            }
        }
        Ok(())
    }
}

/// One kind of world.
#[derive(Clone, Debug)]
pub struct Mode {
    /// How many npcs it starts with. Their ids are `n1`, `n2` and so on.
    pub entities: usize,
    /// Whether the npcs wander. Players move by input either way.
    pub moving: bool,
    /// Zones along each side.
    pub grid_size: u16,
    /// A zone's side, in world units.
    pub zone_size: f64,
    /// How many zones away a player hears.
    pub view_radius: u16,
    /// Ticks a second.
    pub tick_rate: u32,
    /// Players in one world.
    pub max_players: usize,
    /// How long a disconnected player is kept for re-attachment.
    pub grace: Duration,
    /// Whether the world outlives its last player.
    pub persistent: bool,
    /// Whether it counts as written in Lua; see [`Faults::lua_drops_position`].
    pub lua: bool,
}

impl Mode {
    /// Forty wandering npcs in 3 by 3 zones of 100 units, at 20 ticks a second.
    pub fn arena() -> Self {
        Self {
            entities: 40,
            moving: true,
            grid_size: 3,
            zone_size: 100.0,
            view_radius: 1,
            tick_rate: 20,
            max_players: 32,
            grace: Duration::ZERO,
            persistent: false,
            lua: false,
        }
    }

    /// The arena with ten npcs at rest.
    pub fn idle() -> Self {
        Self { entities: 10, moving: false, ..Self::arena() }
    }

    /// One zone in which every npc moves at every tick.
    pub fn crowd(entities: usize) -> Self {
        Self { entities, grid_size: 1, zone_size: 300.0, ..Self::arena() }
    }

    pub(super) fn tick_period(&self) -> Duration {
        Duration::from_secs(1) / self.tick_rate
    }
}

/// One kind of match. Matches tick ten times a second.
#[derive(Clone, Debug)]
pub struct MatchMode {
    /// How many it takes to start.
    pub min_players: usize,
    /// How many it holds.
    pub max_players: usize,
    /// The tick at which it finishes; `None` runs until it is empty.
    pub ticks: Option<u64>,
    /// Whether `match.state` carries entity `updates` instead of a `players` map.
    pub updates: bool,
}

/// How a mint is answered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gateway {
    /// With a working credential.
    Present,
    /// With the error `datagram_unavailable`.
    Absent,
    /// With a credential whose `fields` is empty. No poses are sent.
    EmptyFields,
    /// With a credential whose `endpoint` is empty.
    EmptyEndpoint,
}

macro_rules! faults {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// The real gateway's faults. Each is present when true and mended when false.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct Faults {
            $($(#[$doc])* pub $name: bool,)*
        }

        impl Faults {
            /// Every fault present.
            pub const REAL: Self = Self { $($name: true,)* };
            /// Every fault mended.
            pub const MENDED: Self = Self { $($name: false,)* };

            pub(super) fn by_name(&mut self, name: &str) -> Option<&mut bool> {
                match name {
                    $(stringify!($name) => Some(&mut self.$name),)*
                    _ => None,
                }
            }
        }
    };
}

faults! {
    /// Poses carry epoch 0 instead of the minted one.
    zero_epoch,
    /// Datagrams carry path tag 0 instead of one drawn for each credential and address.
    zero_path_tag,
    /// A credential dies 60 to 90 s after its mint. Mended, one that is bound lives on.
    silent_expiry,
    /// Poses leave the old credential at the next mint. Mended, they wait until the new one is bound.
    early_handover,
    /// The first hello after a mint is lost.
    lose_first_hello,
    /// A zone in which nothing changed sends no refresh of its resting entities.
    quiet_when_still,
    /// Pings from an unbound address are answered.
    pong_unbound,
    /// The fourth hello from a new address in 60 s destroys the binding.
    rebind_limit,
    /// Poses leave 180 ms after their tick.
    late_poses,
    /// The poses of a mode written in Lua lack x and y.
    lua_drops_position,
    /// UDP input drains at 10 a second, and is dropped when 15 are waiting.
    slow_input,
    /// An input is applied again when its `seq` has been seen, as when sent on both carriers.
    double_input,
}
