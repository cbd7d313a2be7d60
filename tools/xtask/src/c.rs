//! Building C and C++ programs against the library, with the platform's compiler or the one in `CC` or `CXX`.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::shell::{Run, root, scratch};
use crate::{Result, cargo};

/// What the static library needs on Unix.
const SYSTEM_LIBRARIES: [&str; 3] = ["-lpthread", "-ldl", "-lm"];

/// How a program gets the library.
#[derive(Clone, Copy, Debug)]
pub enum Link {
    Static,
    Shared,
    /// The inputs name a library, or the program loads it.
    Manual,
}

/// The compiler for a standard such as "c99" or "c++17", with the header on its path and warnings as errors.
pub fn compiler(standard: &str) -> Result<Command> {
    let mut build = cc::Build::new();
    build.cargo_metadata(false).target(env!("TARGET")).host(env!("TARGET")).opt_level(1).debug(true);
    build.cpp(standard.contains("++")).warnings(true).warnings_into_errors(true).include(root().join("include"));
    if !cfg!(target_env = "msvc") {
        build.flag("-pedantic");
    }
    // MSVC has no switch for C99, which its C11 takes in.
    build.std(if cfg!(target_env = "msvc") && standard == "c99" { "c11" } else { standard });
    let mut compiler = build.try_get_compiler()?.to_command();
    compiler.current_dir(root());
    Ok(compiler)
}

/// Whether a Unix compiler finds the library that `-lNAME` would link.
pub fn has_library(name: &str) -> bool {
    let found = compiler("c99").and_then(|mut compiler| compiler.arg(format!("-print-file-name=lib{name}.so")).read());
    found.is_ok_and(|path| Path::new(path.trim()).is_absolute())
}

/// Builds a program from `inputs`, which are sources, libraries and flags, against the debug library.
pub fn program(name: &str, standard: &str, inputs: &[&str], link: Link) -> Result<PathBuf> {
    program_on(cargo::debug()?, name, standard, inputs, link)
}

/// [`program`], against any build.
pub fn program_on(build: &cargo::Build, name: &str, standard: &str, inputs: &[&str], link: Link) -> Result<PathBuf> {
    let folder = scratch("c")?;
    let program = folder.join(name).with_extension(std::env::consts::EXE_EXTENSION);
    let mut compiler = compiler(standard)?;
    compiler.args(inputs);
    if cfg!(target_env = "msvc") {
        compiler.args([format!("-Fe{}", program.display()), format!("-Fo{}\\", folder.display())]);
    } else {
        compiler.arg("-o").arg(&program);
    }
    match link {
        Link::Static => compiler.arg(&build.static_library).args(SYSTEM_LIBRARIES),
        Link::Manual => compiler.args(SYSTEM_LIBRARIES),
        Link::Shared if cfg!(windows) => {
            std::fs::copy(&build.shared_library, folder.join("tickwire.dll"))?;
            let import = if cfg!(target_env = "msvc") { "dll.lib" } else { "dll" };
            compiler.arg(build.shared_library.with_extension(import))
        }
        Link::Shared => {
            let folder = build.shared_library.parent().unwrap_or(Path::new("."));
            compiler.arg("-L").arg(folder).args(["-ltickwire", "-Xlinker", "-rpath", "-Xlinker"]).arg(folder)
        }
    };
    compiler.run()?;
    Ok(program)
}
