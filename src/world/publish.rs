//! Moving a world's net change into a view.

use super::bits::set_bits;
use super::field::Cell;
use super::held_poses::Overlay;
use super::holding::{FieldMask, UNSETTLED, bit};
use super::view::RowKey;
use super::{Change, EntityEvent, FieldValue, View, World};

/// The entities that were gone from a world at one moment. Removing them apart keeps them from being merged with
/// entities of the same id that came later.
#[derive(Debug)]
pub struct Departure(Vec<RowKey>);

impl Departure {
    /// Removes the entities from the view, before any later [`World::publish`].
    pub fn publish(self, view: &mut View, emit: impl FnMut(EntityEvent)) {
        self.0.into_iter().map(|row| view.remove(row)).for_each(emit);
    }
}

impl World {
    /// Takes the removals that the view has yet to see, if there are any.
    pub fn take_departure(&mut self) -> Option<Departure> {
        (!self.registry.gone.is_empty()).then(|| Departure(std::mem::take(&mut self.registry.gone)))
    }

    /// Brings the view up to date, with at most one event for each entity. Always pass the same view.
    pub fn publish(&mut self, view: &mut View, mut emit: impl FnMut(EntityEvent)) {
        view.changes.clear();
        if view.names.catch_up(&self.names) {
            view.columns.resize_with(view.names.all().len(), Default::default);
        }
        for row in self.registry.gone.drain(..) {
            match self.registry.by_id.get(view.id_of(row)) {
                // It came back before the game saw it go.
                Some(&entity) => self.registry.identities[entity as usize].row = Some(row),
                None => emit(view.remove(row)),
            }
        }
        let mut dirty = std::mem::take(&mut self.registry.dirty);
        dirty.drain(|key| {
            let first = view.changes.len();
            let (key, row, is_new) = match self.registry.holdings[key as usize].row {
                UNSETTLED => self.settle(key, view),
                row => (key, row, false),
            };
            self.show(key, row, view);
            let change = |view: &View, fields| Change { entity: view.rows[row as usize].handle, row, fields };
            if is_new {
                view.changes.truncate(first);
                emit(EntityEvent::Added(change(view, None)));
            } else if !view.groups_updates && view.changes.len() > first {
                emit(EntityEvent::Updated(change(view, Some(first as u32..view.changes.len() as u32))));
            }
        });
        self.registry.dirty = dirty;
        if view.groups_updates && !view.changes.is_empty() {
            emit(EntityEvent::GroupUpdated);
        }
    }

    /// Finds which of an entity's holdings to show, and gives it a row with its names. Tells whether the row is new.
    #[cold]
    #[inline(never)]
    fn settle(&mut self, dirty: u32, view: &mut View) -> (u32, RowKey, bool) {
        let registry = &mut self.registry;
        let entity = registry.standings[dirty as usize].entity as usize;
        let holdings = registry.identities[entity].holdings.iter().copied();
        let newest = holdings.max_by_key(|&key| registry.word(key)).unwrap_or(dirty);
        let (identity, holding) = (&mut registry.identities[entity], &mut registry.holdings[newest as usize]);
        let is_new = identity.row.is_none();
        let row = *identity.row.get_or_insert_with(|| view.insert(identity.id.clone()));
        identity.shown = Some(newest);
        holding.changed = FieldMask::MAX;
        holding.row = if identity.holdings.len() == 1 { row } else { UNSETTLED };
        view.align(row, registry.store.get(holding.block));
        (newest, row, is_new)
    }

    /// Gives a row the values that may have changed, with poses laid over them.
    #[inline(always)]
    fn show(&mut self, key: u32, row: RowKey, view: &mut View) {
        let (holding, held) = (&mut self.registry.holdings[key as usize], &mut self.registry.poses);
        let (fields, row) = (self.registry.store.get(holding.block), view.rows[row as usize]);
        let (mut changed, mut overlaid) = (std::mem::take(&mut holding.changed), 0);
        if let Some(overlay) = held.overlays.get_mut(key as usize) {
            let Overlay { ahead, touched } = std::mem::replace(overlay, Overlay { touched: 0, ..*overlay });
            for index in set_bits((ahead | touched).into()) {
                let found = self.poses.name(index).map(|name| fields.find(name, &mut self.hints[name.index()]));
                let bit = found.and_then(Result::ok).map_or(0, bit);
                changed |= if touched >> index & 1 == 1 { bit } else { 0 };
                overlaid |= bit;
            }
        }
        for mut at in set_bits(changed.into()).take_while(|&at| at < fields.cells.len()) {
            while let Some(&(mut cell)) = fields.cells.get(at) {
                if overlaid & bit(at) != 0
                    && let Some(pose) = self.poses.shown(held, key, cell)
                {
                    cell = Cell::new(cell.name, FieldValue::Float(pose));
                }
                view.follow(row, at, cell, fields);
                at += FieldMask::BITS as usize;
            }
        }
    }
}
