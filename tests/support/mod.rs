//! What the Asobi suites share.

#![allow(dead_code, reason = "each suite uses a part")]

pub mod game;
pub mod mirror;
pub mod predictor;
pub mod script;
pub mod sim;

use std::time::Duration;

use tickwire::asobi::Settings;
use tickwire::value::{Payload, Value};

pub fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

pub fn secs(seconds: u64) -> Duration {
    Duration::from_secs(seconds)
}

pub fn with_plane() -> Settings {
    Settings { datagram: true, ..Settings::default() }
}

pub fn on_binary_wire() -> Settings {
    Settings { binary_wire: true, ..Settings::default() }
}

pub fn payload(value: &serde_json::Value) -> Payload {
    Payload::from_json(&value.to_string()).unwrap()
}

pub fn to_json(value: Value) -> serde_json::Value {
    serde_json::to_value(value).unwrap()
}
