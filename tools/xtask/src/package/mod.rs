//! `cargo xtask package NAME`: builds what a user of one binding installs, in dist/.
//!
//! Each package takes its targets from [`target::Target::from_options`] and ends with [`notices::write`].

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;
use crate::shell::{command, root};
use crate::task::{Task, dispatch};

pub mod c;
pub mod defold;
pub mod libraries;
pub mod love;
pub mod notices;
pub mod seal;
pub mod target;
pub mod unity;
pub mod unreal;

const PACKAGES: &[Task] = &[
    Task { name: "c", about: "[--target TRIPLE]...  headers and libraries, for CMake and pkg-config", run: c::run },
    Task { name: "love", about: "[--target TRIPLE]...  asobi and freelay, for a LÖVE game", run: love::run },
    Task { name: "defold", about: "[--target TRIPLE]...  a Defold library, with its extension", run: defold::run },
    Task { name: "unity", about: "[--target TRIPLE]...  a package for Unity's Package Manager", run: unity::run },
    Task { name: "unreal", about: "[--target TRIPLE]...  the plugin for Unreal Engine 5", run: unreal::run },
];

pub fn run(args: &[String]) -> Result {
    dispatch("cargo xtask package", PACKAGES, args)
}

/// Where a package goes: in dist/, or in the folder that `TICKWIRE_DIST` names.
fn folder(name: &str) -> PathBuf {
    root().join(env::var_os("TICKWIRE_DIST").unwrap_or("dist".into())).join(name)
}

/// The command that writes a package of debug builds in `dist`.
pub fn debug_command(name: &str, dist: &Path) -> Result<Command> {
    let mut package = command(env::current_exe()?);
    package.args(["package", name, "--profile=dev"]).env("TICKWIRE_DIST", dist);
    Ok(package)
}
