//! A second task runner, for the suites that mostly wait on sockets, while this one keeps cargo busy.

use std::fs::{self, File};
use std::path::PathBuf;
use std::process::{Child, Stdio};

use super::suite::Suite;
use crate::shell::{SIDE_FOLDER, command, remove_folder, scratch};
use crate::{Result, cargo};

pub struct Side {
    runner: Child,
    log: PathBuf,
}

impl Side {
    /// It gets a copy of the debug build, since a package's build replaces cargo's.
    pub fn start(suites: &[&Suite]) -> Result<Self> {
        remove_folder(&scratch("side")?)?;
        let folder = scratch("side")?;
        cargo::debug()?.copy_to(&folder)?;
        let log = folder.join("output.txt");
        let (mut runner, output) = (command(std::env::current_exe()?), File::create(&log)?);
        runner.arg("test").args(suites.iter().map(|suite| suite.name)).env(SIDE_FOLDER, folder);
        // Cargo points this at its own copy, and it would win over a program's path.
        runner.env_remove("LD_LIBRARY_PATH").stdin(Stdio::null()).stdout(output.try_clone()?).stderr(output);
        Ok(Self { runner: runner.spawn()?, log })
    }

    /// Waits for it, and gives all that it printed, which ends in its summary.
    pub fn finish(mut self) -> Result<String> {
        self.runner.wait()?;
        Ok(String::from_utf8_lossy(&fs::read(self.log)?).into_owned())
    }
}
