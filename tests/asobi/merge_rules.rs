//! The seven merge rules, under seeded loss, repetition, reordering, forgery, slot reuse and crossings.

use std::collections::BTreeMap;
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Map, Value as Json, json};
use tickwire::asobi::{Decoder, Inbound};
use tickwire::world::{self, EntityEvent, PoseField, Slot, View, World, ZoneId};
use tickwire_sandbox::asobi::Truth;
use tickwire_sandbox::asobi::wire::{self, Frame, Op, Pose, PoseRecord, Record};

use crate::frames::{delta, keyframe, leave};
use crate::merge_model::{Model, POSE_FIELDS, SCALE};
use crate::support::mirror::Mirror;
use crate::support::{ms, secs};

const ZONES: usize = 3;

enum Arrival {
    Frame(Frame),
    Pose(Pose),
}

struct Entity {
    slot: u16,
    fields: Map<String, Json>,
}

#[derive(Default)]
struct Zone {
    entities: BTreeMap<String, Entity>,
    generations: [u8; 16],
    seq: u64,
    records: Vec<Record>,
    /// When its last frame arrives: a zone's frames keep their order.
    busy_until: Duration,
}

impl Zone {
    fn record(&self, op: Op, id: &str, fields: &Map<String, Json>) -> Record {
        let (slot, fields) = (self.entities[id].slot, fields.clone().into_iter().collect());
        Record { op, slot, generation: self.generations[usize::from(slot)], id: id.into(), fields }
    }

    /// Takes the lowest free slot, so that slots are reused at once.
    fn add(&mut self, id: String, fields: Map<String, Json>) {
        let slot = (0..).find(|slot| self.entities.values().all(|entity| entity.slot != *slot)).unwrap();
        self.generations[usize::from(slot)] += 1;
        self.entities.insert(id.clone(), Entity { slot, fields: fields.clone() });
        self.records.push(self.record(Op::Add, &id, &fields));
    }

    fn remove(&mut self, id: &str) -> Map<String, Json> {
        self.records.push(self.record(Op::Remove, id, &Map::new()));
        self.entities.remove(id).unwrap().fields
    }

    fn keyframe(&self, index: usize) -> Frame {
        let adds = self.entities.iter().map(|(id, entity)| self.record(Op::Add, id, &entity.fields));
        keyframe(index as i32, self.seq, adds.collect::<Vec<_>>())
    }

    fn pose(&self, index: usize, tick: u32, rng: &mut Rng) -> Pose {
        let record = |entity: &Entity| {
            let value =
                |name| entity.fields.get(name).map(|value: &Json| wire::quantise(value.as_f64().unwrap(), SCALE));
            let values =
                std::array::from_fn(|at| POSE_FIELDS.get(at).filter(|_| rng.u8(..5) > 0).and_then(|name| value(*name)));
            PoseRecord { slot: entity.slot, generation: self.generations[usize::from(entity.slot)], values }
        };
        Pose { tick, zone: [index as i16, 0], records: self.entities.values().map(record).collect(), ..Pose::default() }
    }
}

/// A run of a small server: what reaches the client and when, and what is true at the end.
struct Run {
    arrivals: Vec<(Duration, Arrival)>,
    truth: Truth,
}

