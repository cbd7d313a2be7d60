//! Bytes from the server to checked values. This holds no session state, so it runs outside the session's lock.

mod binary;
mod json;
mod json_stream;
mod json_update;
mod reader;

use jiter::Jiter;
pub(super) use reader::Reader;

use super::Message;
use crate::value::Payload;
use crate::world::{Frame, ZoneId};

/// Why a frame was not used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed {
    /// What was wrong with it.
    pub cause: &'static str,
    /// The zone whose frame it was, where that much could be read.
    pub zone: Option<ZoneId>,
}

/// A `world.tick` as it came, for games that take raw ticks.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    /// The text of the message's payload, and the same as nodes if the decoder made them.
    Text(&'a [u8], Option<&'a Payload>),
    /// The binary frame.
    Binary(&'a [u8]),
}

/// One decoded WebSocket message.
pub enum Inbound<'a> {
    /// A `world.tick`, from either wire.
    Tick(&'a Frame, Source<'a>),
    /// Any other message.
    Message {
        /// Its type and payload, which the session may take.
        message: &'a mut Message,
        /// The request that it answers, or "".
        cid: &'a str,
        /// The `updates` of a `match.state`.
        updates: Option<&'a Frame>,
    },
    /// Something that cannot be used.
    Malformed(Malformed),
}

/// Decodes a session's WebSocket messages into buffers that it reuses.
#[derive(Default)]
pub struct Decoder {
    /// Whether JSON ticks are parsed to nodes, which raw ticks need. Otherwise they are made under the session's lock.
    pub makes_tick_nodes: bool,
    stream: json_stream::TickStream,
    envelope: Payload,
    message: Message,
    frame: Frame,
    /// Messages since the last large one, until its memory has been given back.
    small_run: Option<u16>,
}

const LARGE_MESSAGE_BYTES: usize = 64 << 10;
/// A world of large ticks has small messages between them too.
const SMALL_RUN_TO_SHRINK: u16 = 256;

impl Decoder {
    /// Frees the buffers that a large message grew, once such messages have stopped.
    fn note_size(&mut self, bytes: usize) {
        self.small_run = if bytes >= LARGE_MESSAGE_BYTES { Some(0) } else { self.small_run.map(|run| run + 1) };
        if self.small_run == Some(SMALL_RUN_TO_SHRINK) {
            let names = std::mem::take(&mut self.frame.names);
            *self = Self { makes_tick_nodes: self.makes_tick_nodes, ..Self::default() };
            self.frame.names = names;
        }
    }

    /// Decodes a binary message.
    pub fn binary<'a>(&'a mut self, bytes: &'a [u8]) -> Inbound<'a> {
        self.note_size(bytes.len());
        match binary::decode(bytes, &mut self.frame) {
            Ok(()) => Inbound::Tick(&self.frame, Source::Binary(bytes)),
            Err(malformed) => Inbound::Malformed(malformed),
        }
    }

    /// Decodes a text message.
    pub fn text<'a>(&'a mut self, text: &'a str) -> Inbound<'a> {
        self.note_size(text.len());
        if !self.makes_tick_nodes
            && let Some(raw) = self.stream.decode(text, &mut self.frame)
        {
            return Inbound::Tick(&self.frame, Source::Text(raw, None));
        }
        let malformed = |cause| Inbound::Malformed(Malformed { cause, zone: None });
        let payload = &mut self.message.payload;
        payload.clear();
        let read = |parser: &mut Jiter, first| payload.value(parser, first, 1);
        let Ok(raw) = self.envelope.load_json_apart(text.as_bytes(), "payload", read) else {
            return malformed("a text message is not JSON, or nests more than 127 deep");
        };
        let envelope = self.envelope.root();
        let Some(name) = envelope.get("type").as_str() else { return malformed("a text message has no type") };
        if name == "world.tick" {
            return match json::decode_tick(self.message.payload.root(), &mut self.frame) {
                Ok(()) => Inbound::Tick(&self.frame, Source::Text(raw, Some(&self.message.payload))),
                Err(malformed) => Inbound::Malformed(malformed),
            };
        }
        let has_updates =
            name == "match.state" && json::decode_match_state(self.message.payload.root(), &mut self.frame);
        name.clone_into(&mut self.message.name);
        self.message.payload.set_raw(raw);
        Inbound::Message {
            message: &mut self.message,
            cid: envelope.get("cid").as_str().unwrap_or_default(),
            updates: has_updates.then_some(&self.frame),
        }
    }

    /// Decodes the body of a REST reply. One that is not JSON has raw bytes and no nodes.
    pub fn body(bytes: &[u8]) -> Payload {
        let mut payload = str::from_utf8(bytes).ok().and_then(|text| Payload::from_json(text).ok()).unwrap_or_default();
        payload.set_raw(bytes);
        payload
    }
}
