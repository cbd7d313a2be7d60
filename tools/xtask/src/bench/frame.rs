//! Runs the game in benches/frame through every binding at once, against one sandbox in another process.

use std::path::PathBuf;
use std::process::Command;

use serde_json::json;

use super::pusher;
use crate::c::{self, Link, program_on};
use crate::csharp::{Build, Runtime, files};
use crate::defold::{Game, LUAS, shared_link};
use crate::sandbox::Sandbox;
use crate::shell::{command, has_tool};
use crate::task::options;
use crate::{Result, cargo, love};

/// What the game reads, and the entities of the world that it joins.
const CROWDS: [(&str, u32); 6] =
    [("columns", 40), ("columns", 400), ("columns", 4_000), ("events", 40), ("events", 400), ("events", 4_000)];
/// Traffic that is pushed to it instead.
const PUSHED: [&str; 5] = ["wide", "spawning", "recorded", "match.state", "world.terrain"];

pub fn compile_c(build: &cargo::Build) -> Result<PathBuf> {
    let sources = ["-O2", "-D_GNU_SOURCE", "benches/frame/frame.c", "tests/c/support.c"];
    program_on(build, "frame", "c99", &sources, Link::Shared)
}

pub fn compile_cpp(build: &cargo::Build) -> Result<PathBuf> {
    program_on(build, "cpp-frame", "c++17", &["-O2", "benches/frame/frame.cpp"], Link::Shared)
}

/// The game in each binding, C first.
fn games(native: &cargo::Build) -> Result<Vec<(String, Command)>> {
    let mut in_love = love::isolated("love")?;
    in_love.arg(love::game("frame", &["benches/love", "benches/frame/lua", "benches/frame/love"], native)?);
    let mut games = vec![
        ("C".to_owned(), command(compile_c(native)?)),
        ("C++".to_owned(), command(compile_cpp(native)?)),
        ("LÖVE".to_owned(), in_love),
    ];
    let defold = Game::new("bench", &["benches/frame/lua", "benches/frame/defold"])?;
    let (objects, [library, rpath]) = (defold.compile(&["-O2"])?, shared_link(&native.shared_library));
    for (name, lua) in LUAS {
        let host = defold.link(&objects, lua, &[&library, &rpath])?;
        games.push((format!("Defold, {name}"), defold.command(&host, "bench.lua")?));
    }
    for (name, runtime) in [("Mono", Runtime::Mono), (".NET", Runtime::Dotnet)] {
        let build = Build::of_package("unity-bench", runtime, &native.shared_library)?;
        let mut game = build.runner(&build.compile("Frame.exe", &files("benches/frame", "cs")?, &[])?)?;
        // .NET would still be running its first, unoptimised code.
        game.env("DOTNET_TieredCompilation", "0");
        games.push((name.to_owned(), game));
    }
    Ok(games)
}

fn with_arguments(game: &Command, arguments: [&str; 4]) -> Command {
    let mut run = command(game.get_program());
    run.envs(game.get_envs().filter_map(|(name, value)| Some((name, value?))));
    game.get_current_dir().into_iter().for_each(|folder| _ = run.current_dir(folder));
    run.args(game.get_args()).args(arguments);
    run
}

pub fn run(args: &[String]) -> Result {
    let [] = options(args, [])?;
    let has_luas = || LUAS.iter().all(|(_, lua)| c::has_library(lua));
    if !(cfg!(target_os = "linux") && ["c++", "love", "dotnet", "mono"].into_iter().all(has_tool) && has_luas()) {
        println!("frame is not run: it needs Linux, c++, love, dotnet, mono and the libraries of Lua 5.1 and LuaJIT");
        return Ok(());
    }
    let native = super::shipped()?;
    let games = games(native)?;
    let item = |number: u32| json!({ "name": format!("item {number}"), "weight": f64::from(number) / 7.0, "tags": ["a", "b"] });
    let save = json!({ "items": (0..400).map(item).collect::<Vec<_>>() }).to_string();
    let row = |title: &str, sandbox: &Sandbox, way: &str, mode: &str| -> Result {
        let runs = games.iter().map(|(_, game)| with_arguments(game, [&sandbox.url, way, mode, &save]));
        let times = super::together(runs.collect())?.concat();
        let others: String = times[1..].iter().map(|time| format!(" {time:.0} ({:.1}) |", time / times[0])).collect();
        println!("| {title} | {:.0} |{others}", times[0]);
        Ok(())
    };

    println!("| µs (times C) |{}", games.iter().map(|(name, _)| format!(" {name} |")).collect::<String>());
    println!("| --- |{}", " --: |".repeat(games.len()));
    for (way, entities) in CROWDS {
        let sandbox = Sandbox::start_on(native, ["--mended".to_owned(), format!("--entities={entities}")])?;
        row(&format!("{way}, {entities}"), &sandbox, way, "crowd")?;
    }
    for name in PUSHED {
        let Some(ticks) = pusher::traffic(name) else {
            println!("| {name}: skipped, needs ../shared |");
            continue;
        };
        let sandbox = Sandbox::start_on(native, None::<&str>)?;
        pusher::start(&sandbox.url, &ticks);
        row(name, &sandbox, "events", "none")?;
    }
    row("REST reply", &Sandbox::start_on(native, None::<&str>)?, "replies", "none")
}
