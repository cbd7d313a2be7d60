//! tickwire.hpp, and what its suite shares with Unreal's.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::suite::require_none;
use crate::c::{Link, program};
use crate::csharp::files;
use crate::generate::declarations::Declarations;
use crate::sandbox::Sandbox;
use crate::shell::{Run, command, root};
use crate::{Result, cargo};

/// What engines build with, and warnings that they turn into errors.
pub const STRICT: [&str; 5] = ["-fno-exceptions", "-fno-rtti", "-Wshadow", "-Wconversion", "-O0"];
/// Functions that tickwire.hpp has no use for: it builds and reads nodes itself.
const FOR_C_ALONE: [&str; 3] = ["tickwire_asobi_call_text", "tickwire_payload_get", "tickwire_payload_text"];

/// Runs a program with the URLs of a new sandbox and broker, and an empty folder.
pub fn run_with_servers(program: &Path) -> Result {
    // Without a grace period, a world ends when its only player is cut off.
    let (sandbox, broker) = (Sandbox::start(["--mended", "--grace-ms=60000"])?, Sandbox::broker(None::<&str>)?);
    let folder = TempDir::new()?;
    command(program).args([&sandbox.url, &broker.url]).arg(folder.path()).run()
}

pub fn tests() -> Result {
    let headers = read_all(&files("include/tickwire", "hpp")?)?;
    let is_called = |name: &String| FOR_C_ALONE.contains(&&**name) || words(&headers).any(|word| word == name);
    let functions = Declarations::read()?.functions.into_iter().map(|function| function.head.name);
    require_none("missing from include/tickwire", functions.filter(|name| !is_called(name)))?;
    let inputs = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all", "tests/cpp/main.cpp"];
    run_with_servers(&program("cpp", "c++17", &[&STRICT[..], &inputs].concat(), Link::Shared)?)
}

/// The guide's program moves, and the benchmark builds.
pub fn example() -> Result {
    let example = "examples/cpp/walk.cpp";
    quoted_from("docs/cpp.md", &[example.into()])?;
    let sandbox = Sandbox::start(None::<&str>)?;
    let drawn = command(program("walk", "c++17", &["-O0", example], Link::Shared)?).arg(&sandbox.url).read()?;
    if drawn.lines().next() == drawn.lines().last() {
        return Err(format!("{example} never moved").into());
    }
    crate::bench::frame::compile_cpp(cargo::debug()?).map(drop)
}

pub fn read_all(files: &[PathBuf]) -> Result<String> {
    files.iter().map(|file| Ok(fs::read_to_string(root().join(file))?)).collect()
}

/// The identifiers of C++ source, outside its line comments.
pub fn words(source: &str) -> impl Iterator<Item = &str> {
    let code = source.lines().filter_map(|line| line.split("//").next());
    code.flat_map(|line| line.split(|letter: char| !letter.is_alphanumeric() && letter != '_'))
}

/// Fails unless each C++ block of a page is part of these files, which the tests run.
pub fn quoted_from(page: &str, files: &[PathBuf]) -> Result {
    let squeeze = |text: &str| text.split_whitespace().collect::<String>();
    let (text, code) = (fs::read_to_string(root().join(page))?, squeeze(&read_all(files)?));
    let blocks = text.split("```cpp").skip(1).filter_map(|rest| rest.split("```").next());
    let strays = blocks.filter(|block| !code.contains(&squeeze(block)));
    require_none(&format!("{page} has code that no test runs"), strays.map(str::to_owned))
}
