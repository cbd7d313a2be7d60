//! Runs benches/idle.c against a sandbox and a broker in other processes.

use std::path::PathBuf;

use crate::c::{Link, program_on};
use crate::sandbox::Sandbox;
use crate::shell::{Run, command, scratch};
use crate::task::options;
use crate::{Result, cargo};

pub fn compile(build: &cargo::Build) -> Result<PathBuf> {
    program_on(build, "idle-cost", "c99", &["-D_GNU_SOURCE", "benches/idle.c", "tests/c/support.c"], Link::Static)
}

pub fn run(args: &[String]) -> Result {
    let [] = options(args, [])?;
    if !cfg!(all(target_os = "linux", target_env = "gnu")) {
        println!("idle is not run: it needs Linux with glibc, to weigh the heap");
        return Ok(());
    }
    let (build, certificate) = (super::shipped()?, scratch("bench")?.join("ca.pem"));
    let sandbox = Sandbox::start_on(build, [format!("--tls={}", certificate.display())])?;
    let broker = Sandbox::broker_on(build, None::<&str>)?;
    command(compile(build)?).arg(&sandbox.url).arg(certificate).arg(&broker.url).run()
}
