//! Writing to one entity of the view, which keeps the columns and the list of changes in step.

use std::cell::OnceCell;

use super::field::Cell;
use super::pool::Pool;
use super::store::{Block, Overflow, put};
use super::view::RowKey;
use super::{Change, EntityId, FieldValue, Fields, View};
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

/// The parts of a view that an update writes to. They are borrowed apart, so that a loop keeps them in registers.
pub(super) struct RowWriter<'a> {
    pub rows: &'a [Row],
    pub changes: &'a mut Vec<FieldChange>,
    updates: &'a mut Vec<Change>,
    cells: &'a mut [Cell],
    overflow: &'a mut Pool<Overflow>,
    columns: &'a mut [OnceCell<Vec<f64>>],
}

impl RowWriter<'_> {
    /// Gives a field a value, if it differs. `cell` is plain, or one of `source`'s.
    #[inline(always)]
    pub fn follow(&mut self, row: Row, position: usize, cell: Cell, source: Fields) {
        let own = &mut self.cells[row.block.range().start + position];
        if own.kind == Kind::Float && cell.kind == Kind::Float {
            if std::mem::replace(&mut own.bits, cell.bits) != cell.bits {
                note(self.columns, self.changes, row, position, cell);
            }
        } else if follow_any(own, self.overflow, (cell.bits, cell.kind), source.overflow) {
            note(self.columns, self.changes, row, position, *own);
        }
    }

    /// Lists a row as updated, if it has had changes since there were `first`.
    #[inline(always)]
    pub fn close(&mut self, row: RowKey, first: usize) {
        let (entity, count) = (self.rows[row as usize].handle, (self.changes.len() - first) as u32);
        if count > 0 {
            self.updates.extend([Change { entity, row, first: first as u32, count }]);
        }
    }
}

/// Tells whether the value differed. It comes in parts, which stay in registers.
#[inline(never)]
fn follow_any(own: &mut Cell, overflow: &mut Pool<Overflow>, (bits, kind): (u64, Kind), source: &[Overflow]) -> bool {
    let cell = Cell { bits, kind, ..*own };
    if own.is_plain() && cell.is_plain() {
        return std::mem::replace(own, cell) != cell;
    }
    let value = cell.value(source);
    let differs = own.value(overflow) != value;
    if differs {
        put(own, value, overflow);
    }
    differs
}

impl View {
    #[inline]
    pub(super) fn writer(&mut self) -> RowWriter<'_> {
        let (cells, overflow) = (&mut *self.store.cells, &mut self.store.overflow);
        let (changes, updates) = (&mut self.changes, &mut self.updates);
        RowWriter { rows: &self.rows, changes, updates, cells, overflow, columns: &mut self.columns }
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
