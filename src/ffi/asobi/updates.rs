//! A poll's updates by entity, for a binding that hands a game the list of what changed on each.

use foldhash::HashMap;

use super::{AsobiState, tickwire_asobi};
use crate::ffi::guard::guard;
use crate::ffi::out::out;
use crate::value::FieldChange;
use crate::world::View;

/// Wide entities can change in too many ways to remember them all.
const MAX_KEPT_NAMES: usize = 65_536;

/// One entity that the last poll updated.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickwire_update {
    /// Its handle.
    pub entity: u32,
    /// The index of its first change among the batch's.
    pub first_change: u32,
    /// How many it has.
    pub change_count: u32,
    /// Updates with the same number, in any poll, changed the same fields in the same order. It counts from 1. The same
    /// fields nearly always have the same number, so a list of their names can be made once and kept under it.
    pub list: u32,
}

#[derive(Default)]
pub(super) struct Updates {
    lent: Vec<tickwire_update>,
    names: Vec<u16>,
    lists: HashMap<Box<[u16]>, u32>,
    kept_names: usize,
    last_list: u32,
}

impl Updates {
    pub fn end_loan(&mut self) {
        self.lent.clear();
    }

    fn gather(&mut self, view: &View) -> &[tickwire_update] {
        if !self.lent.is_empty() {
            return &self.lent;
        }
        let mut lent = std::mem::take(&mut self.lent);
        let (mut before, mut list): (&[FieldChange], _) = (&[], 0);
        lent.extend(view.updates().iter().map(|update| {
            let changes = view.changes_of(update);
            // Neighbours mostly change alike.
            if changes.len() != before.len() || changes.iter().zip(before).any(|(a, b)| a.name != b.name) {
                (before, list) = (changes, self.list_of(changes));
            }
            tickwire_update { entity: update.entity.0, first_change: update.first, change_count: update.count, list }
        }));
        self.lent = lent;
        &self.lent
    }

    #[inline(never)]
    fn list_of(&mut self, changes: &[FieldChange]) -> u32 {
        self.names.clear();
        self.names.extend(changes.iter().map(|change| change.name));
        if let Some(&list) = self.lists.get(&self.names[..]) {
            return list;
        }
        if self.kept_names > MAX_KEPT_NAMES {
            self.lists.clear();
            self.kept_names = 0;
        }
        self.kept_names += changes.len();
        self.last_list = self.last_list.wrapping_add(1).max(1);
        self.lists.insert(self.names[..].into(), self.last_list);
        self.last_list
    }
}

/// Lends each entity that the last poll updated, in the order of the batch's `changes`, until the next poll.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_updates(
    client: *mut tickwire_asobi,
    updates: *mut *const tickwire_update,
    count: *mut usize,
) -> i32 {
    let (updates, count) = unsafe { (out(updates, "the pointer for the array"), out(count, "count")) };
    let lend = |state: &mut AsobiState| {
        let (updates, count) = (updates?, count?);
        let gathered = state.updates.gather(&state.client.batch().view);
        (*updates, *count) = (gathered.as_ptr(), gathered.len());
        Ok(())
    };
    unsafe { guard(client, lend) }
}
