//! A world's simulation: wandering npcs, players, and crossings between zones.

use std::collections::BTreeMap;
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};

use super::wire::Fields;
use super::zone::{Entity, Zone, field, set_field};
use super::{Mode, SocketId};

/// The real server has been seen to send the halves of a crossing this far apart.
const LONGEST_CROSSING: Duration = Duration::from_millis(64);

pub(super) struct Member {
    pub presence: Presence,
    /// The zone around which the player hears.
    pub centre: usize,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Presence {
    On(SocketId),
    AwayUntil(Duration),
}

pub(super) struct World {
    pub id: String,
    pub mode_name: String,
    pub mode: Mode,
    pub tick: u64,
    pub zones: Vec<Zone>,
    pub members: BTreeMap<String, Member>,
    started_at: u64,
    /// The zone that each live entity is in.
    homes: BTreeMap<String, usize>,
    rng: Rng,
}

fn number(fields: &Fields, name: &str) -> f64 {
    field(fields, name).and_then(Value::as_f64).unwrap_or(0.0)
}

/// Sixty-fourths are exact in f32 and short in JSON, so an npc is the same on both wires.
fn snap(value: f64) -> f64 {
    (value * 64.0).round() / 64.0 + 0.0
}

fn random_speed(rng: &mut Rng) -> f64 {
    snap((4.0 + rng.f64() * 14.0) * if rng.bool() { 1.0 } else { -1.0 })
}

fn named<const N: usize>(fields: [(&str, Value); N]) -> Fields {
    fields.map(|(name, value)| (name.into(), value)).into()
}

fn zone_at(mode: &Mode, fields: &Fields) -> usize {
    let side = usize::from(mode.grid_size);
    let cell = |axis| ((number(fields, axis) / mode.zone_size) as usize).min(side - 1);
    cell("x") * side + cell("y")
}

/// Walks an npc on by one tick. It bounces off the world's edge, and now and then turns or is hurt.
fn wander(fields: &mut Fields, extent: f64, tick_rate: u32, rng: &mut Rng) {
    let turns = rng.u32(..5 * tick_rate) == 0;
    for (axis, velocity) in [("x", "vx"), ("y", "vy")] {
        let (position, old_speed) = (number(fields, axis), number(fields, velocity));
        let mut speed = if turns { random_speed(rng) } else { old_speed };
        let stride = snap(speed.abs() / f64::from(tick_rate)).max(1.0 / 64.0);
        if position < stride {
            speed = speed.abs();
        } else if position + stride >= extent {
            speed = -speed.abs();
        }
        if speed != 0.0 {
            set_field(fields, axis, (position + stride.copysign(speed)).into());
        }
        if speed != old_speed {
            set_field(fields, velocity, speed.into());
        }
    }
    if turns {
        set_field(fields, "hp", rng.u8(1..=100).into());
    }
}

impl World {
    pub fn new(id: String, mode_name: &str, mode: Mode, started_at: u64, rng: Rng) -> Self {
        let side = i32::from(mode.grid_size);
        let mut world = Self {
            id,
            mode_name: mode_name.into(),
            mode,
            tick: 0,
            zones: (0..side * side).map(|index| Zone::new([index / side, index % side])).collect(),
            members: BTreeMap::new(),
            started_at,
            homes: BTreeMap::new(),
            rng,
        };
        let (extent, moving) = (world.extent(), world.mode.moving);
        for index in 1..=world.mode.entities {
            let [x, y] = [(); 2].map(|()| snap(world.rng.f64() * extent).into());
            let [vx, vy] = [(); 2].map(|()| if moving { random_speed(&mut world.rng) } else { 0.0 }.into());
            let fields =
                named([("x", x), ("y", y), ("vx", vx), ("vy", vy), ("hp", 100.into()), ("type", "npc".into())]);
            world.spawn(&format!("n{index}"), Entity { fields, wanders: moving });
        }
        // The first player then finds the npcs in the keyframes.
        for zone in &mut world.zones {
            zone.delta(0);
        }
        world
    }

