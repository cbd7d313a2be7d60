//! The `.meta` file that Unity needs beside each asset of a package. A GUID follows from the path, so it never changes.

use std::collections::BTreeSet;
use std::path::Path;

use crate::Result;
use crate::shell::{files_under, root};

/// A game's own assemblies refer to the official SDK's by this, so the one that replaces it has the same.
const ASSEMBLY_GUID: u128 = 0x0385_aa9b_8c14_4fd5_817a_9080_1015_653b;

/// The `.meta` of a file or folder at this path in the package, whose importer's settings are `importer`.
pub fn text(path: &str, importer: &str) -> String {
    // 128-bit FNV-1a.
    let step = |hash: u128, byte| (hash ^ u128::from(byte)).wrapping_mul(0x100_0000_0000_0000_0000_013b);
    let guid = format!("{path} of Tickwire").bytes().fold(0x6c62_272e_07bb_0142_62b8_2175_6295_c58d, step);
    let guid = if path == "Runtime/Asobi.asmdef" { ASSEMBLY_GUID } else { guid };
    format!(
        "fileFormatVersion: 2\nguid: {guid:032x}\n{importer}  userData:\n  assetBundleName:\n  assetBundleVariant:\n"
    )
}

/// The `.meta` of anything but a native library.
pub fn plain(path: &str) -> String {
    let (importer, settings) = match Path::new(path).extension().and_then(|extension| extension.to_str()) {
        None => ("folderAsset: yes\nDefault", ""),
        Some("cs") => ("Mono", "  serializedVersion: 2\n  defaultReferences: []\n  executionOrder: 0\n"),
        Some("asmdef") => ("AssemblyDefinition", ""),
        Some("json") => ("PackageManifest", ""),
        Some(_) => ("TextScript", ""),
    };
    text(path, &format!("{importer}Importer:\n  externalObjects: {{}}\n{settings}"))
}

/// A path, and each folder above it.
pub fn with_folders(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end]).chain([path])
}

/// Whether a path needs a `.meta`. Unity passes over `Samples~`, but copies a sample's own files with theirs.
pub fn is_needed(path: &str) -> bool {
    let is_hidden = path.split('/').any(|name| name.starts_with('.'));
    !is_hidden && !path.ends_with(".meta") && (!path.starts_with("Samples~") || path.matches('/').count() > 1)
}

/// The `.meta` files of the committed package, with `generated` in it.
pub(super) fn of_sources(generated: impl Iterator<Item = String>) -> Result<Vec<(String, String)>> {
    let files: Vec<_> = files_under(&root().join(super::PACKAGE))?.into_iter().chain(generated).collect();
    let assets: BTreeSet<_> = files.iter().flat_map(|path| with_folders(path)).filter(|path| is_needed(path)).collect();
    Ok(assets.into_iter().map(|path| (format!("{path}.meta"), plain(path))).collect())
}
