//! The C header.

use crate::{Result, cargo};

/// The header as build.rs writes it for today's source.
pub fn text() -> Result<String> {
    Ok(std::fs::read_to_string(&cargo::debug()?.header)?)
}
