//! A WebSocket client, as bytes in and out.
//!
//! tungstenite reserves whatever a frame's length field claims, so it is shown only whole frames.

use std::io::{self, Cursor, ErrorKind, Read, Write};

use bytes::BytesMut;
use tungstenite::protocol::frame::coding::{CloseCode, Data, OpCode};
use tungstenite::protocol::frame::{CloseFrame, Frame, FrameHeader};
use tungstenite::protocol::{Role, WebSocketConfig, WebSocketContext};
use tungstenite::{Error, Message};

use super::link::{Emit, Outbox, Outgoing};
use super::upgrade::Upgrade;
use super::{NetError, NetErrorKind, NetEvent};

/// tungstenite zeroes this much for every frame that it reads, so it is small.
const READ_BUFFER_BYTES: usize = 2 << 10;
const MAX_CONTROL_BYTES: usize = 125;
/// Behind this many unsent bytes only the latest ping is answered (RFC 6455, section 5.5.3), so
/// a peer that pings and never reads cannot fill memory.
const PONG_BACKLOG_BYTES: usize = 64 << 10;

/// The stream that tungstenite sees.
struct Pipe<'a> {
    input: &'a [u8],
    output: &'a mut Outbox,
}

impl<'a> Pipe<'a> {
    fn to(output: &'a mut Outbox) -> Self {
        Self { input: &[], output }
    }
}

impl Read for Pipe<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match self.input {
            [] => Err(ErrorKind::WouldBlock.into()),
            _ => self.input.read(buffer),
        }
    }
}

impl Write for Pipe<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.output.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(super) struct WebSocket {
    upgrade: Option<Upgrade>,
    context: WebSocketContext,
    limit: usize,
    /// Received bytes that do not yet make a frame.
    partial: Vec<u8>,
    /// The size so far of a message that has more fragments to come.
    fragmented_bytes: Option<usize>,
    /// The size of the largest message since [`Self::take_peak_bytes`].
    peak_bytes: usize,
    /// Frames that may not go yet: sends made before the upgrade, or the latest pong.
    held: Outbox,
    /// Lends each payload to tungstenite, and gets its memory back afterwards.
    staging: BytesMut,
}

fn new_context() -> WebSocketContext {
    let config = WebSocketConfig::default()
        .read_buffer_size(READ_BUFFER_BYTES)
        .write_buffer_size(0)
        .max_frame_size(None)
        .max_message_size(None);
    WebSocketContext::new(Role::Client, Some(config))
}

impl WebSocket {
    /// A WebSocket that awaits the answer to `upgrade`, then takes messages of `limit` bytes.
    pub fn new(upgrade: Upgrade, limit: usize) -> Self {
        Self {
            upgrade: Some(upgrade),
            context: new_context(),
            limit,
            partial: Vec::new(),
            fragmented_bytes: None,
            peak_bytes: 0,
            held: Outbox::new(),
            staging: BytesMut::new(),
        }
    }

    pub fn is_open(&self) -> bool {
        self.upgrade.is_none()
    }

    /// Whether the peer has not sent a close frame.
    pub fn can_read(&self) -> bool {
        self.context.can_read()
    }

    pub fn held_bytes(&self) -> usize {
        self.held.len()
    }

    /// Moves held frames to `outbox` if they may go now.
    pub fn release(&mut self, outbox: &mut Outbox) {
        if self.is_open() && outbox.len() < PONG_BACKLOG_BYTES {
            outbox.append(&mut self.held);
        }
    }

    pub fn send(&mut self, message: Outgoing<'_>, outbox: &mut Outbox) {
        self.staging.extend_from_slice(message.payload());
        let payload = self.staging.split().freeze();
        let frame = match message {
            Outgoing::Text(_) => Frame::message(payload, OpCode::Data(Data::Text), true),
            Outgoing::Binary(_) | Outgoing::Datagram(..) => Frame::message(payload, OpCode::Data(Data::Binary), true),
            Outgoing::Ping => Frame::ping(payload),
        };
        self.write(Message::Frame(frame), outbox);
    }

    /// Queues a close frame, unless one has gone already.
    pub fn close(&mut self, code: CloseCode, outbox: &mut Outbox) {
        if self.is_open() {
            outbox.append(&mut self.held);
        }
        let reason = Default::default();
        self.write(Message::Close(Some(CloseFrame { code, reason })), outbox);
    }

    fn write(&mut self, message: Message, outbox: &mut Outbox) {
        let output = if self.is_open() { outbox } else { &mut self.held };
        // A pipe takes everything, so this fails only after a close, when nothing may be sent.
        let _ = self.context.write(&mut Pipe::to(output), message);
    }

