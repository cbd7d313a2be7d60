//! The server's end of a non-blocking TCP connection, with optional TLS and a buffer each way.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, Read, Write};

use mio::net::TcpStream;
use rustls::ServerConnection;

use crate::tls::Identity;

/// A peer that lets this much pile up unread is cut off.
const MAX_BACKLOG: usize = 256 << 20;

/// An accepted connection. Call [`fill`](Self::fill) and [`flush`](Self::flush) on every event.
pub struct Stream {
    tcp: TcpStream,
    tls: Option<ServerConnection>,
    /// Plain bytes that have arrived. The owner drains what it has parsed.
    pub received: Vec<u8>,
    /// Plain bytes waiting to be sent.
    pub unsent: VecDeque<u8>,
}

impl Stream {
    /// Wraps a connection that is registered for both reading and writing.
    pub fn new(tcp: TcpStream, identity: Option<&Identity>) -> io::Result<Self> {
        tcp.set_nodelay(true)?;
        let tls = identity.map(|identity| ServerConnection::new(identity.server_config.clone()));
        Ok(Self { tcp, tls: tls.transpose().map_err(io::Error::other)?, received: Vec::new(), unsent: VecDeque::new() })
    }

    /// Reads all that has arrived. False once the peer has gone; its last bytes are still kept.
    pub fn fill(&mut self) -> bool {
        let Some(tls) = &mut self.tls else {
            return would_block(&self.tcp.read_to_end(&mut self.received));
        };
        loop {
            match tls.read_tls(&mut self.tcp) {
                Ok(1..) => {}
                ended => return would_block(&ended),
            }
            if tls.process_new_packets().is_err() || !would_block(&tls.reader().read_to_end(&mut self.received)) {
                return false;
            }
        }
    }

    /// Sends what the socket will take. True when nothing is left.
    pub fn flush(&mut self) -> io::Result<bool> {
        let result = self.write_unsent();
        if !would_block(&result) {
            return result.map(|()| true);
        }
        if self.unsent.len() > MAX_BACKLOG {
            return Err(io::Error::other("the peer has stopped reading"));
        }
        Ok(false)
    }

    /// Ends a flushed connection in good order. Dropping it instead looks like a cut.
    pub fn close(mut self) {
        if let Some(tls) = &mut self.tls {
            tls.send_close_notify();
            // The peer may have gone already.
            let _ = tls.write_tls(&mut self.tcp);
        }
    }

    fn write_unsent(&mut self) -> io::Result<()> {
        loop {
            while let Some(tls) = self.tls.as_mut().filter(|tls| tls.wants_write()) {
                tls.write_tls(&mut self.tcp)?;
            }
            let (bytes, _) = self.unsent.as_slices();
            let written = match &mut self.tls {
                _ if bytes.is_empty() => return Ok(()),
                Some(tls) => tls.writer().write(bytes)?,
                None => self.tcp.write(bytes)?,
            };
            if written == 0 {
                return Err(ErrorKind::WouldBlock.into());
            }
            self.unsent.drain(..written);
        }
    }
}

fn would_block<T>(result: &io::Result<T>) -> bool {
    matches!(result, Err(error) if error.kind() == ErrorKind::WouldBlock)
}
