//! What drives a session, to a record and back.

use std::time::Duration;

use super::format::{Record, kind};
use crate::ErrorKind;
use crate::asobi::{Decoder, Failure, Input, InputKind, Link, Operation, RequestId, Session, Switch, Tokens};
use crate::value::{Kind, Payload, Value};

/// Something that happened on a link, before it is decoded.
#[derive(Clone, Copy)]
pub(crate) enum Arrival<'a> {
    Opened { addresses: usize },
    Alive,
    Pong,
    Text(&'a str),
    Binary(&'a [u8]),
    Datagram(&'a [u8]),
    Response { status: u16, body: &'a [u8] },
    Lost { kind: ErrorKind, message: &'a str, may_have_been_sent: bool },
}

impl<'a> Arrival<'a> {
    pub fn decode(self, decoder: &'a mut Decoder) -> Input<'a> {
        match self {
            Self::Opened { addresses } => Input::Opened { addresses },
            Self::Alive => Input::Alive,
            Self::Pong => Input::Pong,
            Self::Text(text) => Input::Message(decoder.text(text)),
            Self::Binary(bytes) => Input::Message(decoder.binary(bytes)),
            Self::Datagram(bytes) => Input::Datagram(bytes),
            Self::Response { status, body } => Input::Response { status, body: Decoder::body(body) },
            Self::Lost { kind, message, may_have_been_sent } => {
                Input::Lost { failure: Failure::local(kind, message), may_have_been_sent }
            }
        }
    }

    /// Its kind, number and data in a record.
    fn parts(self) -> (u8, u32, &'a [u8]) {
        match self {
            Self::Opened { addresses } => (kind::OPENED, addresses as u32, &[]),
            Self::Alive => (kind::ALIVE, 0, &[]),
            Self::Pong => (kind::PONG, 0, &[]),
            Self::Text(text) => (kind::TEXT, 0, text.as_bytes()),
            Self::Binary(bytes) => (kind::BINARY, 0, bytes),
            Self::Datagram(bytes) => (kind::DATAGRAM, 0, bytes),
            Self::Response { status, body } => (kind::RESPONSE, status.into(), body),
            Self::Lost { kind, message, may_have_been_sent } => {
                (kind::LOST, kind as u32 * 2 + u32::from(may_have_been_sent), message.as_bytes())
            }
        }
    }

    fn of(Record { kind, number, data, .. }: Record<'a>) -> Result<Self, &'static str> {
        Ok(match kind {
            kind::OPENED => Self::Opened { addresses: number as usize },
            kind::ALIVE => Self::Alive,
            kind::PONG => Self::Pong,
            kind::TEXT => Self::Text(text(data)?),
            kind::BINARY => Self::Binary(data),
            kind::DATAGRAM => Self::Datagram(data),
            kind::RESPONSE => Self::Response { status: number as u16, body: data },
            kind::LOST => {
                use ErrorKind::*;
                let kinds = [InvalidArgument, Limit, Timeout, Disconnected, Certificate, Protocol];
                let kind = kinds.into_iter().find(|&kind| kind as u32 == number / 2).unwrap_or(Network);
                Self::Lost { kind, message: text(data)?, may_have_been_sent: number % 2 == 1 }
            }
            _ => return Err("a record is of an unknown kind"),
        })
    }
}

/// Something that changed a session.
#[derive(Clone, Copy)]
pub(crate) enum Step<'a> {
    Call(RequestId, &'a str, Value<'a>),
    Connect(RequestId),
    Disconnect,
    Input(InputKind, Value<'a>),
    Tokens(&'a Tokens),
    Set(Switch, bool),
    AskTime(bool),
    Timeout,
    Arrival(Link, Arrival<'a>),
    End,
}

impl Step<'_> {
    /// Appends the step's records, with their secrets still in them.
    pub fn write(self, time: Duration, out: &mut Vec<u8>) {
        let head = |kind, id, number| Record { time, kind, id, number, data: &[] };
        // The session has taken the value, so it can be written.
        let json = |value| move |out: &mut Vec<u8>| _ = serde_json::to_writer::<_, Value>(out, &value);
        let (kind, id, number, data): (_, _, _, &[u8]) = match self {
            Self::Call(request, operation, arguments) => {
                head(kind::ARGUMENTS, 0, 0).write(out, json(arguments));
                (kind::CALL, 0, request.0, operation.as_bytes())
            }
            Self::Connect(request) => (kind::CONNECT, 0, request.0, &[]),
            Self::Disconnect => (kind::DISCONNECT, 0, 0, &[]),
            Self::Input(input_kind, input) => {
                let (seq, number) = match input_kind {
                    InputKind::World(None) => (0, 0),
                    InputKind::World(Some(seq)) => (seq, 1),
                    InputKind::Match => (0, 2),
                };
                return head(kind::INPUT, seq, number).write(out, json(input));
            }
            Self::Tokens(Tokens { access, refresh, player_id }) => {
                let pair =
                    serde_json::json!({ "access_token": access, "refresh_token": refresh, "player_id": player_id });
                return head(kind::TOKENS, 0, 0).write(out, |out| out.extend(pair.to_string().bytes()));
            }
            Self::Set(switch, on) => (kind::SWITCH, switch as u64, on.into(), &[]),
            Self::AskTime(on) => (kind::ASK_TIME, 0, on.into(), &[]),
            Self::Timeout => (kind::TIMEOUT, 0, 0, &[]),
            Self::Arrival(link, arrival) => {
                let (kind, number, data) = arrival.parts();
                (kind, link.0, number, data)
            }
            Self::End => (kind::END, 0, 0, &[]),
        };
        head(kind, id, number).write(out, |out| out.extend_from_slice(data));
    }
}

impl Session {
    /// Does what a record says was done. An error tells what is wrong with the record.
    pub(crate) fn play(&mut self, record: Record, decoder: &mut Decoder) -> Result<(), &'static str> {
        const MISFIT: &str = "a recorded call does not fit what came before it";
        let Record { time: now, id, number, data, .. } = record;
        let json = || Payload::from_json(text(data)?).or(Err("a record's JSON is malformed"));
        if matches!(record.kind, kind::CALL | kind::CONNECT) {
            // Refused calls use up ids, and are not recorded.
            self.last_request = number.wrapping_sub(1);
        }
        match record.kind {
            kind::TIMEOUT => self.handle_timeout(now),
            kind::CALL => {
                let operation = Operation::named(text(data)?).ok_or("a recorded operation is unknown")?;
                self.call(now, operation.name, stand_in_arguments(operation).root()).or(Err(MISFIT))?;
            }
            kind::CONNECT => _ = self.connect(now).or(Err(MISFIT))?,
            kind::ASK_TIME => self.ask_time(now, number != 0),
            kind::DISCONNECT => self.disconnect(now),
            kind::INPUT => {
                let kind = if number == 2 { InputKind::Match } else { InputKind::World((number == 1).then_some(id)) };
                // One that was refused for its rate is refused again, and counted.
                _ = self.send_input(now, kind, json()?.root());
            }
            kind::TOKENS => {
                let pair = json()?;
                let part = |key| pair.root().get(key).as_str().unwrap_or_default().to_owned();
                let (access, refresh) = (part("access_token"), part("refresh_token"));
                self.set_tokens(now, Tokens { access, refresh, player_id: part("player_id") });
            }
            kind::SWITCH => self.set(now, Switch::numbered(id).ok_or("a recorded switch is unknown")?, number != 0),
            _ => self.handle_input(now, Link(id), Arrival::of(record)?.decode(decoder)),
        }
        Ok(())
    }
}

fn text(data: &[u8]) -> Result<&str, &'static str> {
    str::from_utf8(data).or(Err("a record's text is not UTF-8"))
}

/// A call's own arguments shape only what is sent, so they are left out of a recording, and any that pass will do.
fn stand_in_arguments(operation: &Operation) -> Payload {
    let mut arguments = Payload::default();
    let (object, required) = (arguments.open(Kind::Object), || operation.params().filter(|&(_, required)| required));
    for (name, _) in required() {
        arguments.push_text(name);
        arguments.push_text(if name == "path" { "/" } else { "GET" });
    }
    arguments.close(object, required().count());
    arguments
}
