//! The Unreal plugin, packaged and then built against the stand-in for the engine in tests/unreal/engine.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::cpp::{STRICT, quoted_from, read_all, run_with_servers, words};
use super::installed::install;
use super::suite::require_none;
use crate::Result;
use crate::c::compiler;
use crate::csharp::files;
use crate::generate::declarations::Declarations;
use crate::generate::operations;
use crate::generate::unreal::MODULE;
use crate::package::unreal::{THIRD_PARTY, platform};
use crate::shell::{Run, command, root};

const ENGINE: &str = "tests/unreal/engine";
const SANITIZE: &str = "-fsanitize=address";
const EXAMPLE: &str = "examples/unreal";

/// The functions that the plugin has no use for.
const UNUSED: &[&str] = &[
    // They block, and a game has delegates instead.
    "tickwire_asobi_wait",
    "tickwire_freelay_wait",
    // Shortcuts for C, in place of reading and writing nodes.
    "tickwire_asobi_call_text",
    "tickwire_payload_get",
    "tickwire_payload_text",
];

pub fn tests() -> Result {
    quoted_from("docs/unreal.md", &[files(EXAMPLE, "h")?, files(EXAMPLE, "cpp")?].concat())?;
    let game = TempDir::new()?;
    let folder = game.path();
    let (plugin, stubs) = (folder.join("Tickwire"), folder.join("stubs"));
    install("unreal", "Tickwire", &plugin)?;
    write_stubs(&stubs)?;
    let (module, rules) = (plugin.join("Source/AsobiSDK"), build_rules(&plugin)?);
    let (includes, libraries): (Vec<_>, Vec<_>) = rules.lines().partition(|flag| flag.starts_with("-iquote"));
    let build = || -> Result<_> {
        let mut build = compiler("c++20")?;
        build
            .args(STRICT)
            .args(["-g1", "-fno-function-sections"])
            .args(&includes)
            .arg("-I")
            .arg(module.join("Public"))
            .arg("-I")
            .arg(&stubs);
        Ok(build)
    };

    // As one file, the way that UnrealBuildTool does it.
    let (whole, object, program) = (folder.join("module.cpp"), folder.join("module.o"), folder.join("tests"));
    let sources = files(module.join("Private"), "cpp")?;
    fs::write(&whole, sources.iter().map(|path| format!("#include \"{}\"\n", path.display())).collect::<String>())?;
    build()?.args([SANITIZE, "-c"]).arg(whole).arg("-o").arg(&object).run()?;
    has_whole_api(&command("nm").arg("--undefined-only").arg(&object).read()?, &read_all(&sources)?)?;
    // The tests themselves take twice as long to compile with the sanitizer.
    let tests = folder.join("tests.o");
    build()?.args(["-c", "tests/unreal/main.cpp", "-o"]).arg(&tests).run()?;
    build()?.arg(SANITIZE).args([object, tests]).args(libraries).arg("-o").arg(&program).run()?;
    run_with_servers(&program)
}

/// Every function is called, every kind of event handled, and every operation has a node.
fn has_whole_api(symbols: &str, code: &str) -> Result {
    let header = Declarations::read()?;
    let (symbols, names): (BTreeSet<_>, BTreeSet<_>) = (words(symbols).collect(), words(code).collect());
    let functions = header.functions.into_iter().map(|function| function.head.name);
    let functions = functions.filter(|name| !UNUSED.contains(&&**name) && !symbols.contains(&**name));
    let kinds = header.enums.into_iter().filter(|item| item.name == "tickwire_event_kind");
    let kinds = kinds.flat_map(|item| item.variants).map(|kind| kind.name).filter(|name| !names.contains(&**name));
    let operations = operations::all()?.into_iter().map(|operation| operation.name);
    let operations = operations.filter(|name| !code.contains(&format!("Prepare(Client, \"{name}\"")));
    require_none(&format!("missing from {MODULE}"), functions.chain(kinds).chain(operations))
}

/// Runs the plugin's Build.cs files, and gives the compiler's flags that they ask for, one a line.
fn build_rules(plugin: &Path) -> Result<String> {
    let tool = plugin.with_file_name("rules.exe");
    let mut mcs = command("mcs");
    mcs.arg("-warnaserror").arg(format!("-out:{}", tool.display()));
    mcs.args(files(plugin, "cs")?).args(files(ENGINE, "cs")?).run()?;
    command("mono").arg(tool).arg(plugin.join(THIRD_PARTY)).arg(platform(env!("TARGET"))?).read()
}

/// Each engine header that a stand-in names after `//   `, and a blank for each that UnrealHeaderTool would write.
fn write_stubs(stubs: &Path) -> Result {
    let add = |name: &str, text: String| -> Result {
        fs::create_dir_all(stubs.join(name).parent().unwrap_or(stubs))?;
        Ok(fs::write(stubs.join(name), text)?)
    };
    for path in files(ENGINE, "h")? {
        for name in fs::read_to_string(&path)?.lines().filter_map(|line| line.strip_prefix("//   ")) {
            add(name, format!("#include \"{}\"\n", path.display()))?;
        }
    }
    headers()?.iter().try_for_each(|path| add(&generated_header(path), "#include \"UObject/ObjectMacros.h\"\n".into()))
}

fn headers() -> Result<Vec<PathBuf>> {
    Ok([files(MODULE, "h")?, files(EXAMPLE, "h")?].concat())
}

fn generated_header(header: &Path) -> String {
    format!("{}.generated.h", header.file_stem().unwrap_or_default().display())
}

/// The rules of UnrealHeaderTool and the garbage collector that a C++ compiler does not see broken.
pub fn reflection() -> Result {
    let (mut faults, mut engine_names) = (Vec::new(), BTreeSet::new());
    for path in headers()? {
        let text = fs::read_to_string(&path)?;
        let lines: Vec<_> = text.lines().map(str::trim).collect();
        let last_include = lines.iter().rfind(|line| line.starts_with("#include")).unwrap_or(&"");
        if text.contains("GENERATED_BODY") && !last_include.contains(&generated_header(&path)) {
            faults.push(format!("{} is not the last include", generated_header(&path)));
        }
        for (above, line) in lines.iter().zip(&lines[1..]) {
            let is_marked = |marks: [&str; 2]| above.ends_with(')') && marks.iter().any(|mark| above.starts_with(mark));
            let name = line.split(' ').skip(1).find(|word| !word.ends_with("_API")).unwrap_or_default();
            if is_marked(["UCLASS", "USTRUCT"]) && !engine_names.insert(name[1..].to_owned()) {
                faults.push(format!("{name} differs from another type only in its prefix"));
            }
            let is_reflected = is_marked(["UPROPERTY", "UFUNCTION"])
                || ["DECLARE_DYNAMIC", "UPROPERTY"].iter().any(|mark| line.starts_with(mark));
            let is_foreign = |word| matches!(word, "uint32" | "uint64" | "size_t" | "std" | "tickwire" | "TSharedPtr");
            if is_reflected && words(line).any(is_foreign) {
                faults.push(format!("Blueprints cannot use `{line}`"));
            }
            if line.starts_with("TObjectPtr") && !is_reflected {
                faults.push(format!("the collector cannot see `{line}`"));
            }
        }
    }
    let descriptor = fs::read_to_string(root().join("bindings/unreal/Tickwire.uplugin"))?;
    if serde_json::from_str::<serde_json::Value>(&descriptor)?["VersionName"] != env!("CARGO_PKG_VERSION") {
        faults.push("Tickwire.uplugin has not the version in Cargo.toml".into());
    }
    require_none(MODULE, faults)
}
