//! The licences of the crates in the library, which a game that ships it must pass on.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::target::Target;
use crate::Result;
use crate::cargo::cargo;
use crate::shell::Run;

pub const FILE: &str = "THIRD-PARTY-NOTICES.txt";

const INTRODUCTION: &str = "\
Tickwire's library contains the Rust standard library (MIT OR Apache-2.0, copyright The Rust Project Developers)
and, depending on its platform and features, the crates below. Ship this file with your game.
";

/// The notices always cover these, so that packages which were built on different machines can be merged.
const USUAL_TARGETS: [&str; 5] = [
    "aarch64-apple-darwin",
    "aarch64-apple-ios",
    "aarch64-linux-android",
    "x86_64-pc-windows-msvc",
    "x86_64-unknown-linux-gnu",
];

/// Writes [`FILE`] in `folder`, for the libraries of these targets.
pub fn write(folder: &Path, targets: &[Target]) -> Result {
    let triples: BTreeSet<_> = targets.iter().map(|target| &*target.triple).chain(USUAL_TARGETS).collect();
    let linked = linked_crates(&triples)?;
    let mut metadata = cargo("metadata");
    metadata.args(["--locked", "--format-version=1"]);
    metadata.args(triples.iter().map(|triple| format!("--filter-platform={triple}")));
    let metadata: Value = serde_json::from_str(&metadata.read()?)?;

    let mut notices = format!("{INTRODUCTION}\n");
    // Many crates carry the very same text, which is given once.
    let mut texts = BTreeMap::<String, BTreeSet<String>>::new();
    for package in metadata["packages"].as_array().into_iter().flatten() {
        let field = |name: &str| package[name].as_str().unwrap_or_default();
        let name = format!("{} v{}", field("name"), field("version"));
        if package["source"].is_null() || !linked.contains(&name) {
            continue;
        }
        writeln!(notices, "{}", format!("{name}  ({})  {}", field("license"), field("repository")).trim_end())?;
        let files = licence_files(Path::new(field("manifest_path")).parent().unwrap_or(Path::new(".")))?;
        if files.is_empty() {
            let authors: Vec<String> = serde_json::from_value(package["authors"].clone())?;
            let credit = if authors.is_empty() { String::new() } else { format!(" By {}.", authors.join(", ")) };
            writeln!(notices, "    This crate is published without a licence file.{credit}")?;
        }
        for file in files {
            let text = String::from_utf8_lossy(&fs::read(file)?).replace("\r\n", "\n");
            texts.entry(text.trim_matches('\n').to_owned()).or_default().insert(name.clone());
        }
    }
    let mut sections: Vec<_> = texts.into_iter().map(|(text, crates)| (Vec::from_iter(crates), text)).collect();
    sections.sort();
    for (crates, text) in sections {
        write!(notices, "\n{rule}\n{}\n{rule}\n\n{text}\n", crates.join("\n"), rule = "=".repeat(80))?;
    }
    fs::create_dir_all(folder)?;
    Ok(fs::write(folder.join(FILE), notices)?)
}

/// Each as "name v1.2.3". `cargo metadata` would also count what only the tests' features bring in.
fn linked_crates(triples: &BTreeSet<&str>) -> Result<BTreeSet<String>> {
    let mut tree = cargo("tree");
    tree.args(["--locked", "--package=tickwire", "--edges=normal,no-proc-macro", "--prefix=none"]);
    let tree = tree.args(triples.iter().map(|triple| format!("--target={triple}"))).read()?;
    Ok(tree.lines().map(|line| line.split(" (").next().unwrap_or(line).to_owned()).collect())
}

/// Those in folders too: ring keeps the licences of the code that it borrows beside that code.
fn licence_files(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        let is_licence = ["licen", "unlicense", "copying", "copyright", "notice"].iter().any(|s| name.starts_with(s));
        if path.is_dir() {
            files.extend(licence_files(&path)?);
        } else if (is_licence && !name.ends_with(".rs")) || folder.ends_with("LICENSES") {
            files.push(path);
        }
    }
    Ok(files)
}
