//! Runs benches/sockets.c against a sandbox in another process, for each wire and size.

use std::path::PathBuf;

use crate::c::{Link, program_on};
use crate::sandbox::Sandbox;
use crate::shell::{Run, command, scratch};
use crate::task::options;
use crate::{Result, cargo};

pub fn compile(build: &cargo::Build) -> Result<PathBuf> {
    program_on(build, "sockets", "c99", &["-D_GNU_SOURCE", "benches/sockets.c", "tests/c/support.c"], Link::Shared)
}

pub fn run(args: &[String]) -> Result {
    let [] = options(args, [])?;
    if !cfg!(all(target_os = "linux", target_env = "gnu")) {
        println!("sockets is not run: it needs Linux with glibc, to count allocations");
        return Ok(());
    }
    let (build, certificate) = (super::shipped()?, scratch("bench")?.join("ca.pem"));
    let client = compile(build)?;
    let row = |wire: &str, entities: u32, tls: bool| {
        let mut options = vec!["--mended".to_owned(), format!("--entities={entities}")];
        options.extend(tls.then(|| format!("--tls={}", certificate.display())));
        let sandbox = Sandbox::start_on(build, options)?;
        super::measured(&mut command(&client)).arg(&sandbox.url).arg(&certificate).arg(wire).run()
    };
    println!(
        "| wire | entities | ticks a second | in poll, µs | longest poll, µs | all threads, µs | allocations | poses |"
    );
    println!("| --- | --: | --: | --: | --: | --: | --: | --: |");
    for wire in ["JSON", "binary", "plane"] {
        [40, 400, 4_000, 40_000].into_iter().try_for_each(|entities| row(wire, entities, false))?;
    }
    row("binary", 400, true)
}
