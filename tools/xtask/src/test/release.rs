//! Checks on how releases are made, and on what goes into them.

use crate::Result;
use crate::cargo::cargo;
use crate::shell::{Run, command};

pub fn workflows() -> Result {
    command("actionlint").arg(".github/workflows/packages.yml").run()
}

/// Licences and duplicate versions, by the rules in deny.toml.
pub fn dependencies() -> Result {
    // cargo-deny reads the other platforms' crates too, which no build here has downloaded.
    cargo("fetch").arg("--locked").run()?;
    cargo("deny").args(["--frozen", "check", "--hide-inclusion-graph", "licenses", "bans"]).run()
}
