//! Building the Defold extension against the SDK's headers, into the small host that stands in for the engine.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::cargo::cargo;
use crate::shell::{Run, command, copy_folder, files_under, root, scratch};
use crate::{Result, c, package};

/// Each Lua that the host is linked with, and its library.
pub const LUAS: [(&str, &str); 2] = [("Lua 5.1", "lua5.1"), ("LuaJIT", "luajit-5.1")];

/// A project that is never built. Defold's SDK is in no registry, but this crate holds its headers of January 2023.
const HEADERS_PROJECT: &str = r#"
    package = { name = "headers", version = "0.0.0", edition = "2021" }
    lib.path = "Cargo.toml"
    dependencies.dmsdk_ffi = "=0.1.1"
    workspace = {}
"#;

/// The folder that has `dmsdk/sdk.h`: the one that `DMSDK_INCLUDE` names, or else the crate's.
fn sdk_headers() -> Result<PathBuf> {
    if let Some(folder) = std::env::var_os("DMSDK_INCLUDE") {
        return Ok(folder.into());
    }
    let manifest = scratch("dmsdk")?.join("Cargo.toml");
    fs::write(&manifest, HEADERS_PROJECT)?;
    let mut metadata = cargo("metadata");
    metadata.args(["--format-version=1", "--filter-platform", env!("TARGET"), "--manifest-path"]).arg(manifest);
    let metadata: Value = serde_json::from_str(&metadata.read()?)?;
    let sdk = metadata["packages"].as_array().into_iter().flatten().find(|package| package["name"] == "dmsdk_ffi");
    let sdk = sdk.and_then(|sdk| Path::new(sdk["manifest_path"].as_str()?).parent());
    Ok(sdk.ok_or("cargo did not fetch dmsdk_ffi")?.into())
}

/// A package, with the host's files and those of some folders of the project beside it.
pub struct Game {
    pub folder: PathBuf,
}

impl Game {
    /// A new one with no library in it.
    pub fn new(name: &str, sources: &[&str]) -> Result<Self> {
        let folder = scratch("defold")?.join(name);
        package::defold::write(&folder, [])?;
        Self::around(folder, sources)
    }

    pub fn around(folder: PathBuf, sources: &[&str]) -> Result<Self> {
        ["tests/defold"].iter().chain(sources).try_for_each(|source| copy_folder(&root().join(source), &folder))?;
        fs::copy(root().join("docs/defold.md"), folder.join("defold.md"))?;
        Ok(Self { folder })
    }

    /// Compiles the extension's sources one by one, with the flags of Defold's build server and these.
    pub fn compile(&self, flags: &[&str]) -> Result<Vec<PathBuf>> {
        let mut compiler = c::compiler("c++11")?;
        compiler.current_dir(&self.folder).args(["-c", "-fno-exceptions", "-fno-rtti", "-Wshadow"]).args(flags);
        // The SDK's header of native graphics handles would need X11's and OpenGL's.
        compiler.args(["-DDMSDK_GRAPHICS_NATIVE_H", "-DDLIB_LOG_DOMAIN=\"TICKWIRE\"", "-iquote", "tickwire/include"]);
        let mut sources = files_under(&self.folder)?;
        sources.retain(|file| file.ends_with(".cpp"));
        compiler.arg("-isystem").arg(sdk_headers()?).args(&sources).run()?;
        let object = |source: &String| Path::new(source).with_extension("o").file_name().map(PathBuf::from);
        Ok(sources.iter().filter_map(object).map(|object| self.folder.join(object)).collect())
    }

    /// Links a host with one Lua. `inputs` are the library, and any flags.
    pub fn link(&self, objects: &[PathBuf], lua: &str, inputs: &[&str]) -> Result<PathBuf> {
        let host = self.folder.join(format!("host-{lua}"));
        let mut linker = c::compiler("c++11")?;
        // The engine links these system libraries, and ext.manifest adds none on Linux.
        linker.args(objects).args(inputs).args([&format!("-l{lua}"), "-lpthread", "-lm", "-ldl", "-o"]).arg(&host);
        linker.run().map(|()| host)
    }

    /// Runs a Lua file in a host, with a save folder of its own.
    pub fn command(&self, host: &Path, script: &str) -> Result<Command> {
        let saves = PathBuf::from(format!("{}-sävés", host.display()));
        fs::create_dir_all(&saves)?;
        let mut command = command(host);
        command.current_dir(&self.folder).env("DM_SAVE_HOME", saves).arg(script);
        Ok(command)
    }
}

/// The linker's arguments for a shared library, which is then found where it is.
pub fn shared_link(library: &Path) -> [String; 2] {
    let folder = library.parent().unwrap_or(library);
    [library.display().to_string(), format!("-Wl,-rpath,{}", folder.display())]
}
