//! Requests, the connection and input.

use std::ffi::c_char;
use std::time::Duration;

use super::{AsobiState, events, tickwire_asobi};
use crate::Result;
use crate::asobi::{InputKind, RequestId};
use crate::ffi::event::tickwire_event;
use crate::ffi::guard::guard;
use crate::ffi::out::{optional_out, out};
use crate::ffi::payload::{json_argument, tickwire_payload};
use crate::ffi::text::{array, text, tickwire_text};

/// Runs a call that starts a request, and gives the request's id if there is somewhere to put it.
unsafe fn start(
    client: *mut tickwire_asobi,
    request: *mut u32,
    act: impl FnOnce(&mut AsobiState) -> Result<RequestId>,
) -> i32 {
    let request = unsafe { optional_out(request) };
    unsafe { guard(client, |state| act(state).map(|id| request.into_iter().for_each(|request| *request = id.0))) }
}

/// Starts a REST or socket operation, such as "world.join", with an object of `arguments`, or NULL for none. Unless it
/// is refused here, it ends in exactly one `TICKWIRE_EVENT_RESULT` with the id in `*request`; `request` may be NULL.
/// It may follow a sign-in or a connect that is still under way, and then waits for it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_call(
    client: *mut tickwire_asobi,
    operation: *const c_char,
    operation_len: usize,
    arguments: *const tickwire_payload,
    request: *mut u32,
) -> i32 {
    unsafe {
        start(client, request, |state| {
            let operation = text(operation, operation_len, "operation")?;
            state.client.call(operation, json_argument(arguments, &mut state.argument)?)
        })
    }
}

/// One named argument of `tickwire_asobi_call_text`.
#[repr(C)]
pub struct tickwire_text_argument {
    /// Its name, such as "username".
    pub name: tickwire_text,
    /// Its value, which needs no escaping.
    pub value: tickwire_text,
}

/// `tickwire_asobi_call`, with arguments that are all text. Use it for anything that a player typed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_call_text(
    client: *mut tickwire_asobi,
    operation: *const c_char,
    operation_len: usize,
    arguments: *const tickwire_text_argument,
    argument_count: usize,
    request: *mut u32,
) -> i32 {
    let pair = |argument: &tickwire_text_argument| unsafe {
        let name = argument.name.str("an argument's name")?;
        Ok((name, argument.value.str(name)?))
    };
    unsafe {
        start(client, request, |state| {
            let arguments =
                array(arguments, argument_count, "arguments")?.iter().map(pair).collect::<Result<Vec<_>>>()?;
            state.client.call_text(text(operation, operation_len, "operation")?, &arguments)
        })
    }
}

/// Opens the WebSocket session, and keeps it open. The request ends when the server has accepted the token, or with
/// the first failure; `request` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_connect(client: *mut tickwire_asobi, request: *mut u32) -> i32 {
    unsafe { start(client, request, |state| state.client.connect()) }
}

/// Closes the session, if there is one, and empties the view at the next poll.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_disconnect(client: *mut tickwire_asobi) -> i32 {
    unsafe { guard(client, |state| state.client.disconnect()) }
}

/// Blocks until a request has ended, and lends its result until the next poll, which does not repeat it. The current
/// batch and view stay as they are, so this is safe while you go through events. If `timeout_ms`, where it is not 0,
/// passes first, the call gives `TICKWIRE_ERROR_TIMEOUT` and the request goes on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_wait(
    client: *mut tickwire_asobi,
    request: u32,
    timeout_ms: u32,
    result: *mut *const tickwire_event,
) -> i32 {
    let limit = if timeout_ms == 0 { Duration::MAX } else { Duration::from_millis(timeout_ms.into()) };
    let result = unsafe { out(result, "result") };
    let wait = |state: &mut AsobiState| {
        let result = result?;
        let reply = state.client.wait(RequestId(request), limit)?;
        *result = state.arena.alloc(events::result(&reply, &state.arena));
        state.waited.push(reply);
        Ok(())
    };
    unsafe { guard(client, wait) }
}

/// Sends one world input, an object, now. Past the server's rate it gives `TICKWIRE_ERROR_RATE_LIMITED`, since a queued
/// input would be lag. A negative `seq` takes the next number; a `seq` of your own must keep rising, across worlds
/// too, to be acknowledged. `sent_seq` may be NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_send_world_input(
    client: *mut tickwire_asobi,
    input: *const tickwire_payload,
    seq: i64,
    sent_seq: *mut u64,
) -> i32 {
    let sent_seq = unsafe { optional_out(sent_seq) };
    let send = |state: &mut AsobiState| {
        let input = unsafe { json_argument(input, &mut state.argument) }?;
        let seq = state.client.send_input(InputKind::World(seq.try_into().ok()), input)?;
        sent_seq.into_iter().for_each(|sent| *sent = seq);
        Ok(())
    };
    unsafe { guard(client, send) }
}

/// Sends one match input, an object, now, or refuses it as `tickwire_asobi_send_world_input` does.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_send_match_input(
    client: *mut tickwire_asobi,
    input: *const tickwire_payload,
) -> i32 {
    unsafe {
        guard(client, |state| {
            state.client.send_input(InputKind::Match, json_argument(input, &mut state.argument)?).map(drop)
        })
    }
}
