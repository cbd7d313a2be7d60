//! One TCP connection: HTTP/1.1, and WebSocket frames after an upgrade.
//!
//! Frames are handled one by one, since a whole WebSocket library would answer pings by itself
//! and a stalled socket must not.

use std::collections::VecDeque;
use std::io::Cursor;
use std::time::Duration;

use tungstenite::handshake::derive_accept_key;
use tungstenite::http::StatusCode;
use tungstenite::protocol::frame::FrameHeader;
use tungstenite::protocol::frame::coding::{Control, Data, OpCode};

use crate::asobi::{DROPPED, Output, Server, SocketId};
use crate::stream::Stream;

/// The longest request body or socket message that is read.
const MAX_INCOMING: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Open,
    /// Ends in good order once everything is written.
    Closing,
    /// Ends at once.
    Cut,
}

pub(super) struct Connection {
    /// Set by an upgrade.
    pub socket: Option<SocketId>,
    stream: Stream,
    state: State,
    /// The payloads of unanswered pings.
    pings: VecDeque<Vec<u8>>,
    fragments: Vec<u8>,
    fragments_are_text: bool,
}

impl Connection {
    pub fn new(stream: Stream) -> Self {
        Self {
            socket: None,
            stream,
            state: State::Open,
            pings: VecDeque::new(),
            fragments: Vec::new(),
            fragments_are_text: false,
        }
    }

    pub fn receive(&mut self, server: &mut Server, now: Duration) {
        let alive = self.stream.fill();
        let mut received = std::mem::take(&mut self.stream.received);
        let mut used = 0;
        while self.state == State::Open {
            let taken = match self.socket {
                None => self.take_request(&received[used..], server, now),
                Some(id) => self.take_frame(&received[used..], id, server, now),
            };
            match taken {
                Ok(Some(length)) => used += length,
                Ok(None) => break,
                Err(code) if self.socket.is_some() => self.send_close(code),
                Err(status) => {
                    self.respond(status, "");
                    self.state = State::Closing;
                }
            }
        }
        if self.state == State::Open {
            received.drain(..used);
            self.stream.received = received;
            if !alive {
                self.state = State::Closing;
            }
        }
    }

