//! One TCP connection, which carries MQTT either bare or in a WebSocket. Its first byte tells which.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};
use std::mem;

use tungstenite::handshake::derive_accept_key;
use tungstenite::protocol::{Role, WebSocketContext};
use tungstenite::{Error, Message};

use crate::stream::Stream;

const MAX_REQUEST_BYTES: usize = 16 << 10;

enum Framing {
    Unknown,
    Bare,
    WebSocket(Box<WebSocketContext>),
}

pub(super) struct Connection {
    pub stream: Stream,
    /// Ends once everything is written.
    pub closing: bool,
    framing: Framing,
}

/// A stream's two buffers, as the WebSocket library wants them.
struct Buffers<'a>(&'a [u8], &'a mut VecDeque<u8>);

impl Read for Buffers<'_> {
    fn read(&mut self, into: &mut [u8]) -> io::Result<usize> {
        if self.0.is_empty() { Err(ErrorKind::WouldBlock.into()) } else { self.0.read(into) }
    }
}

impl Write for Buffers<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.1.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Connection {
    pub fn new(stream: Stream) -> Self {
        Self { stream, closing: false, framing: Framing::Unknown }
    }

    /// Gives `take` the MQTT bytes that have arrived. False once the client has gone.
    pub fn receive(&mut self, mut take: impl FnMut(&[u8])) -> bool {
        let alive = self.stream.fill();
        match self.stream.received.first().copied().filter(|_| matches!(self.framing, Framing::Unknown)) {
            Some(b'G') if self.upgrade().is_none() => return false,
            Some(b'G') | None => {}
            Some(_) => self.framing = Framing::Bare,
        }
        let socket = match &mut self.framing {
            Framing::Unknown => return alive,
            Framing::Bare => {
                take(&mem::take(&mut self.stream.received));
                return alive;
            }
            Framing::WebSocket(socket) => socket,
        };
        let received = mem::take(&mut self.stream.received);
        let mut buffers = Buffers(&received, &mut self.stream.unsent);
        loop {
            match socket.read(&mut buffers) {
                Ok(Message::Binary(bytes)) => take(&bytes),
                Ok(_) => {}
                Err(error) => {
                    return alive && matches!(error, Error::Io(error) if error.kind() == ErrorKind::WouldBlock);
                }
            }
        }
    }

    /// Answers the HTTP request if it is whole. None if it does not ask for MQTT over WebSocket.
    fn upgrade(&mut self) -> Option<()> {
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut request = httparse::Request::new(&mut headers);
        let httparse::Status::Complete(length) = request.parse(&self.stream.received).ok()? else {
            return (self.stream.received.len() < MAX_REQUEST_BYTES).then_some(());
        };
        let header = |name| request.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
        str::from_utf8(header("sec-websocket-protocol")?.value).ok()?.split(',').find(|name| name.trim() == "mqtt")?;
        let accept = derive_accept_key(header("sec-websocket-key")?.value);
        let fixed = "connection: Upgrade\r\nupgrade: websocket\r\nsec-websocket-protocol: mqtt";
        write!(
            self.stream.unsent,
            "HTTP/1.1 101 Switching Protocols\r\n{fixed}\r\nsec-websocket-accept: {accept}\r\n\r\n"
        )
        .ok()?;
        self.stream.received.drain(..length);
        self.framing = Framing::WebSocket(Box::new(WebSocketContext::new(Role::Server, None)));
        Some(())
    }

    pub fn send(&mut self, bytes: Vec<u8>) {
        let Framing::WebSocket(socket) = &mut self.framing else { return self.stream.unsent.extend(&bytes) };
        let mut buffers = Buffers(&[], &mut self.stream.unsent);
        self.closing |=
            socket.write(&mut buffers, Message::binary(bytes)).is_err() || socket.flush(&mut buffers).is_err();
    }
}
