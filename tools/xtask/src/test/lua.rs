//! The Lua bindings' suites.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::sandbox::Sandbox;
use crate::shell::{Run, command, root, scratch};
use crate::{Result, cargo, love};

/// The tests, with the examples and the page of the manual that they run.
fn test_game() -> Result<PathBuf> {
    let game = love::game("tests", &["tests/lua", "tests/love", "examples/love"], cargo::debug()?)?;
    for page in ["love.md", "freelay-lua.md"] {
        fs::copy(root().join("docs").join(page), game.join(page))?;
    }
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

/// Runs the Lua tests with servers of their own. `TICKWIRE_LUA_TEST` picks those with a text in their name.
pub fn with_servers(tests: &mut Command, name: &str) -> Result {
    let (ca_file, broker_ca_file) = (scratch(name)?.join("ca.pem"), scratch(name)?.join("broker-ca.pem"));
    let (sandbox, secure) =
        (Sandbox::start(["--persistent"])?, Sandbox::start(["--tls".as_ref(), ca_file.as_os_str()])?);
    let (broker, private) = (
        Sandbox::broker(["--tls".as_ref(), broker_ca_file.as_os_str()])?,
        Sandbox::broker(["--username=ann", "--password=secret"])?,
    );
    tests.env("TICKWIRE_URL", &sandbox.url).env("TICKWIRE_TLS_URL", &secure.url);
    tests.env("TICKWIRE_BROKER_URLS", format!("{} {}", broker.url, broker.other_urls.join(" ")));
    tests.env("TICKWIRE_PRIVATE_BROKER_URL", &private.url);
    tests.env("TICKWIRE_BROKER_CA_PEM", fs::read_to_string(broker_ca_file)?);
    tests.env("TICKWIRE_CA_PEM", fs::read_to_string(ca_file)?).run()
}

/// Every test, in headless LÖVE.
pub fn love() -> Result {
    with_servers(love::isolated("love")?.arg(test_game()?), "love")
}

/// Those that need no switch of the sandbox's, against a server with the world mode `arena`.
pub fn love_live() -> Result {
    let (game, url) = (test_game()?, std::env::var("TICKWIRE_LIVE_URL")?);
    love::isolated("love")?.arg(game).env("TICKWIRE_URL", url).env_remove("TICKWIRE_TLS_URL").run()
}
