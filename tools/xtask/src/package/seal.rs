//! A static library in which only the C API is visible.
//!
//! Cargo's own archive also defines the symbols of Rust's standard library and of ring. They clash at link time with
//! those of another Rust library, once either was built with LTO or by another compiler.

use std::path::Path;

use super::target::Target;
use crate::Result;
use crate::generate::header;
use crate::shell::Run;

/// Writes a sealed copy of an ELF archive. It needs GNU binutils.
pub fn seal(archive: &Path, sealed: &Path, target: &Target) -> Result {
    let object = sealed.with_extension("o");
    let mut link = target.tool("ld")?;
    // A section group that stayed one could be dropped for the other library's, whose symbols this one cannot see.
    link.args(["--relocatable", "--force-group-allocation", "-o"]).arg(&object);
    link.args(header::functions()?.iter().map(|name| format!("--undefined={name}"))).arg(archive).run()?;
    let hide = ["--wildcard", "--keep-global-symbol=tickwire_*", "--remove-section=.llvm*"];
    target.tool("objcopy")?.args(hide).arg(&object).run()?;
    std::fs::write(sealed, "!<arch>\n")?;
    target.tool("ar")?.arg("rs").arg(sealed).arg(&object).run()?;
    Ok(std::fs::remove_file(object)?)
}
