//! One zone's copy of one entity: its reliable fields, and the poses laid over them.

use super::field::position;
use super::poses::HeldPose;
use super::{Datum, Field, FieldId, FieldValue, Frame, MAX_FIELDS, MAX_POSE_FIELDS, Slot};

/// How recent a zone's word on an entity is. The greatest is shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Word {
    pub tick: u64,
    /// Within a tick: an update, then an add (the entity has just come from the other zone), then keyframes in order.
    pub rank: u64,
}

/// Where a holding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Place {
    /// In this zone, at this index of its members.
    Zone { zone: u32, member: u32 },
    /// In no zone, waiting for the add that completes a crossing. The number tells this wait from earlier ones.
    Between(u64),
}

/// A set of field positions. The last bit stands for every position from there on.
pub(super) type FieldMask = u64;

#[inline]
pub(super) fn bit(position: usize) -> FieldMask {
    1 << position.min(63)
}

// In this order, so that a tick touches only the start of each holding.
#[repr(C)]
pub(super) struct Holding {
    /// Sorted by name.
    pub fields: Vec<Field>,
    /// The fields that may differ from the view's.
    pub changed: FieldMask,
    /// The fields that have a pose newer than the zone's mark.
    pub overlaid: FieldMask,
    pub word: Word,
    pub slot: Option<Slot>,
    /// Whether the view's copy may have other names than `fields`.
    pub reshaped: bool,
    pub entity: u32,
    pub place: Place,
    pub poses: [HeldPose; MAX_POSE_FIELDS],
}

impl Holding {
    pub fn new(entity: u32, place: Place) -> Self {
        let (fields, word, poses) = Default::default();
        Self { fields, changed: !0, overlaid: 0, word, slot: None, reshaped: true, entity, place, poses }
    }

    pub fn zone(&self) -> Option<u32> {
        if let Place::Zone { zone, .. } = self.place { Some(zone) } else { None }
    }

    /// Finds a field. Most entities share a shape, so `hint`, where the name last was, is usually right.
    #[inline]
    pub fn find(&self, name: FieldId, hint: &mut u16) -> Result<usize, usize> {
        if self.fields.get(usize::from(*hint)).is_some_and(|field| field.name == name) {
            return Ok(usize::from(*hint));
        }
        position(&self.fields, name).inspect(|&at| *hint = at as u16)
    }

    /// Sets some fields. Tells whether all of them fitted.
    #[inline]
    pub fn update(&mut self, frame: &Frame, fields: &[(FieldId, Datum)], hints: &mut [u16]) -> bool {
        let mut fitted = true;
        for (name, value) in fields {
            let at = match self.find(*name, &mut hints[name.index()]) {
                Ok(at) => at,
                Err(_) if self.fields.len() == MAX_FIELDS => {
                    fitted = false;
                    continue;
                }
                Err(at) => {
                    self.fields.insert(at, Field { name: *name, value: FieldValue::Absent });
                    self.reshape();
                    at
                }
            };
            frame.assign(&mut self.fields[at].value, value);
            self.changed |= bit(at);
        }
        fitted
    }

    /// Sets every field.
    pub fn replace(&mut self, frame: &Frame, fields: &[(FieldId, Datum)], hints: &mut [u16]) {
        self.fields.clear();
        self.fields.reserve_exact(fields.len());
        self.update(frame, fields, hints);
        self.reshape();
    }

    /// Notes that positions have moved, so that no mask can be trusted.
    pub fn reshape(&mut self) {
        (self.reshaped, self.changed) = (true, !0);
        if self.overlaid != 0 {
            self.overlaid = !0;
        }
    }

    pub fn clear_poses(&mut self) {
        self.poses = Default::default();
        self.changed |= std::mem::take(&mut self.overlaid);
    }
}
