//! The LÖVE package in each form that a game ships in, and with its library missing or wrong.

use std::fs;
use std::path::Path;
use std::process::Command;

use crate::love::{game, isolated};
use crate::package::love::platform;
use crate::package::target::Target;
use crate::shell::{Run, command};
use crate::{Result, c, cargo};

const LOADED: &str = r#"["loaded"]"#;

fn expect(case: &str, program: &mut Command, parts: &[&str]) -> Result {
    let output = program.read()?;
    if !parts.iter().all(|part| output.contains(part)) {
        return Err(format!("{case}: expected {parts:?} in {output:?}").into());
    }
    println!("ok  {case}");
    Ok(())
}

fn build_library(source: &str, library: &Path) -> Result {
    let file = library.with_extension("c");
    fs::write(&file, source)?;
    c::compiler("c99")?.args(["-shared", "-fPIC", "-o"]).arg(library).arg(file).run()
}

pub fn run() -> Result {
    let game = game("a gäme", &["tests/love_package"], cargo::debug()?)?;
    let love = |path: &Path, case, parts: &[&str]| expect(case, isolated("love")?.arg(path), parts);
    love(&game, "a folder", &[LOADED])?;
    expect(
        "plain LuaJIT",
        command("luajit").current_dir(&game).env("LUA_PATH", "?.lua;?/init.lua").arg("main.lua"),
        &[LOADED],
    )?;

    let (archive, fused) = (game.with_extension("love"), game.with_extension("fused"));
    _ = fs::remove_file(&archive);
    command("zip").current_dir(&game).args(["-q", "-r", "-0"]).arg(&archive).arg(".").run()?;
    let mut from_archive = isolated("love")?;
    expect("an archive", from_archive.arg(&archive), &[LOADED])?;
    expect("an archive again", &mut from_archive, &[LOADED])?;
    let engine = command("sh").args(["-c", "command -v love"]).read()?;
    fs::copy(engine.trim(), &fused)?;
    std::io::copy(&mut fs::File::open(&archive)?, &mut fs::File::options().append(true).open(&fused)?)?;
    expect("a fused game", &mut isolated(&fused)?, &[LOADED])?;

    fs::create_dir(game.join("lib"))?;
    fs::rename(game.join("asobi"), game.join("lib/asobi"))?;
    love(&game, "a folder on the require path", &[LOADED])?;

    let sought = format!("lib/asobi/native/{}/libtickwire.so", platform(&Target::host())?);
    let library = game.join(&sought);
    fs::remove_file(&library)?;
    love(&game, "no library", &[&sought, "is missing"])?;
    fs::write(&library, "not a library")?;
    love(&game, "a file that is no library", &[&sought, "cannot be loaded"])?;
    build_library("int other;", &library)?;
    love(&game, "another library", &[&sought, "is not Tickwire's"])?;
    let old = r#"#include "tickwire.h"
        tickwire_text tickwire_version(void) { return (tickwire_text){"0.0.1", 5}; }"#;
    build_library(old, &library)?;
    love(&game, "another version", &[&sought, "is version 0.0.1"])
}
