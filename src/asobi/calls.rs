//! The game's requests and settings.

use std::time::Duration;

use super::operations::Role;
use super::session::Session;
use super::socket_requests::{Purpose, Request};
use super::{Carrier, ConnectionState, Event, Operation, Reply, RequestId, Switch, Tokens, encode};
use crate::value::Value;
use crate::{Error, ErrorKind, LogLevel, Result};

const MAX_PENDING_REQUESTS: usize = 1_024;

impl Session {
    /// Starts an operation of [`OPERATIONS`](super::OPERATIONS). It ends in exactly one [`Reply`], unless it is refused here.
    pub fn call(&mut self, now: Duration, name: &str, arguments: Value) -> Result<RequestId> {
        self.cx.now = now;
        let unknown = || Error::new(ErrorKind::NotFound, format!("there is no operation named {name:?}"));
        let operation = Operation::named(name).ok_or_else(unknown)?;
        encode::check_arguments(operation, arguments)?;
        if self.pending_requests() >= MAX_PENDING_REQUESTS {
            return Err(Error::limit("1,024 requests are already waiting for their results"));
        }
        let id = self.next_request();
        self.cx.queue.log.write(LogLevel::Debug, format_args!("request {}: {name}", id.0));
        match operation.carrier {
            Carrier::Rest(..) | Carrier::RawRest => self.call_rest(id, operation, arguments)?,
            Carrier::Socket | Carrier::SocketSend => self.call_socket(id, operation, arguments)?,
        }
        self.progress();
        Ok(id)
    }

    pub(super) fn pending_requests(&self) -> usize {
        self.rest.len() + self.requests.len() + self.auth.requests().count()
    }

    fn call_rest(&mut self, id: RequestId, operation: &Operation, arguments: Value) -> Result<()> {
        match operation.role {
            Role::Refresh if self.auth.tokens().refresh.is_empty() => {
                return Err(Error::state("there is no refresh token"));
            }
            Role::Refresh => {
                self.auth.start_refresh(&mut self.cx, Some(id));
                return Ok(());
            }
            Role::SignIn | Role::Logout | Role::Raw => {}
            _ => self.require_sign_in(operation.name)?,
        }
        let request = encode::http_request(operation, arguments)?;
        self.rest.start(&mut self.cx, &mut self.auth, id, operation.role, request);
        Ok(())
    }

    fn call_socket(&mut self, id: RequestId, operation: &Operation, arguments: Value) -> Result<()> {
        let cid = if operation.carrier == Carrier::Socket { id.0.to_string() } else { String::new() };
        let json = encode::socket_request(operation, arguments, &cid)?;
        if self.connection.state == ConnectionState::Disconnected {
            return Err(Error::state(format!("{} needs a session: connect first", operation.name)));
        }
        let purpose = Purpose::Game { id, is_rpc: operation.role == Role::Rpc, ctx: arguments.get("ctx").into() };
        self.requests.push_game(Request { purpose, cid, json, deadline: self.cx.now + self.cx.request_timeout });
        Ok(())
    }

    pub(super) fn require_sign_in(&self, what: &str) -> Result<()> {
        match self.auth.may_have_access() {
            true => Ok(()),
            false => Err(Error::state(format!("{what} needs a player: sign in or set tokens first"))),
        }
    }

    pub(super) fn next_request(&mut self) -> RequestId {
        self.last_request = self.last_request.wrapping_add(1).max(1);
        RequestId(self.last_request)
    }

    /// Takes a request's result ahead of the next poll, or gives nothing while it is still under way.
    pub fn take_reply(&mut self, request: RequestId) -> Result<Option<Box<Reply>>> {
        let reply = self.cx.queue.take_reply(request);
        let others = self.rest.requests().chain(self.requests.requests()).chain(self.auth.requests());
        if reply.is_some() || others.chain(self.connection.request).any(|pending| pending == request) {
            return Ok(reply);
        }
        Err(Error::new(ErrorKind::NotFound, format!("request {} is unknown, or its result was given", request.0)))
    }

    /// The tokens as they are now.
    pub fn tokens(&self) -> &Tokens {
        self.auth.tokens()
    }

    /// Takes on tokens that the game saved. A refresh token alone is enough.
    pub fn set_tokens(&mut self, now: Duration, tokens: Tokens) {
        self.cx.now = now;
        self.auth.set_tokens(&mut self.cx, tokens);
        self.progress();
    }

    /// Sets the level up to which log lines come as events.
    pub fn set_log_level(&mut self, level: LogLevel) {
        self.cx.queue.log.level = level;
    }

    /// Queues an event that does not come from the server.
    pub(crate) fn announce(&mut self, event: Event) {
        self.cx.queue.push(event);
    }

    /// Changes one setting.
    pub fn set(&mut self, now: Duration, switch: Switch, on: bool) {
        self.cx.now = now;
        match switch {
            Switch::BinaryWire => self.settings.binary_wire = on,
            Switch::Datagram => {
                self.settings.datagram = on;
                self.steer_plane();
            }
            Switch::UdpInput => {
                self.inputs.udp_wanted = on;
                self.inputs.retry_udp();
            }
            Switch::RawTicks => self.raw_ticks.set_wanted(on),
        }
        self.progress();
    }
}
