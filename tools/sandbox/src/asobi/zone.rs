//! One zone: its entities, what it last told its listeners, and the frames that follow from both.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

use serde_json::Value;

use super::wire::{self, Fields, Frame, Op, PoseRecord, Record};

/// Every entity's pose is sent again once in this many ticks.
pub(super) const REFRESH_TICKS: u64 = 20;
const BINARY_RETRY: Duration = Duration::from_secs(60);

pub(super) struct Entity {
    pub fields: Fields,
    /// Whether it moves by itself.
    pub wanders: bool,
}

pub(super) fn field<'a>(fields: &'a Fields, name: &str) -> Option<&'a Value> {
    fields.iter().find(|(known, _)| known == name).map(|(_, value)| value)
}

pub(super) fn set_field(fields: &mut Fields, name: &str, value: Value) {
    match fields.iter_mut().find(|(known, _)| known == name) {
        Some((_, old)) => *old = value,
        None => fields.push((name.into(), value)),
    }
}

/// An entity as last broadcast.
pub(super) struct Sent {
    slot: u16,
    generation: u8,
    pub fields: Fields,
}

impl Sent {
    fn record(&self, op: Op, id: &str, fields: Fields) -> Record {
        Record { op, slot: self.slot, generation: self.generation, id: id.into(), fields }
    }

    /// Catches up with `live` and returns what changed. A field that has gone is not a change.
    fn catch_up(&mut self, live: &Fields) -> Fields {
        let mut changed = Fields::new();
        for (index, (name, value)) in live.iter().enumerate() {
            let old = match self.fields.get(index) {
                Some((known, old)) if known == name => Some(old),
                _ => field(&self.fields, name),
            };
            if old != Some(value) {
                set_field(&mut self.fields, name, value.clone());
                changed.push((name.clone(), value.clone()));
            }
        }
        if self.fields.len() != live.len() {
            self.fields.clone_from(live);
        }
        changed
    }
}

#[derive(Default)]
pub(super) struct Row {
    pub live: Option<Entity>,
    pub sent: Option<Sent>,
    /// Sits out the next broadcast, which parts the two halves of a crossing.
    pub late: bool,
}

/// Hands out freed slots first, so that clients meet reuse early.
#[derive(Default)]
struct Slots {
    used: u32,
    free: VecDeque<(u16, u8)>,
}

impl Slots {
    fn take(&mut self) -> Option<(u16, u8)> {
        self.free.pop_front().or_else(|| {
            let slot = self.used.try_into().ok()?;
            self.used += 1;
            Some((slot, 0))
        })
    }
}

/// What listeners on the binary wire get next.
#[derive(Clone, Copy, Default, PartialEq)]
enum Encoding {
    #[default]
    Binary,
    /// They were sent text, which has no slots, so they need a binary keyframe.
    Repair,
    /// That keyframe would not encode either.
    TextUntil(Duration),
}

#[derive(Default)]
pub(super) struct Zone {
    pub coords: [i32; 2],
    pub rows: BTreeMap<String, Row>,
    pub pose_seq: u32,
    frame_seq: u64,
    slots: Slots,
    encoding: Encoding,
}

impl Zone {
    pub fn new(coords: [i32; 2]) -> Self {
        Self { coords, ..Self::default() }
    }

    pub fn is_binary(&self) -> bool {
        self.encoding == Encoding::Binary
    }

