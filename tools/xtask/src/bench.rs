//! `cargo xtask bench`: the benchmarks in benches/, on the release build.

use crate::shell::Run;
use crate::{Result, cargo};

pub fn run(args: &[String]) -> Result {
    cargo::release()?;
    cargo::workspace("bench").args(["--bench", "speed", "--"]).args(args).run()
}
