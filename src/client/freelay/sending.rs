//! The game's sends, and the limits past which they are refused.

use super::FreelayClient;
use crate::freelay::{Backlog, ConnectionId, Engine, KEPT_BYTES, PeerKind, Route, Sending};
use crate::value::Value;
use crate::{Error, ErrorKind, Result};

/// Past this many waiting messages, or this many bytes of them, a send is refused. What a Tickwire peer has yet to
/// acknowledge counts against its connection alone, so that a slow peer holds no other up.
pub(super) const MAX_BACKLOG_MESSAGES: usize = 16_384;
const MAX_BACKLOG_BYTES: usize = 16 << 20;

/// Past this many unacknowledged bytes in all, a connection may have only a little of its own.
const MAX_UNACKNOWLEDGED_BYTES: usize = 128 << 20;
const ASSURED_BYTES: usize = 64 << 10;

impl FreelayClient {
    /// Sends a value as a Variant, or with `raw_payloads` the bytes of a text or byte string. `how` may be `true` for
    /// reliable, and `false` for unreliable.
    ///
    /// Success means taken, not delivered: what cannot be sent later is counted in an event.
    /// [`ErrorKind::RateLimited`] means that too much is waiting, and that the send can be tried again.
    pub fn send(&mut self, route: Route, value: Value, how: impl Into<Sending>) -> Result<()> {
        if self.raw_payloads {
            let bytes = value.as_bytes().ok_or_else(|| Error::argument("with raw_payloads, send a text or bytes"))?;
            return self.post(route, bytes, how.into());
        }
        let mut encoded = std::mem::take(&mut self.encoded);
        let sent = value.write_variant(&mut encoded).and_then(|()| self.post(route, &encoded, how.into()));
        encoded.clear();
        encoded.shrink_to(KEPT_BYTES);
        self.encoded = encoded;
        sent
    }

    /// [`send`](Self::send), for a payload that is already encoded.
    pub fn send_bytes(&mut self, route: Route, bytes: &[u8], how: impl Into<Sending>) -> Result<()> {
        let how = how.into();
        if !self.raw_payloads {
            self.check_send(route, bytes.len(), how)?;
            let decoded = self.decoded.load_variant(bytes);
            if self.decoded.capacity() > KEPT_BYTES {
                self.decoded = Default::default();
            }
            decoded.map_err(|error| Error::argument(format!("{error}; set raw_payloads to send other bytes")))?;
        }
        self.post(route, bytes, how)
    }

    /// Gives the connection whose peer will acknowledge the message, if one will.
    fn check_send(&self, route: Route, bytes: usize, how: Sending) -> Result<Option<ConnectionId>> {
        self.runner.check()?;
        let acknowledged = match route {
            Route::Channel(id) => self.view.channel(id).map(|_| None)?,
            Route::Connection(id) => match self.view.connection(id)? {
                connection if connection.state.is_ready() => {
                    (how.is_reliable() && connection.peer_kind == PeerKind::Tickwire).then_some(id)
                }
                _ => return Err(Error::state("the connection is not ready; wait for its ready event")),
            },
        };
        Engine::check_size(route, bytes, acknowledged.is_some()).map(|()| acknowledged)
    }

    fn post(&mut self, route: Route, bytes: &[u8], how: Sending) -> Result<()> {
        let acknowledged = self.check_send(route, bytes.len(), how)?;
        let mut mailbox = self.shared.mailbox();
        let (backlog, is_full) = match acknowledged {
            Some(id) => {
                let connection = self.view.connection(id)?;
                let status = mailbox.snapshot().connection(id);
                let own = status.map_or(connection.unacknowledged, |status| connection.sent - status.settled);
                let all = || self.view.connections.iter().map(|it| it.unacknowledged.bytes).sum::<usize>();
                let is_crowded = own.bytes + bytes.len() > ASSURED_BYTES && all() >= MAX_UNACKNOWLEDGED_BYTES;
                (own, own.bytes >= MAX_BACKLOG_BYTES || is_crowded)
            }
            None => (mailbox.backlog(), mailbox.backlog().bytes + bytes.len() > MAX_BACKLOG_BYTES),
        };
        if is_full || backlog.messages >= self.max_backlog_messages {
            return Err(Error::new(ErrorKind::RateLimited, "too much is waiting to be sent; try again later"));
        }
        let was_idle = mailbox.post_message(route, bytes, how, acknowledged.is_some());
        drop(mailbox);
        if let Route::Connection(id) = route
            && how.is_reliable()
        {
            let (connection, message) = (self.view.connection_mut(id)?, Backlog { messages: 1, bytes: bytes.len() });
            connection.sent = connection.sent + message;
            if acknowledged.is_some() {
                connection.unacknowledged = connection.unacknowledged + message;
            }
        }
        if was_idle {
            self.runner.nudge();
        }
        Ok(())
    }
}
