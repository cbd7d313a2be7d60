//! The `tickwire_freelay` handle: its life, its channels and connections, and its poll.

mod config;
mod diagnostics;
mod direct;
mod events;
mod profile;
mod view;

use std::ffi::c_char;
use std::time::Duration;

use bumpalo::Bump;

pub use self::{config::*, diagnostics::*, direct::*, profile::*, view::*};
use super::event::tickwire_batch;
use super::guard::{self, Guarded, Handle, guard};
use super::out::{optional_out, out};
use super::payload::tickwire_payload;
use super::sized::read_sized;
use super::text::{null, text, tickwire_text};
use crate::freelay::{ChannelId, ConnectionId, PeerId, Route, Sending};
use crate::value::Payload;
use crate::{Error, ErrorKind, FreelayClient, Result};

/// A player in a serverless game. The caller owns it, from create to destroy.
pub struct tickwire_freelay(Guarded<FreelayState>);

pub(super) struct FreelayState {
    client: FreelayClient,
    /// Holds what is lent until the next poll.
    arena: Bump,
    argument: Payload,
}

impl Handle for tickwire_freelay {
    type State = FreelayState;

    fn new(guarded: Guarded<FreelayState>) -> Self {
        Self(guarded)
    }

    fn guarded(&mut self) -> &mut Guarded<FreelayState> {
        &mut self.0
    }
}

unsafe fn peer_id(ptr: *const c_char, len: usize) -> Result<PeerId> {
    unsafe { text(ptr, len, "peer_id") }?.parse()
}

/// Makes a client, which contacts nobody until it is opened. On failure `*client` is NULL, and the cause is written to
/// `error`, which may be NULL, as a NUL-terminated text of at most `error_size` bytes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_freelay_create(
    config: *const tickwire_freelay_config,
    client: *mut *mut tickwire_freelay,
    error: *mut c_char,
    error_size: usize,
) -> i32 {
    let make = || {
        let client = FreelayClient::new(unsafe { read_sized(config, "config")?.convert() }?)?;
        Ok(FreelayState { client, arena: Bump::new(), argument: Payload::default() })
    };
    unsafe { guard::report(error, error_size, || guard::create(client, make)) }
}

/// Signs off if the link allows, and frees the client with all that it has lent. It returns within 100 ms, and does
/// nothing for NULL. To be sure that a long backlog goes out, close first and poll until `TICKWIRE_EVENT_CLOSED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_freelay_destroy(client: *mut tickwire_freelay) {
    unsafe { guard::destroy(client) }
}

/// The message of the last call that failed. It is lent until the next one fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_freelay_last_error(client: *mut tickwire_freelay) -> tickwire_text {
    unsafe { guard::last_error(client) }
}

/// Gives what has happened since the last poll, and ends the loan of all that earlier calls lent. Call it each frame.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_freelay_poll(client: *mut tickwire_freelay, batch: *mut tickwire_batch) -> i32 {
    let batch = unsafe { out(batch, "batch") };
    let poll = |FreelayState { client, arena, .. }: &mut FreelayState| {
        let batch = batch?;
        arena.reset();
        let events = client.poll()?.iter().map(|(event, payload)| events::convert(event, payload, arena));
        let events = arena.alloc_slice_fill_iter(events);
        (batch.events, batch.event_count) = (events.as_ptr(), events.len());
        Ok(())
    };
    unsafe { guard(client, poll) }
}

/// Blocks until the next poll has something to give, for a program that has no frames. If `timeout_ms`, where it is not
/// 0, passes first, the call gives `TICKWIRE_ERROR_TIMEOUT`. The current batch stays as it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_freelay_wait(client: *mut tickwire_freelay, timeout_ms: u32) -> i32 {
    let limit = if timeout_ms == 0 { Duration::MAX } else { Duration::from_millis(timeout_ms.into()) };
    let late = || Error::new(ErrorKind::Timeout, "nothing happened during the wait");
    unsafe { guard(client, |state| state.client.wait(limit)?.then_some(()).ok_or_else(late)) }
}

/// Starts connecting, and reconnects for as long as some broker has not refused for good.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_freelay_open(client: *mut tickwire_freelay) -> i32 {
    unsafe { guard(client, |state| state.client.open()) }
}

/// Ends every connection and channel, sends what is queued for up to 5 s, and signs off. It can be opened again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_freelay_close(client: *mut tickwire_freelay) -> i32 {
    unsafe { guard(client, |state| state.client.close()) }
}

/// Joins a public channel, now or once the client is connected, and gives its id. Joining it again gives the same id.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_freelay_join(
    client: *mut tickwire_freelay,
    name: *const c_char,
    name_len: usize,
    channel: *mut u32,
) -> i32 {
    let channel = unsafe { out(channel, "channel") };
    let join = |state: &mut FreelayState| {
        let channel = channel?;
        state.client.join(unsafe { text(name, name_len, "name") }?).map(|id| *channel = id.0)
    };
    unsafe { guard(client, join) }
}

