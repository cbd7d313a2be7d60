//! `cargo xtask package NAME`: builds what a user of one binding installs, in dist/.

use crate::Result;
use crate::task::{Task, dispatch};

mod c;
pub mod seal;

const PACKAGES: &[Task] = &[
    Task { name: "c", about: "the header and both libraries for this platform", run: c::run }, //
];

pub fn run(args: &[String]) -> Result {
    dispatch("cargo xtask package", PACKAGES, args)
}
