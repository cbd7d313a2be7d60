//! The fields of many entities in one array, so that a pass over the entities is a pass over memory.

use std::ops::Range;
use std::sync::Arc;

use super::field::Cell;
use super::pool::Pool;
use super::{FieldId, FieldValue, Fields};
use crate::value::Payload;

/// A block has exactly the room for up to this many cells, and beyond that a power of two.
const MAX_EXACT: u32 = 16;
/// A longer text's memory is not kept for the next text.
const MAX_KEPT_BYTES: usize = 64;

/// A value that does not fit its cell, whose bits are then this one's key.
#[derive(Debug, Default)]
pub(super) enum Overflow {
    #[default]
    None,
    Text(String),
    Nested(Arc<Payload>),
}

impl Overflow {
    #[inline]
    pub fn value(&self) -> FieldValue<'_> {
        match self {
            Self::Text(text) => FieldValue::Text(text),
            Self::Nested(payload) => FieldValue::Nested(payload),
            Self::None => FieldValue::Absent,
        }
    }
}

impl Cell {
    /// The value, which `overflow` has unless it is plain.
    #[inline]
    pub fn value(self, overflow: &[Overflow]) -> FieldValue<'_> {
        if self.is_plain() { self.plain() } else { overflow[self.bits as usize].value() }
    }
}

/// Where one entity's cells are. They are sorted by name.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Block {
    start: u32,
    pub len: u32,
}

impl Block {
    #[inline]
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }

    /// The cells that it has room for, and the index of the list that such blocks are freed to.
    fn class(len: u32) -> (usize, usize) {
        let room = len.next_power_of_two();
        if len <= MAX_EXACT {
            (len as usize, len as usize)
        } else {
            (room as usize, (MAX_EXACT + room.ilog2()) as usize)
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Store {
    pub cells: Vec<Cell>,
    pub overflow: Pool<Overflow>,
    /// The starts of the free blocks of each class.
    free: Vec<Vec<u32>>,
    /// The cells that a block is about to have.
    draft: Vec<Cell>,
}

impl Store {
    #[inline]
    pub fn get(&self, block: Block) -> Fields<'_> {
        Fields { cells: &self.cells[block.range()], overflow: &self.overflow }
    }

    #[inline]
    pub fn set(&mut self, block: Block, position: usize, value: FieldValue) {
        put(&mut self.cells[block.range()][position], value, &mut self.overflow);
    }

    /// Adds a field, which starts absent.
    pub fn insert(&mut self, block: &mut Block, position: usize, name: FieldId) {
        self.cells[block.range()].clone_into(&mut self.draft);
        self.draft.insert(position, Cell::new(name, FieldValue::Absent));
        self.move_to_draft(block);
    }

    /// Replaces all of a block's fields with these, of which the last of each name counts. `value` reads one.
    pub fn load<'a>(&mut self, block: &mut Block, cells: &[Cell], value: impl Fn(Cell) -> FieldValue<'a>) {
        self.draft.clear();
        self.draft.extend(cells.iter().rev());
        self.draft.sort_by_key(|cell| cell.name);
        self.draft.dedup_by_key(|cell| cell.name);
        for cell in self.draft.iter_mut().filter(|cell| !cell.is_plain()) {
            let given = std::mem::replace(cell, Cell::new(cell.name, FieldValue::Absent));
            put(cell, value(given), &mut self.overflow);
        }
        // Only now, or a pool that ran empty would free its memory.
        self.cells[block.range()].iter_mut().for_each(|cell| put(cell, FieldValue::Absent, &mut self.overflow));
        self.move_to_draft(block);
    }

    /// Gives a block the names of other cells. It keeps the values that it can, and new fields start absent.
    pub fn align(&mut self, block: &mut Block, names: &[Cell], mut lose: impl FnMut(FieldId)) {
        let mut own = self.cells[block.range()].iter_mut().peekable();
        let mut lose = |cell: &mut Cell| {
            put(cell, FieldValue::Absent, &mut self.overflow);
            lose(cell.name);
        };
        self.draft.clear();
        for &Cell { name, .. } in names {
            std::iter::from_fn(|| own.next_if(|cell| cell.name < name)).for_each(&mut lose);
            self.draft
                .push(own.next_if(|cell| cell.name == name).map_or(Cell::new(name, FieldValue::Absent), |cell| *cell));
        }
        own.for_each(lose);
        self.move_to_draft(block);
    }

    /// Empties a block.
    pub fn clear(&mut self, block: &mut Block) {
        self.align(block, &[], |_| {});
    }

    fn move_to_draft(&mut self, block: &mut Block) {
        let len = self.draft.len() as u32;
        let ((_, old), (room, new)) = (Block::class(block.len), Block::class(len));
        if old != new {
            self.free.resize_with(self.free.len().max(old.max(new) + 1), Vec::new);
            self.free[old].extend((block.len > 0).then_some(block.start));
            block.start = self.free[new].pop().unwrap_or_else(|| {
                self.cells.resize(self.cells.len() + room, Cell::new(FieldId(0), FieldValue::Absent));
                (self.cells.len() - room) as u32
            });
        }
        block.len = len;
        self.cells[block.range()].copy_from_slice(&self.draft);
    }
}

/// Sets a value, in the memory of the old one, so that a changing text does not allocate.
#[inline]
pub(super) fn put(cell: &mut Cell, value: FieldValue, overflow: &mut Pool<Overflow>) {
    let old = std::mem::replace(cell, Cell::new(cell.name, value));
    if old.is_plain() && cell.is_plain() {
        return;
    }
    let key = if old.is_plain() { overflow.take().0 } else { old.bits as u32 };
    match (&mut overflow[key as usize], value) {
        (Overflow::Text(own), FieldValue::Text(text)) => text.clone_into(own),
        (own, FieldValue::Text(text)) => *own = Overflow::Text(text.to_owned()),
        (own, FieldValue::Nested(payload)) => *own = Overflow::Nested(payload.clone()),
        (Overflow::Text(own), _) if own.capacity() <= MAX_KEPT_BYTES => {}
        (own, _) => *own = Overflow::None,
    }
    if cell.is_plain() { overflow.release(key) } else { cell.bits = key.into() }
}

/// A copy of one entity's fields.
#[derive(Debug, Default)]
pub struct OwnedFields {
    store: Store,
    block: Block,
}

impl OwnedFields {
    /// The fields.
    pub fn get(&self) -> Fields<'_> {
        self.store.get(self.block)
    }

    /// Becomes another copy, in the memory that it has.
    pub(crate) fn copy_from(&mut self, source: Fields) {
        self.store.load(&mut self.block, source.cells, |cell| source.value(cell));
    }
}
