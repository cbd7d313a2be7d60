//! The compilers for one other platform, as the environment variables that cargo reads.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::Platform;
use crate::shell::{Run, command, scratch};
use crate::{Result, package};

/// How a compiler has a platform's standard library.
#[derive(PartialEq)]
pub enum StandardLibrary {
    Installed,
    /// Only as source, which cargo builds when it may use unstable features.
    Source,
}

pub fn standard_library(rustc: &Path, triple: &str) -> Result<Option<StandardLibrary>> {
    let folder = Path::new(command(rustc).arg("--print=sysroot").read()?.trim()).join("lib/rustlib");
    let ways = [(triple, StandardLibrary::Installed), ("src/rust/library", StandardLibrary::Source)];
    Ok(ways.into_iter().find(|(path, _)| folder.join(path).is_dir()).map(|(_, way)| way))
}

pub struct Toolchain {
    pub triple: &'static str,
    pub folder: PathBuf,
    /// A script that runs the platform's C compiler.
    pub compiler: PathBuf,
    environment: Vec<(String, OsString)>,
}

impl Toolchain {
    pub fn new(platform: &'static Platform, rustc: &Path, library: StandardLibrary) -> Result<Self> {
        let (triple, folder) = (platform.triple, scratch(&format!("cross/{}", platform.triple))?);
        // Laid out as the Android NDK is, for which it stands in.
        let tools = folder.join("toolchains/llvm/prebuilt/linux-x86_64/bin");
        fs::create_dir_all(&tools)?;
        for name in platform.empty_libraries {
            fs::write(folder.join(format!("lib{name}.a")), "!<arch>\n")?;
        }
        let mut line = format!("{} -L'{}'", platform.compiler.join(" "), folder.display());
        let mut name = "cc".to_owned();
        if platform.compiler[0] == "clang" {
            // The one header of Apple's that ring includes.
            fs::write(folder.join("TargetConditionals.h"), "#define TARGET_OS_IPHONE 1\n")?;
            line += &format!(" -Qunused-arguments -isystem '{}'", folder.display());
        }
        if triple.contains("android") {
            name = package::libraries::ndk_compiler(triple);
            line += &format!(" --target={} -fuse-ld=lld -nostartfiles", name.trim_end_matches("-clang"));
            for tool in ["llvm-ar", "llvm-strip"] {
                script(&tools.join(tool), tool)?;
            }
        }
        let compiler = tools.join(name);
        script(&compiler, &line)?;

        let variable = triple.replace('-', "_");
        let mut environment = vec![
            ("RUSTC".to_owned(), rustc.into()),
            // For every platform, or cargo would build the build scripts again between one and the next.
            ("RUSTC_BOOTSTRAP".to_owned(), "1".into()),
            // Apart from the workspace's builds, which these settings would make stale.
            ("CARGO_TARGET_DIR".to_owned(), scratch("cross/target")?.into()),
            ("CARGO_PROFILE_DEV_DEBUG".to_owned(), "false".into()),
            ("ANDROID_NDK_HOME".to_owned(), folder.clone().into()),
            (format!("CC_{variable}"), compiler.clone().into()),
            (format!("CARGO_TARGET_{}_LINKER", variable.to_uppercase()), compiler.clone().into()),
        ];
        if triple.contains("ios") {
            environment.push(("SDKROOT".to_owned(), folder.clone().into()));
        }
        let archiver = platform.tools.iter().find(|tool| ["llvm-ar", "llvm-lib"].contains(tool));
        environment.extend(archiver.map(|archiver| (format!("AR_{variable}"), archiver.into())));
        if library == StandardLibrary::Source {
            environment.push(("CARGO_UNSTABLE_BUILD_STD".to_owned(), "std".into()));
        }
        Ok(Self { triple, folder, compiler, environment })
    }

    pub fn apply<'a>(&self, command: &'a mut Command) -> &'a mut Command {
        command.envs(self.environment.iter().cloned())
    }

    /// Builds a debug C package, and gives its folder.
    pub fn c_package(&self) -> Result<PathBuf> {
        self.apply(&mut package::debug_command("c", &self.folder)?).args(["--target", self.triple]).run()?;
        Ok(self.folder.join("c").join(self.triple))
    }
}

/// Cargo takes a linker without options, so they go in a script.
fn script(path: &Path, line: &str) -> Result {
    fs::write(path, format!("#!/bin/sh\nexec {line} \"$@\"\n"))?;
    command("chmod").arg("+x").arg(path).run()
}
