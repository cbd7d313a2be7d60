//! The `tickwire_profile` handle.

use std::ffi::c_char;

use super::view::tickwire_peer;
use crate::Result;
use crate::ffi::guard::report;
use crate::ffi::out::out;
use crate::ffi::text::{array, null, text};
use crate::freelay::Profile;

/// A Freelay identity. Its secret leaves it only to be saved. The caller owns it, from its making to destroy.
///
/// The calls that take an `error`, which may be NULL, write the cause of a failure there as a NUL-terminated text of at
/// most `error_size` bytes.
pub struct tickwire_profile(pub(super) Profile);

unsafe fn make(
    profile: *mut *mut tickwire_profile,
    error: *mut c_char,
    error_size: usize,
    make: impl FnOnce() -> Result<Profile>,
) -> i32 {
    unsafe {
        report(error, error_size, || {
            let profile = out(profile, "profile")?;
            make().map(|made| *profile = Box::into_raw(Box::new(tickwire_profile(made))))
        })
    }
}

/// Makes a new identity from the system's random source.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_profile_generate(
    profile: *mut *mut tickwire_profile,
    error: *mut c_char,
    error_size: usize,
) -> i32 {
    unsafe { make(profile, error, error_size, Profile::generate) }
}

/// Makes the identity that 32 secret bytes stand for.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_profile_from_seed(
    seed: *const u8,
    seed_len: usize,
    profile: *mut *mut tickwire_profile,
    error: *mut c_char,
    error_size: usize,
) -> i32 {
    let wrong_size = |_| crate::Error::argument(format!("a seed is 32 bytes, not {seed_len}"));
    let from_seed =
        || Ok(Profile::from_seed(unsafe { array(seed, seed_len, "seed") }?.try_into().map_err(wrong_size)?));
    unsafe { make(profile, error, error_size, from_seed) }
}

/// Reads a profile that this library or the Godot addon saved. It blocks while it hashes the password. A missing file
/// gives `TICKWIRE_ERROR_NOT_FOUND`, and a wrong password `TICKWIRE_ERROR_REFUSED`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_profile_load_from(
    path: *const c_char,
    path_len: usize,
    password: *const c_char,
    password_len: usize,
    profile: *mut *mut tickwire_profile,
    error: *mut c_char,
    error_size: usize,
) -> i32 {
    let load =
        || unsafe { Profile::load_from(text(path, path_len, "path")?, text(password, password_len, "password")?) };
    unsafe { make(profile, error, error_size, load) }
}

/// Writes a profile, whole or not at all, and on Unix readable by its owner alone. It blocks while it hashes the
/// password. With an empty password the secret is saved in the clear, which is the only form that Godot reads back.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_profile_save(
    profile: *const tickwire_profile,
    path: *const c_char,
    path_len: usize,
    password: *const c_char,
    password_len: usize,
    error: *mut c_char,
    error_size: usize,
) -> i32 {
    let save = || unsafe {
        let profile = &profile.as_ref().ok_or_else(|| null("profile"))?.0;
        profile.save(text(path, path_len, "path")?, text(password, password_len, "password")?)
    };
    unsafe { report(error, error_size, save) }
}

/// Fills in a profile's peer id and public key.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_profile_get_peer(profile: *const tickwire_profile, peer: *mut tickwire_peer) -> i32 {
    let read = || unsafe {
        let (peer, profile) = (out(peer, "peer")?, &profile.as_ref().ok_or_else(|| null("profile"))?.0);
        *peer = tickwire_peer::new(profile.peer_id(), profile.public_key());
        Ok(())
    };
    unsafe { report(std::ptr::null_mut(), 0, read) }
}

/// Zeroes and frees a profile. It does nothing for NULL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_profile_destroy(profile: *mut tickwire_profile) {
    if !profile.is_null() {
        drop(unsafe { Box::from_raw(profile) });
    }
}
