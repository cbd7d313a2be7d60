//! Runs benches/cpp.cpp against a sandbox in another process, for each size.

use std::path::PathBuf;

use crate::c::{Link, program_on};
use crate::sandbox::Sandbox;
use crate::shell::{Run, command};
use crate::task::options;
use crate::{Result, cargo};

pub fn compile(build: &cargo::Build) -> Result<PathBuf> {
    program_on(build, "cpp-frame", "c++17", &["-O2", "benches/cpp.cpp"], Link::Shared)
}

pub fn run(args: &[String]) -> Result {
    let [] = options(args, [])?;
    let build = super::shipped()?;
    let game = compile(build)?;
    println!("| read as | entities | C, µs | C++, µs | times C |");
    println!("| --- | --: | --: | --: | --: |");
    for entities in [40, 400, 4_000] {
        let sandbox = Sandbox::start_on(build, ["--mended".to_owned(), format!("--entities={entities}")])?;
        let printed = super::measured(&mut command(&game)).arg(&sandbox.url).read()?;
        let times = printed.lines().map(|line| Ok(line.parse()?)).collect::<Result<Vec<f64>>>()?;
        for (way, pair) in ["columns", "events"].into_iter().zip(times.chunks_exact(2)) {
            println!("| {way} | {entities} | {:.1} | {:.1} | {:.2} |", pair[0], pair[1], pair[1] / pair[0]);
        }
    }
    Ok(())
}
