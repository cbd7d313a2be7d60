//! The pose layer: the newest datagram value of each field, and when it may be shown.

use std::time::Duration;

use super::field::position;
use super::holding::{Holding, bit};
use super::motion::Track;
use super::{Field, FieldId, Frame, Names, Op, Slot, World, ZoneId};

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
pub struct PoseRecord {
    /// The entity.
    pub slot: Slot,
    /// Which manifest fields are given, lowest bit first.
    pub mask: u8,
    /// The values, by manifest index.
    pub values: [i16; MAX_POSE_FIELDS],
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

/// Tick 0 is no pose: it is never newer than a mark, and blocks nothing.
#[derive(Clone, Copy, Default)]
pub(super) struct HeldPose {
    tick: u32,
    value: i16,
    arrived_micros: u64,
}

impl HeldPose {
    fn is_ahead(&self, mark: u64) -> bool {
        u64::from(self.tick) > mark
    }
}

fn is_saturated(value: i16) -> bool {
    value == i16::MAX || value == i16::MIN
}

#[derive(Default)]
pub(super) struct PoseLayer {
    manifest: Vec<PoseField>,
    /// The manifest's names that ticks have used, by manifest index.
    ids: [Option<FieldId>; MAX_POSE_FIELDS],
    pub next_expiry: Option<Duration>,
    counts: PoseCounts,
}

impl PoseLayer {
    pub fn resolve_names(&mut self, names: &Names) {
        self.ids = std::array::from_fn(|index| names.id(&self.manifest.get(index)?.name));
    }

    #[inline]
    pub fn index_of(&self, name: FieldId) -> Option<usize> {
        self.ids.iter().position(|&id| id == Some(name))
    }

    /// The pose value that a field shows in place of its reliable one, if any.
    #[inline]
    pub fn shown(&self, holding: &Holding, field: &Field, mark: u64) -> Option<f64> {
        let index = self.index_of(field.name)?;
        let (pose, reliable) = (holding.poses[index], field.value.as_f64()?);
        self.decode(index, pose.value, reliable).filter(|&value| pose.is_ahead(mark) && value != reliable)
    }

    /// What a pose's value means, which is the reliable value itself where they agree. A saturated one means nothing.
    #[inline]
    pub fn decode(&self, index: usize, value: i16, reliable: f64) -> Option<f64> {
        let scale = self.manifest[index].scale;
        let agrees = (reliable * scale - f64::from(value)).abs() <= SAME_VALUE;
        (!is_saturated(value)).then(|| if agrees { reliable } else { f64::from(value) / scale })
    }

    /// The number that a field shows.
    pub fn number(&self, holding: &Holding, name: FieldId, mark: u64) -> Option<f64> {
        let field = &holding.fields[position(&holding.fields, name).ok()?];
        self.shown(holding, field, mark).or(field.value.as_f64()).filter(|number| number.is_finite())
    }
}

impl World {
    /// Says which fields poses carry. Held poses go unless the manifest is the same.
    pub fn set_pose_fields(&mut self, manifest: &[PoseField]) {
        if self.poses.manifest != manifest {
            self.clear_poses();
            self.poses.manifest = manifest.to_vec();
            self.poses.resolve_names(&self.names);
        }
    }

    /// Drops every pose, which leaves the view as it would be with no plane.
    pub fn clear_poses(&mut self) {
        for (key, holding) in &mut self.registry.holdings {
            if holding.overlaid != 0 {
                self.registry.dirty.insert(key as u32);
            }
            holding.clear_poses();
        }
        self.poses.next_expiry = None;
        self.registry.identities.iter_mut().flat_map(|(_, identity)| &mut identity.tracks).for_each(Track::clear_poses);
    }

    /// What became of pose records so far.
    pub fn pose_counts(&self) -> PoseCounts {
        self.poses.counts
    }

    /// Whether a frame updates, by slot, one of the manifest fields in `mask`: the server then sends a pose too.
    pub fn expects_pose(&self, frame: &Frame, mask: u8) -> bool {
        let updates = frame.records().iter().filter(|record| record.op == Op::Update && record.slot.is_some());
        updates
            .flat_map(|record| frame.fields(record))
            .any(|&(name, _)| self.poses.index_of(name).is_some_and(|index| mask >> index & 1 == 1))
    }

