//! `cargo xtask generate`: the committed files that are made from the Rust source.

pub mod abi;
mod cpp;
pub mod declarations;
mod defold;
pub mod header;
pub mod layout;
mod lua;
mod manual;
pub mod operations;
pub mod unity;
pub mod unreal;

use std::fs;

use crate::Result;
use crate::shell::root;
use crate::task::options;

/// Gives the whole text of one file.
type Generator = fn() -> Result<String>;

const FILES: &[(&str, Generator)] = &[
    ("include/tickwire.h", header::text),
    ("include/tickwire/asobi_operations.hpp", cpp::wrappers),
    (abi::FILE, abi::text),
    ("docs/operations.md", manual::operations),
    ("bindings/lua/asobi/api.lua", lua::wrappers),
    ("bindings/lua/asobi/core/constants.lua", lua::constants),
    ("bindings/love/asobi/native/declarations.lua", lua::declarations),
    ("bindings/defold/tickwire/src/members.h", defold::members),
    ("bindings/defold/tickwire/api/tickwire.script_api", defold::script_api),
];

/// Each file that differs from what its generator gives, with the right text.
fn stale() -> Result<Vec<(String, String)>> {
    let mut files = unity::files()?;
    files.extend(unreal::files()?);
    for &(path, generator) in FILES {
        files.push((path.to_owned(), generator()?));
    }
    files.retain(|(path, text)| {
        !fs::read_to_string(root().join(path)).is_ok_and(|committed| committed.lines().eq(text.lines()))
    });
    Ok(files)
}

pub fn run(args: &[String]) -> Result {
    let [] = options(args, [])?;
    for (path, text) in stale()? {
        fs::write(root().join(&path), text).map_err(|error| format!("cannot write {path}: {error}"))?;
        println!("wrote {path}");
    }
    Ok(())
}

/// Fails if `run` would change anything.
pub fn check() -> Result {
    let paths: Vec<_> = stale()?.into_iter().map(|(path, _)| path).collect();
    if paths.is_empty() { Ok(()) } else { Err(format!("run `cargo xtask generate` for {}", paths.join(", ")).into()) }
}
