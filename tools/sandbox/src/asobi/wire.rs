//! Encoders for `world.tick` and for the gateway's datagrams, over plain data.

use std::io::Write;

use serde_json::Value;

/// The largest datagram, in bytes.
pub const MAX_DATAGRAM: usize = 1100;
const PREFIX_LEN: usize = 16;
pub(super) const MAGIC_AND_VERSION: [u8; 2] = [0xA5, 1];
/// Where a pose's body holds its record count.
const COUNT_AT: usize = 13;
const MAX_NAMES: usize = 32;

/// The datagram opcodes.
#[allow(missing_docs)]
pub mod opcode {
    pub const HELLO: u8 = 1;
    pub const HELLO_OK: u8 = 2;
    pub const HELLO_CONFIRM: u8 = 3;
    pub const BYE: u8 = 4;
    pub const PING: u8 = 5;
    pub const PONG: u8 = 6;
    pub const POSE: u8 = 7;
    pub const INPUT: u8 = 8;
}

/// An entity's fields, in the order they are written.
pub type Fields = Vec<(String, Value)>;

/// What a record does to its entity.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Op {
    /// Creates it, with all its fields.
    Add,
    /// Changes some fields.
    Update,
    /// Removes it.
    Remove,
}

/// One entity's part in a frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    /// What it does.
    pub op: Op,
    /// Binary wire only.
    pub slot: u16,
    /// Binary wire only.
    pub generation: u8,
    /// On the binary wire, written only for an add.
    pub id: String,
    /// The fields that it sets.
    pub fields: Fields,
}

/// One `world.tick`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frame {
    /// The zone's coordinates.
    pub zone: [i32; 2],
    /// `None` in the removals for a zone being left.
    pub frame_seq: Option<u64>,
    /// Whether it is the whole zone.
    pub keyframe: bool,
    /// The world's clock, or 0.
    pub tick: u64,
    /// Its records.
    pub records: Vec<Record>,
}

/// The frame as a whole text message. Fields named `id` or `op` are lost, as on the real server.
pub fn tick_json(frame: &Frame) -> String {
    let mut out = Vec::with_capacity(128 + frame.records.len() * 64);
    write_json(frame, &mut out).expect("writing to memory cannot fail");
    String::from_utf8(out).expect("JSON is UTF-8")
}

