//! `cargo xtask bench [NAME...]`: the benchmarks in benches/, on optimised builds. Each prints a Markdown table.

pub mod frame;
pub mod idle;
mod love;
mod pusher;
mod sizes;
pub mod sockets;

use std::process::Command;
use std::sync::OnceLock;

use crate::package::target::Target;
use crate::shell::Run;
use crate::task::{Task, dispatch};
use crate::{Result, cargo};

const GROUPS: &[Task] = &[
    Task { name: "sockets", about: "a tick on each wire, over loopback and through the C API", run: sockets::run },
    Task {
        name: "love", about: "[--peer DIR]  a tick in LÖVE, beside a checkout of the official SDK", run: love::run
    },
    Task { name: "merge", about: "decoding and merging a tick, in memory", run: |_| in_rust("merge") },
    Task { name: "shapes", about: "wide entities, spawning, many zones, match.state", run: |_| in_rust("shapes") },
    Task { name: "recordings", about: "the real server's traffic in ../shared", run: |_| in_rust("recordings") },
    Task {
        name: "motion",
        about: "what smoothing and the plane do on a simulated link, and its cost",
        run: |_| alone("motion"),
    },
    Task { name: "freelay", about: "sending and receiving on channels and sessions", run: |_| in_rust("freelay") },
    Task { name: "scale", about: "time and memory at ten times the usual size", run: |_| alone("scale") },
    Task { name: "frame", about: "entities, messages and replies through every binding", run: frame::run },
    Task { name: "idle", about: "the wake-ups and memory of a client with nothing to do", run: idle::run },
    Task { name: "sizes", about: "the shipped shared library, as each feature is added", run: sizes::run },
];

/// The release build, with the libraries that packages ship in place of its own.
fn shipped() -> Result<&'static cargo::Build> {
    static BUILD: OnceLock<cargo::Build> = OnceLock::new();
    if let Some(build) = BUILD.get() {
        return Ok(build);
    }
    let (release, libraries) = (cargo::release()?.clone(), Target::host().libraries()?);
    let shared_library = libraries.shared.ok_or("this platform has no shared library")?;
    Ok(BUILD.get_or_init(|| cargo::Build { shared_library, static_library: libraries.archive, ..release }))
}

/// Cargo points this path at the debug library, and it would win over the program's own.
fn measured(program: &mut Command) -> &mut Command {
    program.env_remove("LD_LIBRARY_PATH")
}

/// Runs programs side by side, so that a busy host slows them alike, and gives the numbers that each printed. They
/// sleep through most of every frame, and so seldom meet.
fn together(programs: Vec<Command>) -> Result<Vec<Vec<f64>>> {
    let numbers = |mut program: Command| -> Result<Vec<f64>> {
        measured(&mut program).read()?.split_whitespace().map(|number| Ok(number.parse()?)).collect()
    };
    std::thread::scope(|scope| {
        let start = |program| scope.spawn(move || numbers(program).map_err(|error| error.to_string()));
        let running: Vec<_> = programs.into_iter().map(start).collect();
        running.into_iter().map(|one| Ok(one.join().map_err(|_| "a benchmark's thread panicked")??)).collect()
    })
}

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
