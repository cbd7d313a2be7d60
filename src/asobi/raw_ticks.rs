//! `world.tick` payloads for a game that asks for them, in the JSON shape whatever the wire.

use foldhash::HashSet;

use super::queue::Queue;
use super::{Event, Message, Source};
use crate::value::{Kind, Payload};
use crate::world::{FieldValue, Fields, Frame, FrameKind, Op, World, ZoneId};

const MAX_QUEUED_BYTES: usize = 8 << 20;
/// A binary frame gives each name once, and its JSON shape gives it for each field, which can take 300 times as much.
const MAX_SPELLED_BYTES: usize = 64 << 20;

#[derive(Default)]
pub(super) struct RawTicks {
    pub wanted: bool,
    queued: Vec<Event>,
    queued_bytes: usize,
    /// Whether the game has missed frames, and so is owed a keyframe of every zone in their place.
    behind: bool,
    /// The zones in which the game may think that there are entities.
    told: HashSet<ZoneId>,
}

impl RawTicks {
    pub fn set_wanted(&mut self, wanted: bool) {
        if std::mem::replace(&mut self.wanted, wanted) != wanted {
            self.told.clear();
            self.fall_behind();
        }
    }

    pub fn fall_behind(&mut self) {
        self.queued.clear();
        (self.queued_bytes, self.behind) = (0, self.wanted);
    }

    /// Copies a frame, if the game wants it. Call this before it is merged, while its slots still name their entities.
    pub fn copy(&mut self, frame: &Frame, source: Source, world: &World, queue: &mut Queue) -> Option<Box<Message>> {
        if !self.wanted || self.behind {
            return None;
        }
        let mut message = blank_tick(queue);
        match source {
            Source::Text(text, Some(payload)) => message.payload.copy_from(payload, text),
            Source::Text(text, None) => {
                message.payload.load_json(str::from_utf8(text).ok()?).ok()?;
                message.payload.set_raw(text);
            }
            Source::Binary(bytes) => {
                write_frame(&mut message.payload, frame, world);
                if message.payload.size() > MAX_SPELLED_BYTES {
                    self.fall_behind();
                    return None;
                }
                message.payload.set_raw(bytes);
            }
        }
        Some(message)
    }

    pub fn push(&mut self, zone: ZoneId, message: Box<Message>) {
        if self.queued_bytes > MAX_QUEUED_BYTES || self.told.len() > 2 * crate::world::MAX_ZONES {
            return self.fall_behind();
        }
        self.told.insert(zone);
        self.queued_bytes += message.payload.size();
        self.queued.push(Event::RawTick(message));
    }

    /// Ends the ticks of a world, ahead of what comes after it.
    pub fn end_world(&mut self, queue: &mut Queue) {
        self.queued.drain(..).for_each(|event| queue.push(event));
        self.told.clear();
        (self.queued_bytes, self.behind) = (0, false);
    }

    #[inline(never)]
    pub fn drain_into(&mut self, events: &mut Vec<Event>, world: &World, queue: &mut Queue) {
        events.append(&mut self.queued);
        self.queued_bytes = 0;
        if !std::mem::take(&mut self.behind) {
            return;
        }
        let heard = || world.zones().filter(|&(zone, _)| zone != ZoneId::Match);
        heard().for_each(|(zone, _)| _ = self.told.remove(&zone));
        for (zone, seq) in self.told.drain().map(|left| (left, 0)).chain(heard()) {
            let mut message = blank_tick(queue);
            write_keyframe(&mut message.payload, zone, seq, world);
            events.push(Event::RawTick(message));
        }
        self.told.extend(heard().map(|(zone, _)| zone));
    }
}

fn blank_tick(queue: &mut Queue) -> Box<Message> {
    let mut message = queue.spare_message();
    "world.tick".clone_into(&mut message.name);
    message.payload.clear();
    message
}

fn write_frame(payload: &mut Payload, frame: &Frame, world: &World) {
    write_tick(payload, frame.zone, frame.kind, frame.tick, |payload| {
        let mut count = 0;
        for record in frame.records() {
            if payload.size() > MAX_SPELLED_BYTES {
                break;
            }
            let known = frame.slot(record).and_then(|slot| world.slot_id(frame.zone, slot));
            let Some(id) = (record.op == Op::Add).then(|| frame.id(record)).or(known) else { continue };
            let mut update = Update::open(payload, record.op, id);
            frame.fields(record).for_each(|(name, value)| update.push(frame.names.name(name), value));
            update.close();
            count += 1;
        }
        count
    });
}

fn write_keyframe(payload: &mut Payload, zone: ZoneId, seq: u64, world: &World) {
    write_tick(payload, zone, FrameKind::Keyframe(seq), 0, |payload| {
        let write_member = |(id, fields): (&str, Fields)| {
            let mut update = Update::open(payload, Op::Add, id);
            fields.iter().for_each(|(name, value)| update.push(world.names().name(name), value));
            update.close();
        };
        world.members(zone).map(write_member).count()
    });
    let json = payload.root().to_json().unwrap_or_default();
    payload.set_raw(json.as_bytes());
}

/// `updates` writes the updates and returns their number.
fn write_tick(
    payload: &mut Payload,
    zone: ZoneId,
    kind: FrameKind,
    tick: u64,
    updates: impl FnOnce(&mut Payload) -> usize,
) {
    let (object, mut pairs) = (payload.open(Kind::Object), 2);
    if let ZoneId::Grid(x, y) = zone {
        payload.push_text("zone");
        let pair = payload.open(Kind::Array);
        payload.push_int(x.into());
        payload.push_int(y.into());
        payload.close(pair, 2);
        pairs += 1;
    }
    if let FrameKind::Delta(seq) | FrameKind::Keyframe(seq) = kind {
        payload.push_text("frame_seq");
        payload.push_int(seq.cast_signed());
        payload.push_text("kf");
        payload.push_bool(kind == FrameKind::Keyframe(seq));
        pairs += 2;
    }
    payload.push_text("tick");
    payload.push_int(tick.cast_signed());
    payload.push_text("updates");
    let array = payload.open(Kind::Array);
    let count = updates(payload);
    payload.close(array, count);
    payload.close(object, pairs);
}

struct Update<'a> {
    payload: &'a mut Payload,
    opened: usize,
    pairs: usize,
}

impl<'a> Update<'a> {
    fn open(payload: &'a mut Payload, op: Op, id: &str) -> Self {
        let opened = payload.open(Kind::Object);
        let op = match op {
            Op::Add => "a",
            Op::Update => "u",
            Op::Remove => "r",
        };
        ["op", op, "id", id].into_iter().for_each(|text| payload.push_text(text));
        Self { payload, opened, pairs: 2 }
    }

    fn push(&mut self, name: &str, value: FieldValue) {
        // This shape has no room for fields of these names. The view has them.
        if name != "op" && name != "id" {
            self.payload.push_text(name);
            value.push_to(self.payload);
            self.pairs += 1;
        }
    }

    fn close(self) {
        self.payload.close(self.opened, self.pairs);
    }
}