    /// Stores the records of one pose datagram.
    pub fn apply_poses(
        &mut self,
        now: Duration,
        zone: ZoneId,
        tick: u32,
        records: impl Iterator<Item = PoseRecord> + Clone,
    ) {
        let Self { registry, poses: layer, hints, .. } = self;
        let Some((zone_key, zone)) = self.zone_keys.get(&zone).map(|&key| (key, &mut self.zones[key as usize])) else {
            layer.counts.unknown += records.count() as u64;
            return;
        };
        let (arrived_micros, ahead) = (now.as_micros() as u64, u64::from(tick) > zone.mark);
        for record in records.clone() {
            let Some(key) = zone.resolve(record.slot, registry) else {
                layer.counts.unknown += 1;
                continue;
            };
            *if ahead { &mut layer.counts.first } else { &mut layer.counts.late } += 1;
            let holding = &mut registry.holdings[key as usize];
            let mut touched = 0;
            for index in set_bits(record.mask.into()) {
                let (held, value) = (&mut holding.poses[index], record.values[index]);
                layer.counts.saturated += u64::from(is_saturated(value));
                if tick < held.tick && arrived_micros < held.arrived_micros + BLOCK_MICROS {
                    continue;
                }
                let was_ahead = std::mem::replace(held, HeldPose { tick, value, arrived_micros }).is_ahead(zone.mark);
                if ahead || was_ahead {
                    // A field that the entity lacks may yet arrive, at any position.
                    let at = layer.ids[index].and_then(|name| holding.find(name, &mut hints[name.index()]).ok());
                    touched |= at.map_or(!0, bit);
                }
            }
            if touched != 0 {
                holding.changed |= touched;
                holding.overlaid |= touched;
                registry.dirty.insert(key);
            }
        }
        if ahead {
            zone.overlaid = true;
            layer.next_expiry.get_or_insert(now + Duration::from_micros(LIFETIME_MICROS));
            self.track_poses(now, zone_key, tick, records);
        }
    }

    /// Notes that a zone has delivered this tick, which uncovers the reliable values under older poses.
    pub(super) fn advance_mark(&mut self, zone: u32, tick: u64) {
        let zone = &mut self.zones[zone as usize];
        if tick <= zone.mark {
            return;
        }
        zone.mark = tick;
        if !std::mem::take(&mut zone.overlaid) {
            return;
        }
        for &key in &zone.members {
            let holding = &mut self.registry.holdings[key as usize];
            if holding.overlaid != 0 {
                zone.overlaid |= recheck(holding, tick);
                self.registry.dirty.insert(key);
            }
        }
    }

    pub(super) fn expire_poses(&mut self, now: Duration) {
        if self.poses.next_expiry.take_if(|due| *due <= now).is_none() {
            return;
        }
        let (now_micros, mut next) = (now.as_micros() as u64, None::<u64>);
        for (key, holding) in self.registry.holdings.iter_mut().filter(|(_, holding)| holding.overlaid != 0) {
            let mark = holding.zone().map_or(u64::MAX, |zone| self.zones[zone as usize].mark);
            for pose in holding.poses.iter_mut().filter(|pose| pose.is_ahead(mark)) {
                match pose.arrived_micros + LIFETIME_MICROS {
                    end if end <= now_micros => *pose = HeldPose::default(),
                    end => next = Some(next.map_or(end, |next| next.min(end))),
                }
            }
            recheck(holding, mark);
            self.registry.dirty.insert(key as u32);
        }
        self.poses.next_expiry = next.map(Duration::from_micros);
    }
}

/// Has the overlaid fields published again. Tells whether any pose is still ahead.
fn recheck(holding: &mut Holding, mark: u64) -> bool {
    holding.changed |= holding.overlaid;
    let ahead = holding.poses.iter().any(|pose| pose.is_ahead(mark));
    if !ahead {
        holding.overlaid = 0;
    }
    ahead
}

/// The positions of the set bits, lowest first.
#[inline]
pub(super) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(position)
    })
}
