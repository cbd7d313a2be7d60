//! Text, arrays and out-parameters across the boundary.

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

/// Reads a struct that starts with its own size as a `uint32_t`. Members past that size are zero.
pub(super) unsafe fn read_sized<T: Zeroable>(ptr: *const T, name: &str) -> Result<T> {
    let size = unsafe { declared_size(ptr, name) }?;
    let bytes = unsafe { std::slice::from_raw_parts(ptr.cast::<u8>(), size) };
    let (known, newer) = bytes.split_at(size.min(size_of::<T>()));
    if newer.iter().any(|&byte| byte != 0) {
        return Err(Error::argument(format!("{name} has settings from a newer header than this library's")));
    }
    let mut value = std::mem::MaybeUninit::<T>::zeroed();
    unsafe {
        value.as_mut_ptr().cast::<u8>().copy_from_nonoverlapping(known.as_ptr(), known.len());
        Ok(value.assume_init())
    }
}

/// Fills as much as there is room for of a struct that starts with its own size, which is left as it is.
pub(super) unsafe fn write_sized<T>(ptr: *mut T, value: &T, name: &str) -> Result<()> {
    let len = unsafe { declared_size(ptr, name) }?.min(size_of::<T>()) - size_of::<u32>();
    unsafe {
        let source = std::ptr::from_ref(value).cast::<u32>().add(1).cast::<u8>();
        ptr.cast::<u32>().add(1).cast::<u8>().copy_from_nonoverlapping(source, len);
    }
    Ok(())
}

unsafe fn declared_size<T>(ptr: *const T, name: &str) -> Result<usize> {
    let size = *unsafe { ptr.cast::<u32>().as_ref() }.ok_or_else(|| null(name))? as usize;
    match size {
        8..=4_096 if size.is_multiple_of(align_of::<T>()) => Ok(size),
        _ => Err(Error::argument(format!("{name}.size is {size}: set it to the size of the struct"))),
    }
}
