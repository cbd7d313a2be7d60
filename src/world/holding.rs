//! One zone's copy of one entity.

use super::field::Cell;
use super::store::{Block, Store};
use super::view::RowKey;
use super::{Frame, MAX_FIELDS, Slot};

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

/// All that an update or its publishing touches. The rest is in a [`Standing`] with the same key.
#[derive(Default)]
pub(super) struct Holding {
    pub block: Block,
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
    /// The holding that a frame last named by id just after this one. It is only a guess.
    pub follower: u32,
}

impl Standing {
    pub fn zone(&self) -> Option<u32> {
        if let Place::Zone { zone, .. } = self.place { Some(zone) } else { None }
    }
}

impl Holding {
    /// Sets fields that are plain, keep their type, and are where `hints` says. At any other it stops, and returns false.
    /// The tick must be the newest of its zone's.
    #[inline(always)]
    pub fn update_in_place(&mut self, own: &mut [Cell], tick: u64, cells: &[Cell], hints: &[u16]) -> bool {
        let mut changed = self.changed;
        for new in cells {
            let at = usize::from(hints[new.name.index()]);
            match own.get_mut(at) {
                Some(own) if own.head() == new.head() && new.is_plain() => own.bits = new.bits,
                _ => return false,
            }
            changed |= bit(at);
        }
        (self.changed, self.updated) = (changed, tick);
        true
    }

    /// Sets some fields. Tells whether all of them fitted.
    pub fn update(&mut self, store: &mut Store, frame: &Frame, cells: &[Cell], hints: &mut [u16]) -> bool {
        self.updated = self.updated.max(frame.tick);
        let mut fitted = true;
        for &new in cells {
            let at = match store.get(self.block).find(new.name, &mut hints[new.name.index()]) {
                Ok(at) => at,
                Err(_) if self.block.len as usize == MAX_FIELDS => {
                    fitted = false;
                    continue;
                }
                Err(at) => {
                    store.insert(&mut self.block, at, new.name);
                    self.row = UNSETTLED;
                    at
                }
            };
            match &mut store.cells[self.block.range().start + at] {
                own if own.is_plain() && new.is_plain() => *own = new,
                _ => store.set(self.block, at, frame.value(new)),
            }
            self.changed |= bit(at);
        }
        fitted
    }

    /// Sets every field.
    pub fn replace(&mut self, store: &mut Store, frame: &Frame, cells: &[Cell]) {
        store.load(&mut self.block, &cells[..cells.len().min(MAX_FIELDS)], |cell| frame.value(cell));
        self.row = UNSETTLED;
    }
}
