//! Reading all the fields of one entity.

use super::field::Cell;
use super::store::Overflow;
use super::{FieldId, FieldValue};

/// An entity's fields, in the order of their names' numbers.
#[derive(Clone, Copy, Debug)]
pub struct Fields<'a> {
    pub(super) cells: &'a [Cell],
    pub(super) overflow: &'a [Overflow],
}

impl<'a> Fields<'a> {
    /// Each field's name and value.
    pub fn iter(self) -> impl ExactSizeIterator<Item = (FieldId, FieldValue<'a>)> {
        self.cells.iter().map(move |&cell| (cell.name, self.value(cell)))
    }

    /// The value of a field, which may be absent.
    pub fn get(self, name: FieldId) -> FieldValue<'a> {
        self.position(name).map_or(FieldValue::Absent, |at| self.at(at))
    }

    /// The value at a position, which is absent past the last.
    #[inline]
    pub fn at(self, position: usize) -> FieldValue<'a> {
        self.cells.get(position).map_or(FieldValue::Absent, |&cell| self.value(cell))
    }

    #[inline]
    pub(super) fn value(self, cell: Cell) -> FieldValue<'a> {
        cell.value(self.overflow)
    }

    /// Where a name is, or where it would go.
    #[inline]
    pub(super) fn position(self, name: FieldId) -> Result<usize, usize> {
        self.cells.binary_search_by_key(&name, |cell| cell.name)
    }

    /// Like [`position`](Self::position). Most entities share a shape, so `hint`, where the name last was, is usually right.
    #[inline]
    pub(super) fn find(self, name: FieldId, hint: &mut u16) -> Result<usize, usize> {
        if self.cells.get(usize::from(*hint)).is_some_and(|cell| cell.name == name) {
            return Ok(usize::from(*hint));
        }
        self.position(name).inspect(|&at| *hint = at as u16)
    }
}
