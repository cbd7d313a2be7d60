//! The pose layer: the newest datagram value of each field, and when it may be shown.

use std::time::Duration;

use super::bits::set_bits;
use super::field::Cell;
use super::held_poses::{HeldPose, HeldPoses};
use super::holding::{Place, UNSETTLED};
use super::motion::Track;
use super::registry::Registry;
use super::{FieldId, Fields, Frame, Names, Op, Slot, World, ZoneId};

/// The most fields that poses can carry: a record's mask is one byte.
pub const MAX_POSE_FIELDS: usize = 8;

/// How long a held pose keeps out poses with lower ticks. Short, so that a forged tick heals.
const BLOCK_MICROS: u64 = 250_000;
const LIFETIME_MICROS: u64 = 5_000_000;

/// How far a pose may be from the scaled reliable value and still mean it. Over a half, because the server rounds
/// from f64 while the binary wire gives f32.
const SAME_VALUE: f64 = 0.51;

/// One entry of the mint's manifest.
#[derive(Clone, Debug, PartialEq)]
pub struct PoseField {
    /// The field's name.
    pub name: String,
    /// A pose's integer is the value times this.
    pub scale: f64,
}

/// One entity's part of a pose datagram.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PoseRecord<'a> {
    /// The entity.
    pub slot: Slot,
    /// Which manifest fields are given, lowest bit first.
    pub mask: u8,
    /// One little-endian `i16` for each.
    pub values: &'a [[u8; 2]],
}

impl PoseRecord<'_> {
    /// Each manifest index that is given, with its value.
    #[inline]
    pub(super) fn fields(self) -> impl Iterator<Item = (usize, i16)> {
        set_bits(self.mask.into()).zip(self.values.iter().map(|&value| i16::from_le_bytes(value)))
    }
}

/// What became of pose records.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PoseCounts {
    /// Records that came before the WebSocket had reached their tick.
    pub first: u64,
    /// Records that came after it had.
    pub late: u64,
    /// Records for an unknown zone, slot or generation.
    pub unknown: u64,
    /// Values at the end of their range.
    pub saturated: u64,
}

#[inline]
fn is_saturated(value: i16) -> bool {
    value == i16::MAX || value == i16::MIN
}

#[derive(Default)]
pub(super) struct PoseLayer {
    manifest: Vec<PoseField>,
    /// The manifest's names that ticks have used, by manifest index.
    ids: [Option<FieldId>; MAX_POSE_FIELDS],
    /// The reverse, by name.
    indices: Vec<Option<u8>>,
    pub next_expiry: Option<Duration>,
    counts: PoseCounts,
}

impl PoseLayer {
    pub fn resolve_names(&mut self, names: &Names) {
        self.ids = std::array::from_fn(|index| names.id(&self.manifest.get(index)?.name));
        self.indices.clear();
        for (index, id) in self.ids.iter().enumerate().rev().filter_map(|(index, id)| Some((index, (*id)?))) {
            self.indices.resize(self.indices.len().max(id.index() + 1), None);
            self.indices[id.index()] = Some(index as u8);
        }
    }

    /// The name at a manifest index.
    #[inline]
    pub fn name(&self, index: usize) -> Option<FieldId> {
        self.ids[index]
    }

    #[inline]
    pub fn index_of(&self, name: FieldId) -> Option<usize> {
        self.indices.get(name.index())?.map(usize::from)
    }

    /// The pose value that a field shows in place of its reliable one, if any.
    #[inline]
    pub fn shown(&self, held: &HeldPoses, key: u32, cell: Cell) -> Option<f64> {
        let (index, reliable) = (self.index_of(cell.name)?, cell.plain().as_f64()?);
        self.decode(index, held.ahead(key, index)?, reliable).filter(|&value| value != reliable)
    }

    /// What a pose's value means, which is the reliable value itself where they agree. A saturated one means nothing.
    #[inline]
    pub fn decode(&self, index: usize, value: i16, reliable: f64) -> Option<f64> {
        let scale = self.manifest[index].scale;
        let agrees = (reliable * scale - f64::from(value)).abs() <= SAME_VALUE;
        (!is_saturated(value)).then(|| if agrees { reliable } else { f64::from(value) / scale })
    }

    /// The number that a field shows.
    pub fn number(&self, held: &HeldPoses, key: u32, fields: Fields, name: FieldId) -> Option<f64> {
        let cell = fields.cells[fields.position(name).ok()?];
        self.shown(held, key, cell).or(cell.plain().as_f64()).filter(|number| number.is_finite())
    }
}

impl World {
    /// Says which fields poses carry. Held poses go unless the manifest is the same.
    pub fn set_pose_fields(&mut self, manifest: &[PoseField]) {
        if self.poses.manifest != manifest {
            self.clear_poses();
            self.poses.manifest = manifest.to_vec();
            self.registry.poses.width = manifest.len();
            self.poses.resolve_names(&self.names);
        }
    }

