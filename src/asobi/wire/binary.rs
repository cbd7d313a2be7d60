//! The binary `world.tick`.

use super::{Malformed, Reader};
use crate::world::{FieldId, FieldValue, Frame, FrameKind, Op, Slot, ZoneId};

/// A field's name index has five bits.
const MAX_NAMES: usize = 32;

const ADD: u8 = 0;
const UPDATE: u8 = 1;
const REMOVE: u8 = 2;

// A field's type is the three high bits of its tag.
const FLOAT: u8 = 0;
const INT: u8 = 1;
const TRUE: u8 = 2;
const FALSE: u8 = 3;
const TEXT: u8 = 4;
const NULL: u8 = 5;

pub(super) fn decode(bytes: &[u8], frame: &mut Frame) -> Result<(), Malformed> {
    let mut reader = Reader(bytes);
    let (sequenced, zone) = address(&mut reader).map_err(|cause| Malformed { cause, zone: None })?;
    body(reader, sequenced, zone, frame).map_err(|cause| Malformed { cause, zone: Some(zone) })
}

fn address(reader: &mut Reader) -> Result<(bool, ZoneId), &'static str> {
    let sequenced = match reader.u8()? {
        1 => true,
        2 => false,
        _ => return Err("a binary frame has an unknown kind"),
    };
    Ok((sequenced, ZoneId::Grid(reader.u32()?.cast_signed(), reader.u32()?.cast_signed())))
}

fn body(mut reader: Reader, sequenced: bool, zone: ZoneId, frame: &mut Frame) -> Result<(), &'static str> {
    let (seq, keyframe, tick) = (reader.u64()?, reader.u8()?, reader.u64()?);
    let kind = FrameKind::of(sequenced.then_some(seq), keyframe == 1).filter(|_| keyframe <= 1);
    let kind = kind.ok_or("a binary frame has a bad keyframe flag")?;
    frame.start(true);
    (frame.zone, frame.kind, frame.tick) = (zone, kind, tick);

    let mut names = [FieldId(0); MAX_NAMES];
    let names = names.get_mut(..reader.u8()?.into()).ok_or("a binary frame has more than 32 names")?;
    for name in names.iter_mut() {
        let len = reader.u8()?;
        *name = frame.names.intern(reader.bytes(len)?)?;
    }
    let count = reader.u16()?.into();
    loop {
        reader.0 = number_updates(reader.0, names, frame);
        if frame.records().len() >= count {
            let is_exact = frame.records().len() == count && reader.0.is_empty();
            return if is_exact { Ok(()) } else { Err("a binary frame has bytes after its last record") };
        }
        record(&mut reader, names, frame)?;
    }
}

/// Reads a run of updates that hold only numbers, which is most of any tick. Returns the bytes after it.
#[inline(never)]
fn number_updates<'a>(mut bytes: &'a [u8], names: &[FieldId], frame: &mut Frame) -> &'a [u8] {
    while let Some((&[UPDATE, low, high, generation, count], fields)) = bytes.split_first_chunk() {
        // Most updates are an x and a y, for which the loop is unrolled.
        let rest = if count == 2 { numbers(fields, 2, names, frame) } else { numbers(fields, count, names, frame) };
        let Some(rest) = rest.filter(|_| frame.has_room_for_record()) else { break };
        frame.push_record(Op::Update, Slot { index: u16::from_le_bytes([low, high]), generation }, false);
        bytes = rest;
    }
    frame.discard_fields();
    bytes
}

/// Reads this many fields, if they are all numbers. Returns the bytes after them.
#[inline(always)]
fn numbers<'a>(bytes: &'a [u8], count: u8, names: &[FieldId], frame: &mut Frame) -> Option<&'a [u8]> {
    let (fields, rest) = bytes.split_at_checked(5 * usize::from(count))?;
    for &[tag, ref value @ ..] in fields.as_chunks::<5>().0 {
        frame.has_room_for_field().then_some(())?;
        // A float's tag is its name's index.
        match names.get(usize::from(tag)) {
            Some(&name) => frame.push_field(name, float(*value)),
            None => frame.push_field(*names.get(usize::from(tag ^ INT << 5))?, int(*value)),
        }
    }
    Some(rest)
}

fn record(reader: &mut Reader, names: &[FieldId], frame: &mut Frame) -> Result<(), &'static str> {
    let [op, low, high, generation] = reader.array()?;
    let op = match op {
        ADD => Op::Add,
        UPDATE => Op::Update,
        REMOVE => Op::Remove,
        _ => return Err("a binary record has an unknown op"),
    };
    if op == Op::Add {
        frame.push_id(reader.u8().and_then(|len| reader.text(len))?);
    }
    for _ in 0..reader.u8()? {
        let tag = reader.u8()?;
        let name = *names.get(usize::from(tag & 31)).ok_or("a binary field has no name in its frame")?;
        match tag >> 5 {
            FLOAT => frame.push_field(name, float(reader.array()?)),
            INT => frame.push_field(name, int(reader.array()?)),
            kind @ (TRUE | FALSE) => frame.push_field(name, FieldValue::Bool(kind == TRUE)),
            TEXT => frame.push_field(name, FieldValue::Text(reader.u16().and_then(|len| reader.text(len))?)),
            NULL => frame.push_field(name, FieldValue::Null),
            _ => return Err("a binary field has an unknown type"),
        }
    }
    frame.push_record(op, Slot { index: u16::from_le_bytes([low, high]), generation }, op == Op::Add);
    Ok(())
}

#[inline]
fn float(bytes: [u8; 4]) -> FieldValue<'static> {
    FieldValue::Float(f32::from_le_bytes(bytes).into())
}

#[inline]
fn int(bytes: [u8; 4]) -> FieldValue<'static> {
    FieldValue::Int(i32::from_le_bytes(bytes).into())
}
