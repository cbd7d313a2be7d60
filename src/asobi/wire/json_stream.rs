//! A JSON `world.tick` as the server writes it, straight from the parser into a frame, with no nodes between. It gives up
//! on anything unusual, and so leaves all judging of bad ticks to the reading by nodes.

use jiter::{Jiter, NumberInt, Peek};

use super::json_update::Update;
use crate::value::{Number, Payload, number};
use crate::world::{FieldValue, Frame, FrameKind, ZoneId};

/// What stands before and after a tick's payload, with the message's two members in either order.
const ENVELOPES: [(&str, &str); 2] =
    [(r#"{"payload":"#, r#","type":"world.tick"}"#), (r#"{"type":"world.tick","payload":"#, "}")];
/// How many containers are around a member of the payload, and around one of an update.
const TICK_DEPTH: usize = 2;
const FIELD_DEPTH: usize = 4;

#[derive(Default)]
pub(super) struct TickStream {
    /// Where the parser unescapes texts.
    tape: Vec<u8>,
    /// Takes the members that a tick is not known to have.
    unknown: Payload,
}

impl TickStream {
    /// Returns the payload's text, if the message was such a tick.
    pub fn decode<'a>(&mut self, text: &'a str, frame: &mut Frame) -> Option<&'a [u8]> {
        let inside = |&(before, after): &(&str, &str)| text.strip_prefix(before)?.strip_suffix(after);
        let payload = ENVELOPES
            .iter()
            .find_map(inside)
            .filter(|payload| payload.starts_with('{') && payload.ends_with('}'))?
            .as_bytes();
        let mut parser = Jiter::with_tape(payload, std::mem::take(&mut self.tape));
        let read = self.tick(&mut parser, frame).and_then(|()| parser.finish().ok());
        self.tape = parser.into_tape();
        read.map(|()| payload)
    }

    fn tick(&mut self, parser: &mut Jiter, frame: &mut Frame) -> Option<()> {
        let (mut zone, mut seq, mut keyframe, mut tick, mut updates) = (None, None, None, None, None);
        let mut next = parser.next_object_bytes().ok()?;
        while let Some(key) = next {
            let is_repeated = match key {
                b"frame_seq" => seq.replace(integer(parser)?).is_some(),
                b"kf" => keyframe.replace(parser.next_bool().ok()?).is_some(),
                b"tick" => tick.replace(integer(parser)?).is_some(),
                b"updates" => updates.replace(records(parser, frame)?).is_some(),
                b"zone" => zone.replace(coordinates(parser)?).is_some(),
                _ => {
                    plain(key)?;
                    self.unknown.clear();
                    let first = parser.peek().ok()?;
                    self.unknown.value(parser, first, TICK_DEPTH).ok().map(|()| false)?
                }
            };
            next = parser.next_key_bytes().ok().filter(|_| !is_repeated)?;
        }
        (frame.zone, frame.kind, frame.tick) = (zone?, FrameKind::of(seq, keyframe == Some(true))?, tick?);
        updates
    }
}

/// Keys are read as they are written, which is quicker, so one with an escape is unusual.
#[inline(always)]
fn plain(key: &[u8]) -> Option<&[u8]> {
    key.iter().all(|&byte| byte != b'\\').then_some(key)
}

fn integer<T: TryFrom<i64>>(parser: &mut Jiter) -> Option<T> {
    match parser.next_int() {
        Ok(NumberInt::Int(integer)) => integer.try_into().ok(),
        _ => None,
    }
}

fn coordinates(parser: &mut Jiter) -> Option<ZoneId> {
    let x = parser.next_array().ok()?.and_then(|_| integer(parser))?;
    let y = parser.array_step().ok()?.and_then(|_| integer(parser))?;
    parser.array_step().ok()?.is_none().then_some(ZoneId::Grid(x, y))
}

fn records(parser: &mut Jiter, frame: &mut Frame) -> Option<()> {
    frame.start(false);
    let mut next = parser.next_array().ok()?;
    while next == Some(Peek::Object) {
        record(parser, frame)?;
        next = parser.array_step().ok()?;
    }
    next.is_none().then_some(())
}

#[inline(always)]
fn record(parser: &mut Jiter, frame: &mut Frame) -> Option<()> {
    let (mut update, mut next) = (Update::default(), parser.next_object_bytes().ok()?);
    while let Some(key) = next {
        let key = update.key(plain(key)?, frame);
        match parser.peek().ok()? {
            Peek::String => update.take(key, FieldValue::Text(parser.known_str().ok()?), frame),
            first @ (Peek::True | Peek::False) => {
                update.take(key, FieldValue::Bool(parser.known_bool(first).ok()?), frame);
            }
            Peek::Null => parser.known_null().map(|()| update.take(key, FieldValue::Null, frame)).ok()?,
            first @ (Peek::Array | Peek::Object) => {
                let mut nested = Payload::default();
                nested.value(parser, first, FIELD_DEPTH).ok()?;
                update.take_nested(key, nested, frame);
            }
            first => match number(parser, first).ok()? {
                Number::Int(integer) => update.take(key, FieldValue::Int(integer), frame),
                Number::Float(number) => update.take(key, FieldValue::Float(number), frame),
            },
        }
        next = parser.next_key_bytes().ok()?;
    }
    update.finish(frame).ok()
}
