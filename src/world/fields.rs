//! All the fields of one entity.

use std::sync::Arc;

use super::field::Cell;
use super::{FieldId, FieldValue};
use crate::value::{Kind, Payload};

/// An emptied entity keeps no more than this many fields' memory, nor a longer text's, for the next one.
const MAX_KEPT: usize = 64;

/// The part of a value that does not fit its cell.
#[derive(Debug, Default)]
enum Overflow {
    #[default]
    None,
    Text(String),
    Nested(Arc<Payload>),
}

/// An entity's fields, in the order of their names' numbers.
#[derive(Debug, Default)]
pub struct Fields {
    pub(super) cells: Vec<Cell>,
    /// By position, as far as the last cell that is not plain. Beside a plain cell it is only spare memory.
    overflow: Vec<Overflow>,
}

impl Fields {
    /// Each field's name and value.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (FieldId, FieldValue<'_>)> {
        self.cells.iter().enumerate().map(|(at, cell)| (cell.name, self.at(at)))
    }

    /// The value of a field, which may be absent.
    pub fn get(&self, name: FieldId) -> FieldValue<'_> {
        self.position(name).map_or(FieldValue::Absent, |at| self.at(at))
    }

    /// The value at a position, which is absent past the last.
    #[inline]
    pub fn at(&self, position: usize) -> FieldValue<'_> {
        match self.cells.get(position) {
            Some(cell) if cell.is_plain() => cell.plain(),
            Some(_) => match &self.overflow[position] {
                Overflow::Text(text) => FieldValue::Text(text),
                Overflow::Nested(payload) => FieldValue::Nested(payload),
                Overflow::None => FieldValue::Absent,
            },
            None => FieldValue::Absent,
        }
    }

    /// Where a name is, or where it would go.
    #[inline]
    pub(super) fn position(&self, name: FieldId) -> Result<usize, usize> {
        self.cells.binary_search_by_key(&name, |cell| cell.name)
    }

    /// Like [`position`](Self::position). Most entities share a shape, so `hint`, where the name last was, is usually right.
    #[inline]
    pub(super) fn find(&self, name: FieldId, hint: &mut u16) -> Result<usize, usize> {
        if self.cells.get(usize::from(*hint)).is_some_and(|cell| cell.name == name) {
            return Ok(usize::from(*hint));
        }
        self.position(name).inspect(|&at| *hint = at as u16)
    }

    /// Sets a value, in the memory of the old one, so that a changing text does not allocate.
    pub(super) fn set(&mut self, position: usize, value: FieldValue) {
        let cell = &mut self.cells[position];
        let was_plain = std::mem::replace(cell, Cell::new(cell.name, value)).is_plain();
        if was_plain && cell.is_plain() {
            return;
        }
        if self.overflow.len() <= position {
            self.overflow.resize_with(position + 1, Overflow::default);
        }
        match (&mut self.overflow[position], value) {
            (Overflow::Text(own), FieldValue::Text(text)) => text.clone_into(own),
            (own, FieldValue::Text(text)) => *own = Overflow::Text(text.to_owned()),
            (own, FieldValue::Nested(payload)) => *own = Overflow::Nested(payload.clone()),
            (own, _) => *own = Overflow::None,
        }
    }

    /// Makes room for a field, which starts absent.
    pub(super) fn insert(&mut self, position: usize, name: FieldId) {
        if position < self.cells.len().min(self.overflow.len()) {
            self.overflow.truncate(self.cells.len());
            self.overflow.insert(position, Overflow::None);
        }
        self.cells.insert(position, Cell { bits: 0, name, kind: Kind::Absent });
    }

    pub(super) fn remove(&mut self, position: usize) {
        self.cells.remove(position);
        if position < self.overflow.len() {
            self.overflow.remove(position);
        }
    }

    /// Becomes these cells, of which the last of each name counts. `value` reads one that is not plain.
    pub(super) fn load<'a>(&mut self, cells: &[Cell], value: impl Fn(Cell) -> FieldValue<'a>) {
        self.clear();
        self.cells.reserve_exact(cells.len());
        self.cells.extend(cells.iter().rev());
        self.cells.sort_by_key(|cell| cell.name);
        self.cells.dedup_by_key(|cell| cell.name);
        for at in 0..self.cells.len() {
            if !self.cells[at].is_plain() {
                self.set(at, value(self.cells[at]));
            }
        }
    }

    /// Becomes a copy, in the memory that it has.
    pub(crate) fn copy_from(&mut self, source: &Self) {
        self.cells.clone_from(&source.cells);
        for (at, _) in source.cells.iter().enumerate().filter(|(_, cell)| !cell.is_plain()) {
            self.set(at, source.at(at));
        }
    }

    /// Empties it, and keeps what memory another entity is likely to need.
    pub(super) fn clear(&mut self) {
        if self.cells.capacity() > MAX_KEPT {
            *self = Self::default();
        }
        self.cells.clear();
        for overflow in &mut self.overflow {
            if !matches!(overflow, Overflow::Text(text) if text.capacity() <= MAX_KEPT) {
                *overflow = Overflow::None;
            }
        }
    }
}
