//! The C and C++ package: for each target, a folder with headers, libraries, and CMake and pkg-config files.

use std::fs;
use std::path::Path;

use super::notices;
use super::target::{System, Target};
use crate::Result;
use crate::shell::{copy_folder, remove_folder, root};

/// Each template in bindings/c, and the folder that it goes to.
const TEMPLATES: &[(&str, &str)] = &[
    ("tickwire-config.cmake", "lib/cmake/tickwire"),
    ("tickwire-config-version.cmake", "lib/cmake/tickwire"),
    ("tickwire.pc", "lib/pkgconfig"),
    ("tickwire-static.pc", "lib/pkgconfig"),
];

pub fn run(args: &[String]) -> Result {
    for target in Target::from_options(args)? {
        let package = super::folder("c").join(&target.triple);
        write(&package, &target)?;
        println!("wrote {}", package.display());
    }
    Ok(())
}

/// Replaces the folder `package`.
pub fn write(package: &Path, target: &Target) -> Result {
    let (libraries, system) = (target.libraries()?, target.system());
    remove_folder(package)?;
    copy_folder(&root().join("include"), &package.join("include"))?;
    notices::write(package, std::slice::from_ref(target))?;

    // Gives the file's path in the package, which is empty if the platform has no such file.
    let add = |folder: &str, file: Option<&Path>| -> Result<String> {
        let Some(file) = file else { return Ok(String::new()) };
        let path = format!("{folder}/{}", file.file_name().unwrap_or_default().display());
        fs::create_dir_all(package.join(folder))?;
        fs::copy(file, package.join(&path))?;
        Ok(path)
    };
    let shared = add(if libraries.import.is_some() { "bin" } else { "lib" }, libraries.shared.as_deref())?;
    let soname = shared.replace("lib/", if system == System::MacOs { "@rpath/" } else { "" });
    let values = [
        ("@ARCHIVE@", &*add("lib", Some(&libraries.archive))?),
        ("@IMPORT@", &add("lib", libraries.import.as_deref())?),
        ("@SHARED@", &shared),
        ("@SONAME@", &soname),
        ("@LINK_NAME@", if system == System::WindowsMsvc { "tickwire.dll" } else { "tickwire" }),
        ("@SYSTEM_LIBRARIES@", &libraries.system_libraries.join(" ")),
        ("@SYSTEM_LIBRARY_LIST@", &libraries.system_libraries.join(";")),
        ("@VERSION@", env!("CARGO_PKG_VERSION")),
        ("@MAJOR_VERSION@", env!("CARGO_PKG_VERSION_MAJOR")),
    ];
    for (name, folder) in TEMPLATES {
        let template = fs::read_to_string(root().join(format!("bindings/c/{name}.in")))?;
        let text = values.iter().fold(template, |text, (blank, value)| text.replace(blank, value));
        fs::create_dir_all(package.join(folder))?;
        fs::write(package.join(folder).join(name), text)?;
    }
    Ok(())
}