    /// Serves a request if a whole one is there, and returns its length. An error is a status.
    fn take_request(&mut self, bytes: &[u8], server: &mut Server, now: Duration) -> Result<Option<usize>, u16> {
        let mut headers = [httparse::EMPTY_HEADER; 64];
        let mut request = httparse::Request::new(&mut headers);
        let head = match request.parse(bytes).or(Err(400u16))? {
            httparse::Status::Complete(head) => head,
            httparse::Status::Partial if bytes.len() > MAX_INCOMING => return Err(431),
            httparse::Status::Partial => return Ok(None),
        };
        let header = |name: &str| {
            let header = request.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name))?;
            str::from_utf8(header.value).ok()
        };
        if header("transfer-encoding").is_some() {
            return Err(411);
        }
        let length = header("content-length").map_or(Ok(0), str::parse).or(Err(400u16))?;
        if length > MAX_INCOMING {
            return Err(413);
        }
        let Some(body) = bytes.get(head..head + length) else { return Ok(None) };
        let (method, target) = (request.method.unwrap_or_default(), request.path.unwrap_or_default());
        if target.split('?').next() == Some("/ws") {
            let accept = derive_accept_key(header("sec-websocket-key").ok_or(426u16)?.as_bytes());
            if server.switches_mut().refuse_connections {
                return Err(503);
            }
            self.write(&format!(
                "HTTP/1.1 101 Switching Protocols\r\nconnection: Upgrade\r\nupgrade: websocket\r\nsec-websocket-accept: {accept}\r\n\r\n"
            ));
            self.socket = Some(server.ws_open(now));
        } else {
            let bearer = header("authorization").and_then(|value| value.strip_prefix("Bearer "));
            let body = str::from_utf8(body).or(Err(400u16))?;
            let (status, reply) = server.http(now, method, target, bearer, body);
            self.respond(status, &reply);
            if request.version == Some(0)
                || header("connection").is_some_and(|value| value.eq_ignore_ascii_case("close"))
            {
                self.state = State::Closing;
            }
        }
        Ok(Some(head + length))
    }

    fn respond(&mut self, status: u16, body: &str) {
        let reason = StatusCode::from_u16(status).ok().and_then(|status| status.canonical_reason()).unwrap_or_default();
        let kind = if body.is_empty() { "" } else { "content-type: application/json\r\n" };
        let retry = if status == 429 { "retry-after: 0\r\n" } else { "" };
        let length = body.len();
        self.write(&format!("HTTP/1.1 {status} {reason}\r\n{kind}{retry}content-length: {length}\r\n\r\n{body}"));
    }

    fn write(&mut self, text: &str) {
        self.stream.unsent.extend(text.as_bytes());
    }

    /// Handles a frame if a whole one is there, and returns its length. An error is a close code.
    fn take_frame(
        &mut self,
        bytes: &[u8],
        id: SocketId,
        server: &mut Server,
        now: Duration,
    ) -> Result<Option<usize>, u16> {
        const PROTOCOL_ERROR: u16 = 1002;
        let mut cursor = Cursor::new(bytes);
        let Some((header, length)) = FrameHeader::parse(&mut cursor).or(Err(PROTOCOL_ERROR))? else { return Ok(None) };
        if length > (MAX_INCOMING - self.fragments.len()) as u64 {
            return Err(1009);
        }
        let start = cursor.position() as usize;
        let Some(masked) = bytes.get(start..start + length as usize) else { return Ok(None) };
        let mask = header.mask.ok_or(PROTOCOL_ERROR)?;
        let payload = masked.iter().zip(mask.iter().cycle()).map(|(byte, mask)| byte ^ mask);
        match header.opcode {
            OpCode::Data(kind) => {
                if kind != Data::Continue {
                    self.fragments_are_text = kind == Data::Text;
                }
                self.fragments.extend(payload);
                if header.is_final {
                    let message = std::mem::take(&mut self.fragments);
                    if self.fragments_are_text {
                        server.ws_text(now, id, str::from_utf8(&message).or(Err(1007u16))?);
                    } else {
                        server.ws_binary(now, id);
                    }
                }
            }
            OpCode::Control(Control::Ping) => {
                self.pings.push_back(payload.collect());
                server.ws_ping(now, id);
            }
            OpCode::Control(Control::Close) if !server.network.is_stalled(id) => self.send_close(1000),
            OpCode::Control(Control::Close) => server.ws_closed(now, id),
            OpCode::Control(_) => {}
        }
        Ok(Some(start + masked.len()))
    }

    pub fn send(&mut self, output: Output) {
        match output {
            _ if self.state != State::Open => {}
            Output::Text(_, text) => self.send_frame(OpCode::Data(Data::Text), text.as_bytes()),
            Output::Binary(_, bytes) => self.send_frame(OpCode::Data(Data::Binary), &bytes),
            Output::Pong(_) => {
                let payload = self.pings.pop_front().unwrap_or_default();
                self.send_frame(OpCode::Control(Control::Pong), &payload);
            }
            Output::Close(_, DROPPED) => self.state = State::Cut,
            Output::Close(_, code) => self.send_close(code),
            Output::Datagram(..) => {}
        }
    }

    fn send_close(&mut self, code: u16) {
        self.send_frame(OpCode::Control(Control::Close), &code.to_be_bytes());
        self.state = State::Closing;
    }

    fn send_frame(&mut self, opcode: OpCode, payload: &[u8]) {
        let header = FrameHeader { opcode, ..FrameHeader::default() };
        header.format(payload.len() as u64, &mut self.stream.unsent).expect("writing to memory cannot fail");
        self.stream.unsent.extend(payload);
    }

    pub fn flush_and_is_done(&mut self) -> bool {
        let Ok(flushed) = self.stream.flush() else { return true };
        self.state == State::Cut || (self.state == State::Closing && flushed)
    }

    pub fn close(self) {
        if self.state == State::Closing {
            self.stream.close();
        }
    }
}
