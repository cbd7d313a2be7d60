//! The task runner. A demo, a suite, a generator or a package is one file, and one row in its module's table.

mod bench;
mod c;
mod cargo;
mod cross;
mod csharp;
mod defold;
mod demo;
mod fuzz;
mod generate;
mod love;
mod package;
mod sandbox;
mod shell;
mod soak;
mod task;
mod test;

use std::process::ExitCode;

use task::Task;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const TASKS: &[Task] = &[
    Task { name: "demo", about: "[NAME] [OPTIONS]  shows an example playing", run: demo::run },
    Task { name: "test", about: "[NAME...]  runs every suite, or these", run: test::run },
    Task { name: "bench", about: "[NAME...]  runs every group of benchmarks, or these", run: bench::run },
    Task { name: "fuzz", about: "[NAME...] [--seconds N]  runs every fuzz target, or these", run: fuzz::run },
    Task { name: "soak", about: "[--minutes N] [--seed N]  plays on with random faults", run: soak::run },
    Task { name: "generate", about: "rewrites the generated files", run: generate::run },
    Task { name: "package", about: "NAME  builds a package in dist/", run: package::run },
    Task { name: "cross", about: "[TRIPLE...] [--rustc PATH]  builds and tests for other platforms", run: cross::run },
];

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match task::dispatch("cargo xtask", TASKS, &args) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
