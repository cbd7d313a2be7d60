//! Structs that start with their own size, so that they can grow, and in which zero is the default.

use super::out::Zeroable;
use super::text::null;
use crate::{Error, Result};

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

/// Zero keeps the default, and a negative number stands for zero.
pub(super) fn assign<T>(setting: &mut T, given: impl Into<i64>, convert: impl FnOnce(u64) -> T) {
    let given = given.into();
    if given != 0 {
        *setting = convert(given.max(0) as u64);
    }
}
