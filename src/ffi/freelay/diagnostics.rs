//! The debugging tools of a `tickwire_freelay`.

use super::tickwire_freelay;
use crate::Statistics;
use crate::ffi::diagnostics::{link_conditions, log_level, tickwire_link_conditions};
use crate::ffi::guard::guard;
use crate::ffi::sized::write_sized;

/// Fills in the client's statistics as of the last poll.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_freelay_get_stats(client: *mut tickwire_freelay, stats: *mut Statistics) -> i32 {
    unsafe { guard(client, |state| write_sized(stats, state.client.view().stats(), "stats")) }
}

/// Sets the `tickwire_log` level up to which lines come as `TICKWIRE_EVENT_LOG`. A new client logs nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_freelay_set_log_level(client: *mut tickwire_freelay, level: u32) -> i32 {
    unsafe { guard(client, |state| log_level(level).map(|level| state.client.set_log_level(level))) }
}

/// Puts all of the client's traffic through a simulated bad link, or changes that link. NULL turns it off, and
/// delivers what it holds.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_freelay_simulate_link(
    client: *mut tickwire_freelay,
    conditions: *const tickwire_link_conditions,
) -> i32 {
    unsafe { guard(client, |state| state.client.simulate_link(link_conditions(conditions)?)) }
}
