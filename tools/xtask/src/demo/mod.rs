//! `cargo xtask demo [NAME]`: builds an example and shows it playing.

pub mod c;
pub mod freelay;
mod love;

use crate::Result;
use crate::task::{Task, dispatch, is_help};

/// The first is the default.
const DEMOS: &[Task] = &[
    Task { name: "c", about: "[--url URL] [--mode MODE]  an Asobi world, from C", run: c::run },
    Task { name: "freelay", about: "[--url BROKER]  a lobby and a private session, from C", run: freelay::run },
    Task {
        name: "love",
        about: "[--url URL] [--mode MODE] [--record FILE] [--replay FILE]  a small game, in LÖVE",
        run: love::run,
    },
    Task { name: "love_chat", about: "[--url BROKER]  a Freelay chat room, in LÖVE", run: love::chat },
];

pub fn run(args: &[String]) -> Result {
    match args.first() {
        Some(name) if is_help(name) || !name.starts_with('-') => dispatch("cargo xtask demo", DEMOS, args),
        _ => (DEMOS[0].run)(args),
    }
}
