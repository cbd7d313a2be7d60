//! `cargo xtask soak [--minutes N] [--seed N]`: the long runs in tests/soak.

use std::time::SystemTime;

use crate::shell::Run;
use crate::task::options;
use crate::{Result, cargo};

pub fn run(args: &[String]) -> Result {
    let [minutes, seed] = options(args, ["--minutes", "--seed"])?;
    let minutes: u64 = minutes.unwrap_or("30").parse().map_err(|_| "--minutes takes a whole number")?;
    let seed = seed.map(str::parse).transpose().map_err(|_| "--seed takes a whole number")?;
    soak(minutes.saturating_mul(60), seed.unwrap_or(SystemTime::UNIX_EPOCH.elapsed()?.as_secs()))
}

/// The form that runs with the other suites.
pub fn short() -> Result {
    soak(5, 1)
}

fn soak(seconds: u64, seed: u64) -> Result {
    if !cfg!(target_os = "linux") {
        return Err("the soak reads /proc, so it needs Linux".into());
    }
    for test in ["a_thousand_clients", "faults_leave_nothing"] {
        let mut soak = cargo::workspace("test");
        soak.env("TICKWIRE_SOAK_SECONDS", seconds.to_string()).env("TICKWIRE_SOAK_SEED", seed.to_string());
        soak.args(["--test", "soak", "--", "--ignored", "--nocapture", test]).run()?;
    }
    Ok(())
}
