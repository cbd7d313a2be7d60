//! The Defold binding's suites.

use std::thread;

use tempfile::TempDir;

use super::installed::install;
use super::lua::with_servers;
use super::suite::Need;
use crate::defold::{Game, LUAS, shared_link};
use crate::package::defold::platform;
use crate::package::target::Target;
use crate::shell::{Run, files_under};
use crate::{Result, cargo};

pub const NEEDS: &[Need] = &[Need::Linux, Need::Tool("c++"), Need::Library("lua5.1"), Need::Library("luajit-5.1")];

const SANITIZERS: [&str; 2] = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"];

/// The tests that LÖVE runs too, and Defold's own, on both Luas at once.
pub fn tests() -> Result {
    let game = Game::new("tests", &["tests/lua"])?;
    let objects = game.compile(&[&SANITIZERS[..], &["-O0"]].concat())?;
    let (files, [library, rpath]) = (files_under(&game.folder)?, shared_link(&cargo::debug()?.shared_library));
    let run = |lua: &str| {
        let host = game.link(&objects, lua, &[&SANITIZERS[..], &[&library, &rpath]].concat())?;
        with_servers(
            game.command(&host, "main.lua")?.env("TICKWIRE_FILES", files.join(" ")),
            &format!("defold/{lua}"),
        )?;
        with_servers(&mut game.command(&host, "reboot.lua")?, &format!("defold/{lua}"))
    };
    thread::scope(|scope| {
        let runs = LUAS.map(|(name, lua)| scope.spawn(move || run(lua).map_err(|error| format!("{name}: {error}"))));
        runs.into_iter().try_for_each(|run| Ok(run.join().map_err(|_| "the runner panicked")??))
    })
}

/// The package outside the checkout, with its own static library, runs the guide. It also builds for HTML5.
pub fn installed() -> Result {
    let outside = TempDir::new()?;
    install("defold", "", &outside.path().join("my game"))?;
    let game = Game::around(outside.path().join("my game"), &["tests/lua"])?;
    let archive = game.folder.join("tickwire/lib").join(platform(&Target::host())?).join("libtickwire.a");
    let (_, lua) = LUAS[1];
    let host = game.link(&game.compile(&["-O0"])?, lua, &[&archive.to_string_lossy()])?;
    with_servers(game.command(&host, "main.lua")?.env("TICKWIRE_FILES", "only_defold/guide.lua"), "defold/installed")?;

    let host = game.link(&game.compile(&["-O0", "-DDM_PLATFORM_HTML5"])?, lua, &[])?;
    game.command(&host, "html5.lua")?.run()
}
