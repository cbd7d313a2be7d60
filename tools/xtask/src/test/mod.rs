//! `cargo xtask test [NAME...]`: every check, as a table of suites.

mod abi;
pub mod c;
mod cpp;
mod defold;
mod header;
pub mod installed;
mod love_package;
mod lua;
mod release;
mod rust;
mod side;
mod suite;
mod unity;
mod unreal;

use std::time::Instant;

use side::Side;
use suite::{Need, Suite};

use crate::csharp::Runtime;
use crate::task::is_help;
use crate::{Result, demo, generate};

const WEBRTC_PEERS: &[Need] = &[
    Need::Linux,
    Need::Namespaces,
    Need::Tool("ip"),
    Need::Tool("nft"),
    Need::Tool("mosquitto"),
    Need::Tool("turnserver"),
    Need::Tool("chromium"),
    Need::NodePackage("node-datachannel"),
];

/// The suites that run cargo, or are quick.
const WITH_CARGO: &[Suite] = &[
    Suite::new("fmt", &[], rust::format),
    Suite::new("clippy", &[], rust::clippy),
    Suite::new("rust", &[], rust::tests),
    Suite::new("generated", &[], generate::check),
    Suite::new("abi", &[], abi::run),
    Suite::new("workflows", &[Need::Tool("actionlint")], release::workflows),
    Suite::new("dependencies", &[Need::Tool("cargo-deny")], release::dependencies),
    Suite::new("unreal_reflection", &[], unreal::reflection),
    Suite::new("soak", &[Need::Linux], crate::soak::short),
    Suite::ignored("autobahn", &[Need::Variable("TICKWIRE_PYTHON2")]),
    Suite::ignored("asobi_recordings", &[Need::Shared]),
    Suite::ignored("fixtures", &[Need::Shared]),
    Suite::ignored("freelay_recordings", &[Need::Shared]),
    Suite::ignored("freelay_mosquitto", &[Need::Tool("mosquitto")]),
    Suite::ignored("freelay_webrtc", WEBRTC_PEERS),
    Suite::new("installed_crate", &[Need::Linux, Need::Tool("git")], installed::published_crate),
    Suite::new("installed_git", &[Need::Linux, Need::Tool("git")], installed::git_dependency),
    // Last: a package's build replaces the workspace's debug library, which cargo would then build again.
    Suite::new(
        "installed_c",
        &[Need::Linux, Need::Tool("c++"), Need::Tool("cmake"), Need::Tool("pkg-config")],
        installed::c,
    ),
    Suite::new("installed_love", &[Need::Tool("love")], installed::love),
    Suite::new("installed_defold", defold::NEEDS, defold::installed),
    Suite::new("unreal", &[Need::Linux, Need::Tool("c++"), Need::Tool("mcs"), Need::Tool("nm")], unreal::tests),
];

/// The suites that need only the debug build, and so can run beside the others.
const ON_THE_BUILD: &[Suite] = &[
    Suite::new("demo", &[], || demo::c::run(&[])),
    Suite::new("demo_freelay", &[], || demo::freelay::run(&[])),
    Suite::new("c", &[Need::Unix], c::api),
    Suite::new("c_ipv6", &[Need::Unix, Need::Ipv6], c::ipv6),
    Suite::new("c_valgrind", &[Need::Linux, Need::Tool("valgrind")], c::valgrind),
    Suite::new("c_freelay", &[Need::Linux, Need::Tool("valgrind")], c::freelay),
    Suite::new("c_host", &[Need::Linux], c::host),
    Suite::new("c_allocations", &[Need::Linux], c::allocations),
    Suite::new("c_neighbour", &[Need::Linux, Need::Tool("objcopy")], c::beside_another_rust_library),
    Suite::new("c_bench_builds", &[Need::Linux], c::benchmarks_build),
    Suite::new("c_scenario", &[Need::Unix], c::scenario),
    Suite::new("cpp", &[Need::Linux, Need::Tool("c++")], cpp::tests),
    Suite::new("cpp_example", &[Need::Unix, Need::Tool("c++")], cpp::example),
    Suite::new("header_c", &[Need::Unix], header::as_c),
    Suite::new("header_cpp", &[Need::Unix, Need::Tool("c++")], header::as_cpp),
    Suite::new("exports", &[Need::Linux, Need::Tool("nm")], header::exports),
    Suite::new("luacheck", &[Need::Tool("luacheck")], lua::lint),
    Suite::new("lua_types", &[Need::Tool("lua-language-server")], lua::check_types),
    Suite::new("lua_api", &[], lua::api),
    Suite::new("love", &[Need::Tool("love")], lua::love),
    Suite::new(
        "love_package",
        &[Need::Linux, Need::Tool("love"), Need::Tool("luajit"), Need::Tool("zip")],
        love_package::run,
    ),
    Suite::new("love_live", &[Need::Variable("TICKWIRE_LIVE_URL"), Need::Tool("love")], lua::love_live),
    Suite::new("defold", defold::NEEDS, defold::tests),
    Suite::new("unity_api", &[], unity::api),
    Suite::new("unity_package", &[], unity::package),
    Suite::new("unity_mono", &[Need::Linux, Need::Tool("dotnet"), Need::Tool("mono")], || unity::run(Runtime::Mono)),
    Suite::new("unity_dotnet", &[Need::Linux, Need::Tool("dotnet")], || unity::run(Runtime::Dotnet)),
];