    /// Drops every pose, which leaves the view as it would be with no plane.
    pub fn clear_poses(&mut self) {
        let Registry { holdings, standings, poses, dirty, .. } = &mut self.registry;
        poses.poses.clear();
        for (key, (overlay, standing)) in poses.overlays.drain(..).zip(standings).enumerate() {
            if overlay.ahead | overlay.touched != 0 && standing.place != Place::Nowhere {
                holdings[key].row = UNSETTLED;
                dirty.insert(key as u32);
            }
        }
        self.poses.next_expiry = None;
        self.registry.identities.iter_mut().flat_map(|identity| &mut identity.tracks).for_each(Track::clear_poses);
    }

    /// What became of pose records so far.
    pub fn pose_counts(&self) -> PoseCounts {
        self.poses.counts
    }

    /// Whether a frame updates, by slot, one of the manifest fields in `mask`: the server then sends a pose too.
    pub fn expects_pose(&self, frame: &Frame, mask: u8) -> bool {
        let updates = frame.records().iter().filter(|record| record.op == Op::Update && frame.has_slots);
        updates
            .flat_map(|record| frame.cells(record))
            .any(|cell| self.poses.index_of(cell.name).is_some_and(|index| mask >> index & 1 == 1))
    }

    /// Stores the records of one pose datagram.
    pub fn apply_poses<'a>(
        &mut self,
        now: Duration,
        zone: ZoneId,
        tick: u32,
        records: impl Iterator<Item = PoseRecord<'a>> + Clone,
    ) {
        let Self { registry: Registry { poses: held, dirty, holdings, .. }, poses: layer, .. } = self;
        let Some((zone_key, zone)) = self.zone_keys.get(&zone).map(|&key| (key, &mut self.zones[key as usize])) else {
            layer.counts.unknown += records.count() as u64;
            return;
        };
        held.grow_to(holdings.len());
        let (arrived_micros, is_ahead) = (now.as_micros() as u64, u64::from(tick) > zone.mark);
        let (width, poses, overlays) = (held.width, &mut *held.poses, &mut *held.overlays);
        let (mut known, mut dirty) = (0, dirty.marker());
        for record in records.clone() {
            let Some(key) = zone.slots.resolve(record.slot) else {
                layer.counts.unknown += 1;
                continue;
            };
            known += 1;
            let (own, mut stored) = (&mut poses[key as usize * width..][..width], record.mask);
            for (index, value) in record.fields() {
                if is_saturated(value) {
                    layer.counts.saturated += 1;
                }
                match own.get_mut(index) {
                    Some(pose) if tick >= pose.tick || arrived_micros >= pose.arrived_micros + BLOCK_MICROS => {
                        *pose = HeldPose { tick, value, arrived_micros };
                    }
                    _ => stored &= !(1 << index),
                }
            }
            let overlay = &mut overlays[key as usize];
            let touched = if is_ahead { stored } else { stored & overlay.ahead };
            if touched != 0 {
                overlay.ahead = if is_ahead { overlay.ahead | stored } else { overlay.ahead & !stored };
                overlay.touched |= touched;
                dirty(key);
            }
        }
        drop(dirty);
        *if is_ahead { &mut layer.counts.first } else { &mut layer.counts.late } += known;
        if is_ahead {
            zone.newest_pose = zone.newest_pose.max(tick.into());
            layer.next_expiry.get_or_insert(now + Duration::from_micros(LIFETIME_MICROS));
            self.track_poses(now, zone_key, tick, records);
        }
    }

    /// Notes that a zone has delivered this tick, which uncovers the reliable values under older poses.
    pub(super) fn advance_mark(&mut self, zone: u32, tick: u64) {
        let zone = &mut self.zones[zone as usize];
        if tick <= zone.mark || std::mem::replace(&mut zone.mark, tick) >= zone.newest_pose {
            return;
        }
        let passes_all = tick >= zone.newest_pose;
        for &key in &zone.members {
            if self.registry.poses.uncover(key, |pose| passes_all || u64::from(pose.tick) <= tick) {
                self.registry.dirty.insert(key);
            }
        }
    }

    pub(super) fn expire_poses(&mut self, now: Duration) {
        if self.poses.next_expiry.take_if(|due| *due <= now).is_none() {
            return;
        }
        let (now_micros, mut next) = (now.as_micros() as u64, None::<u64>);
        let mut expire = |pose: &mut HeldPose| {
            let end = pose.arrived_micros + LIFETIME_MICROS;
            match end <= now_micros {
                true => *pose = HeldPose::default(),
                false => next = Some(next.map_or(end, |next| next.min(end))),
            }
            end <= now_micros
        };
        for key in 0..self.registry.poses.overlays.len() as u32 {
            if self.registry.poses.uncover(key, &mut expire) {
                self.registry.dirty.insert(key);
            }
        }
        self.poses.next_expiry = next.map(Duration::from_micros);
    }
}
