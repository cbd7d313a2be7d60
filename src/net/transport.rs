//! A connected TCP socket, with or without TLS, that never blocks.

use std::io::{self, BufRead, ErrorKind, Read, Write};
use std::net::Shutdown;

use mio::net::TcpStream;
use rustls::ClientConnection;

use super::link::{LinkId, Outbox, Readiness, Shared};
use super::{Address, NetError, NetErrorKind, tls};

/// With the loop's scratch buffer, this bounds what one link reads in a turn.
const READS_PER_TURN: usize = 2;
const BYTES_PER_FLUSH: usize = 256 << 10;
/// The most text in a TLS record.
const RECORD_BYTES: usize = 16 << 10;

/// Hides a socket's `write_vectored`, which rustls would call. That is `writev`, which raises
/// SIGPIPE when the peer has gone; `write` is `send` with `MSG_NOSIGNAL`, which does not.
struct NoSigpipe<'a>(&'a mut TcpStream);

impl Write for NoSigpipe<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// How a read ended.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Flow {
    Open,
    /// The peer has said that it will send no more.
    Ended,
    /// The socket closed without TLS's `close_notify`, so the data may have been cut short.
    Cut,
}

pub(super) struct Transport {
    socket: TcpStream,
    tls: Option<ClientConnection>,
    pub ready: Readiness,
    /// Reported once the peer's last bytes are read, since they often say why it left.
    write_error: Option<io::Error>,
    is_shut: bool,
}

impl Transport {
    pub fn new(shared: &Shared, socket: TcpStream, address: &Address) -> Result<Self, NetError> {
        let handshake = || tls::connect(&shared.tls, address.host());
        Ok(Self {
            socket,
            tls: address.is_tls().then(handshake).transpose()?,
            ready: Readiness::UNTRIED,
            write_error: None,
            is_shut: false,
        })
    }

    /// Hands an idle connection to `link`. Returns false if the peer has closed it or spoken.
    pub fn revive(&mut self, shared: &Shared, link: LinkId) -> bool {
        self.ready = Readiness::UNTRIED;
        let mut is_silent = true;
        let flow = self.read(&mut [0; 512], &mut |_| is_silent = false);
        let registry = shared.registry();
        is_silent
            && !self.ready.readable
            && matches!(flow, Ok(Flow::Open))
            && (registry.reregister(&mut self.socket, link.token(0), Shared::INTEREST)).is_ok()
    }

    pub fn is_handshaking(&self) -> bool {
        self.tls.as_ref().is_some_and(|tls| tls.is_handshaking())
    }

    /// Whether TLS holds bytes that the socket has not taken.
    pub fn has_backlog(&self) -> bool {
        self.tls.as_ref().is_some_and(|tls| tls.wants_write())
    }

    pub fn is_shut(&self) -> bool {
        self.is_shut
    }

    /// Whether a read or a write would get somewhere without waiting.
    pub fn has_work(&self, outbox: &Outbox) -> bool {
        self.ready.readable || self.can_write(outbox)
    }

    fn can_write(&self, outbox: &Outbox) -> bool {
        let has_bytes = self.has_backlog() || !(outbox.is_empty() || self.is_handshaking());
        has_bytes && self.ready.writable && self.write_error.is_none()
    }

    /// Moves bytes from `outbox` towards the peer, and returns how many.
    pub fn write(&mut self, outbox: &mut Outbox) -> usize {
        let queued = outbox.len();
        while self.can_write(outbox) && (self.has_backlog() || queued - outbox.len() < BYTES_PER_FLUSH) {
            match self.write_some(outbox) {
                Ok(()) => {}
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) if error.kind() == ErrorKind::WouldBlock => self.ready.writable = false,
                Err(error) => {
                    self.write_error = Some(error);
                    self.ready.readable = true;
                }
            }
        }
        queued - outbox.len()
    }

    fn write_some(&mut self, outbox: &mut Outbox) -> io::Result<()> {
        let mut socket = NoSigpipe(&mut self.socket);
        let (front, _) = outbox.as_slices();
        let up_to = |most: usize| &front[..front.len().min(most)];
        let taken = match &mut self.tls {
            Some(tls) if tls.wants_write() => {
                return nonzero(tls.write_tls(&mut socket)?).map(drop);
            }
            Some(tls) => tls.writer().write(up_to(RECORD_BYTES))?,
            None => socket.write(up_to(BYTES_PER_FLUSH))?,
        };
        outbox.drain(..nonzero(taken)?);
        if outbox.is_empty() {
            // Back to the ring's start, so that the next batch is one slice and one write.
            outbox.clear();
        }
        Ok(())
    }

    /// Tells the peer that nothing more will come. Call it until [`Self::is_shut`].
    pub fn shut(&mut self) {
        if let Some(tls) = &mut self.tls {
            tls.send_close_notify();
            self.write(&mut Outbox::new());
        }
        if !self.is_shut && !self.has_backlog() {
            // This fails only if the peer has already gone.
            let _ = self.socket.shutdown(Shutdown::Write);
            self.is_shut = true;
        }
    }

    /// Gives `sink` a bounded amount of what the peer sent.
    pub fn read(&mut self, scratch: &mut [u8], sink: &mut dyn FnMut(&[u8])) -> Result<Flow, NetError> {
        for _ in 0..READS_PER_TURN {
            if !self.ready.readable {
                break;
            }
            match (self.socket.read(scratch), &mut self.tls) {
                (Ok(0), None) => return Ok(Flow::Ended),
                (Ok(0), Some(_)) => return Ok(Flow::Cut),
                (Ok(count), None) => sink(&scratch[..count]),
                (Ok(count), Some(tls)) => match decrypt(tls, &scratch[..count], sink) {
                    Ok(Flow::Open) => {}
                    ended => {
                        // On a failure, rustls has queued an alert that tells the server why.
                        self.write(&mut Outbox::new());
                        return ended;
                    }
                },
                (Err(error), _) => match error.kind() {
                    ErrorKind::Interrupted => {}
                    ErrorKind::WouldBlock => self.ready.readable = false,
                    _ => return Err(NetError::io(error)),
                },
            }
        }
        match self.write_error.take_if(|_| !self.ready.readable) {
            Some(error) => Err(NetError::io(error)),
            None => Ok(Flow::Open),
        }
    }
}

fn nonzero(written: usize) -> io::Result<usize> {
    match written {
        0 => Err(ErrorKind::WriteZero.into()),
        _ => Ok(written),
    }
}

fn decrypt(tls: &mut ClientConnection, mut records: &[u8], sink: &mut dyn FnMut(&[u8])) -> Result<Flow, NetError> {
    while !records.is_empty() {
        tls.read_tls(&mut records).map_err(|error| NetError::new(NetErrorKind::Tls, format!("TLS failed: {error}")))?;
        let state = tls.process_new_packets();
        // Records that came before a bad one are sound, so they are delivered first.
        let mut reader = tls.reader();
        while let Ok(text @ [_, ..]) = reader.fill_buf() {
            let count = text.len();
            sink(text);
            reader.consume(count);
        }
        if state.map_err(tls::explain)?.peer_has_closed() {
            return Ok(Flow::Ended);
        }
    }
    Ok(Flow::Open)
}
