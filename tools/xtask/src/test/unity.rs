//! The Unity package: that it has the whole API, that it is a well-formed package, and its tests in C#.

use std::collections::BTreeSet;
use std::fs;

use super::suite::require_none;
use crate::csharp::{Build, Runtime, files};
use crate::generate::declarations::Declarations;
use crate::generate::unity::{PACKAGE, meta, native};
use crate::generate::{header, layout, operations};
use crate::package::target::Target;
use crate::package::unity::{Plugin, write};
use crate::shell::{Run, files_under, root, scratch};
use crate::{Result, cargo};

/// The functions that C# has no use for.
const UNUSED: &[&str] = &[
    // They block, and a game awaits instead.
    "tickwire_asobi_wait",
    "tickwire_freelay_wait",
    // Shortcuts for C, in place of reading and writing nodes and fields.
    "tickwire_asobi_call_text",
    "tickwire_asobi_entity_field",
    "tickwire_payload_get",
    "tickwire_payload_text",
    // `RelayPeer.Meta` holds any managed object, which the library could not.
    "tickwire_freelay_set_peer_meta",
    // An entity's event has its fields, so no list of their names is needed.
    "tickwire_asobi_updates",
    "tickwire_version",
];

/// Every operation is started, every function called and every kind of event handled.
pub fn api() -> Result {
    let (header, mut code) = (Declarations::read()?, String::new());
    for path in files(format!("{PACKAGE}/Runtime"), "cs")?.iter().filter(|path| !path.ends_with("Native.cs")) {
        code.extend(fs::read_to_string(path)?.lines().filter(|line| !line.trim_start().starts_with("//")));
    }
    let starts =
        |name: &String| ["Rest", "Socket"].iter().any(|route| code.contains(&format!("Route.{route}, \"{name}\"")));
    let operations = operations::all()?.into_iter().map(|operation| operation.name).filter(|name| !starts(name));
    let functions = header.functions.iter().map(|function| function.head.name.clone());
    let functions = functions.filter(|name| !UNUSED.contains(&&**name) && !code.contains(&format!("{name}(")));
    let kinds = header.enums.iter().filter(|item| item.name == "tickwire_event_kind").flat_map(native::variant_names);
    let cases = kinds.map(|kind| format!("case EventKind.{kind}:")).filter(|case| !code.contains(case));
    require_none(&format!("missing from {PACKAGE}/Runtime"), operations.chain(functions).chain(cases))
}

/// Each asset has a `.meta` with a GUID of its own, and each `.meta` an asset. A text stands in for each library.
pub fn package() -> Result {
    let (package, library) = (scratch("unity/package")?, scratch("unity")?.join("libtickwire.so"));
    fs::write(&library, "")?;
    let triples = ["x86_64-pc-windows-msvc", "x86_64-unknown-linux-gnu", "x86_64-apple-darwin", "aarch64-apple-darwin"];
    let triples = triples.into_iter().chain(["aarch64-linux-android", "armv7-linux-androideabi", "aarch64-apple-ios"]);
    let plugin = |triple: &str| Ok((Plugin::of(&Target { triple: triple.into(), ..Target::host() })?, library.clone()));
    write(&package, triples.map(plugin).collect::<Result<Vec<_>>>()?)?;

    let (metas, assets): (Vec<_>, Vec<_>) =
        files_under(&package)?.into_iter().partition(|path| path.ends_with(".meta"));
    let assets = assets.iter().flat_map(|path| meta::with_folders(path)).filter(|path| meta::is_needed(path));
    let expected: BTreeSet<_> = assets.map(|path| format!("{path}.meta")).collect();
    let found = metas.iter().cloned().collect();
    require_none("missing, or without an asset", expected.symmetric_difference(&found).cloned())?;
    let mut guids = BTreeSet::new();
    for path in metas {
        let guid = fs::read_to_string(package.join(&path))?.lines().nth(1).map(str::to_owned);
        require_none("a GUID is taken twice", (!guids.insert(guid)).then_some(path))?;
    }
    let manifest: serde_json::Value = serde_json::from_str(&fs::read_to_string(package.join("package.json"))?)?;
    let is_current = manifest["version"] == env!("CARGO_PKG_VERSION");
    require_none("not the version in Cargo.toml", (!is_current).then(|| "package.json".into()))?;
    require_none("not the sample's code", guide_blocks()?.into_iter().take(1).filter(|block| !is_sample(block)))
}

fn is_sample(code: &str) -> bool {
    let sample = fs::read_to_string(root().join(PACKAGE).join("Samples~/World/WorldView.cs"));
    sample.is_ok_and(|sample| sample.lines().eq(code.lines()))
}

/// The C# blocks of the guide. The first is the sample, and each of the others a class.
fn guide_blocks() -> Result<Vec<String>> {
    let guide = fs::read_to_string(root().join("docs/unity.md"))?.replace('\r', "");
    Ok(guide.split("```csharp\n").skip(1).filter_map(|rest| rest.split("```").next()).map(Into::into).collect())
}

/// The tests in tests/unity, and the guide's code. `TICKWIRE_TEST` picks those whose name has that text.
pub fn run(runtime: Runtime) -> Result {
    let native = cargo::debug()?;
    let build = Build::of_package("unity", runtime, &native.shared_library)?;
    if let Runtime::Mono = runtime {
        // Nothing else in a test run would notice that the benchmark no longer compiles.
        build.compile("Frame.exe", &files("benches/frame", "cs")?, &[])?;
    }
    let mut sources = files("tests/unity/cases", "cs")?;
    for (number, block) in guide_blocks()?.iter().enumerate() {
        sources.push(scratch("unity")?.join(format!("Guide{number}.cs")));
        fs::write(&sources[sources.len() - 1], block)?;
    }
    let mut tests = build.runner(&build.compile("Tests.exe", &sources, &[])?)?;
    let c_layout = scratch("unity")?.join("layout.txt");
    fs::write(&c_layout, layout::measure(&header::text()?)?)?;
    // With this, Mono's stack traces have line numbers.
    tests.env("MONO_ENV_OPTIONS", "--debug").arg(&native.sandbox).arg(c_layout).run()
}
