//! Cargo, always with the same packages, so that every job shares one build of the dependencies.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use serde_json::Value;

use crate::Result;
use crate::shell::{Run, SIDE_FOLDER, command};

/// A cargo command on no package in particular.
pub fn cargo(subcommand: &str) -> Command {
    run_as(std::env::var_os("CARGO").unwrap_or("cargo".into()), &[subcommand])
}

/// A cargo command of the nightly toolchain, which rustup finds.
pub fn nightly(subcommand: &str) -> Command {
    run_as("cargo".into(), &["+nightly", subcommand])
}

fn run_as(program: std::ffi::OsString, args: &[&str]) -> Command {
    let mut cargo = command(program);
    // `cargo run` set these for the task runner. Some build scripts watch them, and would run again at every change.
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    for name in
        names.filter(|name| ["CARGO_PKG_", "CARGO_MANIFEST_", "OUT_DIR"].iter().any(|own| name.starts_with(own)))
    {
        cargo.env_remove(name);
    }
    cargo.args(args);
    cargo
}

/// A cargo command on the workspace. With `-p`, the dependencies would get other features and be built again.
pub fn workspace(subcommand: &str) -> Command {
    let mut cargo = cargo(subcommand);
    // Windows cannot replace a program that is running.
    cargo.args(["--workspace", "--exclude", "xtask"]);
    cargo
}

/// Runs a command that builds, and gives cargo's message about each thing built.
pub fn messages(cargo: &mut Command) -> Result<Vec<Value>> {
    let lines = cargo.arg("--message-format=json-render-diagnostics").read()?;
    Ok(lines.lines().map(serde_json::from_str).collect::<serde_json::Result<_>>()?)
}

/// The library's default features.
pub fn default_features() -> Result<Vec<String>> {
    let metadata: Value = serde_json::from_str(&cargo("metadata").args(["--no-deps", "--format-version=1"]).read()?)?;
    let library = metadata["packages"].as_array().into_iter().flatten().find(|package| package["name"] == "tickwire");
    Ok(serde_json::from_value(library.ok_or("cargo knows no package tickwire")?["features"]["default"].clone())?)
}

/// The library and the sandbox, built.
#[derive(Clone)]
pub struct Build {
    pub shared_library: PathBuf,
    pub static_library: PathBuf,
    /// The header that build.rs wrote.
    pub header: PathBuf,
    pub sandbox: PathBuf,
    /// The example that prints the operations table.
    pub list_operations: PathBuf,
}

const HEADER: &str = "tickwire.h";

impl Build {
    /// `file` finds a file by its name.
    fn of(header: PathBuf, file: impl Fn(&str) -> Result<PathBuf>) -> Result<Self> {
        Ok(Self {
            shared_library: file(&format!("{DLL_PREFIX}tickwire{DLL_SUFFIX}"))?,
            static_library: file(if cfg!(target_env = "msvc") { "tickwire.lib" } else { "libtickwire.a" })?,
            header,
            sandbox: file(&format!("tickwire-sandbox{}", std::env::consts::EXE_SUFFIX))?,
            list_operations: file(&format!("list_operations{}", std::env::consts::EXE_SUFFIX))?,
        })
    }

    pub fn copy_to(&self, folder: &Path) -> Result {
        for file in [&self.shared_library, &self.static_library, &self.header, &self.sandbox, &self.list_operations] {
            std::fs::copy(file, folder.join(file.file_name().unwrap_or_default()))?;
        }
        Ok(())
    }
}

/// The debug build, which the Rust tests share.
pub fn debug() -> Result<&'static Build> {
    static BUILD: OnceLock<Build> = OnceLock::new();
    match std::env::var_os(SIDE_FOLDER).map(PathBuf::from) {
        Some(folder) => {
            Build::of(folder.join(HEADER), |name| Ok(folder.join(name))).map(|own| BUILD.get_or_init(|| own))
        }
        None => build(&BUILD, "dev"),
    }
}

/// The release build, which the benchmarks share.
pub fn release() -> Result<&'static Build> {
    static BUILD: OnceLock<Build> = OnceLock::new();
    build(&BUILD, "release")
}

fn build(done: &'static OnceLock<Build>, profile: &str) -> Result<&'static Build> {
    if let Some(build) = done.get() {
        return Ok(build);
    }
    // `--examples` gives the dependencies the features that they have in tests, without building the tests.
    let messages = messages(workspace("build").args(["--lib", "--bins", "--examples", "--profile", profile]))?;
    let files = || messages.iter().filter_map(|message| message["filenames"].as_array()).flatten();
    let file = |name: &str| {
        let found = files().filter_map(Value::as_str).map(PathBuf::from).find(|path| path.ends_with(name));
        found.ok_or_else(|| format!("cargo built no {name}").into())
    };
    let own = messages.iter().find(|message| message["target"]["name"] == "tickwire").map(|own| &own["package_id"]);
    let mut scripts = messages.iter().filter(|message| Some(&message["package_id"]) == own);
    let out_dir = scripts.find_map(|message| message["out_dir"].as_str()).ok_or("cargo did not run build.rs")?;
    let build = Build::of(Path::new(out_dir).join(HEADER), file)?;
    Ok(done.get_or_init(|| build))
}
