//! The suites that cargo runs.

use crate::Result;
use crate::cargo::{cargo, default_features, messages, workspace};
use crate::shell::{Run, command};

pub fn format() -> Result {
    cargo("fmt").args(["--all", "--check"]).run()
}

pub fn clippy() -> Result {
    let clippy = |args: &[&str]| cargo("clippy").arg("--workspace").args(args).args(["--", "-D", "warnings"]).run();
    clippy(&["--all-targets", "--features", "tickwire-fuzz/targets"])?;
    for feature in default_features()? {
        clippy(&["--lib", "--no-default-features", "--features", &format!("tickwire/{feature}")])?;
    }
    Ok(())
}

/// The unit, integration and doc tests.
pub fn tests() -> Result {
    let built = messages(workspace("test").arg("--no-run"))?;
    workspace("test").args(["--no-fail-fast", "--", "--quiet"]).run()?;
    // Ignored tests that have no row would never be run, nor listed as skipped.
    for message in built.iter().filter(|message| message["profile"]["test"] == true) {
        if let (Some(name), Some(program)) = (message["target"]["name"].as_str(), message["executable"].as_str())
            && !super::suites().any(|suite| suite.name == name)
            && command(program).args(["--list", "--ignored"]).read()?.contains(": test")
        {
            return Err(format!("{name} has ignored tests: give it a row in tools/xtask/src/test/mod.rs").into());
        }
    }
    Ok(())
}

pub fn ignored_tests(target: &str) -> Result {
    workspace("test").args(["--test", target, "--", "--ignored", "--quiet"]).run()
}