/// With `rough`, the WebSocket also stalls, repeats and loses frames, and zones are left and entered again.
fn generate(rng: &mut Rng, rough: bool) -> Run {
    let (mut zones, mut arrivals) = (<[Zone; ZONES]>::default(), Vec::new());
    // Some are past what a pose can carry.
    let coordinate = |rng: &mut Rng| json!(f64::from((rng.f32() - 0.5) * 720.0));
    for tick in 1..=80_u32 {
        let now = ms(50 * u64::from(tick));
        let (id, from) = (format!("e{}", rng.u8(..10)), rng.usize(..ZONES));
        match zones.iter().position(|zone| zone.entities.contains_key(&id)) {
            None => {
                let names = ["x", "y", "hp"].into_iter().take(rng.usize(1..=3));
                zones[from].add(id, names.map(|name| (name.into(), coordinate(rng))).collect());
            }
            Some(zone) if rough && rng.u8(..3) == 0 => drop(zones[zone].remove(&id)),
            Some(zone) if zone != from => {
                let fields = zones[zone].remove(&id);
                zones[from].add(id, fields);
            }
            Some(_) => {}
        }
        for (index, zone) in zones.iter_mut().enumerate() {
            let moving: Vec<_> = zone.entities.keys().filter(|_| rng.bool()).cloned().collect();
            for id in moving {
                let fields = Map::from_iter([(rng.choice(["x", "x", "y", "hp"]).unwrap().into(), coordinate(rng))]);
                zone.entities.get_mut(&id).unwrap().fields.extend(fields.clone());
                zone.records.push(zone.record(Op::Update, &id, &fields));
            }
            let mut frames = Vec::new();
            if !zone.records.is_empty() {
                zone.seq += 1;
                let copies = if rough { *rng.choice(&[0, 2, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1]).unwrap() } else { 1 };
                frames = vec![delta(index as i32, zone.seq, tick.into(), std::mem::take(&mut zone.records)); copies];
            }
            frames.extend((rough && rng.u8(..40) == 0).then(|| leave(index as i32)));
            frames.extend((rng.u8(..15) == 0 || tick == 80).then(|| zone.keyframe(index)));
            let stall = if rough && rng.u8(..25) == 0 { 600 } else { 0 };
            zone.busy_until = zone.busy_until.max(now + ms(rng.u64(..64) + stall));
            arrivals.extend(frames.into_iter().map(|frame| (zone.busy_until, Arrival::Frame(frame))));

            for _ in 0..*rng.choice(&[0, 1, 1, 1, 2]).unwrap() {
                let mut pose = zone.pose(index, tick, rng);
                if rng.u8(..30) == 0 {
                    pose.tick = rng.u32(..);
                    pose.zone[0] = rng.i16(0..4);
                    pose.records.iter_mut().for_each(|record| record.values[..2].fill(Some(rng.i16(..))));
                }
                let delay = *rng.choice(&[0, 5, 20, 70, 180, 400]).unwrap();
                arrivals.push((now + ms(delay), Arrival::Pose(pose)));
            }
        }
    }
    arrivals.sort_by_key(|(at, _)| *at);
    let entities = zones.into_iter().flat_map(|zone| zone.entities);
    Run { arrivals, truth: entities.map(|(id, entity)| (id, entity.fields)).collect() }
}

struct Client {
    world: World,
    decoder: Decoder,
    view: View,
    mirror: Mirror,
}

impl Client {
    fn new() -> Self {
        let mut world = World::new(ms(100));
        world.expect_crossings();
        world.set_pose_fields(&POSE_FIELDS.map(|name| PoseField { name: name.into(), scale: SCALE }));
        Self { world, decoder: Decoder::default(), view: View::default(), mirror: Mirror::default() }
    }

    fn advance(&mut self, now: Duration) {
        while let Some(deadline) = self.world.deadline().filter(|&deadline| deadline <= now) {
            self.world.handle_timeout(deadline);
        }
    }

    fn receive(&mut self, now: Duration, arrival: &Arrival) {
        self.advance(now);
        match arrival {
            Arrival::Frame(frame) => {
                let bytes = wire::tick_binary(frame).unwrap();
                let Inbound::Tick(frame, _) = self.decoder.binary(&bytes) else { panic!("not a tick") };
                self.world.apply(now, frame);
            }
            Arrival::Pose(pose) => {
                let bytes = |record: &wire::PoseRecord| {
                    record.values.iter().flatten().map(|value| value.to_le_bytes()).collect()
                };
                let values: Vec<Vec<_>> = pose.records.iter().map(bytes).collect();
                let records = pose.records.iter().zip(&values).map(|(record, values)| world::PoseRecord {
                    slot: Slot { index: record.slot, generation: record.generation },
                    mask: record.values.iter().rev().fold(0, |mask, value| mask << 1 | u8::from(value.is_some())),
                    values,
                });
                self.world.apply_poses(now, ZoneId::Grid(pose.zone[0].into(), 0), pose.tick, records);
            }
        }
    }

