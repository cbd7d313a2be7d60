//! JSON text to and from payloads, for a binding whose language has no JSON of its own.

use super::guard::{self, Guarded, Handle, guard};
use super::out::{Zeroable, out};
use super::payload::{json_argument, tickwire_payload};
use super::text::{text, tickwire_text};
use crate::value::Payload;

/// Reads and writes JSON. The caller owns it, from create to destroy, and each call ends the loan of the one before.
pub struct tickwire_json(Guarded<JsonState>);

#[derive(Default)]
pub(super) struct JsonState {
    payload: Payload,
    text: String,
}

impl Handle for tickwire_json {
    type State = JsonState;

    fn new(guarded: Guarded<JsonState>) -> Self {
        Self(guarded)
    }

    fn guarded(&mut self) -> &mut Guarded<JsonState> {
        &mut self.0
    }
}

unsafe impl Zeroable for tickwire_payload {}
unsafe impl Zeroable for tickwire_text {}

/// Makes a JSON reader and writer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_json_create(json: *mut *mut tickwire_json) -> i32 {
    unsafe { guard::report(std::ptr::null_mut(), 0, || guard::create(json, || Ok(JsonState::default()))) }
}

/// Frees it, with what it has lent. It does nothing for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_json_destroy(json: *mut tickwire_json) {
    unsafe { guard::destroy(json) }
}

/// The message of the last call that failed. It is lent until the next one fails.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_json_last_error(json: *mut tickwire_json) -> tickwire_text {
    unsafe { guard::last_error(json) }
}

/// Parses `source`, and lends its value as nodes until the next decode or encode.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_json_decode(
    json: *mut tickwire_json,
    source: *const std::ffi::c_char,
    source_len: usize,
    value: *mut tickwire_payload,
) -> i32 {
    let value = unsafe { out(value, "value") };
    let decode = |state: &mut JsonState| {
        let value = value?;
        state.payload.load_json(unsafe { text(source, source_len, "the JSON") }?)?;
        *value = (&state.payload).into();
        Ok(())
    };
    unsafe { guard(json, decode) }
}

/// Lends the JSON text of `value` until the next decode or encode.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_json_encode(
    json: *mut tickwire_json,
    value: *const tickwire_payload,
    encoded: *mut tickwire_text,
) -> i32 {
    let encoded = unsafe { out(encoded, "encoded") };
    let encode = |state: &mut JsonState| {
        let encoded = encoded?;
        // Loaded apart, since `value` may be the one that the last decode lent.
        let mut loaded = Payload::default();
        state.text = unsafe { json_argument(value, &mut loaded) }?.to_json()?;
        *encoded = state.text.as_str().into();
        Ok(())
    };
    unsafe { guard(json, encode) }
}
