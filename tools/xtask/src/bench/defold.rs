//! Runs one Defold game in the tests' host, on each Lua, against a sandbox in another process.

use crate::Result;
use crate::defold::{Game, LUAS, shared_link};
use crate::sandbox::Sandbox;
use crate::task::options;

const ROWS: [(&str, &str, u32); 4] =
    [("handlers", "json", 400), ("handlers", "binary", 400), ("columns", "binary", 400), ("handlers", "binary", 40)];

pub fn run(args: &[String]) -> Result {
    let [] = options(args, [])?;
    if !cfg!(target_os = "linux") || !LUAS.iter().all(|(_, lua)| crate::c::has_library(lua)) {
        println!("defold is not run: it needs Linux, and the libraries of Lua 5.1 and LuaJIT");
        return Ok(());
    }
    let (build, game) = (super::shipped()?, Game::new("bench", &["benches/defold"])?);
    let (objects, [library, rpath]) = (game.compile(&["-O2"])?, shared_link(&build.shared_library));
    println!("| Lua | the game reads | wire | entities | in the frame, µs | garbage, bytes | entities read |");
    println!("| --- | --- | --- | --: | --: | --: | --: |");
    for (name, lua) in LUAS {
        let host = game.link(&objects, lua, &[&library, &rpath])?;
        let (mut sandboxes, mut games) = (Vec::new(), Vec::new());
        for (style, wire, entities) in ROWS {
            let (sandbox, mut run) =
                (Sandbox::start_on(build, [format!("--entities={entities}")])?, game.command(&host, "bench.lua")?);
            run.args([&sandbox.url, style, wire]);
            games.push(run);
            sandboxes.push(sandbox);
        }
        for ((style, wire, entities), figures) in ROWS.into_iter().zip(super::together(games)?) {
            println!("| {name} | {style} | {wire} | {entities} |{}", super::cells(&figures));
        }
    }
    Ok(())
}
