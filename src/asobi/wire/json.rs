//! The JSON `world.tick`, and the `updates` of a `match.state`.

use super::Malformed;
use crate::value::{Kind, Payload, Value};
use crate::world::{FieldId, FieldValue, Frame, FrameKind, MAX_FIELDS, Op, ZoneId};

pub(super) fn decode_tick(payload: Value, frame: &mut Frame) -> Result<(), Malformed> {
    let zone = zone(payload.get("zone")).ok_or(Malformed { cause: "a world.tick has no zone", zone: None })?;
    body(payload, zone, frame).map_err(|cause| Malformed { cause, zone: Some(zone) })
}

fn zone(pair: Value) -> Option<ZoneId> {
    let mut coordinates = pair.items().map(|item| i32::try_from(item.as_i64()?).ok());
    let zone = ZoneId::Grid(coordinates.next()??, coordinates.next()??);
    coordinates.next().is_none().then_some(zone)
}

fn body(payload: Value, zone: ZoneId, frame: &mut Frame) -> Result<(), &'static str> {
    let seq = payload.get("frame_seq");
    let kind = match (seq.as_u64(), payload.get("kf").as_bool() == Some(true)) {
        (Some(seq), true) => FrameKind::Keyframe(seq),
        (Some(seq), false) => FrameKind::Delta(seq),
        (None, false) if seq.is_nothing() => FrameKind::Leave,
        (None, _) => return Err("a world.tick has a bad frame_seq"),
    };
    frame.reset(zone, kind, payload.get("tick").as_u64().ok_or("a world.tick has no tick")?);
    let updates = payload.get("updates");
    if updates.kind() != Kind::Array {
        return Err("a world.tick has no updates");
    }
    updates.items().try_for_each(|update| record(update, frame))
}

/// Tells whether the state has entity updates. Its shape is the game's own, so what is not an update is passed over.
pub(super) fn decode_match_state(payload: Value, frame: &mut Frame) -> bool {
    frame.reset(ZoneId::Match, FrameKind::Unsequenced, payload.get("tick").as_u64().unwrap_or(0));
    for update in payload.get("updates").items() {
        if record(update, frame).is_err() {
            frame.discard_fields();
        }
    }
    !frame.records().is_empty()
}

#[inline]
fn record(update: Value, frame: &mut Frame) -> Result<(), &'static str> {
    if update.node().len as usize > MAX_FIELDS + 2 {
        return Err("more than 1,024 fields on an entity");
    }
    let (mut op, mut id) = (None, Value::ABSENT);
    for (key, value) in update.entries() {
        match key.as_bytes().unwrap_or_default() {
            b"op" => op = value.as_bytes(),
            b"id" => id = value,
            name => field(frame.names.intern(name)?, value, frame),
        }
    }
    let op = match op {
        Some(b"a") => Op::Add,
        Some(b"u") => Op::Update,
        Some(b"r") => Op::Remove,
        _ => return Err("an update has an unknown op"),
    };
    match (id.as_str(), id.as_i64()) {
        (Some(id), _) => frame.push_record(op, None, id),
        (_, Some(number)) => frame.push_record(op, None, &number.to_string()),
        _ => return Err("an update has no id"),
    }
    Ok(())
}

#[inline]
fn field(name: FieldId, value: Value, frame: &mut Frame) {
    let node = value.node();
    match node.kind {
        Kind::Float => frame.push_field(name, FieldValue::Float(node.number)),
        Kind::Int => frame.push_field(name, FieldValue::Int(node.integer)),
        Kind::Bool => frame.push_field(name, FieldValue::Bool(node.integer != 0)),
        Kind::Text => frame.push_field(name, FieldValue::Text(value.as_str().unwrap_or_default())),
        Kind::Null => frame.push_field(name, FieldValue::Null),
        _ => frame.push_field(name, FieldValue::Nested(&Payload::from(value).into())),
    }
}
