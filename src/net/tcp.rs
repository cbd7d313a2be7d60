//! The life of a link over TCP: dialing, talking and closing.

use std::time::{Duration, Instant};

use mio::event::Event;
use tungstenite::protocol::frame::coding::CloseCode;

use super::dial::Dialer;
use super::link::{Emit, Fate, Link, LinkId, Outbox, Outgoing, Shared};
use super::talk::{Protocol, Talk};
use super::transport::{Flow, Transport};
use super::{Address, NetError, NetErrorKind, NetEvent, tls};

/// How long a closing link has to write its last bytes and see the peer go.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(3);
/// Buffers that grew for this many bytes are given back after [`TRIM_DELAY`] without the like.
const BULKY_BYTES: usize = 32 << 10;
const TRIM_DELAY: Duration = Duration::from_secs(2);
/// A server that keeps sending looks alive whether or not it reads.
const MAX_UNSENT_BYTES: usize = 32 << 20;

enum Stage {
    /// Not started, or over.
    Idle,
    Dialing(Dialer),
    Connected(Box<Transport>),
}

pub(super) struct TcpLink {
    id: LinkId,
    address: Address,
    stage: Stage,
    talk: Talk,
    /// Set until the link is open.
    open_by: Option<Instant>,
    /// Set once the link is closing. From then on it reports nothing.
    close_by: Option<Instant>,
    trim_at: Option<Instant>,
    is_reused: bool,
    has_written: bool,
}

impl TcpLink {
    /// A link that will send `outbox` first. It does nothing before [`Self::start`].
    pub fn new(id: LinkId, address: &Address, protocol: Protocol, outbox: Outbox) -> Self {
        Self {
            id,
            address: address.clone(),
            stage: Stage::Idle,
            talk: Talk { protocol, outbox, is_tls: address.is_tls(), is_open: false, has_heard: false },
            open_by: None,
            close_by: None,
            trim_at: None,
            is_reused: false,
            has_written: false,
        }
    }

    /// Starts on an idle connection, or dials a new one.
    pub fn start(&mut self, shared: &Shared, idle: Option<Box<Transport>>) {
        self.is_reused = idle.is_some();
        self.talk.is_open = self.is_reused;
        self.open_by = shared.open_deadline().filter(|_| !self.is_reused);
        self.stage = match idle {
            Some(transport) => Stage::Connected(transport),
            None => Stage::Dialing(Dialer::start(shared, self.id, self.address.endpoint())),
        };
    }

    fn step(&mut self, shared: &Shared, now: Instant, scratch: &mut [u8], emit: Emit) -> Result<Fate, NetError> {
        if let Stage::Dialing(dialer) = &mut self.stage
            && let Some(socket) = dialer.poll(shared, now)?
        {
            self.stage = Stage::Connected(Box::new(Transport::new(shared, socket, &self.address)?));
        }
        let flow = self.read(scratch, emit)?;
        if let Protocol::Http(exchange) = &self.talk.protocol
            && exchange.is_done()
        {
            emit(NetEvent::Response { status: exchange.status, body: &exchange.body });
            let is_clean = exchange.leaves_connection_usable() && self.talk.outbox.is_empty();
            return Ok(match std::mem::replace(&mut self.stage, Stage::Idle) {
                Stage::Connected(transport) if is_clean && flow == Flow::Open && !transport.has_backlog() => {
                    Fate::Reusable(transport)
                }
                _ => Fate::Over,
            });
        }
        if self.talk.is_finished() {
            self.close();
        }
        self.flush();
        if flow != Flow::Open {
            return Ok(Fate::Over);
        }
        if self.talk.is_open {
            self.open_by = None;
        } else if self.open_by.is_some_and(|deadline| now >= deadline) {
            return Err(shared.timed_out(&self.waiting_for()));
        }
        if matches!(self.talk.protocol, Protocol::WebSocket(_)) && self.talk.outbox.len() > MAX_UNSENT_BYTES {
            return Err(NetError::new(NetErrorKind::TooLarge, "the server has stopped reading: 32 MiB are unsent"));
        }
        self.trim_when_quiet(now);
        Ok(Fate::Alive)
    }

    fn read(&mut self, scratch: &mut [u8], emit: Emit) -> Result<Flow, NetError> {
        let Stage::Connected(transport) = &mut self.stage else {
            return Ok(Flow::Open);
        };
        let talk = &mut self.talk;
        // A closing link reads only to see the peer go: dropping a socket that has unread bytes
        // resets the connection, which can discard the last ones sent.
        let is_listening = self.close_by.is_none() || !talk.is_open;
        let mut heard = Ok(());
        let flow = transport.read(scratch, &mut |bytes| {
            if is_listening && heard.is_ok() && !talk.is_finished() {
                heard = talk.hear(bytes, emit);
            }
        });
        if transport.is_handshaking() {
            return match flow {
                Ok(Flow::Open) => flow,
                Err(error) if error.kind != NetErrorKind::Io => Err(error),
                _ => {
                    let message = format!("the server hung up during the TLS handshake; {}", tls::TRY_PLAIN);
                    Err(NetError::new(NetErrorKind::Tls, message))
                }
            };
        }
        if talk.has_heard || !talk.is_tls || flow.is_ok() {
            talk.notice_open(emit);
        }
        heard?;
        match flow {
            Ok(Flow::Open) => flow,
            // What happens to the socket after the peer's last word does not matter.
            _ if talk.is_finished() => Ok(Flow::Ended),
            Ok(ended) => talk.hear_end(ended, emit).map(|()| ended),
            Err(_) => flow,
        }
    }

