//! The platforms that a package is built for.

use std::path::PathBuf;
use std::process::Command;

use super::libraries::{self, Libraries};
use crate::Result;
use crate::shell::{Run, command};
use crate::task::options;

/// One platform, by its Rust target triple, and how to build for it.
#[derive(Clone)]
pub struct Target {
    pub triple: String,
    pub profile: String,
    /// Cargo features, in place of the default ones.
    pub features: Option<String>,
}

/// The kinds of platform that name or link libraries differently.
#[derive(Clone, Copy, PartialEq)]
pub enum System {
    Android,
    Ios,
    MacOs,
    WindowsGnu,
    WindowsMsvc,
    /// Linux, and whatever else uses ELF.
    Unix,
}

impl Target {
    /// The build that is shipped for this machine.
    pub fn host() -> Self {
        Self { triple: env!("TARGET").to_owned(), profile: "dist".to_owned(), features: None }
    }

    /// The targets that `--target TRIPLE` options name, or else the host. `--profile` and `--features` apply to all.
    pub fn from_options(args: &[String]) -> Result<Vec<Self>> {
        let (mut host, mut triples, mut rest) = (Self::host(), Vec::new(), args);
        while let Some(first) = rest.first() {
            let (option, after) = rest.split_at(rest.len().min(if first.contains('=') { 1 } else { 2 }));
            let [triple, profile, features] = options(option, ["--target", "--profile", "--features"])?;
            triples.extend(triple.filter(|triple| !triples.contains(triple)));
            host.profile = profile.map_or(host.profile, str::to_owned);
            host.features = features.map(str::to_owned).or(host.features);
            rest = after;
        }
        if triples.is_empty() {
            return Ok(vec![host]);
        }
        Ok(triples.into_iter().map(|triple| Self { triple: triple.to_owned(), ..host.clone() }).collect())
    }

    pub fn is_host(&self) -> bool {
        self.triple == env!("TARGET")
    }

    pub fn system(&self) -> System {
        let systems = [
            ("android", System::Android),
            ("apple-ios", System::Ios),
            ("apple", System::MacOs),
            ("windows-msvc", System::WindowsMsvc),
            ("windows", System::WindowsGnu),
        ];
        systems.into_iter().find(|(part, _)| self.triple.contains(part)).map_or(System::Unix, |(_, system)| system)
    }

    /// What a package calls this platform: the name beside the first of `names` that is part of the triple.
    pub fn pick(&self, names: &[(&str, &'static str)]) -> Result<&'static str> {
        let found = names.iter().find(|(part, _)| self.triple.contains(part));
        Ok(found.ok_or_else(|| format!("this package has no place for {}", self.triple))?.1)
    }

    /// One of the binutils, such as `strip`, from beside the platform's C compiler.
    pub fn tool(&self, name: &str) -> Result<Command> {
        let mut build = cc::Build::new();
        build.cargo_metadata(false).target(&self.triple).host(env!("TARGET")).opt_level(0).debug(false);
        Ok(command(build.try_get_compiler()?.to_command().arg(format!("-print-prog-name={name}")).read()?.trim()))
    }

    /// Builds the libraries, as they are shipped.
    pub fn libraries(&self) -> Result<Libraries> {
        libraries::build(self)
    }

    /// Builds the libraries, and gives the shared one.
    pub fn shared_library(&self) -> Result<PathBuf> {
        Ok(self.libraries()?.shared.ok_or_else(|| format!("{} has only a static library", self.triple))?)
    }
}
