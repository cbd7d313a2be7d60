//! The reliable layer: the fold of each zone's frames.

use std::time::Duration;

use foldhash::HashMap;
use slab::Slab;

use super::holding::{Place, Word};
use super::motion::Motion;
use super::poses::PoseLayer;
use super::registry::Registry;
use super::slots::Slots;
use super::{Frame, FrameKind, MAX_ENTITIES, MAX_ZONES, Names, Op, Record, ZoneId};

#[derive(Default)]
pub(super) struct Zone {
    pub id: ZoneId,
    /// The last `frame_seq`.
    pub seq: u64,
    /// The last tick that this zone delivered on the WebSocket.
    pub mark: u64,
    /// The last tick that it delivered by either carrier.
    pub news: u64,
    /// No member has a pose that is ahead with a higher tick.
    pub newest_pose: u64,
    pub members: Vec<u32>,
    pub slots: Slots,
}

impl Zone {
    /// The holding that a record names, by slot or by id. `key` is this zone's, and `previous` starts each frame as none.
    #[inline]
    pub fn resolve_record(
        &self,
        key: u32,
        frame: &Frame,
        record: &Record,
        registry: &mut Registry,
        previous: &mut Option<u32>,
    ) -> Option<u32> {
        match frame.slot(record) {
            Some(slot) => self.slots.resolve(slot),
            None => registry.find_next(previous, frame.id(record), key),
        }
    }
}

/// What became of a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Applied {
    /// It was merged, and the zone is as right as it was before.
    InOrder,
    /// It was merged, but something before it was missed: the zone needs a keyframe.
    AfterGap,
    /// It had been seen already, and changed nothing.
    Stale,
    /// It goes past this limit.
    PastLimit(&'static str),
}

/// Everything that the server has said about entities, merged as it arrives.
pub struct World {
    pub(super) names: Names,
    pub(super) registry: Registry,
    pub(super) zones: Slab<Zone>,
    pub(super) zone_keys: HashMap<ZoneId, u32>,
    pub(super) poses: PoseLayer,
    pub(super) motion: Motion,
    /// For each name, where it last stood among an entity's fields.
    pub(super) hints: Vec<u16>,
    newest_tick: u64,
    keyframes: u64,
    crossing_wait: Duration,
    several_zones: bool,
}

impl World {
    /// An empty world, in which a sequenced remove waits this long for the add of a crossing.
    pub fn new(crossing_wait: Duration) -> Self {
        let (names, registry, zones, zone_keys, poses, motion, hints) = Default::default();
        let (newest_tick, keyframes, several_zones) = Default::default();
        Self {
            names,
            registry,
            zones,
            zone_keys,
            poses,
            motion,
            hints,
            newest_tick,
            keyframes,
            crossing_wait,
            several_zones,
        }
    }

    /// Says that the world has several zones, before a second one has been heard.
    pub fn expect_crossings(&mut self) {
        self.several_zones = true;
    }

    /// Merges one frame.
    pub fn apply(&mut self, now: Duration, frame: &Frame) -> Applied {
        if frame.kind == FrameKind::Leave {
            self.remove_zones(|id| id == frame.zone, Registry::remove);
            return Applied::InOrder;
        }
        let zone = match self.admit(frame) {
            Ok(zone) => zone,
            Err(refusal) => return refusal,
        };
        if self.names.catch_up(&frame.names) {
            self.hints.resize(self.names.all().len(), 0);
            self.poses.resolve_names(&self.names);
            self.motion.resolve_names(&self.names);
        }
        if frame.zone != ZoneId::Match {
            self.newest_tick = self.newest_tick.max(frame.tick);
        }
        self.advance_mark(zone, frame.tick);
        let seq = &mut self.zones[zone as usize].seq;
        let applied = match frame.kind {
            FrameKind::Keyframe(restart) => {
                *seq = restart;
                self.apply_keyframe(zone, frame)
            }
            FrameKind::Delta(next) => {
                let in_order = next - 1 == std::mem::replace(seq, next);
                match self.apply_delta(now, zone, frame) {
                    Applied::InOrder if !in_order => Applied::AfterGap,
                    applied => applied,
                }
            }
            FrameKind::Unsequenced | FrameKind::Leave => self.apply_delta(now, zone, frame),
        };
        self.track_frame(now, zone, frame);
        applied
    }

