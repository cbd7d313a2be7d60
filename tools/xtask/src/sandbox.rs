//! The sandbox, in a process of its own.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use crate::shell::command;
use crate::{Result, cargo};

/// A running sandbox. It ends when this is dropped, or when the task runner dies.
pub struct Sandbox {
    pub url: String,
    process: Child,
}

impl Sandbox {
    /// Starts the debug build with these options of `tickwire-sandbox`.
    pub fn start(options: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Self> {
        let mut command = command(&cargo::debug()?.sandbox);
        command.arg("--exit-with-stdin").args(options).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn()?;
        let url = process.stdout.take().and_then(|output| BufReader::new(output).lines().next());
        Ok(Self { url: url.ok_or("the sandbox did not start")??, process })
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        // Waiting closes its standard input first.
        _ = self.process.wait();
    }
}
