//! What the game's thread and the I/O loop hand each other. Its lock is held only to move things.

use std::mem;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use super::inbox::{Inbox, Spare};
use crate::diagnostics::RoundTrip;
use crate::freelay::{Backlog, ChannelId, ClientState, ConnectionId, Engine, Event, Now, PeerId, Route, Stats};
use crate::value::Payload;

pub(super) enum Command {
    Open,
    Close,
    Join(ChannelId, String),
    Leave(ChannelId),
    Connect(ConnectionId, PeerId),
    Accept(ConnectionId),
    Reject(ConnectionId),
    CloseConnection(ConnectionId),
    Mute(PeerId, bool),
    Send { route: Route, bytes: Range<usize>, reliable: bool },
}

/// Commands in order, with their messages' bytes side by side.
#[derive(Default)]
pub(super) struct Commands {
    pub list: Vec<Command>,
    pub bytes: Vec<u8>,
}

/// The engine's state that no event carries.
#[derive(Default)]
pub(super) struct Snapshot {
    pub state: ClientState,
    pub stats: Stats,
    pub backlog: Backlog,
    pub round_trip: RoundTrip,
    /// What the messages that waited for the poll took.
    pub queued_bytes: usize,
    /// In the order of the ids.
    pub last_received: Vec<(ConnectionId, Duration)>,
}

pub(super) struct Mailbox {
    commands: Commands,
    inbox: Inbox,
    spare: Spare,
    snapshot: Snapshot,
}

impl Mailbox {
    /// Adds a command, and says whether the loop must be woken for it.
    pub fn post(&mut self, command: Command) -> bool {
        self.commands.list.push(command);
        self.commands.list.len() == 1
    }

    pub fn post_message(&mut self, route: Route, payload: &[u8], reliable: bool) -> bool {
        let start = self.commands.bytes.len();
        self.commands.bytes.extend_from_slice(payload);
        self.post(Command::Send { route, bytes: start..start + payload.len(), reliable })
    }

    /// What waits here and in the engine.
    pub fn backlog(&self) -> Backlog {
        let Backlog { messages, bytes } = self.snapshot.backlog;
        Backlog { messages: messages + self.commands.list.len(), bytes: bytes + self.commands.bytes.len() }
    }

    /// Swaps the commands for an empty list. They go on counting as backlog.
    pub fn take_commands(&mut self, empty: &mut Commands) {
        self.snapshot.backlog = self.backlog();
        mem::swap(&mut self.commands, empty);
    }

    /// Takes the loop's news, and gives it payloads to reuse.
    pub fn publish(&mut self, events: &mut Vec<(Event, Payload)>, spare: &mut Spare, engine: &Engine) {
        events.drain(..).for_each(|(event, payload)| self.inbox.push(event, payload));
        spare.take_from(&mut self.spare);
        let snapshot = &mut self.snapshot;
        (snapshot.state, snapshot.stats, snapshot.backlog) = (engine.state(), engine.stats(), engine.backlog());
        snapshot.round_trip = engine.round_trip();
        snapshot.last_received.clear();
        snapshot.last_received.extend(engine.last_received());
    }

    pub fn has_events(&self) -> bool {
        !self.inbox.is_empty()
    }

    /// Gives the game the news in place of an empty list, and takes its used payloads.
    pub fn collect(&mut self, empty: &mut Vec<(Event, Payload)>, spare: &mut Spare, snapshot: &mut Snapshot) {
        (snapshot.round_trip, snapshot.queued_bytes) = (self.snapshot.round_trip, self.inbox.message_bytes);
        self.inbox.take(empty);
        self.spare.take_from(spare);
        (snapshot.state, snapshot.stats, snapshot.backlog) = (self.snapshot.state, self.snapshot.stats, self.backlog());
        snapshot.last_received.clone_from(&self.snapshot.last_received);
    }
}

pub(super) struct Shared {
    mailbox: Mutex<Mailbox>,
    start: Instant,
}

impl Shared {
    pub fn new(max_queued_bytes: usize) -> Self {
        let (commands, spare, snapshot) = Default::default();
        let mailbox = Mailbox { commands, inbox: Inbox::new(max_queued_bytes), spare, snapshot };
        Self { mailbox: Mutex::new(mailbox), start: Instant::now() }
    }

    /// A panic is reported by the runner, so poison adds nothing.
    pub fn mailbox(&self) -> MutexGuard<'_, Mailbox> {
        self.mailbox.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn elapsed(&self) -> Duration {
        self.start.elapsed()
    }

    pub fn now(&self) -> Now {
        let unix = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Now { elapsed: self.elapsed(), unix_ms: unix.as_millis() as u64 }
    }
}
