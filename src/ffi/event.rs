//! The one event type of every handle.

use std::ptr::null;

use super::out::Zeroable;
use super::payload::tickwire_payload;
use super::text::tickwire_text;
use crate::ErrorKind;
use crate::value::{FieldChange, Kind};

/// What an event tells, and which of its members it uses. The others are zero, empty or NULL. Pass over a kind that
/// you do not know.
///
/// cbindgen:rename-all=None
#[derive(Clone, Copy)]
#[repr(u32)]
#[cfg_attr(not(all(feature = "asobi", feature = "freelay")), allow(dead_code))]
pub enum tickwire_event_kind {
    /// The request `id` ended. `failure` is NULL if it succeeded. `payload` is what the server sent (for an RPC that
    /// succeeded, its result), and `name` the type of the socket message that answered, if one did.
    TICKWIRE_EVENT_RESULT = 1,
    /// A message that answers no waiting request: `name` is its type, with `payload`.
    TICKWIRE_EVENT_MESSAGE = 2,
    /// The server has applied every input up to the seq in `number`, as of `tick`.
    TICKWIRE_EVENT_ACK = 3,
    /// The tokens changed. Save `text`, the refresh token: the one before it is spent. `name` is the player's id. Both
    /// are empty after signing out.
    TICKWIRE_EVENT_TOKENS = 4,
    /// The tokens no longer work, for the reason in `failure`, and have been dropped.
    TICKWIRE_EVENT_SIGN_IN_REQUIRED = 5,
    /// A connect succeeded, with the `name` and `payload` of the server's greeting. A reconnect does not repeat it.
    TICKWIRE_EVENT_CONNECTED = 6,
    /// The connection was lost to `failure`, and attempt `number` is about to be made.
    TICKWIRE_EVENT_RECONNECTING = 7,
    /// The connection is back, and so is the player, where the server allowed it.
    TICKWIRE_EVENT_RECONNECTED = 8,
    /// The server did not take the player back into the world or match: see `failure`. Its entities are removed.
    TICKWIRE_EVENT_REJOIN_FAILED = 9,
    /// The connection has ended for good. `failure` is NULL if the game asked for that.
    TICKWIRE_EVENT_DISCONNECTED = 10,
    /// The datagram plane is now in `state`, called `name`, for `reason`, which `text` explains.
    TICKWIRE_EVENT_PLANE = 11,
    /// World input now goes by UDP if `state` is 1, and by the WebSocket if it is 0. `text` says why.
    TICKWIRE_EVENT_INPUT_CARRIER = 12,
    /// `number` messages were dropped because the queue was full.
    TICKWIRE_EVENT_MESSAGES_DROPPED = 13,
    /// `number` inputs were refused for want of send budget.
    TICKWIRE_EVENT_INPUTS_REFUSED = 14,
    /// `number` frames or datagrams could not be used. `text` says what was wrong with the last.
    TICKWIRE_EVENT_MALFORMED = 15,
    /// The entity with the handle `id` and the server's id `name` came into view, with all its `fields`.
    TICKWIRE_EVENT_ENTITY_ADDED = 16,
    /// The entity `id`, `name` changed these `fields`. One that it has lost is of kind `TICKWIRE_KIND_ABSENT`.
    TICKWIRE_EVENT_ENTITY_UPDATED = 17,
    /// The entity `id`, `name` went out of view.
    TICKWIRE_EVENT_ENTITY_REMOVED = 18,
    /// Frames were merged, the newest with this `tick`.
    TICKWIRE_EVENT_TICK = 19,
    /// One `world.tick`, for a game that asked for raw ticks. The nodes of `payload` have the JSON wire's shape on
    /// either wire, and its raw bytes are those that came.
    TICKWIRE_EVENT_RAW_TICK = 20,
    /// While prediction is on: `fields` is the whole state of the player's own entity `id` as of `tick`, with the inputs
    /// up to the seq in `number` applied. `payload` is an array of the inputs since, oldest first. Before you send
    /// another, run your step on that state for each, and give the outcome to `tickwire_asobi_set_predicted`.
    TICKWIRE_EVENT_RECONCILE = 21,
    /// A line of the log in `text`, with the `tickwire_log` level in `state` and its word in `name`.
    TICKWIRE_EVENT_LOG = 24,
    /// The recording could not be written, for the reason in `failure`, and has stopped. The session goes on.
    TICKWIRE_EVENT_RECORDING_FAILED = 25,
    /// The replay has ended, and the view stays as it is. `failure` is NULL unless the file is cut short or damaged.
    TICKWIRE_EVENT_REPLAY_ENDED = 26,
    /// Freelay: the first connection to a broker is ready. Each later one gives `TICKWIRE_EVENT_RECONNECTED`.
    TICKWIRE_EVENT_OPENED = 32,
    /// Freelay: the broker was lost, for the reason in `text`. The client is trying again.
    TICKWIRE_EVENT_BROKER_LOST = 33,
    /// Freelay: an attempt to reach a broker failed, for the reason in `text`. The client goes on trying.
    TICKWIRE_EVENT_CONNECTION_FAILED = 34,
    /// Freelay: the client has stopped, for the `tickwire_close_reason` in `reason`, which `text` spells out.
    TICKWIRE_EVENT_CLOSED = 35,
    /// `number` reliable messages were discarded, or given up without an acknowledgement. If `id` is not 0, they are
    /// those that the peer of that connection had not acknowledged, and its `TICKWIRE_EVENT_CONNECTION_CLOSED` is next.
    TICKWIRE_EVENT_RELIABLE_DROPPED = 36,
    /// `number` unreliable messages were not sent: a newer one took their place, or the broker was away.
    TICKWIRE_EVENT_UNRELIABLE_DROPPED = 37,
    /// `number` messages are waiting for `outbound_limit`. It comes at most once a second.
    TICKWIRE_EVENT_OUTBOUND_THROTTLED = 38,
    /// Another client is online with this client's profile.
    TICKWIRE_EVENT_DUPLICATE_IDENTITY = 39,
    /// The messages of the channel `id` now arrive.
    TICKWIRE_EVENT_CHANNEL_JOINED = 40,
    /// The channel `id` has ended, for `reason` and `text`.
    TICKWIRE_EVENT_CHANNEL_LEFT = 41,
    /// The peer with the id `name` and the 32-byte public key `text` became a member of the channel `id`.
    TICKWIRE_EVENT_PEER_JOINED = 42,
    /// The peer `name`, `text` is no longer a member of the channel `id`.
    TICKWIRE_EVENT_PEER_LEFT = 43,
    /// The peer `name`, `text`, who need not be a member, signed this `payload` in the channel `id`.
    TICKWIRE_EVENT_CHANNEL_MESSAGE = 44,
    /// The peer `name`, `text` asks for the connection `id`. Accept or reject it, unless `auto_accept_peers` has.
    TICKWIRE_EVENT_CONNECTION_REQUESTED = 45,
    /// The connection `id` with the peer `name`, `text` can carry messages.
    TICKWIRE_EVENT_CONNECTION_READY = 46,
    /// The peer `name`, `text` sent this `payload` on the connection `id`.
    TICKWIRE_EVENT_CONNECTION_MESSAGE = 47,
    /// One end of the connection `id` is without its broker, and there is no direct link. Reliable messages wait.
    TICKWIRE_EVENT_CONNECTION_INTERRUPTED = 48,
    /// The connection `id` has a way to its peer again.
    TICKWIRE_EVENT_CONNECTION_RESUMED = 49,
    /// The connection `id` with the peer `name` has ended, or never became ready, for `reason` and `text`. `number` is
    /// the peer's own reason, if it closed or rejected it.
    TICKWIRE_EVENT_CONNECTION_CLOSED = 50,
    /// The peer `name` sent something on the channel or connection `id` that is not a Variant: `text` says why.
    /// `payload` has only the raw bytes. Usually the two ends disagree about `raw_payloads`.
    TICKWIRE_EVENT_UNDECODABLE = 51,
    /// The connection `id` now goes by the `tickwire_transport` in `state`, whose `name` is "rtc" or "relay". `text` says
    /// how it went direct, or why it fell back.
    TICKWIRE_EVENT_TRANSPORT_CHANGED = 52,
    /// The connection `id` did not go direct, for the reason in `text`, and carries on by the relay. Unless WebRTC is
    /// off at either end, more attempts follow, of which only a success is reported.
    TICKWIRE_EVENT_UPGRADE_FAILED = 53,
}