    fn poll(&mut self, now: Duration) -> &Truth {
        self.advance(now);
        let mut events = Vec::new();
        self.world.publish(&mut self.view, |event| events.push(event));
        events.extend(self.view.updates().iter().copied().map(EntityEvent::Updated));
        events.iter().for_each(|event| self.mirror.apply(event, &self.view));
        self.mirror.check(&self.view);
        &self.mirror.entities
    }
}

fn each_run(rough: bool, check: impl Fn(u64, &mut Rng, Run)) {
    for seed in 0..150 {
        let mut rng = Rng::with_seed(seed);
        let run = generate(&mut rng, rough);
        check(seed, &mut rng, run);
    }
}

#[test]
fn the_view_is_what_the_seven_rules_say_at_every_poll() {
    each_run(true, |seed, rng, run| {
        let (mut client, mut model) = (Client::new(), Model::default());
        client.view.groups_updates = seed % 5 == 0;
        for (now, arrival) in &run.arrivals {
            client.receive(*now, arrival);
            match arrival {
                Arrival::Frame(frame) => model.frame(*now, frame),
                Arrival::Pose(pose) => model.pose(*now, pose),
            }
            if rng.u64(..=seed % 12) == 0 {
                assert_eq!(client.poll(*now), &model.view(*now), "seed {seed} at {now:?}");
            }
        }
        for now in (0..60).map(|step| run.arrivals.last().unwrap().0 + ms(100 * step)) {
            assert_eq!(client.poll(now), &model.view(now), "seed {seed} at {now:?}");
        }
        assert_eq!(client.mirror.entities, run.truth, "seed {seed}");
        assert!(model.saturated > 0 && client.world.pose_counts().saturated == model.saturated);
    });
}

#[test]
fn poses_change_only_their_own_fields_and_leave_no_trace() {
    each_run(true, |seed, rng, run| {
        let (mut with_poses, mut without, mut differed) = (Client::new(), Client::new(), false);
        for (now, arrival) in &run.arrivals {
            with_poses.receive(*now, arrival);
            if let Arrival::Frame(_) = arrival {
                without.receive(*now, arrival);
            }
            let degraded = rng.u8(..100) == 0;
            if degraded {
                with_poses.world.clear_poses();
            }
            let (shown, plain) = (with_poses.poll(*now), without.poll(*now));
            assert!(shown.keys().eq(plain.keys()), "seed {seed}");
            for (shown, plain) in shown.values().zip(plain.values()) {
                assert!(shown.keys().eq(plain.keys()) && shown.get("hp") == plain.get("hp"), "seed {seed}");
            }
            assert!(!degraded || shown == plain, "seed {seed}");
            differed |= shown != plain;
        }
        let end = run.arrivals.last().unwrap().0 + secs(5);
        assert!(differed && with_poses.poll(end) == without.poll(end), "seed {seed}");
    });
}

#[test]
fn crossings_keep_handles() {
    each_run(false, |seed, _, run| {
        let (mut client, mut handles) = (Client::new(), BTreeMap::new());
        for (now, arrival) in &run.arrivals {
            client.receive(*now, arrival);
            client.poll(*now);
            assert!(handles.iter().all(|(id, handle)| client.mirror.handles.get(id) == Some(handle)), "seed {seed}");
            handles.clone_from(&client.mirror.handles);
        }
        assert_eq!(client.poll(secs(60)), &run.truth, "seed {seed}");
    });
}
