//! Keeps the library's code in memory. A name lookup cannot be cancelled, so its thread may outlive its client, and
//! a host that then unloaded the library would crash when the lookup returned.

#[cfg(unix)]
pub(super) fn pin_library() {
    let mut module = std::mem::MaybeUninit::<libc::Dl_info>::uninit();
    // The handle is never closed. Where the library is part of the program the second call fails, harmlessly.
    unsafe {
        if libc::dladdr(pin_library as *const libc::c_void, module.as_mut_ptr()) != 0 {
            libc::dlopen(module.assume_init().dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE);
        }
    }
}

#[cfg(windows)]
pub(super) fn pin_library() {
    use windows_sys::Win32::System::LibraryLoader::{
        GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleHandleExW,
    };
    let (flags, mut module) =
        (GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN, std::ptr::null_mut());
    unsafe { GetModuleHandleExW(flags, pin_library as *const u16, &raw mut module) };
}
