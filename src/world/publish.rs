//! Moving a world's net change into a view.

use super::bits::{DirtySet, set_bits};
use super::field::Cell;
use super::held_poses::{HeldPoses, Overlay};
use super::holding::{FieldMask, Holding, UNSETTLED, bit};
use super::poses::PoseLayer;
use super::row::RowWriter;
use super::view::RowKey;
use super::{Change, EntityEvent, FieldValue, Fields, View, World};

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

    /// Brings the view up to date, and gives an event for each entity that was added or removed. The view lists those
    /// that were updated. Always pass the same view.
    #[inline]
    pub fn publish(&mut self, view: &mut View, mut emit: impl FnMut(EntityEvent)) {
        view.changes.clear();
        view.updates.clear();
        if self.names.all().len() > view.names.all().len() || !self.registry.gone.is_empty() {
            self.publish_names_and_removals(view, &mut emit);
        }
        if self.registry.dirty.is_empty() {
            return;
        }
        let mut dirty = std::mem::take(&mut self.registry.dirty);
        // A world with no poses gets a loop that never looks for them.
        match self.registry.poses.overlays.is_empty() {
            true => self.publish_settled::<false>(&mut dirty, view),
            false => self.publish_settled::<true>(&mut dirty, view),
        }
        if !dirty.is_empty() {
            self.publish_unsettled(&mut dirty, view, &mut emit);
        }
        self.registry.dirty = dirty;
    }

    #[cold]
    #[inline(never)]
    fn publish_names_and_removals(&mut self, view: &mut View, emit: &mut impl FnMut(EntityEvent)) {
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
    }

    /// Publishes the holdings whose rows have their names, and leaves the others in `dirty`.
    #[inline(never)]
    fn publish_settled<const POSES: bool>(&mut self, dirty: &mut DirtySet, view: &mut View) {
        let (mut writer, mut source) = (view.writer(), self.source());
        dirty.retain(|key| {
            let (row, first) = (source.holdings[key as usize].row, writer.changes.len());
            if row != UNSETTLED {
                source.show::<POSES>(key, row, &mut writer);
                writer.close(row, first);
            }
            row == UNSETTLED
        });
    }

    #[cold]
    #[inline(never)]
    fn publish_unsettled(&mut self, dirty: &mut DirtySet, view: &mut View, emit: &mut impl FnMut(EntityEvent)) {
        dirty.retain(|key| {
            let first = view.changes.len();
            let (key, row, is_new) = self.settle(key, view);
            let mut writer = view.writer();
            self.source().show::<true>(key, row, &mut writer);
            if is_new {
                writer.changes.truncate(first);
                emit(EntityEvent::Added(Change { entity: writer.rows[row as usize].handle, row, first: 0, count: 0 }));
            } else {
                writer.close(row, first);
            }
            false
        });
    }

    #[inline]
    fn source(&mut self) -> Source<'_> {
        let (holdings, store) = (&mut self.registry.holdings, &self.registry.store);
        let all = Fields { cells: &store.cells, overflow: &store.overflow };
        Source { holdings, all, held: &mut self.registry.poses, poses: &self.poses, hints: &mut self.hints }
    }

    /// Finds which of an entity's holdings to show, and gives it a row with its names. Tells whether the row is new.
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
}

/// The parts of a world that publishing reads.
struct Source<'a> {
    holdings: &'a mut [Holding],
    /// Every holding's cells.
    all: Fields<'a>,
    held: &'a mut HeldPoses,
    poses: &'a PoseLayer,
    hints: &'a mut [u16],
}

impl Source<'_> {
    /// Gives a row the values that may have changed, with poses laid over them if there may be any.
    #[inline(always)]
    fn show<const POSES: bool>(&mut self, key: u32, row: RowKey, writer: &mut RowWriter) {
        let holding = &mut self.holdings[key as usize];
        let (fields, row) =
            (Fields { cells: &self.all.cells[holding.block.range()], ..self.all }, writer.rows[row as usize]);
        let (mut changed, mut overlaid) = (std::mem::take(&mut holding.changed), 0);
        if POSES && let Some(overlay) = self.held.overlays.get_mut(key as usize) {
            let Overlay { ahead, touched } = std::mem::replace(overlay, Overlay { touched: 0, ..*overlay });
            for index in set_bits((ahead | touched).into()) {
                let found = self.poses.name(index).map(|name| fields.find(name, &mut self.hints[name.index()]));
                let bit = found.and_then(Result::ok).map_or(0, bit);
                changed |= if touched >> index & 1 == 1 { bit } else { 0 };
                overlaid |= if ahead >> index & 1 == 1 { bit } else { 0 };
            }
        }
        let mut first = 0;
        while first < fields.cells.len() {
            for at in set_bits(changed.into()).map(|at| first + at) {
                let Some(&(mut cell)) = fields.cells.get(at) else { break };
                if overlaid & bit(at) != 0
                    && let Some(pose) = self.poses.shown(self.held, key, cell)
                {
                    cell = Cell::new(cell.name, FieldValue::Float(pose));
                }
                writer.follow(row, at, cell, fields);
            }
            first += FieldMask::BITS as usize;
        }
    }
}
