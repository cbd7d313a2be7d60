//! The seven merge rules written as plainly as they read, to hold the registry against.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Map, Value as Json, json};
use tickwire_sandbox::asobi::Truth;
use tickwire_sandbox::asobi::wire::{Frame, Op, Pose};

use crate::support::{ms, secs};

pub const POSE_FIELDS: [&str; 2] = ["x", "y"];
pub const SCALE: f64 = 100.0;

#[derive(Default)]
struct Held {
    slot: (u16, u8),
    fields: Map<String, Json>,
    /// The tick, then the rank within it.
    word: (u64, u64),
    /// Tick, value and arrival.
    poses: [Option<(u64, i16, Duration)>; 2],
}

#[derive(Default)]
struct Zone {
    seq: u64,
    mark: u64,
    held: BTreeMap<String, Held>,
}

#[derive(Default)]
pub struct Model {
    zones: BTreeMap<i32, Zone>,
    /// Entities between zones, with their last state and the end of their wait.
    crossing: BTreeMap<String, (Map<String, Json>, Duration)>,
    newest_tick: u64,
    keyframes: u64,
    pub saturated: u64,
}

impl Model {
    pub fn frame(&mut self, now: Duration, frame: &Frame) {
        let Some(seq) = frame.frame_seq else { return drop(self.zones.remove(&frame.zone[0])) };
        let zone = self.zones.entry(frame.zone[0]).or_default();
        if !frame.keyframe && seq <= zone.seq {
            return;
        }
        (zone.seq, zone.mark) = (seq, zone.mark.max(frame.tick));
        self.newest_tick = self.newest_tick.max(frame.tick);
        self.keyframes += u64::from(frame.keyframe);
        if frame.keyframe {
            zone.held.retain(|id, _| frame.records.iter().any(|record| record.id == *id));
        }
        let mut removed = Vec::new();
        for record in &frame.records {
            let slot = (record.slot, record.generation);
            if record.op == Op::Add {
                let evicted =
                    |id: &String, held: &mut Held| !frame.keyframe && held.slot.0 == slot.0 && *id != record.id;
                removed.extend(zone.held.extract_if(.., evicted));
                let held = zone.held.entry(record.id.clone()).or_default();
                let word = if frame.keyframe { (self.newest_tick, 1 + self.keyframes) } else { (frame.tick, 1) };
                let poses = if held.slot == slot { held.poses } else { Default::default() };
                *held =
                    Held { slot, fields: record.fields.iter().cloned().collect(), word: held.word.max(word), poses };
                self.crossing.remove(&record.id);
            } else if record.op == Op::Remove {
                removed.extend(zone.held.extract_if(.., |_, held| held.slot == slot));
            } else if let Some(held) = zone.held.values_mut().find(|held| held.slot == slot) {
                held.fields.extend(record.fields.iter().cloned());
                held.word = held.word.max((frame.tick, 0));
            }
        }
        for (id, held) in removed {
            if !self.zones.values().any(|zone| zone.held.contains_key(&id)) {
                self.crossing.insert(id, (held.fields, now + ms(100)));
            }
        }
    }

    pub fn pose(&mut self, now: Duration, pose: &Pose) {
        let Some(zone) = self.zones.get_mut(&pose.zone[0].into()) else { return };
        for record in &pose.records {
            let Some(held) = zone.held.values_mut().find(|held| held.slot == (record.slot, record.generation)) else {
                continue;
            };
            for (stored, value) in held.poses.iter_mut().zip(record.values) {
                let (Some(value), tick) = (value, pose.tick.into()) else { continue };
                self.saturated += u64::from(value == i16::MAX || value == i16::MIN);
                if stored.is_none_or(|(held_tick, _, arrived)| tick >= held_tick || now >= arrived + ms(250)) {
                    *stored = Some((tick, value, now));
                }
            }
        }
    }

    pub fn view(&self, now: Duration) -> Truth {
        let waiting = self.crossing.iter().filter(|(_, (_, until))| now < *until);
        let mut view: Truth = waiting.map(|(id, (fields, _))| (id.clone(), fields.clone())).collect();
        let mut holdings: Vec<_> =
            self.zones.values().flat_map(|zone| zone.held.iter().map(|held| (zone.mark, held))).collect();
        holdings.sort_by_key(|(_, (_, held))| held.word);
        for (mark, (id, held)) in holdings {
            let mut fields = held.fields.clone();
            for (name, pose) in POSE_FIELDS.into_iter().zip(held.poses) {
                if let (Some((tick, value, arrived)), Some(reliable)) = (pose, fields.get_mut(name))
                    && tick > mark
                    && now < arrived + secs(5)
                    && value != i16::MAX
                    && value != i16::MIN
                    && (reliable.as_f64().unwrap() * SCALE - f64::from(value)).abs() > 0.51
                {
                    *reliable = json!(f64::from(value) / SCALE);
                }
            }
            view.insert(id.clone(), fields);
        }
        view
    }
}
