//! The Lua bindings' suites.

use std::fs;
use std::path::PathBuf;

use crate::sandbox::Sandbox;
use crate::shell::{Run, command, root, scratch};
use crate::{Result, cargo, love};

/// The tests, with the examples and the page of the manual that they run.
fn test_game() -> Result<PathBuf> {
    let game = love::game("tests", &["tests/lua", "tests/love", "examples/love"], cargo::debug()?)?;
    fs::copy(root().join("docs/love.md"), game.join("love.md"))?;
    Ok(game)
}

pub fn lint() -> Result {
    command("luacheck").args(["--quiet", "."]).run()
}

pub fn check_types() -> Result {
    let folder = scratch("luals")?;
    let mut server = command("lua-language-server");
    server.arg("--check").arg(root().join("bindings")).args(["--checklevel=Warning", "--check_format=pretty"]);
    server.arg(format!("--logpath={}", folder.display())).arg(format!("--metapath={}", folder.display())).run()
}

/// Every test, in headless LÖVE, against the sandbox. `TICKWIRE_LUA_TEST` picks those with a text in their name.
pub fn love() -> Result {
    let (game, ca_file) = (test_game()?, scratch("love")?.join("ca.pem"));
    let (sandbox, secure) =
        (Sandbox::start(["--persistent"])?, Sandbox::start(["--tls".as_ref(), ca_file.as_os_str()])?);
    let mut love = love::isolated("love")?;
    love.arg(game).env("TICKWIRE_URL", &sandbox.url).env("TICKWIRE_TLS_URL", &secure.url);
    love.env("TICKWIRE_CA_PEM", fs::read_to_string(ca_file)?).run()
}

/// Those that need no switch of the sandbox's, against a server with the world mode `arena`.
pub fn love_live() -> Result {
    let (game, url) = (test_game()?, std::env::var("TICKWIRE_LIVE_URL")?);
    love::isolated("love")?.arg(game).env("TICKWIRE_URL", url).env_remove("TICKWIRE_TLS_URL").run()
}
