//! One zone's changes in one tick, decoded and checked, from either wire.

use std::ops::Range;
use std::sync::Arc;

use super::{FieldId, FieldValue, Names};
use crate::value::Payload;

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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    /// The slot.
    pub index: u16,
    /// Counts the slot's reuses.
    pub generation: u8,
}

/// One change to one entity.
#[derive(Clone, Debug)]
pub struct Record {
    /// What it does.
    pub op: Op,
    /// On the binary wire, the entity's slot.
    pub slot: Option<Slot>,
    id: Range<u32>,
    fields: Range<u32>,
}

/// A field's value inside a [`Frame`].
#[derive(Clone, Copy, Debug)]
pub enum Datum {
    /// Null.
    Null,
    /// A boolean.
    Bool(bool),
    /// An integer.
    Int(i64),
    /// A float.
    Float(f64),
    /// From [`Frame::text`].
    Text(u32, u32),
    /// From [`Frame::nested`].
    Nested(u32),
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
    records: Vec<Record>,
    fields: Vec<(FieldId, Datum)>,
    text: String,
    nested: Vec<Arc<Payload>>,
    adds: usize,
}

impl Frame {
    /// Starts a frame with no records.
    pub fn reset(&mut self, zone: ZoneId, kind: FrameKind, tick: u64) {
        (self.zone, self.kind, self.tick, self.adds) = (zone, kind, tick, 0);
        self.records.clear();
        self.fields.clear();
        self.text.clear();
        self.nested.clear();
    }

    /// Adds a field to the record that is being built.
    #[inline]
    pub fn push_field(&mut self, name: FieldId, value: Datum) {
        self.fields.push((name, value));
    }

    /// Ends a record, which takes the fields pushed since the last one. A record with a slot needs an id only to add.
    #[inline]
    pub fn push_record(&mut self, op: Op, slot: Option<Slot>, id: &str) {
        let first = self.records.last().map_or(0, |record| record.fields.end);
        let id = if id.is_empty() { 0..0 } else { self.store(id) };
        self.adds += usize::from(op == Op::Add);
        self.records.push(Record { op, slot, id, fields: first..self.fields.len() as u32 });
    }

    /// Drops the fields pushed since the last record.
    pub fn discard_fields(&mut self) {
        self.fields.truncate(self.records.last().map_or(0, |record| record.fields.end as usize));
    }

    fn store(&mut self, text: &str) -> Range<u32> {
        let start = self.text.len() as u32;
        self.text.push_str(text);
        start..self.text.len() as u32
    }

    /// Keeps a text for [`push_field`](Self::push_field).
    pub fn text(&mut self, text: &str) -> Datum {
        let range = self.store(text);
        Datum::Text(range.start, range.end)
    }

    /// Keeps an array or an object for [`push_field`](Self::push_field).
    pub fn nested(&mut self, value: Payload) -> Datum {
        self.nested.push(Arc::new(value));
        Datum::Nested(self.nested.len() as u32 - 1)
    }

    /// The records, in order.
    pub fn records(&self) -> &[Record] {
        &self.records
    }

    pub(super) fn adds(&self) -> usize {
        self.adds
    }

    /// A record's entity id, which is empty where the slot stands for it.
    #[inline]
    pub fn id(&self, record: &Record) -> &str {
        &self.text[record.id.start as usize..record.id.end as usize]
    }

    /// A record's fields.
    #[inline]
    pub fn fields(&self, record: &Record) -> &[(FieldId, Datum)] {
        &self.fields[record.fields.start as usize..record.fields.end as usize]
    }

    /// Writes one of this frame's values over a field's.
    #[inline]
    pub fn assign(&self, target: &mut FieldValue, value: &Datum) {
        match (value, target) {
            (&Datum::Float(number), FieldValue::Float(own)) => *own = number,
            (_, target) => self.assign_any(target, value),
        }
    }

    fn assign_any(&self, target: &mut FieldValue, value: &Datum) {
        match *value {
            Datum::Null => *target = FieldValue::Null,
            Datum::Bool(value) => *target = FieldValue::Bool(value),
            Datum::Int(value) => *target = FieldValue::Int(value),
            Datum::Float(value) => *target = FieldValue::Float(value),
            Datum::Text(start, end) => target.set_text(&self.text[start as usize..end as usize]),
            Datum::Nested(index) => *target = FieldValue::Nested(self.nested[index as usize].clone()),
        }
    }
}