    fn extent(&self) -> f64 {
        self.mode.zone_size * f64::from(self.mode.grid_size)
    }

    pub fn has_room(&self) -> bool {
        self.members.len() < self.mode.max_players
    }

    pub fn listing(&self) -> Value {
        json!({
            "world_id": self.id, "mode": self.mode_name, "status": "running", "started_at": self.started_at,
            "grid_size": self.mode.grid_size, "max_players": self.mode.max_players, "player_count": self.members.len(),
        })
    }

    /// Whether a player centred on one zone hears another.
    pub fn hears(&self, centre: usize, zone: usize) -> bool {
        let ([ax, ay], [bx, by]) = (self.zones[centre].coords, self.zones[zone].coords);
        ax.abs_diff(bx).max(ay.abs_diff(by)) <= self.mode.view_radius.into()
    }

    pub fn heard_from(&self, centre: usize) -> impl Iterator<Item = usize> {
        (0..self.zones.len()).filter(move |&zone| self.hears(centre, zone))
    }

    pub fn home_of(&self, id: &str) -> Option<usize> {
        self.homes.get(id).copied()
    }

    /// Adds an entity, or replaces the one with this id. Returns its zone.
    pub fn spawn(&mut self, id: &str, entity: Entity) -> usize {
        self.remove(id);
        let home = zone_at(&self.mode, &entity.fields);
        self.zones[home].rows.entry(id.into()).or_default().live = Some(entity);
        self.homes.insert(id.into(), home);
        home
    }

    /// Puts a player at the middle of the world. Returns their zone.
    pub fn spawn_player(&mut self, player: &str) -> usize {
        let middle = self.extent() / 2.0;
        let fields = named([("x", middle.into()), ("y", middle.into()), ("type", "player".into())]);
        self.spawn(player, Entity { fields, wanders: false })
    }

    pub fn remove(&mut self, id: &str) -> Option<Entity> {
        let home = self.homes.remove(id)?;
        self.zones[home].rows.get_mut(id)?.live.take()
    }

    pub fn fields_mut(&mut self, id: &str) -> Option<&mut Fields> {
        let home = self.home_of(id)?;
        Some(&mut self.zones[home].rows.get_mut(id)?.live.as_mut()?.fields)
    }

    pub fn move_player(&mut self, player: &str, input: &Value) {
        let tick_rate = f64::from(self.mode.tick_rate);
        let Some(fields) = self.fields_mut(player) else { return };
        for (axis, velocity, step) in [("x", "vx", "dx"), ("y", "vy", "dy")] {
            let step = input[step].as_f64().unwrap_or(0.0).clamp(-1e9, 1e9);
            set_field(fields, axis, (number(fields, axis) + step).into());
            set_field(fields, velocity, (step * tick_rate).into());
        }
        set_field(fields, "moves", (number(fields, "moves") as u64).saturating_add(1).into());
    }

    /// Runs one tick, short of telling anyone.
    pub fn step(&mut self, frozen: bool) {
        self.tick += 1;
        let extent = self.extent();
        let mut crossings = Vec::new();
        for (index, zone) in self.zones.iter_mut().enumerate() {
            for (id, row) in &mut zone.rows {
                let Some(entity) = &mut row.live else { continue };
                if entity.wanders && !frozen {
                    wander(&mut entity.fields, extent, self.mode.tick_rate, &mut self.rng);
                }
                if zone_at(&self.mode, &entity.fields) != index {
                    crossings.push((id.clone(), index, row.sent.is_some()));
                }
            }
        }
        let may_part = self.mode.tick_period() <= LONGEST_CROSSING;
        for (id, from, announced) in crossings {
            let Some(entity) = self.remove(&id) else { continue };
            let to = self.spawn(&id, entity);
            // The remove is a tick late, or the add is, or they share a tick.
            if let Some(&late) = [from, to].get(self.rng.usize(..3))
                && let Some(row) = self.zones[late].rows.get_mut(&id)
            {
                row.late = may_part && announced;
            }
        }
    }
}