/// Leaves a channel. What was sent to it still goes out.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_freelay_leave(client: *mut tickwire_freelay, channel: u32) -> i32 {
    unsafe { guard(client, |state| state.client.leave(ChannelId(channel))) }
}

/// Asks a peer for a private session, or finds the one that is ready or under way. A new one ends in
/// `TICKWIRE_EVENT_CONNECTION_READY` or `TICKWIRE_EVENT_CONNECTION_CLOSED`. `connection` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_freelay_connect_peer(
    client: *mut tickwire_freelay,
    peer_id: *const c_char,
    peer_id_len: usize,
    connection: *mut u32,
) -> i32 {
    let connection = unsafe { optional_out(connection) };
    let connect = |state: &mut FreelayState| {
        let id = state.client.connect_peer(unsafe { self::peer_id(peer_id, peer_id_len) }?)?;
        connection.into_iter().for_each(|connection| *connection = id.0);
        Ok(())
    };
    unsafe { guard(client, connect) }
}

/// Accepts a request. Once it has timed out, the id is stale.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_freelay_accept(client: *mut tickwire_freelay, connection: u32) -> i32 {
    unsafe { guard(client, |state| state.client.accept(ConnectionId(connection))) }
}

/// Rejects a request.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_freelay_reject(client: *mut tickwire_freelay, connection: u32) -> i32 {
    unsafe { guard(client, |state| state.client.reject(ConnectionId(connection))) }
}

/// Closes a connection, after what was sent on it. Its id is stale at once. `TICKWIRE_EVENT_CONNECTION_CLOSED` comes when
/// a Tickwire peer has acknowledged everything, or nothing more for 20 s.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_freelay_close_connection(client: *mut tickwire_freelay, connection: u32) -> i32 {
    unsafe { guard(client, |state| state.client.close_connection(ConnectionId(connection))) }
}

/// Sends to a channel or a ready connection. Give `payload` as nodes, or as `raw` bytes, which must be a Godot Variant
/// unless `raw_payloads` is set. Success means taken, not delivered: what cannot be sent later is counted in
/// `TICKWIRE_EVENT_RELIABLE_DROPPED`. `TICKWIRE_ERROR_RATE_LIMITED` means that too much is waiting: try again later.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_freelay_send(
    client: *mut tickwire_freelay,
    channel_or_connection: u32,
    payload: *const tickwire_payload,
    reliable: bool,
) -> i32 {
    unsafe {
        guard(client, |state| send(state, state.client.view().route(channel_or_connection)?, payload, reliable.into()))
    }
}

/// Sends reliably on a connection, through the broker even if it is direct. A Tickwire peer gets it in order with the
/// other reliable messages, and so by the direct link while the broker is away.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_freelay_send_relay(
    client: *mut tickwire_freelay,
    connection: u32,
    payload: *const tickwire_payload,
) -> i32 {
    unsafe {
        guard(client, |state| {
            send(state, Route::Connection(ConnectionId(connection)), payload, Sending::ReliableByRelay)
        })
    }
}

unsafe fn send(state: &mut FreelayState, route: Route, payload: *const tickwire_payload, how: Sending) -> Result<()> {
    let payload = unsafe { payload.as_ref() }.ok_or_else(|| null("payload"))?;
    match unsafe { payload.load_nodes(&mut state.argument) }? {
        true => state.client.send(route, state.argument.root(), how),
        false => state.client.send_bytes(route, unsafe { payload.raw.bytes("payload.raw") }?, how),
    }
}

/// Drops, or stops dropping, a peer's messages and requests. It still counts as a member.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_freelay_mute_peer(
    client: *mut tickwire_freelay,
    peer_id: *const c_char,
    peer_id_len: usize,
    muted: bool,
) -> i32 {
    unsafe { guard(client, |state| state.client.set_muted(self::peer_id(peer_id, peer_id_len)?, muted)) }
}

/// Keeps a value of your own for a peer, given as nodes, or with NULL forgets it. It is never sent.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_freelay_set_peer_meta(
    client: *mut tickwire_freelay,
    peer_id: *const c_char,
    peer_id_len: usize,
    meta: *const tickwire_payload,
) -> i32 {
    let set = |state: &mut FreelayState| unsafe {
        let peer = self::peer_id(peer_id, peer_id_len)?;
        state.argument.clear();
        if meta.as_ref().map(|meta| meta.load_nodes(&mut state.argument)).transpose()? == Some(false) {
            return Err(Error::argument("meta has no nodes; give NULL to forget it"));
        }
        state.client.set_peer_meta(peer, state.argument.root());
        Ok(())
    };
    unsafe { guard(client, set) }
}
