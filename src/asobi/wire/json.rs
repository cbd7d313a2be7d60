//! The JSON `world.tick`, and the `updates` of a `match.state`.

use jiter::{Jiter, Peek};

use super::Malformed;
use crate::value::{Kind, Number, Parsed, Payload, Value, number};
use crate::world::{FieldId, FieldValue, Frame, FrameKind, MAX_FIELDS, Op, Slot, ZoneId};

/// Whether all of a tick's updates could be used, or the first cause.
pub(super) type Updates = Result<(), &'static str>;

pub(super) const NO_UPDATES: Updates = Err("a world.tick has no updates");
/// An update is inside the message, its payload and the array.
const UPDATE_DEPTH: usize = 3;

/// Gives a frame, which has its records, the rest of a tick.
pub(super) fn finish_tick(payload: Value, updates: Updates, frame: &mut Frame) -> Result<(), Malformed> {
    let zone = zone(payload.get("zone")).ok_or(Malformed { cause: "a world.tick has no zone", zone: None })?;
    frame.zone = zone;
    sequence(payload, frame).and(updates).map_err(|cause| Malformed { cause, zone: Some(zone) })
}

fn zone(pair: Value) -> Option<ZoneId> {
    let mut coordinates = pair.items().map(|item| i32::try_from(item.as_i64()?).ok());
    let zone = ZoneId::Grid(coordinates.next()??, coordinates.next()??);
    coordinates.next().is_none().then_some(zone)
}

fn sequence(payload: Value, frame: &mut Frame) -> Result<(), &'static str> {
    let seq = payload.get("frame_seq");
    frame.kind = match (seq.as_u64(), payload.get("kf").as_bool() == Some(true)) {
        (Some(seq), true) => FrameKind::Keyframe(seq),
        (Some(seq), false) => FrameKind::Delta(seq),
        (None, false) if seq.is_nothing() => FrameKind::Leave,
        (None, _) => return Err("a world.tick has a bad frame_seq"),
    };
    frame.tick = payload.get("tick").as_u64().ok_or("a world.tick has no tick")?;
    Ok(())
}

/// Starts a frame with the updates of a tick that has been parsed to nodes.
pub(super) fn updates_from_nodes(payload: Value, frame: &mut Frame) -> Updates {
    frame.start(false);
    let updates = payload.get("updates");
    if updates.kind() != Kind::Array {
        return NO_UPDATES;
    }
    updates.items().try_for_each(|update| from_nodes(update, frame))
}

/// The same, straight from the parser, which takes two thirds of the time. It reads on past an update that cannot be
/// used, since the tick's zone may follow.
pub(super) fn updates_from_text(parser: &mut Jiter, first: Peek, frame: &mut Frame) -> Parsed<Updates> {
    frame.start(false);
    if first != Peek::Array {
        return Payload::default().value(parser, first, UPDATE_DEPTH - 1).map(|()| NO_UPDATES);
    }
    let (mut updates, mut next) = (Ok(()), parser.known_array()?);
    while let Some(first) = next {
        updates = updates.and(from_text(parser, first, frame)?);
        next = parser.array_step()?;
    }
    Ok(updates)
}

/// Tells whether the state has entity updates. Its shape is the game's own, so what is not an update is passed over.
pub(super) fn decode_match_state(payload: Value, frame: &mut Frame) -> bool {
    frame.start(false);
    (frame.zone, frame.kind) = (ZoneId::Match, FrameKind::Unsequenced);
    frame.tick = payload.get("tick").as_u64().unwrap_or(0);
    payload.get("updates").items().for_each(|update| _ = from_nodes(update, frame));
    !frame.records().is_empty()
}

fn from_nodes(members: Value, frame: &mut Frame) -> Updates {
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

#[inline(always)]
fn from_text(parser: &mut Jiter, first: Peek, frame: &mut Frame) -> Parsed<Updates> {
    let mut update = Update::default();
    let mut next = match first {
        Peek::Object => parser.known_object()?,
        _ => Payload::default().value(parser, first, UPDATE_DEPTH).map(|()| None)?,
    };
    while let Some(key) = next {
        let key = update.key(key.as_bytes(), frame);
        match parser.peek()? {
            Peek::String => update.take(key, FieldValue::Text(parser.known_str()?), frame),
            first @ (Peek::True | Peek::False) => update.take(key, FieldValue::Bool(parser.known_bool(first)?), frame),
            Peek::Null => parser.known_null().map(|()| update.take(key, FieldValue::Null, frame))?,
            first @ (Peek::Array | Peek::Object) => {
                let mut nested = Payload::default();
                nested.value(parser, first, UPDATE_DEPTH + 1)?;
                update.take_nested(key, nested, frame);
            }
            first => match number(parser, first)? {
                Number::Int(integer) => update.take(key, FieldValue::Int(integer), frame),
                Number::Float(number) => update.take(key, FieldValue::Float(number), frame),
            },
        }
        next = parser.next_key()?;
    }
    Ok(update.finish(frame))
}

#[derive(Clone, Copy)]
enum Key {
    Op,
    Id,
    Field(FieldId),
    /// The update cannot be used anyway.
    Unread,
}

/// One update, as its members come.
#[derive(Default)]
struct Update {
    op: Option<Op>,
    has_id: bool,
    fields: usize,
    fault: Option<&'static str>,
}

impl Update {
    #[inline(always)]
    fn key(&mut self, name: &[u8], frame: &mut Frame) -> Key {
        let field = match name {
            b"op" => return Key::Op,
            b"id" => return Key::Id,
            _ if self.fields == MAX_FIELDS => Err("more than 1,024 fields on an entity"),
            _ => frame.names.intern(name).inspect(|_| self.fields += 1),
        };
        field.map_or_else(|cause| self.fail(cause), Key::Field)
    }

    #[cold]
    fn fail(&mut self, cause: &'static str) -> Key {
        self.fault.get_or_insert(cause);
        Key::Unread
    }

    #[inline(always)]
    fn take(&mut self, key: Key, value: FieldValue, frame: &mut Frame) {
        match key {
            Key::Field(name) => frame.push_field(name, value),
            Key::Op => {
                self.op = match value.as_str() {
                    Some("a") => Some(Op::Add),
                    Some("u") => Some(Op::Update),
                    Some("r") => Some(Op::Remove),
                    _ => None,
                }
            }
            Key::Id => {
                self.has_id = matches!(value, FieldValue::Text(_) | FieldValue::Int(_));
                match value {
                    FieldValue::Text(id) => frame.push_id(id),
                    FieldValue::Int(id) => frame.push_id(&id.to_string()),
                    _ => {}
                }
            }
            Key::Unread => {}
        }
    }

    #[inline(never)]
    fn take_nested(&mut self, key: Key, value: Payload, frame: &mut Frame) {
        self.take(key, FieldValue::Nested(&value.into()), frame);
    }

    #[inline(always)]
    fn finish(self, frame: &mut Frame) -> Updates {
        let cause = match (self.fault, self.op) {
            (None, Some(op)) if self.has_id => {
                frame.push_record(op, Slot::default(), true);
                return Ok(());
            }
            (Some(cause), _) => cause,
            (_, None) => "an update has an unknown op",
            _ => "an update has no id",
        };
        frame.discard_fields();
        Err(cause)
    }
}
