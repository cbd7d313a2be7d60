//! The JSON `world.tick`, and the `updates` of a `match.state`, from their nodes.

use super::Malformed;
use super::json_update::Update;
use crate::value::{Kind, Payload, Value};
use crate::world::{FieldValue, Frame, FrameKind, ZoneId};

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
    let kind = FrameKind::of(seq.as_u64(), payload.get("kf").as_bool() == Some(true));
    let kind = kind.filter(|_| seq.is_nothing() || seq.as_u64().is_some()).ok_or("a world.tick has a bad frame_seq")?;
    let tick = payload.get("tick").as_u64().ok_or("a world.tick has no tick")?;
    frame.start(false);
    (frame.zone, frame.kind, frame.tick) = (zone, kind, tick);
    let updates = payload.get("updates");
    if updates.kind() != Kind::Array {
        return Err("a world.tick has no updates");
    }
    updates.items().try_for_each(|update| record(update, frame))
}

/// Tells whether the state has entity updates. Its shape is the game's own, so what is not an update is passed over.
pub(super) fn decode_match_state(payload: Value, frame: &mut Frame) -> bool {
    frame.start(false);
    (frame.zone, frame.kind) = (ZoneId::Match, FrameKind::Unsequenced);
    frame.tick = payload.get("tick").as_u64().unwrap_or(0);
    payload.get("updates").items().for_each(|update| _ = record(update, frame));
    !frame.records().is_empty()
}

fn record(members: Value, frame: &mut Frame) -> Result<(), &'static str> {
    let mut update = Update::default();
    for (key, value) in members.entries() {
        let (key, node) = (update.key(key.as_bytes().unwrap_or_default(), frame), value.node());
        match node.kind {
            Kind::Float => update.take(key, FieldValue::Float(node.number), frame),
            Kind::Int => update.take(key, FieldValue::Int(node.integer), frame),
            Kind::Bool => update.take(key, FieldValue::Bool(node.integer != 0), frame),
            Kind::Text => update.take(key, FieldValue::Text(value.as_str().unwrap_or_default()), frame),
            Kind::Null => update.take(key, FieldValue::Null, frame),
            _ => update.take_nested(key, Payload::from(value), frame),
        }
    }
    update.finish(frame)
}
