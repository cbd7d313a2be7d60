//! Writing to one entity of the view, which keeps the columns and the list of changes in step.

use std::cell::OnceCell;

use super::field::Cell;
use super::view::RowKey;
use super::{EntityId, FieldValue, Fields, View};
use crate::value::{FieldChange, Kind};

/// The position of a field that its entity has lost.
const LOST: usize = u16::MAX as usize;
/// From here on a double does not tell one integer from the next.
const INEXACT: u64 = 1 << 53;

#[derive(Default)]
#[repr(align(64))]
pub(super) struct Row {
    pub fields: Fields,
    pub handle: EntityId,
    /// The entity's index in every column.
    pub index: u32,
}

pub(super) struct RowEditor<'a> {
    row: &'a mut Row,
    columns: &'a mut [OnceCell<Vec<f64>>],
    changes: &'a mut Vec<FieldChange>,
}

impl RowEditor<'_> {
    #[inline]
    pub fn set_plain(&mut self, position: usize, cell: Cell) {
        let own = &mut self.row.fields.cells[position];
        if !own.is_plain() {
            self.set(position, cell.plain());
        } else if own.bits != cell.bits || own.kind != cell.kind {
            *own = cell;
            self.note(position, cell);
        }
    }

    #[cold]
    pub fn set(&mut self, position: usize, value: FieldValue) {
        if self.row.fields.at(position) != value {
            self.row.fields.set(position, value);
            self.note(position, self.row.fields.cells[position]);
        }
    }

    #[inline]
    fn note(&mut self, position: usize, cell: Cell) {
        let (in_column, number) = match cell.kind {
            Kind::Float => (f64::from_bits(cell.bits), f64::from_bits(cell.bits)),
            _ => as_numbers(cell),
        };
        if let Some(column) = self.columns[cell.name.index()].get_mut() {
            column[self.row.index as usize] = in_column;
        }
        let (entity, name, position) = (self.row.handle.0, cell.name.0 as u16, position as u16);
        self.changes.push(FieldChange { entity, name, position, number });
    }
}

/// A value that is no float, as a column has it and as a change has it.
#[inline]
fn as_numbers(cell: Cell) -> (f64, f64) {
    match cell.plain() {
        FieldValue::Int(integer) if integer.unsigned_abs() < INEXACT => (integer as f64, integer as f64),
        value => (value.in_column(), f64::NAN),
    }
}

impl View {
    #[inline]
    pub(super) fn edit(&mut self, row: RowKey) -> RowEditor<'_> {
        RowEditor { row: &mut self.rows[row as usize], columns: &mut self.columns, changes: &mut self.changes }
    }

    /// Gives a row these names in this order: lost fields are listed as changed, and new ones start absent.
    pub(super) fn align(&mut self, row: RowKey, names: &Fields) {
        let mut editor = self.edit(row);
        for at in (0..editor.row.fields.cells.len()).rev() {
            let name = editor.row.fields.cells[at].name;
            if names.position(name).is_err() {
                editor.row.fields.remove(at);
                editor.note(LOST, Cell::new(name, FieldValue::Absent));
            }
        }
        let fields = &mut editor.row.fields;
        fields.cells.reserve_exact(names.cells.len() - fields.cells.len());
        for (at, cell) in names.cells.iter().enumerate() {
            if fields.cells.get(at).is_none_or(|own| own.name != cell.name) {
                fields.insert(at, cell.name);
            }
        }
    }
}
