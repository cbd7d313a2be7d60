//! The C example in a world, on the sandbox or on a real server.

use crate::Result;
use crate::c::{Link, program};
use crate::sandbox::Sandbox;
use crate::shell::command;
use crate::task::options;

const SOURCES: &[&str] = &["examples/c/world.c", "examples/c/screen.c", "examples/c/tour.c"];

pub fn run(args: &[String]) -> Result {
    let [url, mode] = options(args, ["--url", "--mode"])?;
    let mut example = command(program("world", "c99", SOURCES, Link::Shared)?);
    let (mode, sandbox) = (mode.unwrap_or("arena"), url.is_none().then(|| Sandbox::start([""; 0])).transpose()?);
    match &sandbox {
        Some(sandbox) => example.args([&sandbox.url, mode, "--cut-udp"]),
        None => example.args(url).arg(mode),
    };
    let status = example.status()?;
    if status.success() { Ok(()) } else { Err(format!("the demo ended with {status}").into()) }
}
