//! The binary `world.tick`.

use super::{Malformed, Reader};
use crate::world::{FieldId, FieldValue, Frame, FrameKind, Op, Slot, ZoneId};

/// A field's name index has five bits.
const MAX_NAMES: usize = 32;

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
    let kind = match (sequenced, keyframe) {
        (false, 0) => FrameKind::Leave,
        (true, 0) => FrameKind::Delta(seq),
        (true, 1) => FrameKind::Keyframe(seq),
        _ => return Err("a binary frame has a bad keyframe flag"),
    };
    frame.reset(zone, kind, tick);

    let mut names = [FieldId(0); MAX_NAMES];
    let names = names.get_mut(..reader.u8()?.into()).ok_or("a binary frame has more than 32 names")?;
    for name in names.iter_mut() {
        let len = reader.u8()?;
        *name = frame.names.intern(reader.bytes(len)?)?;
    }
    for _ in 0..reader.u16()? {
        record(&mut reader, names, frame)?;
    }
    if reader.0.is_empty() { Ok(()) } else { Err("a binary frame has bytes after its last record") }
}

#[inline]
fn record(reader: &mut Reader, names: &[FieldId], frame: &mut Frame) -> Result<(), &'static str> {
    let [op, low, high, generation] = reader.array()?;
    let slot = Some(Slot { index: u16::from_le_bytes([low, high]), generation });
    match op {
        1 => fields(reader, names, frame).map(|()| frame.push_record(Op::Update, slot, "")),
        0 => {
            let len = reader.u8()?;
            let id = reader.text(len)?;
            fields(reader, names, frame).map(|()| frame.push_record(Op::Add, slot, id))
        }
        2 => fields(reader, names, frame).map(|()| frame.push_record(Op::Remove, slot, "")),
        _ => Err("a binary record has an unknown op"),
    }
}

#[inline(always)]
fn fields(reader: &mut Reader, names: &[FieldId], frame: &mut Frame) -> Result<(), &'static str> {
    for _ in 0..reader.u8()? {
        let tag = reader.u8()?;
        let name = *names.get(usize::from(tag & 31)).ok_or("a binary field has no name in its frame")?;
        // Floats are most of any tick, and a test costs less than the jump of a match.
        if tag >> 5 == 0 {
            frame.push_field(name, FieldValue::Float(f32::from_bits(reader.u32()?).into()));
        } else {
            reader.0 = other_field(reader.clone(), tag >> 5, name, frame)?;
        }
    }
    Ok(())
}

/// Returns the bytes after it.
#[inline(never)]
fn other_field<'a>(
    mut reader: Reader<'a>,
    kind: u8,
    name: FieldId,
    frame: &mut Frame,
) -> Result<&'a [u8], &'static str> {
    match kind {
        1 => frame.push_field(name, FieldValue::Int(reader.u32()?.cast_signed().into())),
        2 | 3 => frame.push_field(name, FieldValue::Bool(kind == 2)),
        4 => {
            let len = reader.u16()?;
            frame.push_field(name, FieldValue::Text(reader.text(len)?));
        }
        5 => frame.push_field(name, FieldValue::Null),
        _ => return Err("a binary field has an unknown type"),
    }
    Ok(reader.0)
}
