//! The Defold package: a library project with the Lua modules, and the extension with a library for each platform.

use std::fs;
use std::path::{Path, PathBuf};

use super::love::write_lua;
use super::notices;
use super::target::{System, Target};
use crate::Result;
use crate::shell::{copy_folder, remove_folder, root};

/// The folder in `lib` that Defold's build server takes each target's libraries from.
const PLATFORMS: &[(&str, &str)] = &[
    ("x86_64-pc-windows-msvc", "x86_64-win32"),
    ("i686-pc-windows-msvc", "x86-win32"),
    ("x86_64-unknown-linux-gnu", "x86_64-linux"),
    ("aarch64-unknown-linux-gnu", "arm64-linux"),
    ("x86_64-apple-darwin", "x86_64-osx"),
    ("aarch64-apple-darwin", "arm64-osx"),
    ("aarch64-linux-android", "arm64-android"),
    ("armv7-linux-androideabi", "armv7-android"),
    ("aarch64-apple-ios", "arm64-ios"),
    ("x86_64-apple-ios", "x86_64-ios"),
];

pub fn run(args: &[String]) -> Result {
    let mut targets = Target::from_options(args)?;
    // Defold's build server links against Android 5 at most, which lacks the `getifaddrs` that WebRTC needs.
    for target in targets.iter_mut().filter(|target| target.system() == System::Android) {
        target.features.get_or_insert_with(|| "asobi,freelay".into());
    }
    let platforms = targets.iter().map(platform).collect::<Result<Vec<_>>>()?;
    let archives = targets.iter().map(|target| Ok(target.libraries()?.archive)).collect::<Result<Vec<_>>>()?;
    let package = super::folder("defold");
    write(&package, platforms.into_iter().zip(archives))?;
    notices::write(&package, &targets)?;
    fs::copy(package.join(notices::FILE), package.join("tickwire").join(notices::FILE))?;
    println!("wrote {}", package.display());
    Ok(())
}

pub fn platform(target: &Target) -> Result<&'static str> {
    let known = || PLATFORMS.iter().map(|(triple, _)| *triple).collect::<Vec<_>>().join(", ");
    let found = PLATFORMS.iter().find(|(triple, _)| *triple == target.triple);
    Ok(found.ok_or_else(|| format!("Defold cannot link {}; it takes {}", target.triple, known()))?.1)
}

/// Replaces the folder `package`. Each static library comes with the name of its [`platform`].
pub fn write(package: &Path, archives: impl IntoIterator<Item = (&'static str, PathBuf)>) -> Result {
    remove_folder(package)?;
    copy_folder(&root().join("bindings/defold"), package)?;
    write_lua(package, "defold")?;
    fs::create_dir(package.join("tickwire/include"))?;
    fs::copy(root().join("include/tickwire.h"), package.join("tickwire/include/tickwire.h"))?;
    for (platform, archive) in archives {
        let folder = package.join("tickwire/lib").join(platform);
        fs::create_dir_all(&folder)?;
        fs::copy(&archive, folder.join(archive.file_name().unwrap_or_default()))?;
    }
    Ok(())
}
