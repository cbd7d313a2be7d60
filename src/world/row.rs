//! Writing to one entity of the view, which keeps the columns and the list of changes in step.

use std::cell::OnceCell;

use super::field::Cell;
use super::store::Block;
use super::view::RowKey;
use super::{EntityId, FieldValue, Fields, View};
use crate::value::{FieldChange, Kind};

/// The position of a field that its entity has lost.
const LOST: usize = u16::MAX as usize;
/// From here on a double does not tell one integer from the next.
const INEXACT: u64 = 1 << 53;

#[derive(Clone, Copy, Default)]
pub(super) struct Row {
    pub block: Block,
    pub handle: EntityId,
    /// The entity's index in every column.
    pub index: u32,
}

impl View {
    /// Gives a field a value, if it differs. `cell` is plain, or one of `source`'s.
    #[inline(always)]
    pub(super) fn follow(&mut self, row: Row, position: usize, cell: Cell, source: Fields) {
        let own = &mut self.store.cells[row.block.range().start + position];
        if !(own.is_plain() && cell.is_plain()) {
            self.follow_any(row, position, source.value(cell));
        } else if own.bits != cell.bits || own.kind != cell.kind {
            *own = cell;
            note(&mut self.columns, &mut self.changes, row, position, cell);
        }
    }

    #[cold]
    #[inline(never)]
    fn follow_any(&mut self, row: Row, position: usize, value: FieldValue) {
        if self.store.get(row.block).at(position) != value {
            self.store.set(row.block, position, value);
            note(&mut self.columns, &mut self.changes, row, position, self.store.get(row.block).cells[position]);
        }
    }

    /// Gives a row these names in this order: lost fields are listed as changed, and new ones start absent.
    pub(super) fn align(&mut self, row: RowKey, names: Fields) {
        let (before, block) = (self.rows[row as usize], &mut self.rows[row as usize].block);
        self.store.align(block, names.cells, |name| {
            note(&mut self.columns, &mut self.changes, before, LOST, Cell::new(name, FieldValue::Absent));
        });
    }
}

#[inline(always)]
fn note(columns: &mut [OnceCell<Vec<f64>>], changes: &mut Vec<FieldChange>, row: Row, position: usize, cell: Cell) {
    let (in_column, number) = match cell.kind {
        Kind::Float => (f64::from_bits(cell.bits), f64::from_bits(cell.bits)),
        _ => as_numbers(cell),
    };
    if let Some(column) = columns[cell.name.index()].get_mut() {
        column[row.index as usize] = in_column;
    }
    changes.push(FieldChange { entity: row.handle.0, name: cell.name.0 as u16, position: position as u16, number });
}

/// A value that is no float, as a column has it and as a change has it.
#[inline]
fn as_numbers(cell: Cell) -> (f64, f64) {
    match cell.plain() {
        FieldValue::Int(integer) if integer.unsigned_abs() < INEXACT => (integer as f64, integer as f64),
        value => (value.in_column(), f64::NAN),
    }
}
