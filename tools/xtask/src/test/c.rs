//! The programs in tests/c, each against a sandbox of its own.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::c::{Link, program};
use crate::package::seal::seal;
use crate::package::target::Target;
use crate::sandbox::Sandbox;
use crate::shell::{Run, command, scratch};
use crate::{Result, bench, cargo};

const BOTH: [Link; 2] = [Link::Static, Link::Shared];
/// The programs that need nothing particular to Linux.
const PORTABLE: [&str; 6] = ["play", "values", "arguments", "debugging", "freelay_arguments", "json_arguments"];

/// Builds tests/c/NAME.c, with further `inputs`.
pub fn build(name: &str, inputs: &[&str], link: Link) -> Result<PathBuf> {
    let source = format!("tests/c/{name}.c");
    program(name, "c99", &[&["-D_GNU_SOURCE", &source, "tests/c/support.c"], inputs].concat(), link)
}

/// Runs a program with the URL and certificate of a new TLS sandbox that has these options.
pub fn over_tls(program: &mut Command, options: &[&str]) -> Result {
    let certificate = scratch("c")?.join("ca.pem");
    let sandbox = Sandbox::start(options.iter().map(Path::new).chain([Path::new("--tls"), &certificate]))?;
    program.arg(&sandbox.url).arg(certificate).run()
}

fn each_over_tls(names: &[&str], options: &[&str]) -> Result {
    for (name, link) in names.iter().flat_map(|name| BOTH.map(|link| (name, link))) {
        println!("{name}.c, {link:?}");
        over_tls(&mut command(build(name, &[], link)?), options)?;
    }
    Ok(())
}

pub fn api() -> Result {
    each_over_tls(&PORTABLE, &[])
}

/// The scenario that every binding runs.
pub fn scenario() -> Result {
    super::cpp::run_with_servers(&build("scenario", &[], Link::Shared)?)
}

pub fn ipv6() -> Result {
    each_over_tls(&["play"], &["--ipv6"])
}

fn under_valgrind(name: &str, link: Link, options: &[&str]) -> Result<Command> {
    println!("{name}.c, {link:?}");
    let mut valgrind = command("valgrind");
    valgrind.args(["--quiet", "--error-exitcode=99", "--leak-check=full", "--show-leak-kinds=all"]);
    valgrind.args(["--errors-for-leak-kinds=all", "--num-callers=40", "--fair-sched=yes"]);
    valgrind.args(options).arg(build(name, &[], link)?);
    Ok(valgrind)
}

pub fn valgrind() -> Result {
    // Under Valgrind, the debug build cannot keep up with the usual tick rate on a loaded machine.
    const SLOW: [&str; 1] = ["--tick-rate=10"];
    for link in BOTH {
        over_tls(&mut under_valgrind("play", link, &["--suppressions=tests/c/valgrind.supp"])?, &SLOW)?;
    }
    for name in PORTABLE {
        let sandbox = Sandbox::start(SLOW)?;
        under_valgrind(name, Link::Static, &[])?.arg(&sandbox.url).run()?;
    }
    Ok(())
}

/// Runs the Freelay program against a new broker over wss, ending with this many clients made and destroyed.
pub fn with_broker(program: &mut Command, cycles: &str) -> Result {
    let (certificate, profile) = (scratch("c")?.join("broker.pem"), scratch("c")?.join("player.grpf"));
    let broker = Sandbox::broker([Path::new("--tls"), &certificate])?;
    program.args(broker.other_urls.last()).args([certificate, profile]).arg(cycles).run()
}

pub fn freelay() -> Result {
    with_broker(&mut command(build("freelay", &[], Link::Shared)?), "1000")?;
    with_broker(&mut under_valgrind("freelay", Link::Static, &["--suppressions=tests/c/valgrind.supp"])?, "0")
}

/// What the library does to the process around it.
pub fn host() -> Result {
    // Mended, the gateway answers the first hello.
    each_over_tls(&["sigpipe", "idle", "cycles"], &["--mended"])?;
    println!("unload.c");
    let unload = program("unload", "c99", &["-D_GNU_SOURCE", "-rdynamic", "tests/c/unload.c"], Link::Manual)?;
    command(unload).arg(&cargo::debug()?.shared_library).run()
}

pub fn allocations() -> Result {
    for link in BOTH {
        println!("allocations.c, {link:?}");
        let sandbox = Sandbox::start(["--mended", "--tick-rate=40"])?;
        command(build("allocations", &[], link)?).arg(&sandbox.url).run()?;
    }
    Ok(())
}

/// The static library as `cargo xtask package c` ships it.
pub fn beside_another_rust_library() -> Result {
    let (own, neighbour) = (scratch("c")?.join("libsealed.a"), scratch("c")?.join("libneighbour.a"));
    seal(&cargo::debug()?.static_library, &own, &Target::host())?;
    let (own, neighbour) = (&*own.to_string_lossy(), &*neighbour.to_string_lossy());
    // With LTO a library has a private copy of Rust's standard library, as one from another compiler would.
    for lto in ["-Clto=off", "-Clto=fat"] {
        println!("neighbour.c, {lto}");
        let options = ["--edition=2024", "--crate-type=staticlib", "-O", lto, "-o", neighbour];
        command("rustc").args(options).arg("tests/c/neighbour.rs").run()?;
        for order in [[own, neighbour], [neighbour, own]] {
            over_tls(&mut command(build("neighbour", &order, Link::Manual)?), &[])?;
        }
    }
    Ok(())
}

pub fn benchmarks_build() -> Result {
    [bench::sockets::compile, bench::idle::compile, bench::frame::compile_c]
        .iter()
        .try_for_each(|compile| compile(cargo::debug()?).map(drop))
}
