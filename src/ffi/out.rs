//! Out-parameters.

use super::text::null;
use crate::Result;

/// An out-parameter that must be given. It is zeroed, so that it is empty if the call then fails: take it before
/// the guard, which refuses a NULL or failed handle at once.
pub(super) unsafe fn out<'a, T: Zeroable>(ptr: *mut T, name: &str) -> Result<&'a mut T> {
    unsafe { optional_out(ptr) }.ok_or_else(|| null(name))
}

/// An out-parameter that may be NULL.
pub(super) unsafe fn optional_out<'a, T: Zeroable>(ptr: *mut T) -> Option<&'a mut T> {
    (!ptr.is_null()).then(|| unsafe {
        ptr.write_bytes(0, 1);
        &mut *ptr
    })
}

/// A type for which all zero bytes are a value.
pub(super) unsafe trait Zeroable: Copy {}

unsafe impl Zeroable for u32 {}
unsafe impl Zeroable for u64 {}
unsafe impl Zeroable for usize {}
unsafe impl<T> Zeroable for *const T {}
unsafe impl<T> Zeroable for *mut T {}
