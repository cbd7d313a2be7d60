//! `cargo xtask cross [TRIPLE...] [--rustc PATH]`: from Linux, builds for the other platforms and runs what can run.

mod checks;
mod toolchain;

use std::path::Path;

use toolchain::Toolchain;

use crate::Result;
use crate::shell::has_tool;
use crate::task::options;

/// One platform, and how far it can be taken without its own machine or SDK.
struct Platform {
    triple: &'static str,
    /// The C compiler and linker, with its options.
    compiler: &'static [&'static str],
    /// System libraries that are replaced by empty ones, which leaves their symbols for the loader to find.
    empty_libraries: &'static [&'static str],
    /// The programs that it needs besides the compiler.
    tools: &'static [&'static str],
    /// Says what it showed.
    check: fn(&Toolchain) -> Result<&'static str>,
}

/// Clang without a platform's headers, which ring's C code can do without if it takes the compiler for GCC.
const BARE_CLANG: &[&str] =
    &["clang", "-ffreestanding", "-nostdlibinc", "-fgnuc-version=4.2.1", "-DRING_CORE_NOSTDLIBINC=1"];

const fn android(triple: &'static str) -> Platform {
    Platform {
        triple,
        compiler: BARE_CLANG,
        empty_libraries: &["c", "dl", "log", "m", "unwind"],
        tools: &["ld.lld", "llvm-ar", "llvm-strip", "llvm-readelf"],
        check: checks::android,
    }
}

const PLATFORMS: &[Platform] = &[
    Platform {
        triple: "x86_64-pc-windows-gnu",
        compiler: &["x86_64-w64-mingw32-gcc"],
        empty_libraries: &[],
        tools: &["cmake", "wine", "wineserver"],
        check: checks::wine,
    },
    Platform {
        triple: "aarch64-unknown-linux-gnu",
        compiler: &["aarch64-linux-gnu-gcc"],
        empty_libraries: &[],
        tools: &["cmake", "qemu-aarch64"],
        check: checks::qemu,
    },
    Platform {
        triple: "aarch64-apple-darwin",
        compiler: &["cargo-zigbuild", "zig", "cc", "--", "-target", "aarch64-macos-none"],
        empty_libraries: &["iconv"],
        tools: &["llvm-ar", "llvm-strip", "llvm-objdump"],
        check: checks::macos,
    },
    Platform {
        triple: "aarch64-apple-ios",
        compiler: BARE_CLANG,
        empty_libraries: &[],
        tools: &["llvm-ar", "llvm-strip"],
        check: checks::ios,
    },
    android("aarch64-linux-android"),
    android("armv7-linux-androideabi"),
    Platform {
        triple: "x86_64-pc-windows-msvc",
        compiler: BARE_CLANG,
        empty_libraries: &[],
        tools: &["llvm-lib"],
        check: checks::compiles,
    },
];

pub fn run(args: &[String]) -> Result {
    let (triples, rest) = args.split_at(args.iter().position(|word| word.starts_with('-')).unwrap_or(args.len()));
    let [rustc] = options(rest, ["--rustc"])?;
    let known: Vec<_> = PLATFORMS.iter().map(|platform| platform.triple).collect();
    if let Some(triple) = triples.iter().find(|triple| !known.contains(&triple.as_str())) {
        return Err(format!("there is no platform {triple:?}; the platforms are: {}", known.join(", ")).into());
    }
    let is_chosen = |platform: &&Platform| triples.is_empty() || triples.iter().any(|triple| triple == platform.triple);
    let (mut summary, mut failed) = (String::new(), Vec::new());
    for platform in PLATFORMS.iter().filter(is_chosen) {
        println!("\n== {}", platform.triple);
        let outcome = attempt(platform, Path::new(rustc.unwrap_or("rustc")));
        failed.extend(outcome.is_err().then_some(platform.triple));
        let outcome = outcome.map_or_else(|error| format!("FAILED: {error}"), str::to_owned);
        summary += &format!("\n{:28}{outcome}", platform.triple);
    }
    println!("{summary}");
    if failed.is_empty() { Ok(()) } else { Err(format!("not shown to work: {}", failed.join(" ")).into()) }
}

fn attempt(platform: &'static Platform, rustc: &Path) -> Result<&'static str> {
    let tools = platform.compiler.iter().take(1).chain(platform.tools);
    let mut lacking: Vec<_> = tools.filter(|tool| !has_tool(tool)).map(|&tool| tool.to_owned()).collect();
    let standard_library = toolchain::standard_library(rustc, platform.triple)?;
    if standard_library.is_none() {
        lacking.push(format!("Rust's standard library (`rustup target add {}`)", platform.triple));
    }
    match standard_library {
        Some(library) if lacking.is_empty() => (platform.check)(&Toolchain::new(platform, rustc, library)?),
        _ => Err(format!("needs {}", lacking.join(", ")).into()),
    }
}