/// Why a request or a connection failed. It is lent with its event.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickwire_failure {
    /// The class of the failure. `TICKWIRE_ERROR_REFUSED` means that the peer answered.
    pub error: ErrorKind,
    /// The HTTP status, or 0.
    pub status: u32,
    /// The server's code, such as "auth.invalid_credentials", or the library's, such as "timeout".
    pub code: tickwire_text,
    /// The cause, for a developer to read.
    pub message: tickwire_text,
    /// The server's details, which may have no nodes.
    pub details: tickwire_payload,
}

/// One field of an entity, lent until the next poll.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickwire_field {
    /// An index into the batch's `field_names`, which keeps its meaning for the handle's life.
    pub name: u32,
    /// Which of the other members hold the value.
    pub kind: Kind,
    /// A float, or an integer as a double.
    pub number: f64,
    /// An integer, or a boolean as 0 or 1.
    pub integer: i64,
    /// A text.
    pub text: tickwire_text,
    /// An array or an object.
    pub nested: *const tickwire_payload,
}

/// One thing that happened since the last poll, lent until the next with all that it points to. Its kind says what
/// each member means.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickwire_event {
    /// What happened.
    pub kind: tickwire_event_kind,
    /// A request, an entity, a channel or a connection.
    pub id: u32,
    /// A state.
    pub state: u32,
    /// The reason for it.
    pub reason: u32,
    /// The world's clock.
    pub tick: u64,
    /// A count or a sequence number.
    pub number: u64,
    /// A type or an id.
    pub name: tickwire_text,
    /// A text.
    pub text: tickwire_text,
    /// A value.
    pub payload: *const tickwire_payload,
    /// What went wrong.
    pub failure: *const tickwire_failure,
    /// An entity's fields.
    pub fields: *const tickwire_field,
    /// How many.
    pub field_count: usize,
}

impl tickwire_event {
    #[inline]
    pub(super) fn new(kind: tickwire_event_kind) -> Self {
        let (id, state, reason, tick, number, name, text, field_count) = Default::default();
        Self {
            kind,
            id,
            state,
            reason,
            tick,
            number,
            name,
            text,
            payload: null(),
            failure: null(),
            fields: null(),
            field_count,
        }
    }
}

/// What one poll gives. All of it is lent until the next poll.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickwire_batch {
    /// Messages in the order they came, then the net entity changes, then ticks.
    pub events: *const tickwire_event,
    /// How many.
    pub event_count: usize,
    /// The name of every entity field so far. The list only grows.
    pub field_names: *const tickwire_text,
    /// How many.
    pub field_name_count: usize,
    /// Every field that the updated events list, in one array. An entity's are together.
    pub changes: *const FieldChange,
    /// How many.
    pub change_count: usize,
}

unsafe impl Zeroable for tickwire_batch {}
