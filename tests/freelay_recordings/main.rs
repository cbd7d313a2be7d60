//! Vectors and traffic that the real Godot addon produced.

mod replay;
#[cfg(feature = "webrtc")]
mod signalling;
mod variants;
mod vectors;

use std::path::PathBuf;

use data_encoding::HEXLOWER;
use serde_json::Value as Json;

fn path(name: &str) -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../shared/recordings/freelay").join(name)
}

/// The values in a file of JSON or of JSON lines.
fn read(name: &str) -> Vec<Json> {
    let text = std::fs::read_to_string(path(name)).unwrap();
    serde_json::Deserializer::from_str(&text).into_iter().map(Result::unwrap).collect()
}

/// One list of vectors, which must have some.
fn vectors(name: &str) -> Vec<Json> {
    read("vectors.json")[0][name].as_array().filter(|list| !list.is_empty()).unwrap().clone()
}

fn text(value: &Json) -> &str {
    value.as_str().unwrap()
}

fn hex<T: TryFrom<Vec<u8>>>(value: &Json) -> T {
    HEXLOWER.decode(text(value).as_bytes()).unwrap().try_into().ok().unwrap()
}
