//! What is said on a TCP link: a stream of bytes, a WebSocket or one HTTP exchange.

use super::exchange::Exchange;
use super::link::{Emit, Outbox};
use super::transport::Flow;
use super::websocket::WebSocket;
use super::{NetError, NetErrorKind, NetEvent, tls};

/// What a link carries.
pub(super) enum Protocol {
    Stream,
    WebSocket(Box<WebSocket>),
    Http(Box<Exchange>),
}

/// The conversation, apart from the socket that it is held on.
pub(super) struct Talk {
    pub protocol: Protocol,
    pub outbox: Outbox,
    pub is_tls: bool,
    pub is_open: bool,
    pub has_heard: bool,
}

impl Talk {
    pub fn hear(&mut self, bytes: &[u8], emit: Emit) -> Result<(), NetError> {
        let is_first = !std::mem::replace(&mut self.has_heard, true);
        if is_first && !self.is_tls && tls::is_alert(bytes) {
            let message = format!("the server answered in TLS; {}", tls::TRY_TLS);
            return Err(NetError::new(NetErrorKind::Tls, message));
        }
        self.notice_open(emit);
        match &mut self.protocol {
            Protocol::Stream => emit(NetEvent::Binary(bytes)),
            Protocol::WebSocket(socket) => socket.receive(bytes, &mut self.outbox, emit)?,
            Protocol::Http(exchange) => exchange.receive(bytes)?,
        }
        Ok(())
    }

    /// Call when the transport can carry data.
    pub fn notice_open(&mut self, emit: Emit) {
        match &self.protocol {
            Protocol::WebSocket(socket) => self.is_open = socket.is_open(),
            Protocol::Stream if !self.is_open => {
                self.is_open = true;
                emit(NetEvent::Opened { addresses: 1 });
            }
            _ => self.is_open = true,
        }
    }

    /// Whether the peer has said all that it will.
    pub fn is_finished(&self) -> bool {
        match &self.protocol {
            Protocol::Stream => false,
            Protocol::WebSocket(socket) => !socket.can_read(),
            Protocol::Http(exchange) => exchange.is_done(),
        }
    }

    /// The peer has closed the connection.
    pub fn hear_end(&mut self, flow: Flow, emit: Emit) -> Result<(), NetError> {
        match &mut self.protocol {
            Protocol::Http(exchange) => exchange.end(flow),
            Protocol::WebSocket(socket) if !socket.is_open() => {
                let message = "the server closed the connection during the WebSocket upgrade";
                Err(NetError::new(NetErrorKind::Upgrade, message))
            }
            _ => {
                emit(NetEvent::Closed { code: None, reason: "" });
                Ok(())
            }
        }
    }

    pub fn websocket(&mut self) -> Option<&mut WebSocket> {
        match &mut self.protocol {
            Protocol::WebSocket(socket) => Some(socket),
            _ => None,
        }
    }
}
