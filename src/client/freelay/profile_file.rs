//! Making, saving and loading profiles: the parts that need the system.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use data_encoding::HEXLOWER;
use zeroize::Zeroizing;

use crate::client::random_bytes;
use crate::freelay::Profile;
use crate::{Error, ErrorKind, Result};

/// More than any profile, so that a wrong file is refused without being read whole.
const MAX_FILE_BYTES: usize = 256;

impl Profile {
    /// A new identity from the system's random source.
    pub fn generate() -> Result<Self> {
        Ok(Self::from_seed(&Zeroizing::new(random_bytes()?)))
    }

    /// Reads a profile that this library or the Godot addon saved. Hashing a password takes a noticeable moment.
    ///
    /// A missing file gives [`ErrorKind::NotFound`], and a wrong password [`ErrorKind::Refused`].
    pub fn load_from(path: impl AsRef<Path>, password: &str) -> Result<Self> {
        let (path, mut bytes) = (path.as_ref(), Zeroizing::new(Vec::with_capacity(2 * MAX_FILE_BYTES)));
        let read = File::open(path).and_then(|file| file.take(MAX_FILE_BYTES as u64).read_to_end(&mut bytes));
        read.map_err(|error| file_error("read", path, &error))?;
        let name_file = |error: Error| Error::new(error.kind, format!("{}: {error}", path.display()));
        Self::from_file(&bytes, password).map_err(name_file)
    }

    /// Writes the profile, whole or not at all, and on Unix readable by its owner alone.
    ///
    /// With a password the file is encrypted under Argon2id, which the Godot addon cannot read. Without one it holds
    /// the secret in the clear.
    pub fn save(&self, path: impl AsRef<Path>, password: &str) -> Result<()> {
        let (path, bytes) = (path.as_ref(), self.to_file(password, &random_bytes()?)?);
        let temporary = path.with_file_name(format!(".profile-{}.tmp", HEXLOWER.encode(&random_bytes::<8>()?)));
        let mut options = File::options();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let written = options.write(true).create_new(true).open(&temporary).and_then(|mut file| {
            file.write_all(&bytes)?;
            file.sync_all()
        });
        written.and_then(|()| fs::rename(&temporary, path)).map_err(|error| {
            _ = fs::remove_file(&temporary);
            file_error("write", path, &error)
        })
    }
}

fn file_error(verb: &str, path: &Path, error: &io::Error) -> Error {
    let kind = if error.kind() == io::ErrorKind::NotFound { ErrorKind::NotFound } else { ErrorKind::System };
    Error::new(kind, format!("cannot {verb} the profile {}: {error}", path.display()))
}