fn write_json(frame: &Frame, out: &mut Vec<u8>) -> std::io::Result<()> {
    out.extend_from_slice(br#"{"payload":{"#);
    if let Some(seq) = frame.frame_seq {
        write!(out, r#""frame_seq":{seq},"kf":{},"#, frame.keyframe)?;
    }
    write!(out, r#""tick":{},"updates":["#, frame.tick)?;
    for (index, record) in frame.records.iter().enumerate() {
        out.extend_from_slice(if index == 0 { b"{" } else { b",{" });
        for (name, value) in &record.fields {
            if name != "id" && name != "op" {
                serde_json::to_writer(&mut *out, name)?;
                out.push(b':');
                serde_json::to_writer(&mut *out, value)?;
                out.push(b',');
            }
        }
        out.extend_from_slice(br#""id":"#);
        serde_json::to_writer(&mut *out, &record.id)?;
        out.extend_from_slice(match record.op {
            Op::Add => br#","op":"a"}"#,
            Op::Update => br#","op":"u"}"#,
            Op::Remove => br#","op":"r"}"#,
        });
    }
    let [x, y] = frame.zone;
    write!(out, r#"],"zone":[{x},{y}]}},"type":"world.tick"}}"#)
}

/// The frame on the binary wire, or `None` if it has to go as text: it has a nested value, more
/// than 32 names, or something too long for its length field.
pub fn tick_binary(frame: &Frame) -> Option<Vec<u8>> {
    let mut names: Vec<&str> = Vec::new();
    let mut body = Vec::with_capacity(frame.records.len() * 16);
    for record in &frame.records {
        let [low, high] = record.slot.to_le_bytes();
        body.extend_from_slice(&[record.op as u8, low, high, record.generation]);
        if record.op == Op::Add {
            put_short_text(&mut body, &record.id)?;
        }
        body.push(record.fields.len().try_into().ok()?);
        for (name, value) in &record.fields {
            let index = names.iter().position(|known| known == name).unwrap_or_else(|| {
                names.push(name);
                names.len() - 1
            });
            if index >= MAX_NAMES {
                return None;
            }
            put_field(&mut body, index as u8, value)?;
        }
    }
    let mut out = Vec::with_capacity(body.len() + 64);
    out.push(if frame.frame_seq.is_some() { 1 } else { 2 });
    out.extend_from_slice(&frame.zone[0].to_le_bytes());
    out.extend_from_slice(&frame.zone[1].to_le_bytes());
    out.extend_from_slice(&frame.frame_seq.unwrap_or(0).to_le_bytes());
    out.push(frame.keyframe.into());
    out.extend_from_slice(&frame.tick.to_le_bytes());
    out.push(names.len() as u8);
    for name in names {
        put_short_text(&mut out, name)?;
    }
    out.extend_from_slice(&u16::try_from(frame.records.len()).ok()?.to_le_bytes());
    out.extend_from_slice(&body);
    Some(out)
}

fn put_short_text(out: &mut Vec<u8>, text: &str) -> Option<()> {
    out.push(text.len().try_into().ok()?);
    out.extend_from_slice(text.as_bytes());
    Some(())
}

fn put_field(out: &mut Vec<u8>, name: u8, value: &Value) -> Option<()> {
    let tag = |kind: u8| kind << 5 | name;
    match value {
        Value::Number(number) => {
            let (kind, bytes) = match number.as_i128() {
                Some(integer) => (1, (integer as i32).to_le_bytes()),
                None => (0, (number.as_f64()? as f32).to_le_bytes()),
            };
            out.push(tag(kind));
            out.extend_from_slice(&bytes);
        }
        Value::Bool(true) => out.push(tag(2)),
        Value::Bool(false) => out.push(tag(3)),
        Value::String(text) => {
            out.push(tag(4));
            out.extend_from_slice(&u16::try_from(text.len()).ok()?.to_le_bytes());
            out.extend_from_slice(text.as_bytes());
        }
        Value::Null => out.push(tag(5)),
        Value::Array(_) | Value::Object(_) => return None,
    }
    Some(())
}

/// The value as it comes off the binary wire: floats rounded to f32, integers wrapped to i32.
pub fn narrowed(value: &Value) -> Value {
    match (value.as_number().and_then(|number| number.as_i128()), value.as_f64()) {
        (Some(integer), _) => (integer as i32).into(),
        (None, Some(float)) => f64::from(float as f32).into(),
        (None, None) => value.clone(),
    }
}

/// One entity's part in a pose.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct PoseRecord {
    /// Its slot in the zone.
    pub slot: u16,
    /// The slot's generation.
    pub generation: u8,
    /// A value for each manifest field that the record carries.
    pub values: [Option<i16>; 8],
}

/// One zone's poses for one tick.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pose {
    /// The world's clock.
    pub tick: u32,
    /// The first datagram's number; each further one counts up.
    pub bseq: u32,
    /// The zone's coordinates.
    pub zone: [i16; 2],
    /// A bit for each field in the manifest.
    pub field_mask: u8,
    /// The minted epoch, or 0.
    pub epoch: u16,
    /// Its records.
    pub records: Vec<PoseRecord>,
}

/// A value as a pose carries it: scaled, rounded, and saturated at the ends of `i16`.
pub fn quantise(value: f64, scale: f64) -> i16 {
    (value * scale).round() as i16
}

/// A datagram from the gateway.
pub fn downlink(opcode: u8, conn_id: u32, path_tag: u64, body: &[u8]) -> Vec<u8> {
    let (conn_id, path_tag) = (conn_id.to_le_bytes(), path_tag.to_le_bytes());
    [&MAGIC_AND_VERSION[..], &[opcode, 0], &conn_id, &path_tag, body].concat()
}

/// The pose as whole datagrams, as many as it needs.
pub fn pose_datagrams(pose: &Pose, conn_id: u32, path_tag: u64) -> Vec<Vec<u8>> {
    let wrap = |body: &Vec<u8>| downlink(opcode::POSE, conn_id, path_tag, body);
    pose_bodies(pose).iter().map(wrap).collect()
}

/// The pose as datagram bodies, which all its recipients share.
pub fn pose_bodies(pose: &Pose) -> Vec<Vec<u8>> {
    let mut bodies: Vec<Vec<u8>> = Vec::new();
    for record in &pose.records {
        let length = 4 + 2 * record.values.iter().flatten().count();
        if bodies.last().is_none_or(|body| PREFIX_LEN + body.len() + length > MAX_DATAGRAM || body[COUNT_AT] == u8::MAX)
        {
            bodies.push(pose_header(pose, bodies.len() as u32));
        }
        let body = bodies.last_mut().expect("one was just added");
        body[COUNT_AT] += 1;
        let mask = record.values.iter().rev().fold(0, |mask, value| mask << 1 | u8::from(value.is_some()));
        let [low, high] = record.slot.to_le_bytes();
        body.extend_from_slice(&[low, high, record.generation, mask]);
        for value in record.values.iter().flatten() {
            body.extend_from_slice(&value.to_le_bytes());
        }
    }
    bodies
}

fn pose_header(pose: &Pose, index: u32) -> Vec<u8> {
    let [x, y] = pose.zone.map(i16::to_le_bytes);
    let (tick, bseq) = (pose.tick.to_le_bytes(), pose.bseq.wrapping_add(index).to_le_bytes());
    [&tick[..], &bseq, &x, &y, &[pose.field_mask, 0], &pose.epoch.to_le_bytes()].concat()
}
