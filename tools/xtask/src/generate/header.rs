//! The C header.

use std::collections::BTreeSet;

use crate::shell::root;
use crate::{Result, cargo};

/// The header as build.rs writes it for today's source.
pub fn text() -> Result<String> {
    Ok(std::fs::read_to_string(&cargo::debug()?.header)?)
}

/// The names of the functions that the committed header declares.
pub fn functions() -> Result<BTreeSet<String>> {
    let header = std::fs::read_to_string(root().join("include/tickwire.h"))?;
    let code: String = header.lines().filter(|line| !line.trim_start().starts_with(['/', '#'])).collect();
    let before_arguments = code.rsplit('(').skip(1);
    Ok(before_arguments.filter_map(|text| text.rsplit([' ', '*']).next()).map(str::to_owned).collect())
}
