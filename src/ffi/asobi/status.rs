//! Reading a client's state.

use super::{AsobiState, tickwire_asobi};
use crate::asobi::{ConnectionState, PlaneReason, PlaneState};
use crate::ffi::guard::guard;
use crate::ffi::sized::write_sized;
use crate::ffi::text::tickwire_text;

/// A client's state.
#[repr(C)]
pub struct tickwire_asobi_status {
    /// `sizeof(tickwire_asobi_status)`, which the caller sets.
    pub size: u32,
    /// The WebSocket session.
    pub connection: ConnectionState,
    /// The datagram plane.
    pub plane: PlaneState,
    /// Why the plane is off or degraded.
    pub plane_reason: PlaneReason,
    /// The plane's state as a word. The text is static.
    pub plane_name: tickwire_text,
    /// The reason as a sentence, with what to change. The text is static.
    pub plane_explanation: tickwire_text,
    /// Whether the server granted the binary wire.
    pub binary_wire: bool,
    /// Whether the player is in a world.
    pub in_world: bool,
    /// Whether the player is in a match.
    pub in_match: bool,
    /// Whether world input goes by UDP.
    pub udp_input: bool,
    /// Whether the client plays a recording, and so takes no requests.
    pub replaying: bool,
}

/// Fills in the client's state as of the last poll.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_get_status(
    client: *mut tickwire_asobi,
    status: *mut tickwire_asobi_status,
) -> i32 {
    let read = |state: &mut AsobiState| {
        let own = state.client.batch().status;
        let filled = tickwire_asobi_status {
            size: 0,
            connection: own.connection,
            plane: own.plane,
            plane_reason: own.plane_reason,
            plane_name: own.plane.name().into(),
            plane_explanation: own.plane_reason.describe().into(),
            binary_wire: own.binary_wire,
            in_world: own.in_world,
            in_match: own.in_match,
            udp_input: own.udp_input,
            replaying: own.replaying,
        };
        unsafe { write_sized(status, &filled, "status") }
    };
    unsafe { guard(client, read) }
}
