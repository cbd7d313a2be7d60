//! The LÖVE examples, on the sandbox or on a real server.

use std::path::PathBuf;

use crate::sandbox::Sandbox;
use crate::shell::{Run, command, has_tool};
use crate::task::options;
use crate::{Result, cargo, love};

fn example(name: &str) -> Result<PathBuf> {
    if !has_tool("love") {
        return Err("the demo needs LÖVE 11.4 or later, as `love` on the PATH: see https://love2d.org".into());
    }
    love::game(name, &[&format!("examples/love/{name}")], cargo::debug()?)
}

/// Two windows of the chat room.
pub fn chat(args: &[String]) -> Result {
    let ([url], game) = (options(args, ["--url"])?, example("chat")?);
    let broker = url.is_none().then(|| Sandbox::broker([""; 0])).transpose()?;
    let url = url.or(broker.as_ref().map(|broker| &*broker.url));
    let mut first = command("love").arg(&game).args(url).spawn()?;
    let second = command("love").arg(&game).args(url).run();
    first.wait()?;
    second
}

pub fn run(args: &[String]) -> Result {
    let [url, mode, record, replay] = options(args, ["--url", "--mode", "--record", "--replay"])?;
    let game = example("arena")?;
    let sandbox = url.is_none().then(|| Sandbox::start(["--mended", "--persistent"])).transpose()?;
    let url = url.or(sandbox.as_ref().map(|sandbox| &*sandbox.url));
    let files = [record.map(|file| ["--record", file]), replay.map(|file| ["--replay", file])];
    command("love").arg(game).args(url).arg(mode.unwrap_or("arena")).args(files.into_iter().flatten().flatten()).run()
}