    /// Reports what `bytes` complete. After an error, a close frame is waiting in `outbox`.
    pub fn receive(&mut self, bytes: &[u8], outbox: &mut Outbox, emit: Emit) -> Result<(), NetError> {
        self.partial.extend_from_slice(bytes);
        if let Some(upgrade) = &self.upgrade {
            if !upgrade.receive(&mut self.partial)? {
                return Ok(());
            }
            self.upgrade = None;
            outbox.extend(std::mem::take(&mut self.held));
            emit(NetEvent::Opened { addresses: 1 });
        }
        let mut input = std::mem::take(&mut self.partial);
        let used = (self.read_frames(&input, outbox, emit)).map_err(|(code, error)| {
            self.close(code, outbox);
            error
        })?;
        input.drain(..used);
        self.partial = input;
        if self.can_read() && (!self.partial.is_empty() || self.fragmented_bytes.is_some()) {
            emit(NetEvent::Activity);
        }
        Ok(())
    }

    fn read_frames(&mut self, input: &[u8], outbox: &mut Outbox, emit: Emit) -> Result<usize, Fault> {
        let mut used = 0;
        while self.can_read()
            && let Some(frame) = self.whole_frame(&input[used..])?
        {
            used += frame.len();
            let mut pipe = Pipe { input: frame, output: outbox };
            match self.context.read(&mut pipe) {
                Ok(message) => self.deliver(message, outbox, emit),
                // The frame was a fragment, and tungstenite wants the next.
                Err(Error::Io(_)) => {}
                // Its own message would quote the bytes.
                Err(Error::Utf8(_)) => {
                    return Err(violation(CloseCode::Invalid, "text is not UTF-8"));
                }
                Err(error) => return Err(violation(CloseCode::Protocol, error)),
            }
        }
        Ok(used)
    }

    /// The frame that `input` starts with, if all of it is there. Its size is judged at once.
    fn whole_frame<'a>(&mut self, input: &'a [u8]) -> Result<Option<&'a [u8]>, Fault> {
        let mut cursor = Cursor::new(input);
        let parsed = FrameHeader::parse(&mut cursor);
        let Some((header, length)) = parsed.map_err(|error| violation(CloseCode::Protocol, error))? else {
            return Ok(None);
        };
        let length = usize::try_from(length).unwrap_or(usize::MAX);
        let frame = input.get(..length.saturating_add(cursor.position() as usize));
        if let OpCode::Control(_) = header.opcode {
            if length > MAX_CONTROL_BYTES {
                return Err(violation(CloseCode::Protocol, "a control frame is too long"));
            }
            return Ok(frame);
        }
        let message_bytes = length.saturating_add(self.fragmented_bytes.unwrap_or(0));
        if message_bytes > self.limit {
            return Err((CloseCode::Size, NetError::too_large("a message", self.limit)));
        }
        if frame.is_some() {
            self.fragmented_bytes = (!header.is_final).then_some(message_bytes);
            self.peak_bytes = self.peak_bytes.max(message_bytes);
        }
        Ok(frame)
    }

    fn deliver(&mut self, message: Message, outbox: &mut Outbox, emit: Emit) {
        match &message {
            Message::Text(text) => emit(NetEvent::Text(text)),
            Message::Binary(bytes) => emit(NetEvent::Binary(bytes)),
            Message::Ping(_) | Message::Close(_) => {
                // tungstenite has the reply ready. It replaces a pong that is still held.
                self.held.clear();
                let _ = self.context.flush(&mut Pipe::to(&mut self.held));
                self.release(outbox);
                emit(match &message {
                    Message::Close(frame) => NetEvent::Closed {
                        code: frame.as_ref().map(|frame| frame.code.into()),
                        reason: frame.as_ref().map_or("", |frame| &frame.reason),
                    },
                    _ => NetEvent::Activity,
                });
            }
            Message::Pong(_) => emit(NetEvent::Pong),
            Message::Frame(_) => emit(NetEvent::Activity),
        }
    }

    /// The size of the largest message received since the last call.
    pub fn take_peak_bytes(&mut self) -> usize {
        std::mem::take(&mut self.peak_bytes)
    }

    /// Gives back the memory that large messages took.
    pub fn trim(&mut self) {
        self.partial.shrink_to_fit();
        self.staging = BytesMut::new();
        // tungstenite's buffers never shrink, but between messages it holds nothing else.
        if self.fragmented_bytes.is_none() && self.context.can_write() {
            self.context = new_context();
        }
    }
}

/// A failure, and the code that tells the peer of it.
type Fault = (CloseCode, NetError);

fn violation(code: CloseCode, cause: impl std::fmt::Display) -> Fault {
    let message = format!("the server sent a bad WebSocket frame: {cause}");
    (code, NetError::new(NetErrorKind::Protocol, message))
}
