//! The sandbox, in a process of its own.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use crate::shell::command;
use crate::{Result, cargo};

/// A running sandbox. It ends when this is dropped, or when the task runner dies.
pub struct Sandbox {
    pub url: String,
    /// A broker's `ws`, `mqtts` and `wss` URLs. Its `url` is the `mqtt` one.
    pub other_urls: Vec<String>,
    process: Child,
}

impl Sandbox {
    /// Starts the debug build with these options of `tickwire-sandbox`.
    pub fn start(options: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Self> {
        Self::start_on(cargo::debug()?, options)
    }

    /// [`start`](Self::start), with any build.
    pub fn start_on(build: &cargo::Build, options: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Self> {
        Self::launch(build, options, 0)
    }

    /// Starts the MQTT broker with these options of `tickwire-sandbox broker`.
    pub fn broker(options: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Self> {
        Self::broker_on(cargo::debug()?, options)
    }

    /// [`broker`](Self::broker), with any build.
    pub fn broker_on(build: &cargo::Build, options: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Result<Self> {
        let options = options.into_iter().map(|option| option.as_ref().to_owned());
        Self::launch(build, ["broker".into()].into_iter().chain(options), 3)
    }

    fn launch(
        build: &cargo::Build,
        options: impl IntoIterator<Item = impl AsRef<OsStr>>,
        other_urls: usize,
    ) -> Result<Self> {
        let mut command = command(&build.sandbox);
        command.arg("--exit-with-stdin").args(options).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn()?;
        let mut lines = process.stdout.take().into_iter().flat_map(|output| BufReader::new(output).lines());
        let url = lines.next().ok_or("the sandbox did not start")??;
        Ok(Self { url, other_urls: lines.take(other_urls).collect::<std::io::Result<_>>()?, process })
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        // Waiting closes its standard input first.
        _ = self.process.wait();
    }
}