const FAILED: &str = "FAILED";

fn suites() -> impl Iterator<Item = &'static Suite> {
    WITH_CARGO.iter().chain(ON_THE_BUILD)
}

pub fn run(names: &[String]) -> Result {
    let known = suites().map(|suite| suite.name).collect::<Vec<_>>().join(", ");
    if names.iter().any(|name| is_help(name)) {
        println!("the suites are: {known}");
        return Ok(());
    }
    if let Some(name) = names.iter().find(|&name| !suites().any(|suite| suite.name == name)) {
        return Err(format!("there is no suite {name:?}; the suites are: {known}").into());
    }
    let is_aside = |suite: &&Suite| names.is_empty() && cfg!(unix) && suite.unmet_need().is_none();
    let aside: Vec<_> = ON_THE_BUILD.iter().filter(is_aside).collect();
    let side = (!aside.is_empty()).then(|| Side::start(&aside)).transpose()?;
    let is_here = |suite: &&Suite| {
        (names.is_empty() || names.iter().any(|name| name == suite.name))
            && !aside.iter().any(|other| other.name == suite.name)
    };
    let mut outcomes: Vec<_> =
        suites().filter(is_here).map(|suite| (suite.name, outcome(suite, !names.is_empty()))).collect();
    if let Some(side) = side {
        let output = side.finish()?;
        print!("{output}");
        let reported = |name: &str| output.lines().rev().find_map(|line| line.strip_prefix(&row(name, "")));
        let unfinished = format!("{FAILED}: it did not finish");
        outcomes.extend(aside.iter().map(|suite| (suite.name, reported(suite.name).unwrap_or(&unfinished).to_owned())));
    }
    println!();
    outcomes.iter().for_each(|(name, outcome)| println!("{}", row(name, outcome)));
    let failed: Vec<_> = outcomes.iter().filter(|(_, outcome)| outcome.starts_with(FAILED)).map(|row| row.0).collect();
    if failed.is_empty() {
        Ok(())
    } else {
        Err(format!("run again with `cargo xtask test {}`", failed.join(" ")).into())
    }
}

fn row(name: &str, outcome: &str) -> String {
    format!("{name:20}{outcome}")
}

fn outcome(suite: &Suite, was_named: bool) -> String {
    let in_ci = std::env::var("CI").is_ok_and(|value| value == "true" || value == "1");
    match suite.unmet_need() {
        Some(need) if was_named => format!("{FAILED}: needs {need}"),
        Some(need @ (Need::Variable(_) | Need::Linux | Need::Unix)) => format!("not run: needs {need}"),
        Some(need) if in_ci => format!("{FAILED}: needs {need}, and nothing is skipped with CI=true"),
        Some(need) => format!("skipped: needs {need}"),
        None => attempt(suite),
    }
}

fn attempt(suite: &Suite) -> String {
    println!("\n== {}", suite.name);
    let start = Instant::now();
    match suite.run() {
        Ok(()) => format!("ok in {:.0} s", start.elapsed().as_secs_f64()),
        Err(error) => format!("{FAILED}: {error}"),
    }
}
