//! A player's tokens, and a guest's credentials.

use std::ffi::c_char;

use super::{AsobiState, tickwire_asobi};
use crate::DeviceCredentials;
use crate::asobi::Tokens;
use crate::ffi::guard::{self, guard};
use crate::ffi::out::{Zeroable, out};
use crate::ffi::text::{array, tickwire_text};

/// A player's credentials, lent when you read them and borrowed when you set them. Any part may be empty.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickwire_tokens {
    /// Authenticates requests, for an hour.
    pub access: tickwire_text,
    /// Gets a new pair, once.
    pub refresh: tickwire_text,
    /// Whose they are.
    pub player_id: tickwire_text,
}

unsafe impl Zeroable for tickwire_tokens {}

/// Lends the tokens, as of the last poll, wait or `tickwire_asobi_set_tokens`, until the next poll.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_tokens(client: *mut tickwire_asobi, tokens: *mut tickwire_tokens) -> i32 {
    let target = unsafe { out(tokens, "tokens") };
    let read = |state: &mut AsobiState| {
        let (own, lend) = (&state.client.batch().tokens, |text: &str| (&*state.arena.alloc_str(text)).into());
        *target? =
            tickwire_tokens { access: lend(&own.access), refresh: lend(&own.refresh), player_id: lend(&own.player_id) };
        Ok(())
    };
    unsafe { guard(client, read) }
}

/// Takes on tokens that the game saved. A refresh token alone is enough, and empty ones sign out locally.
/// Tokens that share neither the player's id nor a token with the client's are another player's, and close the session.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_set_tokens(client: *mut tickwire_asobi, tokens: *const tickwire_tokens) -> i32 {
    unsafe {
        guard(client, |state| {
            let tokens = &array(tokens, 1, "tokens")?[0];
            let (access, refresh) = (tokens.access.str("tokens.access")?, tokens.refresh.str("tokens.refresh")?);
            state.client.set_tokens(Tokens::new(access, refresh, tokens.player_id.str("tokens.player_id")?)?)
        })
    }
}

/// What "auth.guest" takes, as NUL-terminated texts. Save both: they are the only way back into the guest's account.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickwire_device {
    /// The argument `device_id`.
    pub id: [c_char; 25],
    /// The argument `device_secret`.
    pub secret: [c_char; 45],
}

unsafe impl Zeroable for tickwire_device {}

/// Fills in a new guest's credentials from the system's random source.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_generate_device(device: *mut tickwire_device) -> i32 {
    let generate = || {
        let (device, made) = (unsafe { out(device, "device") }?, DeviceCredentials::generate()?);
        for (target, text) in [(&mut device.id[..], &made.device_id), (&mut device.secret[..], &made.device_secret)] {
            target.iter_mut().zip(text.bytes()).for_each(|(target, byte)| *target = byte as c_char);
        }
        Ok(())
    };
    unsafe { guard::report(std::ptr::null_mut(), 0, generate) }
}
