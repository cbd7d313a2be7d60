//! Putting a LÖVE game together beside the packaged SDK, and running it.

use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;
use crate::cargo::Build;
use crate::package::love::{platform, write};
use crate::package::target::Target;
use crate::shell::{command, copy_folder, remove_folder, root, scratch};

/// A new game folder with the contents of these folders of the project, and no SDK.
pub fn bare_game(name: &str, sources: &[&str]) -> Result<PathBuf> {
    let game = scratch("love")?.join(name);
    remove_folder(&game)?;
    std::fs::create_dir_all(&game)?;
    sources.iter().try_for_each(|source| copy_folder(&root().join(source), &game))?;
    Ok(game)
}

/// The same, with the package of this build in it.
pub fn game(name: &str, sources: &[&str], build: &Build) -> Result<PathBuf> {
    let game = bare_game(name, sources)?;
    write(&game, &[(platform(&Target::host())?, build.shared_library.clone())])?;
    Ok(game)
}

/// Runs `program` with, on Linux, a save folder that is empty and not the user's.
pub fn isolated(program: impl AsRef<Path>) -> Result<Command> {
    let saves = scratch("love")?.join("sävés");
    remove_folder(&saves)?;
    std::fs::create_dir_all(&saves)?;
    let mut command = command(program.as_ref());
    command.env("XDG_DATA_HOME", &saves).env("XDG_RUNTIME_DIR", saves);
    Ok(command)
}