    fn waiting_for(&self) -> String {
        match &self.stage {
            Stage::Dialing(dialer) => dialer.waiting_for().into(),
            Stage::Connected(transport) if transport.is_handshaking() => {
                format!("the TLS handshake; {}", tls::TRY_PLAIN)
            }
            _ => "the WebSocket upgrade".into(),
        }
    }

    fn trim_when_quiet(&mut self, now: Instant) {
        if self.talk.websocket().is_some_and(|socket| socket.take_peak_bytes() >= BULKY_BYTES) {
            self.trim_at = Some(now + TRIM_DELAY);
        }
        if self.talk.outbox.is_empty() && self.trim_at.take_if(|at| now >= *at).is_some() {
            self.talk.outbox = Outbox::new();
            if let Some(socket) = self.talk.websocket() {
                socket.trim();
            }
        }
    }

    /// A server may close an idle connection just as it is reused. The request then goes again
    /// on a new one, but only if that cannot make it take effect twice.
    fn retry(&mut self, shared: &Shared) -> bool {
        let Protocol::Http(exchange) = &mut self.talk.protocol else {
            return false;
        };
        let retries = self.is_reused
            && !self.talk.has_heard
            && (!self.has_written || exchange.is_safe_to_repeat())
            && exchange.restart(&mut self.talk.outbox).is_ok();
        if retries {
            self.start(shared, None);
        }
        retries
    }

    fn fail(&mut self, mut error: NetError, emit: Emit) -> Fate {
        let is_hang_up = matches!(error.kind, NetErrorKind::Io | NetErrorKind::Upgrade);
        if is_hang_up && !self.talk.has_heard && !self.talk.is_tls && !self.is_reused {
            error.message = format!("{}; {}", error.message, tls::TRY_TLS);
        }
        error.may_have_been_sent = self.has_written;
        let is_peers_fault = matches!(error.kind, NetErrorKind::Protocol | NetErrorKind::TooLarge);
        emit(NetEvent::Failed(error.at(self.address.endpoint())));
        // A WebSocket stays to tell the peer what it did wrong.
        if is_peers_fault && self.close() {
            return Fate::Alive;
        }
        Fate::Over
    }
}

impl Link for TcpLink {
    fn send(&mut self, message: Outgoing<'_>) {
        match &mut self.talk.protocol {
            _ if self.close_by.is_some() => {}
            Protocol::Stream => self.talk.outbox.extend(message.payload()),
            Protocol::WebSocket(socket) => socket.send(message, &mut self.talk.outbox),
            Protocol::Http(_) => {}
        }
    }

    fn unsent_bytes(&self) -> usize {
        match &self.talk.protocol {
            Protocol::WebSocket(socket) if !socket.is_open() => socket.held_bytes(),
            _ => self.talk.outbox.len(),
        }
    }

    fn close(&mut self) -> bool {
        let has_something_to_say = self.talk.is_open || self.unsent_bytes() > 0;
        if matches!(self.talk.protocol, Protocol::Http(_)) || !has_something_to_say {
            return false;
        }
        if self.close_by.is_none() {
            self.close_by = Some(Instant::now() + CLOSE_TIMEOUT);
            if let Protocol::WebSocket(socket) = &mut self.talk.protocol {
                socket.close(CloseCode::Normal, &mut self.talk.outbox);
            }
        }
        true
    }

    fn is_draining(&self) -> bool {
        self.close_by.is_some() && !matches!(&self.stage, Stage::Connected(transport) if transport.is_shut())
    }

    fn flush(&mut self) -> bool {
        let Stage::Connected(transport) = &mut self.stage else {
            return false;
        };
        let Talk { protocol, outbox, is_open, .. } = &mut self.talk;
        if outbox.len() >= BULKY_BYTES {
            self.trim_at = Some(Instant::now() + TRIM_DELAY);
        }
        let wrote = transport.write(outbox) > 0;
        self.has_written |= wrote;
        if let Protocol::WebSocket(socket) = protocol {
            socket.release(outbox);
        }
        if self.close_by.is_some() && *is_open && outbox.is_empty() && !transport.is_shut() {
            transport.shut();
            return wrote || transport.is_shut();
        }
        wrote
    }

    fn due(&self, now: Instant) -> Option<Instant> {
        let work = match &self.stage {
            Stage::Idle => None,
            Stage::Dialing(dialer) => dialer.due(),
            Stage::Connected(transport) => transport.has_work(&self.talk.outbox).then_some(now),
        };
        let trim = self.trim_at.filter(|_| self.talk.outbox.is_empty());
        [work, self.open_by, self.close_by, trim].into_iter().flatten().min()
    }

    fn note(&mut self, slot: usize, event: &Event) {
        match &mut self.stage {
            Stage::Idle => {}
            Stage::Dialing(dialer) => dialer.note(slot),
            Stage::Connected(transport) => transport.ready.note(event),
        }
    }

    fn advance(&mut self, shared: &Shared, now: Instant, scratch: &mut [u8], emit: Emit) -> Fate {
        if let Some(deadline) = self.close_by {
            return match self.step(shared, now, scratch, &mut |_| {}) {
                Ok(Fate::Alive) if now < deadline => Fate::Alive,
                _ => Fate::Over,
            };
        }
        match self.step(shared, now, scratch, emit) {
            Ok(fate) => fate,
            Err(_) if self.retry(shared) => Fate::Alive,
            Err(error) => self.fail(error, emit),
        }
    }
}
