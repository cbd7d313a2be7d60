//! One zone's changes in one tick, decoded and checked, from either wire.

use std::ops::Range;
use std::sync::Arc;

use super::field::Cell;
use super::{FieldId, FieldValue, Names};
use crate::value::{Kind, Payload};

/// A part of the world with its own frames, slots and sequence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ZoneId {
    /// The one set of entities of a match.
    #[default]
    Match,
    /// A cell of a world's grid.
    Grid(i32, i32),
}

/// How a frame relates to the ones before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FrameKind {
    /// Changes, with their place in the zone's sequence.
    Delta(u64),
    /// The whole zone, which restarts its sequence.
    Keyframe(u64),
    /// Changes outside any sequence, as a match sends them.
    #[default]
    Unsequenced,
    /// The zone is no longer heard.
    Leave,
}

impl FrameKind {
    /// The kind of a zone's frame. A keyframe must have a place in the sequence.
    #[inline]
    pub fn of(seq: Option<u64>, is_keyframe: bool) -> Option<Self> {
        match (seq, is_keyframe) {
            (Some(seq), true) => Some(Self::Keyframe(seq)),
            (Some(seq), false) => Some(Self::Delta(seq)),
            (None, _) => (!is_keyframe).then_some(Self::Leave),
        }
    }
}

/// What a record does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// Gives an entity's whole state.
    Add,
    /// Gives some of its fields.
    Update,
    /// Takes it out of the zone.
    Remove,
}

/// The binary wire's short name for an entity within a zone.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Slot {
    /// The slot.
    pub index: u16,
    /// Counts the slot's reuses.
    pub generation: u8,
}

/// One change to one entity. Read its slot, its id and its fields through its [`Frame`].
#[derive(Clone, Debug)]
pub struct Record {
    /// What it does.
    pub op: Op,
    generation: u8,
    slot: u16,
    /// One more than the index of its id among the frame's, or zero.
    id: u32,
    cells: Range<u32>,
}

impl Record {
    /// It means something only in a frame that has slots.
    #[inline]
    pub(super) fn own_slot(&self) -> Slot {
        Slot { index: self.slot, generation: self.generation }
    }
}

/// A decoder's output. One frame is filled again and again, so decoding stops allocating.
#[derive(Default)]
pub struct Frame {
    /// Whose changes these are.
    pub zone: ZoneId,
    /// Their place in the zone's history.
    pub kind: FrameKind,
    /// The world's clock, or 0 where the frame has no time.
    pub tick: u64,
    /// Every name that the decoder has met. One world takes frames from one decoder.
    pub names: Names,
    /// Whether records name their entities by slot, as they do on the binary wire.
    pub has_slots: bool,
    records: Vec<Record>,
    /// A text's bits are its start and end in `text`, and a nested value's are its index in `nested`.
    cells: Vec<Cell>,
    /// How many of the cells belong to whole records.
    recorded: u32,
    ids: Vec<Range<u32>>,
    text: String,
    nested: Vec<Arc<Payload>>,
    adds: usize,
}

impl Frame {
    /// Starts a frame with no records. Its zone, kind and tick are the decoder's to set.
    #[inline]
    pub fn start(&mut self, has_slots: bool) {
        (self.has_slots, self.adds, self.recorded) = (has_slots, 0, 0);
        self.records.clear();
        self.cells.clear();
        self.ids.clear();
        self.text.clear();
        self.nested.clear();
    }

    /// Adds a field to the record that is being built.
    #[inline(always)]
    pub fn push_field(&mut self, name: FieldId, value: FieldValue) {
        let mut cell = Cell::new(name, value);
        match value {
            FieldValue::Text(text) => {
                let range = self.store(text);
                cell.bits = u64::from(range.start) << 32 | u64::from(range.end);
            }
            FieldValue::Nested(payload) => {
                cell.bits = self.nested.len() as u64;
                self.nested.push(payload.clone());
            }
            _ => {}
        }
        self.cells.push(cell);
    }

    /// Whether a record can be added without growing a buffer. A loop that asks first has no call
    /// in it, and so can keep the frame's lengths in registers.
    #[inline]
    pub fn has_room_for_record(&self) -> bool {
        self.records.len() != self.records.capacity()
    }

    /// The same for a field.
    #[inline]
    pub fn has_room_for_field(&self) -> bool {
        self.cells.len() != self.cells.capacity()
    }

    /// Gives the record that is being built its id. One with a slot needs an id only to add.
    #[inline]
    pub fn push_id(&mut self, id: &str) {
        let range = self.store(id);
        self.ids.push(range);
    }

    /// Ends a record, which takes the fields pushed since the last one and, if it `has_id`, the id pushed last.
    #[inline]
    pub fn push_record(&mut self, op: Op, slot: Slot, has_id: bool) {
        let id = if has_id { self.ids.len() as u32 } else { 0 };
        self.adds += usize::from(op == Op::Add);
        let first = std::mem::replace(&mut self.recorded, self.cells.len() as u32);
        self.records.push(Record {
            op,
            generation: slot.generation,
            slot: slot.index,
            id,
            cells: first..self.recorded,
        });
    }

    /// Drops the fields pushed since the last record.
    pub fn discard_fields(&mut self) {
        self.cells.truncate(self.recorded as usize);
    }

    #[inline]
    fn store(&mut self, text: &str) -> Range<u32> {
        let start = self.text.len() as u32;
        self.text.push_str(text);
        start..self.text.len() as u32
    }

    /// The records, in order.
    pub fn records(&self) -> &[Record] {
        &self.records
    }

    pub(super) fn adds(&self) -> usize {
        self.adds
    }

    /// On the binary wire, a record's slot.
    #[inline]
    pub fn slot(&self, record: &Record) -> Option<Slot> {
        self.has_slots.then_some(record.own_slot())
    }

    /// A record's entity id, which is empty where the slot stands for it.
    #[inline]
    pub fn id(&self, record: &Record) -> &str {
        let range = self.ids.get((record.id as usize).wrapping_sub(1));
        range.map_or("", |range| &self.text[range.start as usize..range.end as usize])
    }

    /// A record's fields.
    pub fn fields(&self, record: &Record) -> impl Iterator<Item = (FieldId, FieldValue<'_>)> {
        self.cells(record).iter().map(|&cell| (cell.name, self.value(cell)))
    }

    #[inline]
    pub(super) fn cells(&self, record: &Record) -> &[Cell] {
        &self.cells[record.cells.start as usize..record.cells.end as usize]
    }

    /// The value of one of this frame's cells.
    pub(super) fn value(&self, cell: Cell) -> FieldValue<'_> {
        match cell.kind {
            _ if cell.is_plain() => cell.plain(),
            Kind::Text => FieldValue::Text(&self.text[(cell.bits >> 32) as usize..cell.bits as u32 as usize]),
            _ => FieldValue::Nested(&self.nested[cell.bits as usize]),
        }
    }
}
