//! Moving a world's net change into a view.

use super::field::position;
use super::holding::{Holding, bit};
use super::poses::set_bits;
use super::view::{LOST, RowKey};
use super::{Change, EntityEvent, Field, FieldValue, View, World};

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
        view.changed.clear();
        if view.names.catch_up(&self.names) {
            view.columns.resize_with(view.names.all().len(), Default::default);
        }
        for row in self.registry.gone.drain(..) {
            match self.registry.by_id.get(&view.rows[row as usize].id) {
                // It came back before the game saw it go.
                Some(&entity) => self.registry.identities[entity as usize].row = Some(row),
                None => emit(view.remove(row)),
            }
        }
        if !std::mem::take(&mut self.registry.dirty.any) {
            return;
        }
        for word in 0..self.registry.dirty.words.len() {
            for offset in set_bits(std::mem::take(&mut self.registry.dirty.words[word])) {
                if let Some(event) = self.publish_entity((word * 64 + offset) as u32, view) {
                    emit(event);
                }
            }
        }
    }

    #[inline]
    fn publish_entity(&mut self, dirty: u32, view: &mut View) -> Option<EntityEvent> {
        let holdings = &mut self.registry.holdings;
        let identity = &mut self.registry.identities[holdings[dirty as usize].entity as usize];
        let newest = match identity.holdings.len() {
            1 => dirty,
            _ => *identity.holdings.iter().max_by_key(|&&key| holdings[key as usize].word)?,
        };
        let holding = &mut holdings[newest as usize];
        if identity.shown.replace(newest) != Some(newest) {
            holding.reshape();
        }
        let is_new = identity.row.is_none();
        let row_key = *identity.row.get_or_insert_with(|| view.insert(identity.id.clone()));
        let first = view.changed.len() as u32;
        if std::mem::take(&mut holding.reshaped) {
            align(view, row_key, holding);
        }

        let changed = std::mem::take(&mut holding.changed);
        let (row, count) = (&mut view.rows[row_key as usize], holding.fields.len());
        let zone = holding.zone().filter(|_| holding.overlaid != 0);
        let mark = zone.map_or(u64::MAX, |zone| self.zones[zone as usize].mark);
        let mut show = |at: usize| {
            let (field, shown) = (&holding.fields[at], &mut row.fields[at].value);
            let pose = (holding.overlaid & bit(at) != 0).then(|| self.poses.shown(holding, field, mark)).flatten();
            let differs = match pose {
                Some(pose) => shown.follow(&FieldValue::Float(pose)),
                None => shown.follow(&field.value),
            };
            if differs {
                view.changed.push((field.name, at as u32));
                if let Some(column) = view.columns[field.name.index()].get_mut() {
                    column[row.index as usize] = shown.in_column();
                }
            }
        };
        for at in set_bits(changed).take_while(|&at| at < count) {
            (at..if at == 63 { count } else { at + 1 }).for_each(&mut show);
        }

        let change = Change { entity: row.handle, row: row_key, fields: first..view.changed.len() as u32 };
        match is_new {
            true => Some(EntityEvent::Added(change)),
            false => (!change.fields.is_empty()).then_some(EntityEvent::Updated(change)),
        }
    }
}

/// Gives a row the holding's names in the holding's order: lost fields are listed as changed, new ones start absent.
fn align(view: &mut View, row: RowKey, holding: &Holding) {
    let row = &mut view.rows[row as usize];
    row.fields.retain(|field| {
        let kept = position(&holding.fields, field.name).is_ok();
        if !kept {
            view.changed.push((field.name, LOST));
            if let Some(column) = view.columns[field.name.index()].get_mut() {
                column[row.index as usize] = f64::NAN;
            }
        }
        kept
    });
    row.fields.reserve_exact(holding.fields.len() - row.fields.len());
    for (at, field) in holding.fields.iter().enumerate() {
        if row.fields.get(at).is_none_or(|own| own.name != field.name) {
            row.fields.insert(at, Field { name: field.name, value: FieldValue::Absent });
        }
    }
}
