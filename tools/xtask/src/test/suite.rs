//! One row of the table of suites.

use std::fmt;
use std::process::Command;

use crate::Result;
use crate::shell::{command, has_tool, root};

/// What a suite needs beyond Rust and a C compiler.
#[derive(Clone, Copy)]
pub enum Need {
    /// The recordings and fixtures in `../shared`.
    Shared,
    /// A program on the `PATH`.
    Tool(&'static str),
    /// A C library that the linker finds, by the name that follows `-l`.
    Library(&'static str),
    /// An environment variable, such as `TICKWIRE_LIVE_URL`. The suite is opt-in: leaving it out is not a skip.
    Variable(&'static str),
    /// An npm package that `node` can find, perhaps through `NODE_PATH`.
    NodePackage(&'static str),
    /// The right to make user and network namespaces.
    Namespaces,
    /// The address `::1`.
    Ipv6,
    /// Linux with glibc. The suite does not apply elsewhere, so leaving it out is not a skip.
    Linux,
    /// Any Unix, in the same way.
    Unix,
}

impl Need {
    fn is_met(self) -> bool {
        match self {
            Self::Shared => root().join("../shared/fixtures").is_dir(),
            Self::Tool(name) => has_tool(name),
            Self::Library(name) => crate::c::has_library(name),
            Self::Variable(name) => std::env::var_os(name).is_some_and(|value| !value.is_empty()),
            Self::NodePackage(name) => succeeds(command("node").args(["-e", &format!("require({name:?})")])),
            Self::Namespaces => succeeds(command("unshare").args(["--map-root-user", "--net", "true"])),
            Self::Ipv6 => std::net::UdpSocket::bind("[::1]:0").is_ok(),
            Self::Linux => cfg!(all(target_os = "linux", target_env = "gnu")),
            Self::Unix => cfg!(unix),
        }
    }
}

fn succeeds(command: &mut Command) -> bool {
    command.output().is_ok_and(|output| output.status.success())
}

impl fmt::Display for Need {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(match self {
            Self::Shared => "../shared",
            Self::Tool(name) | Self::Library(name) | Self::Variable(name) | Self::NodePackage(name) => name,
            Self::Namespaces => "the right to make user namespaces",
            Self::Ipv6 => "IPv6 on loopback",
            Self::Linux => "Linux with glibc",
            Self::Unix => "Unix",
        })
    }
}

pub struct Suite {
    pub name: &'static str,
    /// The first that is unmet is the one reported, so a variable or a platform goes first.
    needs: &'static [Need],
    check: Option<fn() -> Result>,
}

impl Suite {
    pub const fn new(name: &'static str, needs: &'static [Need], check: fn() -> Result) -> Self {
        Self { name, needs, check: Some(check) }
    }

    /// The `#[ignore]` tests of the Rust integration test with this name.
    pub const fn ignored(name: &'static str, needs: &'static [Need]) -> Self {
        Self { name, needs, check: None }
    }

    pub fn unmet_need(&self) -> Option<Need> {
        self.needs.iter().copied().find(|need| !need.is_met())
    }

    pub fn run(&self) -> Result {
        self.check.map_or_else(|| super::rust::ignored_tests(self.name), |check| check())
    }
}

/// Fails with a list of all that is `wrong`, if anything is.
pub fn require_none(what: &str, wrong: impl IntoIterator<Item = String>) -> Result {
    let wrong: Vec<_> = wrong.into_iter().collect();
    if wrong.is_empty() { Ok(()) } else { Err(format!("{what}: {}", wrong.join(", ")).into()) }
}
