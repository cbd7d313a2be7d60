//! The real server's own conformance files, and recordings of its traffic.

#[path = "../support/mod.rs"]
mod support;

mod fixtures;
mod requests;
mod worlds;

use std::path::PathBuf;

use serde_json::Value as Json;

fn shared(path: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../shared").join(path)
}

/// The files of a folder, of which there must be some.
fn files(folder: &str) -> Vec<String> {
    let names =
        std::fs::read_dir(shared(folder)).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names: Vec<_> = names.collect();
    assert!(!names.is_empty());
    names
}

fn recording(name: &str) -> Vec<Json> {
    let lines = std::fs::read_to_string(shared(&format!("recordings/asobi/{name}.jsonl"))).unwrap();
    lines.lines().map(parse).collect()
}

fn parse(text: &str) -> Json {
    serde_json::from_str(text).unwrap()
}
