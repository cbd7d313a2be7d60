//! The LÖVE package: the `asobi` folder, with a library for each platform, and the `freelay` folder, which uses it.

use std::fs;
use std::path::{Path, PathBuf};

use super::notices;
use super::target::Target;
use crate::Result;
use crate::shell::{copy_folder, remove_folder, root};

/// LuaJIT's `jit.os` and `jit.arch` in lower case, which name the folder that the loader looks in.
const SYSTEMS: &[(&str, &str)] = &[("windows", "windows"), ("apple-darwin", "osx"), ("linux-gnu", "linux")];
const PROCESSORS: &[(&str, &str)] = &[("x86_64", "x64"), ("aarch64", "arm64"), ("i686", "x86"), ("armv7", "arm")];

pub fn run(args: &[String]) -> Result {
    let build = |target: &Target| Ok((platform(target)?, target.shared_library()?));
    let targets = Target::from_options(args)?;
    let libraries = targets.iter().map(build).collect::<Result<Vec<_>>>()?;
    let package = super::folder("love");
    write(&package, &libraries)?;
    notices::write(&package.join("asobi"), &targets)?;
    println!("wrote {}", package.display());
    Ok(())
}

pub fn platform(target: &Target) -> Result<String> {
    Ok(format!("{}-{}", target.pick(SYSTEMS)?, target.pick(PROCESSORS)?))
}

/// Replaces the two folders of Lua in `package` with the shared layer's files and those of one engine's binding.
pub fn write_lua(package: &Path, engine: &str) -> Result {
    for module in ["asobi", "freelay"] {
        remove_folder(&package.join(module))?;
        for layer in ["lua", engine] {
            copy_folder(&root().join("bindings").join(layer).join(module), &package.join(module))?;
        }
    }
    Ok(())
}

/// Replaces the package's folders. Each library comes with the name of its [`platform`].
pub fn write(package: &Path, libraries: &[(String, PathBuf)]) -> Result {
    write_lua(package, "love")?;
    for (platform, library) in libraries {
        let place = package.join("asobi/native").join(platform);
        fs::create_dir_all(&place)?;
        fs::copy(library, place.join(library.file_name().unwrap_or_default()))?;
    }
    Ok(())
}
