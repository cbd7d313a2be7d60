//! The C package: the header, and the release libraries for this platform.

use std::fs;

use super::seal::seal;
use crate::shell::root;
use crate::task::options;
use crate::{Result, cargo};

pub fn run(args: &[String]) -> Result {
    let [] = options(args, [])?;
    let (build, package) = (cargo::release()?, root().join("dist/c"));
    let mut files = vec![("include", &build.header), ("lib", &build.shared_library), ("lib", &build.static_library)];
    let import_library = build.shared_library.with_extension("dll.lib");
    if cfg!(target_env = "msvc") {
        files.push(("lib", &import_library));
    }
    for (folder, file) in files {
        fs::create_dir_all(package.join(folder))?;
        fs::copy(file, package.join(folder).join(file.file_name().unwrap_or_default()))?;
    }
    if cfg!(target_os = "linux") {
        seal(&build.static_library, &package.join("lib/libtickwire.a"))?;
    }
    println!("wrote {}", package.display());
    Ok(())
}