    /// Finds or makes the frame's zone, unless the frame must change nothing.
    fn admit(&mut self, frame: &Frame) -> Result<u32, Applied> {
        let known = self.zone_keys.get(&frame.zone).copied();
        let zone = known.map(|key| &self.zones[key as usize]);
        let added = match frame.kind {
            FrameKind::Delta(seq) if seq <= zone.map_or(0, |zone| zone.seq) => return Err(Applied::Stale),
            FrameKind::Keyframe(_) => frame.adds().saturating_sub(zone.map_or(0, |zone| zone.members.len())),
            FrameKind::Unsequenced => frame.records().iter().filter(|record| record.op != Op::Remove).count(),
            _ => frame.adds(),
        };
        if added > 0 && self.registry.holdings.in_use() + added > MAX_ENTITIES {
            return Err(Applied::PastLimit("more than 262,144 entities"));
        }
        known.map_or_else(|| self.add_zone(frame.zone), Ok)
    }

    fn add_zone(&mut self, id: ZoneId) -> Result<u32, Applied> {
        if self.zones.len() == MAX_ZONES {
            // The server says nothing on leaving an empty zone, so a wanderer gathers them.
            self.zones.retain(|_, zone| !zone.members.is_empty());
            self.zone_keys.retain(|_, key| self.zones.contains(*key as usize));
        }
        if self.zones.len() == MAX_ZONES {
            return Err(Applied::PastLimit("more than 1,024 zones with entities"));
        }
        let key = self.zones.insert(Zone { id, ..Zone::default() }) as u32;
        self.zone_keys.insert(id, key);
        if id != ZoneId::Match && self.zones.len() == 2 && self.zone_keys.contains_key(&ZoneId::Match) {
            // The match was keeping the time.
            self.reset_clock();
        }
        self.several_zones |= self.zones.len() - usize::from(self.zone_keys.contains_key(&ZoneId::Match)) > 1;
        Ok(key)
    }

    fn apply_keyframe(&mut self, zone: u32, frame: &Frame) -> Applied {
        self.keyframes += 1;
        let word = Word { tick: self.newest_tick, rank: 1 + self.keyframes };
        self.zones[zone as usize].slots.clear();
        for record in frame.records().iter().filter(|record| record.op == Op::Add) {
            self.add(zone, frame, record, word);
        }
        for member in (0..self.zones[zone as usize].members.len()).rev() {
            let key = self.zones[zone as usize].members[member];
            if self.registry.standings[key as usize].added != word {
                self.take_out(zone, key, None);
            }
        }
        Applied::InOrder
    }

    fn apply_delta(&mut self, now: Duration, zone: u32, frame: &Frame) -> Applied {
        let sequenced = frame.kind != FrameKind::Unsequenced;
        let waits = sequenced && self.several_zones && !self.crossing_wait.is_zero();
        let wait_until = waits.then(|| now + self.crossing_wait);
        let mut applied = Applied::InOrder;
        let (mut records, mut previous) = (frame.records().iter(), None);
        let has_runs = frame.has_slots && frame.tick >= self.zones[zone as usize].mark;
        while let Some(record) = match has_runs {
            true => {
                update_in_place(&mut self.registry, &self.zones[zone as usize].slots, &self.hints, frame, &mut records)
            }
            false => records.next(),
        } {
            let held = match record.op {
                Op::Add => None,
                _ => self.zones[zone as usize].resolve_record(zone, frame, record, &mut self.registry, &mut previous),
            };
            match (record.op, held) {
                (Op::Update, Some(key)) => {
                    let Registry { holdings, store, .. } = &mut self.registry;
                    if !holdings[key as usize].update(store, frame, frame.cells(record), &mut self.hints) {
                        applied = Applied::PastLimit("more than 1,024 fields on an entity");
                    }
                    self.registry.dirty.insert(key);
                }
                (Op::Update, None) if sequenced => applied = Applied::AfterGap,
                // A match has no keyframes to wait for, so its first update of an entity is all there is.
                (Op::Add | Op::Update, _) => {
                    let evicted = self.add(zone, frame, record, Word { tick: frame.tick, rank: 1 });
                    evicted.into_iter().for_each(|key| self.take_out(zone, key, wait_until));
                }
                (Op::Remove, Some(key)) => self.take_out(zone, key, wait_until),
                (Op::Remove, None) => {}
            }
        }
        applied
    }