    /// The changes since the last broadcast, which then become the baseline.
    pub fn delta(&mut self, tick: u64) -> Option<Frame> {
        let mut records = Vec::new();
        self.rows.retain(|id, row| {
            match (&row.live, &mut row.sent) {
                _ if row.late => row.late = false,
                (Some(live), Some(sent)) => {
                    let changed = sent.catch_up(&live.fields);
                    if !changed.is_empty() {
                        records.push(sent.record(Op::Update, id, changed));
                    }
                }
                (Some(live), None) => {
                    if let Some((slot, generation)) = self.slots.take() {
                        let sent = Sent { slot, generation, fields: live.fields.clone() };
                        records.push(sent.record(Op::Add, id, live.fields.clone()));
                        row.sent = Some(sent);
                    }
                }
                (None, sent) => {
                    records.extend(sent.as_ref().map(|sent| sent.record(Op::Remove, id, Fields::new())));
                    return false;
                }
            }
            true
        });
        if records.is_empty() {
            return None;
        }
        for removed in records.iter().filter(|record| record.op == Op::Remove) {
            self.slots.free.push_back((removed.slot, removed.generation.wrapping_add(1)));
        }
        self.frame_seq += 1;
        Some(Frame { zone: self.coords, frame_seq: Some(self.frame_seq), keyframe: false, tick, records })
    }

    /// What the binary wire carries for this delta; `None` when it has to go as text.
    pub fn encode_delta(&mut self, now: Duration, delta: &Frame) -> Option<Vec<u8>> {
        let (bytes, otherwise) = match self.encoding {
            Encoding::TextUntil(retry) if now < retry => return None,
            Encoding::Binary => (wire::tick_binary(delta), Encoding::Repair),
            _ => (wire::tick_binary(&self.keyframe(delta.tick)), Encoding::TextUntil(now + BINARY_RETRY)),
        };
        self.encoding = if bytes.is_some() { Encoding::Binary } else { otherwise };
        bytes
    }

    /// The same for one listener's keyframe or leave frame.
    pub fn encode_private(&mut self, frame: &Frame) -> Option<Vec<u8>> {
        let usable = self.is_binary() || (self.encoding == Encoding::Repair && frame.keyframe);
        let bytes = usable.then(|| wire::tick_binary(frame))?;
        if bytes.is_none() {
            self.encoding = Encoding::Repair;
        }
        bytes
    }

    fn baseline(&self) -> impl Iterator<Item = (&String, &Sent)> {
        self.rows.iter().filter_map(|(id, row)| Some((id, row.sent.as_ref()?)))
    }

    pub fn keyframe(&self, tick: u64) -> Frame {
        let adds = self.baseline().map(|(id, sent)| sent.record(Op::Add, id, sent.fields.clone()));
        Frame { zone: self.coords, frame_seq: Some(self.frame_seq), keyframe: true, tick, records: adds.collect() }
    }

    pub fn leave_frame(&self) -> Option<Frame> {
        let removes = self.baseline().map(|(id, sent)| sent.record(Op::Remove, id, Fields::new()));
        let frame = Frame { zone: self.coords, records: removes.collect(), ..Frame::default() };
        (!frame.records.is_empty()).then_some(frame)
    }

    /// Poses for the fields that just changed, and in full for the slots whose turn it is.
    pub fn poses(&self, tick: u64, changes: &[Record], manifest: &[Option<(&str, f64)>]) -> Vec<PoseRecord> {
        let in_turn = |slot: u16| u64::from(slot) % REFRESH_TICKS == tick % REFRESH_TICKS;
        let changed = changes
            .iter()
            .filter(|record| !in_turn(record.slot))
            .map(|record| (record.slot, record.generation, &record.fields));
        let refreshed = self
            .rows
            .values()
            .filter_map(|row| row.live.as_ref().and(row.sent.as_ref()))
            .filter(|sent| in_turn(sent.slot))
            .map(|sent| (sent.slot, sent.generation, &sent.fields));
        let pose = |(slot, generation, fields)| {
            let mut values = [None; 8];
            for (value, entry) in values.iter_mut().zip(manifest) {
                *value = entry.and_then(|(name, scale)| Some(wire::quantise(field(fields, name)?.as_f64()?, scale)));
            }
            (values != [None; 8]).then_some(PoseRecord { slot, generation, values })
        };
        changed.chain(refreshed).filter_map(pose).collect()
    }
}
