//! `cargo xtask bench [NAME...]`: the benchmarks in benches/, on the release build. Each prints a Markdown table.

pub mod cpp;
mod defold;
mod frame;
pub mod idle;
mod love;
mod pusher;
mod sizes;
pub mod sockets;

use crate::shell::Run;
use crate::task::{Task, dispatch};
use crate::{Result, cargo};

const GROUPS: &[Task] = &[
    Task { name: "sockets", about: "a tick on each wire, over loopback and through the C API", run: sockets::run },
    Task {
        name: "love", about: "[--peer DIR]  a tick in LÖVE, beside a checkout of the official SDK", run: love::run
    },
    Task { name: "defold", about: "a tick through the Defold extension, on Lua 5.1 and LuaJIT", run: defold::run },
    Task { name: "merge", about: "decoding and merging a tick, in memory", run: |_| in_rust("merge") },
    Task { name: "shapes", about: "wide entities, spawning, many zones, match.state", run: |_| in_rust("shapes") },
    Task { name: "recordings", about: "the real server's traffic in ../shared", run: |_| in_rust("recordings") },
    Task {
        name: "motion",
        about: "what smoothing and the plane do on a simulated link, and its cost",
        run: |_| alone("motion"),
    },
    Task { name: "freelay", about: "sending and receiving on channels and sessions", run: |_| in_rust("freelay") },
    Task { name: "cpp", about: "columns and events through tickwire.hpp, against C", run: cpp::run },
    Task { name: "scale", about: "time and memory at ten times the usual size", run: |_| alone("scale") },
    Task { name: "frame", about: "columns and events through LÖVE and C#, against C", run: frame::run },
    Task { name: "idle", about: "the wake-ups and memory of a client with nothing to do", run: idle::run },
    Task { name: "sizes", about: "the shipped shared library, as each feature is added", run: sizes::run },
];

fn in_rust(group: &str) -> Result {
    cargo::workspace("bench").args(["--bench", "speed", "--", group]).run()
}

fn alone(bench: &str) -> Result {
    cargo::workspace("bench").args(["--bench", bench]).run()
}

/// Options that follow a group's name go to that group.
pub fn run(args: &[String]) -> Result {
    let all: Vec<_> = GROUPS.iter().map(|group| group.name.to_owned()).collect();
    let args = if args.is_empty() { &all } else { args };
    for group in args.chunk_by(|_, next| !all.contains(next)) {
        dispatch("cargo xtask bench", GROUPS, group)?;
        println!();
    }
    Ok(())
}
