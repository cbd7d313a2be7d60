//! What a session says in its log. Payloads, arguments and paths may hold secrets, so none is ever written.

use std::fmt;

use super::{Event, Failure, Inbound, Input, Outbox, Output, PlaneState};
use crate::ErrorKind;
use crate::diagnostics::Log;
use crate::diagnostics::LogLevel::{Debug, Error, Info, Trace, Warn};

/// A failure without the server's own wording, which may quote the request.
struct Cause<'a>(&'a Failure);

impl fmt::Display for Cause<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Failure { kind, status, code, message, .. } = self.0;
        match (kind, status) {
            (ErrorKind::Refused, 0) => write!(f, "the server refused with {code:?}"),
            (ErrorKind::Refused, _) => write!(f, "the server refused with {code:?} (HTTP {status})"),
            _ => f.write_str(message),
        }
    }
}

pub(super) fn event(log: &mut Log, event: &Event) {
    match event {
        Event::Result(reply) => match &reply.failure {
            Some(cause) => log.write(Warn, format_args!("request {} failed: {}", reply.request.0, Cause(cause))),
            None => log.write(Debug, format_args!("request {} succeeded", reply.request.0)),
        },
        Event::Tokens(tokens) if tokens.access.is_empty() => log.write(Info, format_args!("signed out")),
        Event::Tokens(tokens) => log.write(Info, format_args!("new tokens for player {:?}", tokens.player_id)),
        Event::SignInRequired(cause) => log.write(Error, format_args!("the tokens were dropped: {}", Cause(cause))),
        Event::Connected(_) => log.write(Info, format_args!("connected")),
        Event::Reconnecting { attempt, cause } => {
            log.write(Warn, format_args!("reconnecting, attempt {attempt}: {}", Cause(cause)));
        }
        Event::Reconnected => log.write(Info, format_args!("reconnected")),
        Event::RejoinFailed(cause) => log.write(Error, format_args!("could not rejoin: {}", Cause(cause))),
        Event::Disconnected(Some(cause)) => log.write(Error, format_args!("disconnected: {}", Cause(cause))),
        Event::Disconnected(None) => log.write(Info, format_args!("disconnected")),
        &Event::Plane(state, reason) => {
            let (level, reason) = (if state == PlaneState::Degraded { Warn } else { Info }, reason.describe());
            let colon = if reason.is_empty() { "" } else { ": " };
            log.write(level, format_args!("the datagram plane is {}{colon}{reason}", state.name()));
        }
        &Event::InputCarrier { udp, reason } => {
            log.write(Info, format_args!("input goes by {}: {reason}", if udp { "UDP" } else { "WebSocket" }));
        }
        Event::MessagesDropped(count) => {
            log.write(Warn, format_args!("{count} messages were dropped: poll sooner, or raise max_queued_bytes"));
        }
        Event::InputsRefused(count) => log.write(Warn, format_args!("{count} inputs were past the server's rate")),
        Event::Malformed { count, cause } => {
            log.write(Warn, format_args!("{count} frames or datagrams could not be used, the last because {cause}"));
        }
        Event::RecordingFailed(cause) | Event::ReplayEnded(Some(cause)) => {
            log.write(Error, format_args!("{}", Cause(cause)));
        }
        Event::ReplayEnded(None) => log.write(Info, format_args!("the replay has ended")),
        _ => {}
    }
}

pub(super) fn input(log: &mut Log, input: &Input) {
    let mut trace = |line: fmt::Arguments| log.write(Trace, line);
    match input {
        Input::Message(Inbound::Tick(frame, _)) => {
            let (tick, zone, kind, records) = (frame.tick, frame.zone, frame.kind, frame.records().len());
            trace(format_args!("received tick {tick} of {zone:?}: {kind:?} with {records} records"));
        }
        Input::Message(Inbound::Message { message, .. }) => trace(format_args!("received {:?}", message.name)),
        Input::Datagram(bytes) => trace(format_args!("received a datagram of {} bytes", bytes.len())),
        Input::Response { status, body } => trace(format_args!("received HTTP {status}, {} bytes", body.raw().len())),
        Input::Pong => trace(format_args!("received a pong")),
        Input::Lost { failure, .. } => log.write(Debug, format_args!("a link ended: {}", Cause(failure))),
        Input::Opened { .. } | Input::Alive | Input::Message(Inbound::Malformed(_)) => {}
    }
}

pub(super) fn outputs(log: &mut Log, outbox: &Outbox) {
    if log.level < Debug {
        return;
    }
    for (_, output) in outbox.iter() {
        match output {
            Output::Request(request) => log.write(Trace, format_args!("sent an HTTP {}", request.method)),
            Output::OpenSocket => log.write(Debug, format_args!("opening the WebSocket")),
            Output::OpenDatagram(endpoint) => log.write(Debug, format_args!("opening UDP to {endpoint:?}")),
            Output::Text(text) => log.write(Trace, format_args!("sent a message of {} bytes", text.len())),
            Output::Ping => log.write(Trace, format_args!("sent a ping")),
            Output::Datagram(bytes) => log.write(Trace, format_args!("sent a datagram of {} bytes", bytes.len())),
            Output::NextAddress => log.write(Debug, format_args!("trying the UDP endpoint's next address")),
            Output::Close | Output::Abort => {}
        }
    }
}
