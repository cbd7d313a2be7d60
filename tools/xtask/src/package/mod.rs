//! `cargo xtask package NAME`: builds what a user of one binding installs, in dist/.
//!
//! Each package takes its targets from [`target::Target::from_options`] and ends with [`notices::write`].

use crate::Result;
use crate::task::{Task, dispatch};

pub mod c;
pub mod libraries;
pub mod love;
pub mod notices;
pub mod seal;
pub mod target;
pub mod unity;

const PACKAGES: &[Task] = &[
    Task { name: "c", about: "[--target TRIPLE]...  headers and libraries, for CMake and pkg-config", run: c::run },
    Task { name: "love", about: "[--target TRIPLE]...  asobi and freelay, for a LÖVE game", run: love::run },
    Task { name: "unity", about: "[--target TRIPLE]...  a package for Unity's Package Manager", run: unity::run },
];

pub fn run(args: &[String]) -> Result {
    dispatch("cargo xtask package", PACKAGES, args)
}
