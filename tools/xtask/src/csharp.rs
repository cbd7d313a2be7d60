//! Building C# as Unity does, with the compiler of the .NET SDK, and running it on Mono or on .NET.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;
use crate::generate::unity::PACKAGE;
use crate::shell::{Run, command, files_under, find_tool, root, scratch};

/// Mono is what Unity's editor runs on.
#[derive(Clone, Copy, Debug)]
pub enum Runtime {
    Mono,
    Dotnet,
}

/// A folder of assemblies for one runtime. Each refers to the stand-in for Unity and to the package.
pub struct Build {
    runtime: Runtime,
    folder: PathBuf,
    compiler: PathBuf,
    references: Vec<PathBuf>,
}

fn dotnet() -> Command {
    let mut dotnet = command("dotnet");
    dotnet.env("DOTNET_CLI_TELEMETRY_OPTOUT", "1").env("DOTNET_EnableDiagnostics", "0").env("DOTNET_LTTNG", "0");
    dotnet.env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1");
    dotnet
}

/// The files in `folder`, at any depth, with this extension.
pub fn files(folder: impl AsRef<Path>, extension: &str) -> Result<Vec<PathBuf>> {
    let folder = root().join(folder);
    let paths = files_under(&folder)?.into_iter().map(|path| folder.join(path));
    Ok(paths.filter(|path| path.extension().is_some_and(|own| own == extension)).collect())
}

/// Mono's class libraries, to compile against.
fn mono_references() -> Result<Vec<PathBuf>> {
    let libraries = find_tool("mono").ok_or("there is no mono")?.canonicalize()?.with_file_name("../lib/mono/4.5");
    // Debian's mscorlib marks `ref readonly` in a way that this compiler refuses, which bars the indexer of
    // ReadOnlySpan. In a copy where the mark has another name it is a plain `ref`, with the same signature.
    let (mut bytes, mark) = (fs::read(libraries.join("mscorlib.dll"))?, b"\0IsReadOnlyAttribute\0");
    if let Some(start) = bytes.windows(mark.len()).position(|window| window == mark) {
        bytes[start + 1] = b'_';
    }
    let copy = scratch("mono")?.join("mscorlib.dll");
    fs::write(&copy, bytes)?;
    Ok(vec![copy, libraries.join("System.dll"), libraries.join("System.Core.dll")])
}

impl Build {
    /// Builds the stand-in for Unity, and the package against it as the editor would, beside this native library.
    /// For Mono, it is also compiled as for an iOS player.
    pub fn of_package(name: &str, runtime: Runtime, library: &Path) -> Result<Self> {
        let sdks = dotnet().arg("--list-sdks").read()?;
        let newest = sdks.lines().next_back().and_then(|line| line.trim_end_matches(']').split_once(" ["));
        let (version, sdks) = newest.map(|(version, path)| (version, Path::new(path))).ok_or("dotnet has no SDK")?;
        let references = match runtime {
            Runtime::Mono => mono_references()?,
            Runtime::Dotnet => {
                let mut all = files(sdks.with_file_name("packs/Microsoft.NETCore.App.Ref"), "dll")?;
                let framework = format!("ref/net{}.0", version.split('.').next().unwrap_or_default());
                all.retain(|path| path.parent().is_some_and(|folder| folder.ends_with(&framework)));
                all
            }
        };
        let (folder, compiler) =
            (scratch(&format!("{name}/{runtime:?}"))?, sdks.join(version).join("Roslyn/bincore/csc.dll"));
        fs::copy(library, folder.join(library.file_name().unwrap_or_default()))?;
        let mut build = Self { runtime, folder, compiler, references };
        build.add("UnityEngine.dll", &files("tests/unity/engine", "cs")?, &["-nullable"])?;
        let sources = files(format!("{PACKAGE}/Runtime"), "cs")?;
        if let Runtime::Mono = runtime {
            build.compile("AsobiIos.dll", &sources, &["-unsafe", "-define:UNITY_IOS"])?;
        }
        build.add("Asobi.dll", &sources, &["-unsafe", "-define:UNITY_EDITOR"])?;
        Ok(build)
    }

    fn add(&mut self, name: &str, sources: &[PathBuf], options: &[&str]) -> Result {
        self.compile(name, sources, options).map(|library| self.references.push(library))
    }

    /// Compiles one `.dll` or `.exe` as C# 9, with warnings as errors.
    pub fn compile(&self, name: &str, sources: &[PathBuf], options: &[&str]) -> Result<PathBuf> {
        let (assembly, is_program) = (self.folder.join(name), name.ends_with(".exe"));
        let mut csc = dotnet();
        csc.arg(&self.compiler).args(["-nologo", "-noconfig", "-nostdlib", "-langversion:9", "-optimize"]);
        csc.args(["-warn:5", "-warnaserror", "-debug:portable"]).args(options);
        csc.arg(if is_program { "-target:exe" } else { "-target:library" }).arg(format!("-out:{}", assembly.display()));
        csc.args(self.references.iter().map(|path| format!("-reference:{}", path.display()))).args(sources);
        if !csc.status()?.success() {
            return Err(format!("{name} does not compile for {:?}", self.runtime).into());
        }
        Ok(assembly)
    }

    /// The command that runs a program of this build.
    pub fn runner(&self, program: &Path) -> Result<Command> {
        let framework = r#"{"name":"Microsoft.NETCore.App","version":"8.0.0"}"#;
        let options = format!(r#"{{"runtimeOptions":{{"rollForward":"LatestMajor","framework":{framework}}}}}"#);
        fs::write(program.with_extension("runtimeconfig.json"), options)?;
        let mut runner = match self.runtime {
            Runtime::Mono => command("mono"),
            Runtime::Dotnet => dotnet(),
        };
        runner.arg(program);
        Ok(runner)
    }
}
