//! Text and arrays across the boundary.

use std::ffi::{CStr, c_char};

use crate::{Error, Result};

/// UTF-8 text, or bytes. Text from the library does not end in NUL, and its `ptr` is never NULL.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickwire_text {
    /// The first byte.
    pub ptr: *const c_char,
    /// The number of bytes.
    pub len: usize,
}

impl From<&[u8]> for tickwire_text {
    #[inline]
    fn from(bytes: &[u8]) -> Self {
        // An empty slice's pointer dangles, and C's `printf` and `memcpy` may read through it.
        Self { ptr: if bytes.is_empty() { c"".as_ptr() } else { bytes.as_ptr().cast() }, len: bytes.len() }
    }
}

impl From<&str> for tickwire_text {
    #[inline]
    fn from(text: &str) -> Self {
        text.as_bytes().into()
    }
}

impl Default for tickwire_text {
    #[inline]
    fn default() -> Self {
        "".into()
    }
}

impl tickwire_text {
    pub(super) unsafe fn bytes<'a>(self, name: &str) -> Result<&'a [u8]> {
        match self.len {
            usize::MAX if !self.ptr.is_null() => Ok(unsafe { CStr::from_ptr(self.ptr) }.to_bytes()),
            len => unsafe { array(self.ptr.cast(), len, name) },
        }
    }

    pub(super) unsafe fn str<'a>(self, name: &str) -> Result<&'a str> {
        str::from_utf8(unsafe { self.bytes(name) }?)
            .map_err(|error| Error::argument(format!("{name} is not UTF-8: {error}")))
    }
}

/// A text argument.
pub(super) unsafe fn text<'a>(ptr: *const c_char, len: usize, name: &str) -> Result<&'a str> {
    unsafe { tickwire_text { ptr, len }.str(name) }
}

/// An array argument, which may be NULL only if it is empty.
pub(super) unsafe fn array<'a, T>(ptr: *const T, len: usize, name: &str) -> Result<&'a [T]> {
    match len {
        0 => Ok(&[]),
        _ if ptr.is_null() => Err(null(name)),
        _ if len > isize::MAX as usize / size_of::<T>() => {
            Err(Error::argument(format!("{name} has an impossible length")))
        }
        _ => Ok(unsafe { std::slice::from_raw_parts(ptr, len) }),
    }
}

pub(super) fn null(name: &str) -> Error {
    Error::argument(format!("{name} is NULL"))
}
