//! The packages as a user has them: outside the checkout, each doing the main job against the sandbox.

use std::fs;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::c::over_tls;
use crate::Result;
use crate::cargo::{self, cargo};
use crate::love::isolated;
use crate::package::{self, notices};
use crate::sandbox::Sandbox;
use crate::shell::{Run, command, copy_folder, remove_folder, root, scratch, target_folder};

/// Builds a debug package, and moves the folder `inside` it to `to`: a package must not depend on where it was made.
pub fn install(name: &str, inside: &str, to: &Path) -> Result {
    // The sandbox's build replaces the same files as the package's, so it goes first and neither is done twice.
    cargo::debug()?;
    let dist = TempDir::new()?;
    package::debug_command(name, dist.path())?.run()?;
    fs::rename(dist.path().join(name).join(inside), to)?;
    let notices = fs::read_to_string(to.join(notices::FILE))?;
    match ["\nrustls v", "\nring v", "Permission is hereby granted"].into_iter().find(|text| !notices.contains(text)) {
        Some(text) => Err(format!("{} lacks {text:?}", notices::FILE).into()),
        None => Ok(()),
    }
}

/// Builds these programs of tests/c in `game`, each with the package's static library and with its shared one.
pub fn build_with_cmake(package: &Path, game: &Path, programs: &[&str], options: &[String]) -> Result<Vec<PathBuf>> {
    remove_folder(game)?;
    copy_folder(&root().join("tests/c"), game)?;
    copy_folder(&root().join("tests/packages/c"), game)?;
    let mut configure = command("cmake");
    configure.current_dir(game).args(["-S.", "-Bbuild"]).args(options);
    configure.arg(format!("-DCMAKE_PREFIX_PATH={}", package.display()));
    configure.arg(format!("-DPROGRAMS={}", programs.join(";"))).read()?;
    command("cmake").current_dir(game).args(["--build", "build"]).read()?;
    let both = |name| ["static", "shared"].map(|link| game.join(format!("build/{name}-{link}")));
    Ok(programs.iter().flat_map(both).collect())
}

pub fn c() -> Result {
    let outside = TempDir::new()?;
    let (package, game) = (outside.path().join("tickwire sdk"), outside.path().join("game"));
    install("c", env!("TARGET"), &package)?;
    let mut programs = build_with_cmake(&package, &game, &["play"], &[])?;
    let with_pkg_config = |compile: &str, module: &str, name: &str| -> Result<PathBuf> {
        let mut pkg_config = command("pkg-config");
        pkg_config.env("PKG_CONFIG_PATH", package.join("lib/pkgconfig")).args(["--cflags", "--libs", module]);
        // As in a makefile, the shell reads the flags, in which spaces are escaped.
        let line = format!("{compile} -o {name} {}", pkg_config.read()?);
        command("sh").current_dir(&game).args(["-c", &line]).run().map(|()| game.join(name))
    };
    for (module, name) in [("tickwire-static", "pkg-config-static"), ("tickwire", "pkg-config-shared")] {
        programs.push(with_pkg_config("cc -D_GNU_SOURCE play.c support.c", module, name)?);
    }
    for program in programs {
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        println!("{name}");
        let is_shared = command("readelf").arg("--dynamic").arg(&program).read()?.contains("[libtickwire.so]");
        if is_shared != name.ends_with("shared") {
            return Err(format!("{name} is linked in the wrong way, or not by the library's soname").into());
        }
        over_tls(command(&program).current_dir(&game).env("LD_LIBRARY_PATH", package.join("lib")), &[])?;
    }

    println!("walk.cpp");
    fs::copy(root().join("examples/cpp/walk.cpp"), game.join("walk.cpp"))?;
    let (walk, sandbox) =
        (with_pkg_config("c++ -std=c++17 walk.cpp", "tickwire-static", "walk")?, Sandbox::start([""; 0])?);
    command(walk).arg(&sandbox.url).read().map(drop)
}

pub fn love() -> Result {
    let game = TempDir::new()?;
    copy_folder(&root().join("tests/packages/love"), game.path())?;
    fs::copy(root().join("tests/love/conf.lua"), game.path().join("conf.lua"))?;
    install("love", "asobi", &game.path().join("asobi"))?;
    let sandbox = Sandbox::start([""; 0])?;
    isolated("love")?.current_dir(&game).arg(".").env("TICKWIRE_URL", &sandbox.url).run()
}

/// What `cargo package` would publish.
pub fn published_crate() -> Result {
    // Building the game verifies it.
    cargo("package").args(["--package=tickwire", "--locked", "--allow-dirty", "--no-verify", "--no-metadata"]).run()?;
    let archive = target_folder()?.join(concat!("package/tickwire-", env!("CARGO_PKG_VERSION"), ".crate"));
    let files = TempDir::new()?;
    command("tar").arg("-xf").arg(archive).arg("--strip-components=1").arg("-C").arg(files.path()).run()?;
    rust_game("crate", files.path())
}

/// The repository, as it would be if all were committed.
pub fn git_dependency() -> Result {
    rust_game("checkout", root())
}

/// Runs tests/packages/rust, with a dependency on a git repository of `files`. As a path dependency, its libraries
/// would take the names of the workspace's own, in the target folder that they share.
fn rust_game(name: &str, files: &Path) -> Result {
    // Cargo keeps a copy for each URL and commit, so the same files always give the same of both.
    let repository = scratch("installed")?.join(format!("tickwire-{name}.git"));
    remove_folder(&repository)?;
    let commit = ["-c", "user.name=test", "-c", "user.email=", "commit", "--quiet", "--no-gpg-sign", "--message=test"];
    for step in [&["init", "--quiet"][..], &["add", "--all"], &commit] {
        let mut git = command("git");
        git.current_dir(files).env("GIT_DIR", &repository).env("GIT_WORK_TREE", files).env_remove("GIT_INDEX_FILE");
        git.envs(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|date| (date, "2000-01-01T00:00:00Z")));
        git.args(step).run()?;
    }

    let game = TempDir::new()?;
    copy_folder(&root().join("tests/packages/rust"), game.path())?;
    // With the workspace's versions and profiles, the dependencies are already built.
    fs::copy(root().join("Cargo.lock"), game.path().join("Cargo.lock"))?;
    let workspace = fs::read_to_string(root().join("Cargo.toml"))?;
    let profiles = &workspace[workspace.find("[profile.").unwrap_or(workspace.len())..];
    let url = format!("file://{}", repository.display());
    let manifest = format!(
        "[package]\nname = \"game\"\nedition = \"2024\"\n\n[dependencies]\ntickwire = {{ git = {url:?} }}\n\n{profiles}"
    );
    fs::write(game.path().join("Cargo.toml"), manifest)?;

    let sandbox = Sandbox::start([""; 0])?;
    cargo("run").current_dir(&game).arg("--target-dir").arg(target_folder()?).arg(&sandbox.url).run()
}
