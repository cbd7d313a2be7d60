//! A connection's upgrade to WebRTC.

use super::{FreelayState, tickwire_freelay};
use crate::Result;
use crate::ffi::guard::guard;
use crate::ffi::text::{array, tickwire_text};
use crate::freelay::{ConnectionId, IceServer};

/// A STUN or TURN server. Its texts are copied.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickwire_ice_server {
    /// "stun:host" or "turn:host", with a ":port" if it is not 3478.
    pub url: tickwire_text,
    /// The user name for a TURN server.
    pub username: tickwire_text,
    /// Its password.
    pub credential: tickwire_text,
}

pub(super) unsafe fn ice_servers(
    servers: *const tickwire_ice_server,
    count: usize,
    name: &'static str,
) -> Result<Vec<IceServer>> {
    let convert = |server: &tickwire_ice_server| {
        let [url, username, credential] =
            [server.url, server.username, server.credential].map(|text| unsafe { text.str(name) }.map(String::from));
        Ok(IceServer { url: url?, username: username?, credential: credential?.into() })
    };
    unsafe { array(servers, count, name) }?.iter().map(convert).collect()
}

/// Asks for a direct WebRTC link, now or once the connection is ready, and for a new one whenever it is lost. One end's
/// call is enough. Unless the connection is direct already, `TICKWIRE_EVENT_TRANSPORT_CHANGED` or
/// `TICKWIRE_EVENT_UPGRADE_FAILED` follows.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_freelay_upgrade_to_rtc(client: *mut tickwire_freelay, connection: u32) -> i32 {
    unsafe { guard(client, |state| state.client.upgrade_to_rtc(ConnectionId(connection))) }
}

/// Allows or forbids WebRTC on one connection, whatever the client's `no_rtc`. Forbidding it ends the direct link.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_freelay_set_rtc_enabled(
    client: *mut tickwire_freelay,
    connection: u32,
    enabled: bool,
) -> i32 {
    unsafe { guard(client, |state| state.client.set_rtc_enabled(ConnectionId(connection), enabled)) }
}

/// Names the STUN and TURN servers for a connection's next attempts, in place of the client's `ice_servers`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_freelay_set_rtc_ice_servers(
    client: *mut tickwire_freelay,
    connection: u32,
    servers: *const tickwire_ice_server,
    server_count: usize,
) -> i32 {
    let set = |state: &mut FreelayState| {
        let servers = unsafe { ice_servers(servers, server_count, "servers") }?;
        state.client.set_rtc_ice_servers(ConnectionId(connection), &servers)
    };
    unsafe { guard(client, set) }
}
