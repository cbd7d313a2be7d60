//! Runs the game in benches/frame through C, LÖVE, and the Unity package on Mono and on .NET.

use std::process::Command;

use crate::c::{Link, program_on};
use crate::csharp::{Build, Runtime, files};
use crate::sandbox::Sandbox;
use crate::shell::{command, has_tool};
use crate::task::options;
use crate::{Result, love};

pub fn run(args: &[String]) -> Result {
    let [] = options(args, [])?;
    if !(cfg!(target_os = "linux") && ["love", "dotnet", "mono"].into_iter().all(has_tool)) {
        println!("frame is not run: it needs Linux, love, dotnet and mono");
        return Ok(());
    }
    let native = super::shipped()?;
    let sources = ["-O2", "-D_GNU_SOURCE", "benches/frame/frame.c", "tests/c/support.c"];
    let mut in_love = love::isolated("love")?;
    in_love.arg(love::game("frame", &["benches/love", "benches/frame/love"], native)?);
    let mut games = vec![command(program_on(native, "frame", "c99", &sources, Link::Shared)?), in_love];
    for runtime in [Runtime::Mono, Runtime::Dotnet] {
        let build = Build::of_package("unity-bench", runtime, &native.shared_library)?;
        games.push(build.runner(&build.compile("Frame.exe", &files("benches/frame", "cs")?, &[])?)?);
    }
    println!("| read as | entities | C, µs | LÖVE, µs | times C | Mono, µs | times C | .NET, µs | times C |");
    println!("| --- | --: | --: | --: | --: | --: | --: | --: | --: |");
    for (way, entities) in ["columns", "events"].into_iter().flat_map(|way| [40, 400, 4_000].map(|count| (way, count)))
    {
        let options = ["--mended".to_owned(), format!("--entities={entities}")];
        let sandboxes = games.iter().map(|_| Sandbox::start_on(native, &options)).collect::<Result<Vec<_>>>()?;
        let run = |(game, sandbox): (&Command, &Sandbox)| {
            let mut run = command(game.get_program());
            run.args(game.get_args()).args([&sandbox.url, way]);
            run.envs(game.get_envs().filter_map(|(name, value)| Some((name, value?))));
            // .NET would still be running its first, unoptimised code.
            run.env("DOTNET_TieredCompilation", "0");
            run
        };
        let times = super::together(games.iter().zip(&sandboxes).map(run).collect())?.concat();
        let others: String = times[1..].iter().map(|time| format!(" {time:.1} | {:.2} |", time / times[0])).collect();
        println!("| {way} | {entities} | {:.1} |{others}", times[0]);
    }
    Ok(())
}
