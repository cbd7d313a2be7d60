//! The header as compilers and linkers see it.

use std::collections::BTreeSet;

use crate::c::{Link, program};
use crate::shell::{Run, command};
use crate::{Result, cargo, generate};

fn compiles_as(standard: &str, inputs: &[&str]) -> Result {
    command(program("header", standard, inputs, Link::Shared)?).run()
}

pub fn as_c() -> Result {
    // Compilers from before and after C23 was published all know it as "c2x".
    ["c99", "c2x"].iter().try_for_each(|standard| compiles_as(standard, &["tests/c/header.c"]))
}

pub fn as_cpp() -> Result {
    compiles_as("c++17", &["-xc++", "tests/c/header.c", "-xnone"])
}

/// The shared library exports the header's functions and nothing else.
pub fn exports() -> Result {
    let declared = generate::header::functions()?;
    let symbols = command("nm").args(["--dynamic", "--defined-only"]).arg(&cargo::debug()?.shared_library).read()?;
    let exported: BTreeSet<_> =
        symbols.lines().filter_map(|line| line.split(' ').next_back()).map(str::to_owned).collect();
    let foreign = exported.iter().filter(|name| !name.starts_with("tickwire_"));
    match exported.symmetric_difference(&declared).chain(foreign).collect::<Vec<_>>() {
        wrong if wrong.is_empty() && !exported.is_empty() => Ok(()),
        wrong => Err(format!("not both declared and exported as tickwire_*: {wrong:?}").into()),
    }
}
