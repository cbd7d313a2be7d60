//! One zone's copy of one entity.

use super::field::Cell;
use super::view::RowKey;
use super::{Fields, Frame, MAX_FIELDS, Slot};

/// How recent a zone's word on an entity is. The greatest is shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Word {
    pub tick: u64,
    /// Within a tick: an update, then an add (the entity has just come from the other zone), then keyframes in order.
    pub rank: u64,
}

/// Where a holding is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Place {
    /// It has been released.
    #[default]
    Nowhere,
    /// In this zone, at this index of its members.
    Zone { zone: u32, member: u32 },
    /// In no zone, waiting for the add that completes a crossing. The number tells this wait from earlier ones.
    Between(u64),
}

/// A set of field positions. Each bit also stands for the positions a multiple of 32 further on.
pub(super) type FieldMask = u32;

#[inline]
pub(super) fn bit(position: usize) -> FieldMask {
    FieldMask::wrapping_shl(1, position as u32)
}

/// In place of a row: the next publish must find which holding is shown, and compare all its fields.
pub(super) const UNSETTLED: RowKey = RowKey::MAX;

/// All that an update or its publishing touches, in one cache line. The rest is in a [`Standing`] with the same key.
#[derive(Default)]
#[repr(align(64))]
pub(super) struct Holding {
    pub fields: Fields,
    /// The newest tick that updated it.
    pub updated: u64,
    /// The fields that may differ from the view's.
    pub changed: FieldMask,
    /// The view's row, while that has the same names and no other zone holds the entity.
    pub row: RowKey,
}

/// Whose a holding is, and where.
#[derive(Clone, Copy, Default)]
pub(super) struct Standing {
    pub entity: u32,
    pub place: Place,
    pub slot: Option<Slot>,
    /// The newest add or keyframe.
    pub added: Word,
}

impl Standing {
    pub fn zone(&self) -> Option<u32> {
        if let Place::Zone { zone, .. } = self.place { Some(zone) } else { None }
    }
}

impl Holding {
    /// Sets some fields. Tells whether all of them fitted.
    #[inline]
    pub fn update(&mut self, frame: &Frame, cells: &[Cell], hints: &mut [u16]) -> bool {
        self.updated = self.updated.max(frame.tick);
        let mut fitted = true;
        for new in cells {
            let hint = &mut hints[new.name.index()];
            match self.fields.cells.get_mut(usize::from(*hint)) {
                Some(own) if own.name == new.name && own.is_plain() && new.is_plain() => {
                    *own = *new;
                    self.changed |= bit(usize::from(*hint));
                }
                _ => fitted &= self.update_any(frame, new, hint),
            }
        }
        fitted
    }

    #[cold]
    fn update_any(&mut self, frame: &Frame, new: &Cell, hint: &mut u16) -> bool {
        let at = match self.fields.find(new.name, hint) {
            Ok(at) => at,
            Err(_) if self.fields.cells.len() == MAX_FIELDS => return false,
            Err(at) => {
                self.fields.insert(at, new.name);
                self.row = UNSETTLED;
                at
            }
        };
        self.fields.set(at, frame.value(*new));
        self.changed |= bit(at);
        true
    }

    /// Sets every field.
    pub fn replace(&mut self, frame: &Frame, cells: &[Cell]) {
        self.fields.load(&cells[..cells.len().min(MAX_FIELDS)], |cell| frame.value(cell));
        self.row = UNSETTLED;
    }
}
