//! `cargo xtask fuzz [NAME...] [--seconds N]`: the targets in fuzz/, under libFuzzer and AddressSanitizer.

use std::process::Command;

use crate::shell::{Run, files_under, has_tool, root, scratch};
use crate::task::options;
use crate::{Result, cargo};

pub fn run(args: &[String]) -> Result {
    let (names, rest) = args.split_at(args.iter().position(|it| it.starts_with('-')).unwrap_or(args.len()));
    let [seconds] = options(rest, ["--seconds"])?;
    let seconds: u32 = seconds.unwrap_or("600").parse().map_err(|_| "--seconds takes a whole number")?;
    let all: Vec<_> = files_under(&root().join("fuzz/targets"))?.iter().map(|file| file.replace(".rs", "")).collect();
    if let Some(name) = names.iter().find(|name| !all.contains(name)) {
        return Err(format!("there is no target {name:?}; the targets are: {}", all.join(", ")).into());
    }
    if !has_tool("cargo-fuzz") {
        return Err("this needs a nightly toolchain, and `cargo install cargo-fuzz`".into());
    }
    for name in if names.is_empty() { &all } else { names } {
        let corpus = scratch(&format!("corpus/{name}"))?;
        let mut fuzz = cargo_fuzz(name)?;
        fuzz.env("TICKWIRE_CORPUS", &corpus).arg(corpus).arg("--");
        // Leaks are then sought only at the end. Between inputs, the check races with threads that are still ending.
        fuzz.arg("-detect_leaks=0");
        fuzz.args([&format!("-max_total_time={seconds}"), "-timeout=120", "-print_final_stats=1"]).run()?;
    }
    Ok(())
}

fn cargo_fuzz(name: &str) -> Result<Command> {
    let mut fuzz = cargo::nightly("fuzz");
    fuzz.env("RUSTC_WRAPPER", root().join("fuzz/rustc.sh"));
    fuzz.env("LSAN_OPTIONS", format!("suppressions={}", root().join("fuzz/leaks.supp").display()));
    fuzz.envs([("CARGO_PROFILE_RELEASE_LTO", "off"), ("CARGO_PROFILE_RELEASE_OPT_LEVEL", "2")]);
    fuzz.args(["run", "--features=libfuzzer", "--release", "--debug-assertions"]);
    fuzz.args(["--codegen-units=16", "--target-dir"]).arg(scratch("fuzz")?).arg(name);
    Ok(fuzz)
}
