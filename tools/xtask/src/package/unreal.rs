//! The Unreal plugin: its sources, the headers, and a static library for each platform.

use std::fs;

use super::libraries::Libraries;
use super::notices;
use super::target::Target;
use crate::Result;
use crate::shell::{copy_folder, remove_folder, root};

/// The plugin's third-party module.
pub const THIRD_PARTY: &str = "Source/ThirdParty/TickwireLibrary";

/// UnrealBuildTool's name for each platform, and for each processor where a platform has several.
const PLATFORMS: &[(&str, &str)] = &[
    ("x86_64-pc-windows-msvc", "Win64"),
    ("x86_64-unknown-linux-gnu", "Linux"),
    ("aarch64-unknown-linux-gnu", "LinuxArm64"),
    ("aarch64-apple-darwin", "Mac/arm64"),
    ("x86_64-apple-darwin", "Mac/x64"),
    ("aarch64-linux-android", "Android/arm64-v8a"),
    ("x86_64-linux-android", "Android/x86_64"),
    ("aarch64-apple-ios", "IOS"),
];

pub fn run(args: &[String]) -> Result {
    // Unreal Engine 5 has no 32-bit Android, which a list of targets that is shared with other packages may name.
    let mut targets = Target::from_options(args)?;
    targets.retain(|target| target.triple != "armv7-linux-androideabi");
    if targets.is_empty() {
        return Err("Unreal Engine 5 does not run on 32-bit Android".into());
    }
    let platforms = targets.iter().map(|target| platform(&target.triple)).collect::<Result<Vec<_>>>()?;
    let libraries = targets.iter().map(Target::libraries).collect::<Result<Vec<_>>>()?;

    let plugin = super::folder("unreal").join("Tickwire");
    remove_folder(&plugin)?;
    copy_folder(&root().join("bindings/unreal"), &plugin)?;
    copy_folder(&root().join("include"), &plugin.join(THIRD_PARTY).join("include"))?;
    for (platform, Libraries { archive, system_libraries, .. }) in platforms.into_iter().zip(libraries) {
        let folder = plugin.join(THIRD_PARTY).join("lib").join(platform);
        fs::create_dir_all(&folder)?;
        fs::copy(&archive, folder.join(archive.file_name().unwrap_or_default()))?;
        let lines: String = system_libraries.iter().map(|library| format!("{library}\n")).collect();
        fs::write(folder.join("system-libraries.txt"), lines)?;
    }
    notices::write(&plugin, &targets)?;
    println!("wrote {}", plugin.display());
    Ok(())
}

pub fn platform(triple: &str) -> Result<&'static str> {
    let known = || PLATFORMS.iter().map(|(own, _)| *own).collect::<Vec<_>>().join(", ");
    let found = PLATFORMS.iter().find(|(own, _)| *own == triple);
    Ok(found.ok_or_else(|| format!("Unreal cannot link {triple}; it takes {}", known()))?.1)
}
