//! The project's folders, and running programs in them.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};

use crate::Result;

/// Set for a task runner that runs beside another: its own folder, which holds a copy of the debug build.
pub const SIDE_FOLDER: &str = "TICKWIRE_SIDE_FOLDER";

/// The repository's top folder.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("xtask is two folders below the top")
}

/// Cargo's target folder.
pub fn target_folder() -> Result<PathBuf> {
    Ok(env::current_exe()?.ancestors().nth(2).ok_or("the task runner is not in a target folder")?.to_owned())
}

/// A folder for one job's files, beside the task runner in cargo's target folder.
pub fn scratch(name: &str) -> Result<PathBuf> {
    let usual = env::current_exe()?.with_file_name("scratch");
    let folder = env::var_os(SIDE_FOLDER).map_or(usual, PathBuf::from).join(name);
    std::fs::create_dir_all(&folder)?;
    Ok(folder)
}

/// Copies all that is in `from` into `to`, beside what is there.
pub fn copy_folder(from: &Path, to: &Path) -> Result {
    std::fs::create_dir_all(to)?;
    for entry in std::fs::read_dir(from)? {
        let entry = entry?;
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() { copy_folder(&from, &to)? } else { _ = std::fs::copy(from, to)? }
    }
    Ok(())
}

/// The files in a folder, at any depth: sorted, relative to it, and with forward slashes.
pub fn files_under(folder: &Path) -> Result<Vec<String>> {
    let mut files = Vec::new();
    for entry in std::fs::read_dir(folder)? {
        let (path, name) = entry.map(|entry| (entry.path(), entry.file_name().display().to_string()))?;
        match path.is_dir() {
            true => files.extend(files_under(&path)?.iter().map(|inner| format!("{name}/{inner}"))),
            false => files.push(name),
        }
    }
    files.sort();
    Ok(files)
}

/// Removes a folder and its contents, if it is there.
pub fn remove_folder(folder: &Path) -> Result {
    if folder.exists() { Ok(std::fs::remove_dir_all(folder)?) } else { Ok(()) }
}

/// A command that runs in the top folder.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new(program);
    command.current_dir(root());
    command
}

/// Where a program is on the `PATH`.
pub fn find_tool(name: &str) -> Option<PathBuf> {
    let file = format!("{name}{}", env::consts::EXE_SUFFIX);
    env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(&file)).find(|path| path.is_file())
}

/// Whether a program is on the `PATH`.
pub fn has_tool(name: &str) -> bool {
    find_tool(name).is_some()
}

/// Runs a command to its end. Anything but success is an error that names it.
pub trait Run {
    fn run(&mut self) -> Result;
    /// Also gives its standard output.
    fn read(&mut self) -> Result<String>;
}

impl Run for Command {
    fn run(&mut self) -> Result {
        let status = self.status();
        check(self, status)
    }

    fn read(&mut self) -> Result<String> {
        let mut stdout = Vec::new();
        let status = self.stderr(Stdio::inherit()).output().map(|output| {
            stdout = output.stdout;
            output.status
        });
        check(self, status)?;
        Ok(String::from_utf8(stdout)?)
    }
}

fn check(command: &Command, status: std::io::Result<ExitStatus>) -> Result {
    let program = command.get_program().display();
    let status = status.map_err(|error| format!("cannot run {program}: {error}"))?;
    let args: String = command.get_args().map(|argument| format!(" {}", argument.display())).collect();
    if status.success() { Ok(()) } else { Err(format!("`{program}{args}` ended with {status}").into()) }
}
