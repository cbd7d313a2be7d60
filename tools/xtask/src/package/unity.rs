//! The Unity package: a folder for the Package Manager, with a native plug-in for each platform.

use std::fs;
use std::path::{Path, PathBuf};

use super::notices;
use super::target::Target;
use crate::Result;
use crate::generate::unity::{PACKAGE, meta};
use crate::shell::{copy_folder, remove_folder, root};

/// A part of the triple, the folder in `Plugins`, the platform as a `.meta` names it, and its editor's system.
const PLATFORMS: &[(&str, &str, &str, Option<&str>)] = &[
    ("android", "Android", "Android: Android", None),
    ("aarch64-apple-ios", "iOS", "iPhone: iOS", None),
    ("apple-darwin", "macOS", "Standalone: OSXUniversal", Some("OSX")),
    ("x86_64-pc-windows", "Windows", "Standalone: Win64", Some("Windows")),
    ("x86_64-unknown-linux-gnu", "Linux", "Standalone: Linux64", Some("Linux")),
];
const PROCESSORS: &[(&str, &str)] = &[("x86_64", "x86_64"), ("aarch64", "ARM64"), ("armv7", "ARMv7")];

pub fn run(args: &[String]) -> Result {
    let targets = Target::from_options(args)?;
    let plugins = targets.iter().map(Plugin::of).collect::<Result<Vec<_>>>()?;
    let build = |target: &Target| target.libraries().map(|built| built.shared.unwrap_or(built.archive));
    let libraries = targets.iter().map(build).collect::<Result<Vec<_>>>()?;
    let package = super::folder("unity");
    write(&package, plugins.into_iter().zip(libraries))?;
    notices::write(&package, &targets)?;
    fs::write(package.join(format!("{}.meta", notices::FILE)), meta::plain(notices::FILE))?;
    println!("wrote {}", package.display());
    Ok(())
}

/// Where one target's library goes, and how Unity imports it.
pub struct Plugin {
    folder: String,
    importer: String,
}

impl Plugin {
    pub fn of(target: &Target) -> Result<Self> {
        let found =
            PLATFORMS.iter().find(|(part, ..)| target.triple.contains(part) && !target.triple.ends_with("-sim"));
        let (_, folder, platform, editor) = found.ok_or_else(|| format!("Unity does not run on {}", target.triple))?;
        let cpu = target.pick(PROCESSORS)?;
        let entry = |platform: &str, enabled: bool, settings: &str| {
            let enabled = u8::from(enabled);
            format!("  - first:\n      {platform}\n    second:\n      enabled: {enabled}\n      settings:{settings}\n")
        };
        let os = editor.unwrap_or("AnyOS");
        let importer = [
            "PluginImporter:\n  externalObjects: {}\n  serializedVersion: 2\n  isPreloaded: 0\n  platformData:\n"
                .into(),
            entry("Any:", false, " {}"),
            entry(
                "Editor: Editor",
                editor.is_some(),
                &format!("\n        CPU: {cpu}\n        DefaultValueInitialized: true\n        OS: {os}"),
            ),
            entry(platform, true, &format!("\n        CPU: {cpu}")),
        ];
        Ok(Self { folder: format!("Plugins/{folder}/{cpu}"), importer: importer.concat() })
    }
}

/// Replaces the folder `package`.
pub fn write(package: &Path, libraries: impl IntoIterator<Item = (Plugin, PathBuf)>) -> Result {
    remove_folder(package)?;
    copy_folder(&root().join(PACKAGE), package)?;
    for (Plugin { folder, importer }, library) in libraries {
        let path = format!("{folder}/{}", library.file_name().unwrap_or_default().display());
        fs::create_dir_all(package.join(&folder))?;
        fs::copy(library, package.join(&path))?;
        fs::write(package.join(format!("{path}.meta")), meta::text(&path, &importer))?;
        for folder in meta::with_folders(&folder) {
            fs::write(package.join(format!("{folder}.meta")), meta::plain(folder))?;
        }
    }
    Ok(())
}
