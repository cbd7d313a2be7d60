//! What is shown for each platform.

use std::path::Path;
use std::process::Command;

use super::toolchain::Toolchain;
use crate::Result;
use crate::cargo::cargo;
use crate::shell::{Run, command};
use crate::test::c::{over_tls, with_broker};
use crate::test::installed::build_with_cmake;

/// The programs in tests/c that need no more than the C library.
const PROGRAMS: [&str; 6] = ["play", "values", "arguments", "freelay", "freelay_arguments", "json_arguments"];

/// Builds the C tests on the package, static and shared, and runs each through `emulator`.
fn run_c_tests(toolchain: &Toolchain, package: &Path, system: &str, emulator: impl Fn() -> Command) -> Result {
    let options =
        [format!("-DCMAKE_SYSTEM_NAME={system}"), format!("-DCMAKE_C_COMPILER={}", toolchain.compiler.display())];
    for program in build_with_cmake(package, &toolchain.folder.join("game"), &PROGRAMS, &options)? {
        let (name, mut run) = (program.file_name().unwrap_or_default().to_string_lossy(), emulator());
        println!("{name}");
        run.arg(program.with_extension(if system == "Windows" { "exe" } else { "" }));
        if name.starts_with("freelay-") { with_broker(&mut run, "12")? } else { over_tls(&mut run, &[])? }
    }
    Ok(())
}

pub fn wine(toolchain: &Toolchain) -> Result<&'static str> {
    let package = toolchain.c_package()?;
    let random = package.join("bin/bcryptprimitives.dll");
    command(&toolchain.compiler).args(["-shared", "tests/packages/process_prng.c", "-o"]).arg(random).run()?;
    let wine = |program: &str| {
        let mut wine = command(program);
        wine.env("WINEPREFIX", toolchain.folder.join("wine")).env("WINEPATH", package.join("bin"));
        // Without .NET and a browser, a new prefix downloads nothing.
        wine.env("WINEDEBUG", "-all,err+module").env("WINEDLLOVERRIDES", "mscoree,mshtml=");
        wine
    };
    let outcome = run_c_tests(toolchain, &package, "Windows", || wine("wine"));
    wine("wineserver").arg("--wait").run()?;
    outcome.map(|()| "ran the C tests under Wine")
}

pub fn qemu(toolchain: &Toolchain) -> Result<&'static str> {
    let libc = command(&toolchain.compiler).arg("-print-file-name=libc.so.6").read()?;
    let system = Path::new(libc.trim()).canonicalize()?;
    let system = system.ancestors().nth(2).ok_or("the C compiler has no C library")?;
    run_c_tests(toolchain, &toolchain.c_package()?, "Linux", || {
        let mut qemu = command("qemu-aarch64");
        qemu.arg("-L").arg(system);
        qemu
    })?;
    Ok("ran the C tests under QEMU")
}

pub fn macos(toolchain: &Toolchain) -> Result<&'static str> {
    let library = toolchain.c_package()?.join("lib/libtickwire.dylib");
    let name = command("llvm-objdump").args(["--macho", "--dylib-id"]).arg(library).read()?;
    if name.lines().last() != Some("@rpath/libtickwire.dylib") {
        return Err(format!("the install name is wrong: {name}").into());
    }
    Ok("linked")
}

pub fn ios(toolchain: &Toolchain) -> Result<&'static str> {
    toolchain.c_package().map(|_| "compiled the static library")
}

pub fn android(toolchain: &Toolchain) -> Result<&'static str> {
    let library = toolchain.c_package()?.join("lib/libtickwire.so");
    let headers = command("llvm-readelf").arg("--program-headers").arg(library).read()?;
    let segments: Vec<_> = headers.lines().filter(|line| line.trim_start().starts_with("LOAD")).collect();
    if segments.is_empty() || !segments.iter().all(|segment| segment.ends_with(" 0x4000")) {
        return Err(format!("the segments are not aligned to 16 KB:\n{headers}").into());
    }
    Ok("compiled, and linked without the NDK's libraries: segments are aligned to 16 KB")
}

pub fn compiles(toolchain: &Toolchain) -> Result<&'static str> {
    let mut check = cargo("check");
    check.args(["--lib", "--locked", "--target", toolchain.triple]);
    toolchain.apply(&mut check).run().map(|()| "passed `cargo check`")
}
