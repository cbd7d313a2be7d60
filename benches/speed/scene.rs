//! Made-up traffic, from the sandbox's encoders.

use std::fmt;

use serde_json::{Map, Value, json};
use tickwire_sandbox::asobi::wire::{self, Fields, Frame, Op, Pose, PoseRecord, Record};

use crate::support::script::{CONN_ID, EPOCH};

pub enum Packet {
    Text(String),
    Binary(Vec<u8>),
    Datagram(Vec<u8>),
}

/// What a client in a world receives, tick by tick.
pub struct Scene {
    pub ticks: Vec<Vec<Packet>>,
    /// Whether its packets are messages, which wait for a poll instead of being merged.
    pub queues: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Wire {
    Json,
    Binary,
    /// Datagrams alone, after a binary keyframe.
    Poses,
}

impl fmt::Display for Wire {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(["JSON", "binary", "poses"][*self as usize])
    }
}

/// Entities that all move at every tick. The counts are for each zone.
#[derive(Clone, Copy)]
pub struct Crowd {
    pub entities: usize,
    pub zones: usize,
    /// How many are removed at each tick, and how many added.
    pub replaced: usize,
    pub wide: bool,
}

fn tick_count(entities: usize) -> usize {
    (200_000 / entities).clamp(10, 200)
}

/// As long as the server's UUIDs.
fn id(number: usize) -> String {
    format!("01a2d75f-c631-7ddc-920c-{:012x}", (number as u64).wrapping_mul(0x9e37_79b9_7f4b) % (1 << 48))
}

/// A position with all the digits of a double, as a simulation gives.
fn coordinate(entity: usize, tick: usize, axis: usize) -> f64 {
    150.0 + 149.0 * (entity as f64 * 0.7 + tick as f64 * 0.01 + axis as f64).sin()
}

impl Crowd {
    pub fn of(entities: usize) -> Self {
        Self { entities, zones: 1, replaced: 0, wide: false }
    }

    pub fn scene(self, wire: Wire) -> Scene {
        let ticks = (0..tick_count(self.entities * self.zones))
            .map(|tick| (0..self.zones).flat_map(|zone| self.packets(wire, zone, tick)).collect());
        Scene { ticks: ticks.collect(), queues: false }
    }

    fn packets(self, wire: Wire, zone: usize, tick: usize) -> Vec<Packet> {
        match wire {
            Wire::Json => vec![Packet::Text(wire::tick_json(&self.frame(zone, tick)))],
            Wire::Poses if tick > 0 => {
                wire::pose_datagrams(&self.pose(zone, tick), CONN_ID, 0).into_iter().map(Packet::Datagram).collect()
            }
            _ => vec![Packet::Binary(wire::tick_binary(&self.frame(zone, tick)).expect("it fits the binary wire"))],
        }
    }

    fn fields(self, op: Op, entity: usize, tick: usize) -> Fields {
        let mut fields = vec![];
        if op != Op::Remove {
            fields.extend([0, 1].map(|axis| (["x", "y"][axis].into(), json!(coordinate(entity, tick, axis)))));
        }
        if op == Op::Add {
            fields.extend([("hp".into(), json!(100)), ("type".into(), json!("npc"))]);
        }
        if self.wide && op != Op::Remove {
            fields.extend((0..16).map(|stat| (format!("stat_{stat}"), json!(entity + tick * stat + tick))));
            fields.extend((0..6).map(|line| (format!("line_{line}"), json!(format!("state {} of many", tick + line)))));
        }
        fields
    }

    /// The entities alive at a tick are a window of numbers, which slides by `replaced`.
    fn frame(self, zone: usize, tick: usize) -> Frame {
        let (first, slots) = (tick * self.replaced, self.entities + self.replaced);
        let record = |number: usize| {
            let op = match number {
                _ if number < first => Op::Remove,
                _ if tick == 0 || number + self.replaced >= first + self.entities => Op::Add,
                _ => Op::Update,
            };
            let (slot, generation) = ((number % slots) as u16, (number / slots) as u8);
            Record { op, slot, generation, id: id(zone << 24 | number), fields: self.fields(op, number, tick) }
        };
        let records = (first.saturating_sub(self.replaced)..first + self.entities).map(record).collect();
        let tick = tick as u64;
        Frame { zone: [zone as i32, 0], frame_seq: Some(tick), keyframe: tick == 0, tick: tick + 1, records }
    }

    fn pose(self, zone: usize, tick: usize) -> Pose {
        let record = |entity| PoseRecord {
            slot: entity as u16,
            generation: 0,
            values: std::array::from_fn(|axis| {
                (axis < 2).then(|| wire::quantise(coordinate(entity, tick, axis), 100.0))
            }),
        };
        let (zone, records) = ([zone as i16, 0], (0..self.entities).map(record).collect());
        let mut pose = Pose { tick: tick as u32 + 1, bseq: 0, zone, field_mask: 3, epoch: EPOCH, records };
        pose.bseq = (tick * wire::pose_bodies(&pose).len()) as u32;
        pose
    }
}

pub fn match_state(players: usize) -> Scene {
    let message = |tick| {
        let player = |number| {
            let [x, y] = [0, 1].map(|axis| coordinate(number, tick, axis));
            (id(number), json!({ "x": x, "y": y, "hp": 100, "name": format!("player {number}"), "items": [1, 2, 3] }))
        };
        let players: Map<String, Value> = (0..players).map(player).collect();
        let message = json!({ "type": "match.state", "payload": { "tick": tick, "players": players } });
        vec![Packet::Text(message.to_string())]
    };
    Scene { ticks: (0..tick_count(players * 4)).map(message).collect(), queues: true }
}
