//! The C API, and the only unsafe code. An export converts its arguments, calls the Rust API and converts back.
//!
//! The conventions that every export keeps, and that its caller must, are at the top of the header.

#![allow(unsafe_code, non_camel_case_types)]
#![allow(clippy::missing_safety_doc, reason = "one contract covers every export: see cbindgen.toml")]

#[cfg(feature = "asobi")]
mod asobi;
mod diagnostics;
mod event;
#[cfg(feature = "freelay")]
mod freelay;
mod guard;
#[cfg(feature = "asobi")]
mod json;
mod out;
mod payload;
mod pin;
mod sized;
mod text;

// For the fuzz targets, which call the exports from Rust.
#[cfg(feature = "freelay")]
pub use self::freelay::*;
#[cfg(feature = "asobi")]
pub use self::{asobi::*, json::*};
pub use self::{diagnostics::*, event::*, payload::*, text::*};

/// The library's version, such as "0.1.0". The text is static.
#[unsafe(no_mangle)]
pub extern "C" fn tickwire_version() -> tickwire_text {
    env!("CARGO_PKG_VERSION").into()
}
