//! Building the libraries that go into packages.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use serde_json::Value;

use super::seal::seal;
use super::target::{System, Target};
use crate::shell::{Run, command, scratch, target_folder};
use crate::{Result, cargo};

/// The oldest Android that the libraries load on: the first with `getifaddrs`, which WebRTC needs.
const ANDROID_API: u32 = 24;
/// The oldest macOS and iOS. Left to itself, the C compiler would build ring for the newest.
const APPLE_VERSIONS: [(&str, &str); 2] =
    [("MACOSX_DEPLOYMENT_TARGET", "10.13"), ("IPHONEOS_DEPLOYMENT_TARGET", "12.0")];

/// The stripped libraries for one target, under the names that they are shipped with.
pub struct Libraries {
    /// iOS has none.
    pub shared: Option<PathBuf>,
    /// What a Windows program links in order to use the DLL.
    pub import: Option<PathBuf>,
    pub archive: PathBuf,
    /// What a program links after the archive: `-lm`, `-framework Security` or `ws2_32.lib`.
    pub system_libraries: Vec<String>,
}

pub fn build(target: &Target) -> Result<Libraries> {
    let system = target.system();
    let folder = scratch(&format!("libraries/{}-{}", target.triple, target.profile))?;
    // Rustc writes it only when it runs, so it must last as long as the build does.
    let needs = target_folder()?.join(format!("{}-{}.libs", target.triple, target.profile));
    // Cargo leaves out link-time optimisation when it also builds an rlib.
    let types = if system == System::Ios { "staticlib" } else { "staticlib,cdylib" };
    let mut rustc = cargo::cargo("rustc");
    rustc.args(["--lib", "--locked", "--crate-type", types, "--profile", &target.profile]);
    rustc.arg("--message-format=json-render-diagnostics");
    if !target.is_host() {
        rustc.args(["--target", &target.triple]);
    }
    if let Some(features) = &target.features {
        rustc.args(["--no-default-features", "--features", features]);
    }
    if matches!(system, System::Ios | System::MacOs) {
        rustc.envs(APPLE_VERSIONS.into_iter().filter(|(name, _)| env::var_os(name).is_none()));
    }
    if system == System::WindowsGnu {
        // Or the archive would need import libraries that only the winapi crate has.
        rustc.env("WINAPI_NO_BUNDLED_LIBRARIES", "1");
    }
    if system == System::Android {
        use_ndk(&mut rustc, target)?;
    }
    rustc.args(["--", "-Cstrip=symbols", &format!("--print=native-static-libs={}", needs.display())]);
    rustc.args(link_arguments(system).iter().map(|argument| format!("-Clink-arg=-Wl,{argument}")));

    let messages = rustc.read()?.lines().map(serde_json::from_str).collect::<serde_json::Result<Vec<Value>>>()?;
    let own = messages.iter().filter(|message| message["target"]["name"] == "tickwire");
    let files = own.filter_map(|message| message["filenames"].as_array()).flatten();
    let files: Vec<_> = files.filter_map(Value::as_str).map(PathBuf::from).collect();
    let file = |names: &[&str]| files.iter().find(|file| names.iter().any(|name| file.ends_with(name))).cloned();

    let built = file(&["libtickwire.a", "tickwire.lib"]).ok_or("cargo built no static library")?;
    let archive = folder.join(built.file_name().unwrap_or_default());
    if system == System::Unix {
        seal(&built, &archive, target)?;
    } else {
        fs::copy(built, &archive)?;
    }
    strip(&archive, target)?;
    Ok(Libraries {
        shared: file(&["libtickwire.so", "libtickwire.dylib", "tickwire.dll"]),
        import: file(&["tickwire.dll.lib", "libtickwire.dll.a"]),
        archive,
        system_libraries: system_libraries(&fs::read_to_string(needs)?),
    })
}

/// Without a name of its own, a shared library is looked for where it was when the game was linked.
fn link_arguments(system: System) -> &'static [&'static str] {
    match system {
        System::Unix => &["-soname,libtickwire.so"],
        // Google Play refuses a library whose segments are not aligned to 16 KB.
        System::Android => &["-soname,libtickwire.so", "-z,max-page-size=16384"],
        System::MacOs => &["-install_name,@rpath/libtickwire.dylib"],
        System::Ios | System::WindowsGnu | System::WindowsMsvc => &[],
    }
}

/// Splits what rustc printed into libraries.
fn system_libraries(printed: &str) -> Vec<String> {
    let mut libraries = Vec::new();
    let mut words = printed.split_whitespace();
    while let Some(word) = words.next() {
        let library = match word {
            "-framework" => format!("{word} {}", words.next().unwrap_or_default()),
            // The game chooses its own C runtime.
            _ if word.starts_with("/defaultlib:") => continue,
            _ => word.to_owned(),
        };
        // Of a library that is named twice, the linker needs the last.
        libraries.retain(|earlier| *earlier != library);
        libraries.push(library);
    }
    libraries
}

/// Removes the debug information from an archive. Rustc strips only what it links.
fn strip(archive: &Path, target: &Target) -> Result {
    let mut strip = match target.system() {
        // Microsoft's tools cannot.
        System::WindowsMsvc => return Ok(()),
        System::Android => command(ndk_tools()?.join("llvm-strip")),
        System::Ios | System::MacOs => command(if cfg!(target_os = "macos") { "strip" } else { "llvm-strip" }),
        System::Unix | System::WindowsGnu => target.tool("strip")?,
    };
    strip.arg("-S").arg(archive).run()
}

/// Has cargo compile and link with the NDK's tools.
fn use_ndk(cargo: &mut Command, target: &Target) -> Result {
    let (tools, name) = (ndk_tools()?, target.triple.replace('-', "_"));
    let clang = tools.join(ndk_compiler(&target.triple));
    cargo.env(format!("CARGO_TARGET_{}_LINKER", name.to_uppercase()), &clang);
    cargo.env(format!("CC_{name}"), clang).env(format!("AR_{name}"), tools.join("llvm-ar"));
    Ok(())
}

/// The name of the NDK's C compiler for a target.
pub fn ndk_compiler(triple: &str) -> String {
    let script = if cfg!(windows) { ".cmd" } else { "" };
    format!("{}{ANDROID_API}-clang{script}", triple.replace("armv7-", "armv7a-"))
}

fn ndk_tools() -> Result<PathBuf> {
    let ndk = env::var_os("ANDROID_NDK_HOME").ok_or("set ANDROID_NDK_HOME to the folder of the Android NDK")?;
    let host = if cfg!(target_os = "macos") { "darwin" } else { env::consts::OS };
    let tools = Path::new(&ndk).join(format!("toolchains/llvm/prebuilt/{host}-x86_64/bin"));
    if tools.is_dir() { Ok(tools) } else { Err(format!("ANDROID_NDK_HOME has no {}", tools.display()).into()) }
}
