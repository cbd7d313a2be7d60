//! The LÖVE arena, on the sandbox or on a real server.

use crate::sandbox::Sandbox;
use crate::shell::{Run, command, has_tool};
use crate::task::options;
use crate::{Result, cargo, love};

pub fn run(args: &[String]) -> Result {
    let [url, mode] = options(args, ["--url", "--mode"])?;
    if !has_tool("love") {
        return Err("the demo needs LÖVE 11.4 or later, as `love` on the PATH: see https://love2d.org".into());
    }
    let game = love::game("arena", &["examples/love/arena"], cargo::debug()?)?;
    let sandbox = url.is_none().then(|| Sandbox::start(["--mended", "--persistent"])).transpose()?;
    let url = url.or(sandbox.as_ref().map(|sandbox| &*sandbox.url));
    command("love").arg(game).args(url).arg(mode.unwrap_or("arena")).run()
}
