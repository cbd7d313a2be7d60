//! The one guard around every export: null handles, error codes and messages, and panics.

use std::ffi::c_char;
use std::panic::{AssertUnwindSafe, catch_unwind};

use super::out::out;
use super::pin::pin_library;
use super::text::tickwire_text;
use crate::client::panic_error;
use crate::{Error, ErrorKind, Result};

/// What a handle points to.
pub(super) struct Guarded<T> {
    state: T,
    last_error: Option<Error>,
}

/// An opaque handle type.
pub(super) trait Handle: Sized {
    type State;

    fn new(guarded: Guarded<Self::State>) -> Self;
    fn guarded(&mut self) -> &mut Guarded<Self::State>;
}

pub(super) fn contain<T>(act: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(act)).unwrap_or_else(|payload| Err(panic_error(&*payload)))
}

/// Runs an export's body, and gives its code. After a panic the handle stays failed, with the panic's message.
#[inline]
pub(super) unsafe fn guard<H: Handle>(handle: *mut H, act: impl FnOnce(&mut H::State) -> Result<()>) -> i32 {
    let Some(guarded) = unsafe { handle.as_mut() }.map(H::guarded) else { return ErrorKind::InvalidArgument as i32 };
    if guarded.last_error.as_ref().is_some_and(|error| error.kind == ErrorKind::Panic) {
        return ErrorKind::Panic as i32;
    }
    contain(|| act(&mut guarded.state)).map_or_else(|error| guarded.last_error.insert(error).kind as i32, |()| 0)
}

/// Runs the body of an export that has no handle, and copies its error into the caller's buffer.
pub(super) unsafe fn report(error: *mut c_char, error_size: usize, act: impl FnOnce() -> Result<()>) -> i32 {
    let failure = contain(act).err();
    if !error.is_null() && error_size > 0 {
        let message = failure.as_ref().map_or("", |failure| &failure.message);
        let len = message.floor_char_boundary(error_size - 1);
        unsafe {
            error.copy_from_nonoverlapping(message.as_ptr().cast(), len);
            error.add(len).write(0);
        }
    }
    failure.map_or(0, |failure| failure.kind as i32)
}

pub(super) unsafe fn create<H: Handle>(handle: *mut *mut H, make: impl FnOnce() -> Result<H::State>) -> Result<()> {
    let handle = unsafe { out(handle, "the pointer for the new handle") }?;
    pin_library();
    *handle = Box::into_raw(Box::new(H::new(Guarded { state: make()?, last_error: None })));
    Ok(())
}

pub(super) unsafe fn destroy<H: Handle>(handle: *mut H) {
    if !handle.is_null() {
        _ = catch_unwind(AssertUnwindSafe(|| drop(unsafe { Box::from_raw(handle) })));
    }
}

pub(super) unsafe fn last_error<H: Handle>(handle: *mut H) -> tickwire_text {
    match unsafe { handle.as_mut() } {
        Some(handle) => handle.guarded().last_error.as_ref().map_or("", |error| &error.message).into(),
        None => "the handle is NULL".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Probe(Guarded<()>);

    impl Handle for Probe {
        type State = ();

        fn new(guarded: Guarded<()>) -> Self {
            Self(guarded)
        }

        fn guarded(&mut self) -> &mut Guarded<()> {
            &mut self.0
        }
    }

    #[test]
    fn a_panic_keeps_its_message_and_fails_the_handle() {
        let mut probe = std::ptr::null_mut::<Probe>();
        unsafe {
            create(&raw mut probe, || Ok(())).unwrap();
            assert_eq!(guard(probe, |()| Err(Error::state("passing"))), ErrorKind::InvalidState as i32);
            assert_eq!(guard(probe, |()| Ok(())), 0);
            assert_eq!(guard(probe, |()| panic!("row {} is missing", 7)), ErrorKind::Panic as i32);
            assert_eq!(guard(probe, |()| Ok(())), ErrorKind::Panic as i32);
            assert!(last_error(probe).str("message").unwrap().ends_with("row 7 is missing"));
            destroy(probe);
        }
    }
}
