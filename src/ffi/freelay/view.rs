//! Reading a Freelay client, its channels and its connections, as of the last poll and your own calls since.

use std::ffi::c_char;

use super::{FreelayState, tickwire_freelay};
use crate::SessionState;
use crate::ffi::guard::guard;
use crate::ffi::out::{Zeroable, optional_out, out};
use crate::ffi::payload::tickwire_payload;
use crate::ffi::sized::write_sized;
use crate::ffi::text::tickwire_text;
use crate::freelay::{ChannelId, ClientState, ConnectionId, PeerId, PeerKind, Transport};

/// A Freelay peer.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickwire_peer {
    /// Its 26-character id, NUL-terminated.
    pub peer_id: [c_char; 32],
    /// Its Ed25519 key.
    pub public_key: [u8; 32],
}

unsafe impl Zeroable for tickwire_peer {}

impl tickwire_peer {
    pub(super) fn new(id: PeerId, public_key: [u8; 32]) -> Self {
        let ascii = id.to_ascii();
        Self { peer_id: std::array::from_fn(|index| ascii.get(index).map_or(0, |&byte| byte as c_char)), public_key }
    }
}

/// A Freelay client's state.
#[repr(C)]
pub struct tickwire_freelay_status {
    /// `sizeof(tickwire_freelay_status)`, which the caller sets.
    pub size: u32,
    /// How far it is with its broker.
    pub state: ClientState,
    /// This client, as others know it.
    pub me: tickwire_peer,
    /// The time of the last poll, since the client was made.
    pub now_msec: u64,
    /// Messages that wait to be published.
    pub queued_messages: u64,
    /// Their size.
    pub queued_bytes: u64,
}

/// Fills in the client's state as of the last poll.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_freelay_get_status(
    client: *mut tickwire_freelay,
    status: *mut tickwire_freelay_status,
) -> i32 {
    let read = |state: &mut FreelayState| {
        let view = state.client.view();
        let (me, backlog) = (view.me(), view.backlog());
        let filled = tickwire_freelay_status {
            size: 0,
            state: view.state(),
            me: tickwire_peer::new(me.id, me.public_key),
            now_msec: view.now().as_millis() as u64,
            queued_messages: backlog.messages as u64,
            queued_bytes: backlog.bytes as u64,
        };
        unsafe { write_sized(status, &filled, "status") }
    };
    unsafe { guard(client, read) }
}

/// A channel that the client is in.
#[repr(C)]
pub struct tickwire_channel_info {
    /// `sizeof(tickwire_channel_info)`, which the caller sets.
    pub size: u32,
    /// Whether its messages arrive yet.
    pub joined: bool,
    /// The name that it was joined by, lent until the next poll.
    pub name: tickwire_text,
    /// The other members in the order they came, lent until the next poll.
    pub peers: *const tickwire_peer,
    /// How many.
    pub peer_count: usize,
}

/// Fills in a channel's state and members.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_freelay_channel_info(
    client: *mut tickwire_freelay,
    channel: u32,
    info: *mut tickwire_channel_info,
) -> i32 {
    let read = |FreelayState { client, arena, .. }: &mut FreelayState| {
        let channel = client.view().channel(ChannelId(channel))?;
        let peers =
            arena.alloc_slice_fill_iter(channel.peers.iter().map(|it| tickwire_peer::new(it.id, it.public_key)));
        let (joined, name) = (channel.joined, (&*arena.alloc_str(&channel.name)).into());
        let filled = tickwire_channel_info { size: 0, joined, name, peers: peers.as_ptr(), peer_count: peers.len() };
        unsafe { write_sized(info, &filled, "info") }
    };
    unsafe { guard(client, read) }
}

/// A private session, or a request for one.
#[repr(C)]
pub struct tickwire_connection_info {
    /// `sizeof(tickwire_connection_info)`, which the caller sets.
    pub size: u32,
    /// How far it is.
    pub state: SessionState,
    /// The other end. Its key is zeroes until it has signed something.
    pub peer: tickwire_peer,
    /// The last sign of life from it, keepalives included, on the clock of the status's `now_msec`. 0 until ready.
    pub last_received_msec: u64,
    /// What carries its messages.
    pub transport: Transport,
    /// What the other end is. It is known when the connection is ready, unless the broker lost the announcement: then it
    /// turns from Godot to Tickwire a moment later.
    pub peer_kind: PeerKind,
    /// How many of your reliable messages a Tickwire peer has yet to acknowledge.
    pub unacknowledged: u64,
    /// Whether it may go direct.
    pub rtc_enabled: bool,
}

/// Fills in a connection's state.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_freelay_connection_info(
    client: *mut tickwire_freelay,
    connection: u32,
    info: *mut tickwire_connection_info,
) -> i32 {
    let read = |state: &mut FreelayState| {
        let connection = state.client.view().connection(ConnectionId(connection))?;
        let filled = tickwire_connection_info {
            size: 0,
            state: connection.state,
            peer: tickwire_peer::new(connection.peer_id, connection.public_key.unwrap_or_default()),
            last_received_msec: connection.last_received.as_millis() as u64,
            transport: connection.transport,
            peer_kind: connection.peer_kind,
            unacknowledged: connection.unacknowledged.messages as u64,
            rtc_enabled: connection.rtc_enabled,
        };
        unsafe { write_sized(info, &filled, "info") }
    };
    unsafe { guard(client, read) }
}

/// Gives the id of the connection with a peer, or 0 if there is none. Of several it is the newest that is ready.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_freelay_get_connection(
    client: *mut tickwire_freelay,
    peer_id: *const c_char,
    peer_id_len: usize,
    connection: *mut u32,
) -> i32 {
    let connection = unsafe { out(connection, "connection") };
    let find = |state: &mut FreelayState| {
        let peer = unsafe { super::peer_id(peer_id, peer_id_len) }?;
        *connection? = state.client.view().connection_with(peer).map_or(0, |found| found.id.0);
        Ok(())
    };
    unsafe { guard(client, find) }
}

/// Tells whether you have muted a peer, and lends what you have kept for it until the next poll, or gives NULL. Either
/// out-parameter may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_freelay_peer_info(
    client: *mut tickwire_freelay,
    peer_id: *const c_char,
    peer_id_len: usize,
    muted: *mut bool,
    meta: *mut *const tickwire_payload,
) -> i32 {
    let (muted, meta) = unsafe { (optional_out(muted), optional_out(meta)) };
    let read = |FreelayState { client, arena, .. }: &mut FreelayState| {
        let (peer, view) = (unsafe { super::peer_id(peer_id, peer_id_len) }?, client.view());
        muted.into_iter().for_each(|muted| *muted = view.is_muted(peer));
        if let Some((meta, kept)) = meta.zip(view.peer_meta(peer)) {
            let (nodes, data) = (arena.alloc_slice_copy(kept.nodes()), &*arena.alloc_slice_copy(kept.data()));
            *meta = arena.alloc(tickwire_payload { nodes: nodes.as_ptr(), data: data.into(), ..kept.into() });
        }
        Ok(())
    };
    unsafe { guard(client, read) }
}

unsafe impl Zeroable for bool {}
