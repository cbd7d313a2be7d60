//! What the game's thread and the I/O loop hand each other. Its lock is held only to move things.

use std::mem;
use std::ops::Range;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant, SystemTime};

use super::inbox::{Arrival, Inbox, Spare};
use crate::diagnostics::RoundTrip;
use crate::freelay::{Backlog, ChannelId, ClientState, ConnectionId, Engine, Event, Now, PeerId, Route, Stats};
use crate::freelay::{ConnectionStatus, IceServer, Sending};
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
    Upgrade(ConnectionId),
    EnableRtc(ConnectionId, bool),
    SetIceServers(ConnectionId, Arc<[IceServer]>),
    Send { route: Route, bytes: Range<usize>, how: Sending },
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
    connections: Vec<ConnectionStatus>,
}

impl Snapshot {
    pub fn connection(&self, id: ConnectionId) -> Option<&ConnectionStatus> {
        self.connections.binary_search_by_key(&id, |status| status.id).ok().map(|index| &self.connections[index])
    }
}

pub(super) struct Mailbox {
    commands: Commands,
    /// The messages among the commands, but for those that their connections count as unacknowledged.
    posted: Backlog,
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

    pub fn post_message(&mut self, route: Route, payload: &[u8], how: Sending, acknowledged: bool) -> bool {
        if !acknowledged {
            self.posted = self.posted + Backlog { messages: 1, bytes: payload.len() };
        }
        let start = self.commands.bytes.len();
        self.commands.bytes.extend_from_slice(payload);
        self.post(Command::Send { route, bytes: start..start + payload.len(), how })
    }

    /// What waits here and in the engine.
    pub fn backlog(&self) -> Backlog {
        self.snapshot.backlog + self.posted
    }

    /// The engine's state as of its last turn.
    pub fn snapshot(&self) -> &Snapshot {
        &self.snapshot
    }

    pub fn is_full(&self) -> bool {
        self.inbox.is_full()
    }

    /// Swaps the commands for an empty list. They go on counting as backlog.
    pub fn take_commands(&mut self, empty: &mut Commands) {
        self.snapshot.backlog = self.snapshot.backlog + mem::take(&mut self.posted);
        mem::swap(&mut self.commands, empty);
    }

    /// Takes the loop's news, and gives it payloads to reuse.
    pub fn publish(&mut self, events: &mut Vec<Arrival>, spare: &mut Spare, engine: &Engine) {
        events.drain(..).for_each(|arrival| self.inbox.push(arrival));
        spare.take_from(&mut self.spare);
        let snapshot = &mut self.snapshot;
        (snapshot.state, snapshot.stats, snapshot.backlog) = (engine.state(), engine.stats(), engine.backlog());
        snapshot.round_trip = engine.round_trip();
        snapshot.connections.clear();
        snapshot.connections.extend(engine.connections());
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
        snapshot.connections.clone_from(&self.snapshot.connections);
    }
}

pub(super) struct Shared {
    mailbox: Mutex<Mailbox>,
    start: Instant,
}

impl Shared {
    pub fn new(max_queued_bytes: usize) -> Self {
        let (commands, posted, spare, snapshot) = Default::default();
        let mailbox = Mailbox { commands, posted, inbox: Inbox::new(max_queued_bytes), spare, snapshot };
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