    /// Sets an entity's whole state in a zone. Returns another holding whose slot it took.
    fn add(&mut self, zone_key: u32, frame: &Frame, record: &Record, word: Word) -> Option<u32> {
        let (zone, id) = (&mut self.zones[zone_key as usize], frame.id(record));
        let key = self.registry.find(id, zone_key).unwrap_or_else(|| {
            let key = self.registry.insert(id, Place::Zone { zone: zone_key, member: zone.members.len() as u32 });
            zone.members.push(key);
            key
        });
        self.registry.dirty.insert(key);
        self.registry.holdings[key as usize].replace(&mut self.registry.store, frame, frame.cells(record));
        let standing = &mut self.registry.standings[key as usize];
        standing.added = standing.added.max(word);
        let slot = frame.slot(record);
        if standing.slot != slot {
            self.registry.poses.clear(key);
            zone.slots.unbind(std::mem::replace(&mut standing.slot, slot), key);
        }
        zone.slots.bind(slot?, key)
    }

    fn take_out(&mut self, zone: u32, key: u32, wait_until: Option<Duration>) {
        let (zone, standing) = (&mut self.zones[zone as usize], self.registry.standings[key as usize]);
        zone.slots.unbind(standing.slot, key);
        if let Place::Zone { member, .. } = standing.place {
            zone.members.swap_remove(member as usize);
            if let Some(&moved) = zone.members.get(member as usize) {
                self.registry.standings[moved as usize].place = standing.place;
            }
        }
        match wait_until {
            Some(_) => self.registry.remove_later(key, wait_until),
            None => self.registry.remove(key),
        }
    }

    fn remove_zones(&mut self, chosen: impl Fn(ZoneId) -> bool, mut release: impl FnMut(&mut Registry, u32)) {
        self.zone_keys.retain(|&id, _| !chosen(id));
        self.zones.retain(|_, zone| {
            if chosen(zone.id) {
                zone.members.iter().for_each(|&key| release(&mut self.registry, key));
            }
            !chosen(zone.id)
        });
    }

    /// Forgets every zone of the grid, and its clock.
    pub fn clear_grid(&mut self) {
        self.suspend();
        self.remove_unclaimed();
        (self.newest_tick, self.several_zones) = (0, false);
        self.reset_clock();
    }

    /// Forgets the entities of a match.
    pub fn clear_match(&mut self) {
        self.remove_zones(|id| id == ZoneId::Match, Registry::remove);
        if self.zones.is_empty() {
            self.reset_clock();
        }
    }

    /// Forgets the grid's zones but keeps their entities in view, for a new connection's keyframes to claim.
    pub fn suspend(&mut self) {
        self.remove_zones(|id| id != ZoneId::Match, |registry, key| registry.remove_later(key, None));
        self.registry.suspend_waits();
    }

    /// Removes the entities that no keyframe has claimed since [`suspend`](Self::suspend).
    pub fn remove_unclaimed(&mut self) {
        self.registry.remove_suspended();
    }

    /// When [`handle_timeout`](Self::handle_timeout) is next due.
    pub fn deadline(&self) -> Option<Duration> {
        self.registry.deadline().into_iter().chain(self.poses.next_expiry).min()
    }

    /// Ends the waits for crossings, and the poses, whose time has come.
    pub fn handle_timeout(&mut self, now: Duration) {
        self.registry.handle_timeout(now);
        self.expire_poses(now);
    }
}

/// Merges a run of records that give new numbers to entities in known slots, which is most of any binary tick.
/// Returns the record that ends the run, which may be merged in part.
#[inline(never)]
fn update_in_place<'a>(
    registry: &mut Registry,
    slots: &Slots,
    hints: &[u16],
    frame: &Frame,
    records: &mut std::slice::Iter<'a, Record>,
) -> Option<&'a Record> {
    let (holdings, cells, mut rest) = (&mut *registry.holdings, &mut *registry.store.cells, records.clone());
    let mut dirty = registry.dirty.marker();
    let other = rest.find(|record| {
        // An unbound slot's key is past every holding.
        let key = slots.lookup(record.own_slot()).filter(|_| record.op == Op::Update);
        let Some((key, holding)) = key.and_then(|key| Some((key, holdings.get_mut(key as usize)?))) else {
            return true;
        };
        dirty(key);
        let own = &mut cells[holding.block.range()];
        // Most updates are an x and a y, for which the loop is unrolled.
        !match frame.cells(record) {
            pair @ [_, _] => holding.update_in_place(own, frame.tick, pair, hints),
            any => holding.update_in_place(own, frame.tick, any, hints),
        }
    });
    *records = rest;
    other
}
