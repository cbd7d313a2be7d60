//! The Lua bindings' suites.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use super::cpp::words;
use super::suite::require_none;
use crate::generate::declarations::Declarations;
use crate::generate::operations;
use crate::package::love::write_lua;
use crate::sandbox::Sandbox;
use crate::shell::{Run, command, files_under, root, scratch};
use crate::{Result, cargo, love};

/// The functions that Lua has no use for.
const UNUSED: &[&str] = &[
    // A game has frames to poll in.
    "tickwire_freelay_wait",
    // Shortcuts for C, in place of reading and writing nodes and fields.
    "tickwire_asobi_call_text",
    "tickwire_asobi_entity_field",
    "tickwire_payload_text",
    // `peer.meta` holds any Lua value, which the library could not.
    "tickwire_freelay_set_peer_meta",
    // `channel.peers` follows the events, so that it agrees with them inside a handler.
    "tickwire_freelay_channel_info",
];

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

/// The two engines have modules of the same names, so each is checked with the shared layer on its own.
pub fn check_types() -> Result {
    let (folder, defold) = (scratch("luals")?, scratch("luals-defold")?);
    write_lua(&defold, "defold")?;
    for backend in ["backend.lua", "freelay_backend.lua"] {
        fs::copy(root().join("bindings/lua").join(backend), defold.join(backend))?;
    }
    fs::write(
        defold.join(".luarc.json"),
        r#"{"runtime.version": "LuaJIT", "diagnostics.globals": ["sys", "socket"]}"#,
    )?;
    for workspace in [root().join("bindings"), defold] {
        let mut server = command("lua-language-server");
        server.arg("--check").arg(workspace).args(["--checklevel=Warning", "--check_format=pretty"]);
        server.arg(format!("--logpath={}", folder.display())).arg(format!("--metapath={}", folder.display())).run()?;
    }
    Ok(())
}

/// The code in a folder of `bindings`, without comment lines or the generated declarations.
fn code_of(folder: &str) -> Result<String> {
    let (folder, mut code) = (root().join("bindings").join(folder), String::new());
    for file in files_under(&folder)?.iter().filter(|file| !file.ends_with("declarations.lua")) {
        let is_comment = |line: &str| ["--", "//"].iter().any(|mark| line.trim_start().starts_with(mark));
        let text = fs::read_to_string(folder.join(file))?;
        code.extend(text.lines().filter(|line| !is_comment(line)).flat_map(|line| [line, "\n"]));
    }
    Ok(code)
}

/// The shared layer starts every operation and handles every kind of event, and each backend calls every function.
pub fn api() -> Result {
    let (header, shared) = (Declarations::read()?, code_of("lua")?);
    let operations = operations::all()?.into_iter().map(|operation| format!("(client, \"{}\", ", operation.name));
    let kinds = header.enums.iter().filter(|item| item.name == "tickwire_event_kind").flat_map(|item| &item.variants);
    let handlers = kinds.map(|kind| format!("[kinds.{}] = ", kind.name.trim_start_matches("TICKWIRE_EVENT_")));
    // The order of a batch names some kinds too, and handles none.
    let order = fs::read_to_string(root().join("bindings/lua/asobi/core/order.lua"))?;
    let is_missing = |text: &String| shared.matches(text).count() <= order.matches(text).count();
    require_none("missing from bindings/lua", operations.chain(handlers).filter(is_missing))?;
    for engine in ["love", "defold"] {
        let code = code_of(engine)?;
        let called: BTreeSet<_> = words(&code).chain(UNUSED.iter().copied()).collect();
        let functions = header.functions.iter().map(|function| function.head.name.clone());
        require_none(&format!("missing from bindings/{engine}"), functions.filter(|name| !called.contains(&**name)))?;
    }
    Ok(())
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
