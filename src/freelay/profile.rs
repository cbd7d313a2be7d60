//! An identity, and the bytes of its file.
//!
//! ```text
//! "GRPF" | version | flags 0 | seed 32
//! "GRPF" | 1 | flags 1 | salt 16 | nonce 24 | ciphertext 32 | tag 16
//! "GRPF" | 2 | flags 1 | KiB u32 | passes u32 | lanes u32 | salt 16 | nonce 24 | ciphertext 32 | tag 16
//! ```

use std::fmt;

use argon2::{Algorithm, Argon2, Params, Version};
use ed25519_dalek::{Signer, SigningKey};
use zeroize::Zeroizing;

use super::PeerId;
use super::cipher::hash;
use super::xchacha::Subkey;
use crate::{Error, ErrorKind, Result};

const MAGIC: &[u8; 4] = b"GRPF";

/// Argon2id's memory in KiB, its passes and its lanes: RFC 9106's choice for small machines.
const COSTS: [u32; 3] = [64 << 10, 3, 4];

/// The most that a file may ask for, so that a damaged one cannot take the game's memory or hang it.
const MAX_COSTS: [u32; 3] = [256 << 10, 16, 16];

/// A player's identity: an Ed25519 key pair. The secret leaves it only to be saved, and is zeroed on drop.
#[derive(Clone)]
pub struct Profile {
    /// Boxed, so that moving a profile leaves no copy of the secret behind.
    key: Box<SigningKey>,
    peer_id: PeerId,
}

impl Profile {
    /// The identity that these 32 secret bytes stand for.
    pub fn from_seed(seed: &[u8; 32]) -> Self {
        let key = Box::new(SigningKey::from_bytes(seed));
        Self { peer_id: PeerId::of(key.verifying_key().as_bytes()), key }
    }

    /// The name that other peers know.
    pub fn peer_id(&self) -> PeerId {
        self.peer_id
    }

    /// The Ed25519 public key.
    pub fn public_key(&self) -> [u8; 32] {
        self.key.verifying_key().to_bytes()
    }

    /// The Ed25519 signature of a message.
    pub fn sign(&self, message: &[u8]) -> [u8; 64] {
        self.key.sign(message).to_bytes()
    }

    /// The profile's file. With no password the seed is in the clear, in the form that Godot also reads.
    pub(crate) fn to_file(&self, password: &str, salt_and_nonce: &[u8; 40]) -> Result<Zeroizing<Vec<u8>>> {
        let mut file = Zeroizing::new(Vec::with_capacity(128));
        file.extend(MAGIC);
        if password.is_empty() {
            file.extend([1, 0].iter().chain(self.key.as_bytes()));
            return Ok(file);
        }
        file.extend([2, 1]);
        file.extend(COSTS.iter().flat_map(|cost| cost.to_be_bytes()));
        file.extend(salt_and_nonce);
        let (salt, nonce_start, nonce_end) = split(salt_and_nonce);
        let mut seed = Zeroizing::new(self.key.to_bytes());
        let tag = Subkey::new(&*argon2_key(password, salt, COSTS)?, &nonce_start).seal(nonce_end, &file, &mut *seed);
        file.extend(seed.iter().copied().chain(tag));
        Ok(file)
    }

    /// Reads a profile's file, whether this library or the Godot addon wrote it.
    pub fn from_file(file: &[u8], password: &str) -> Result<Self> {
        let Some(&[version, flags, ref body @ ..]) = file.strip_prefix(MAGIC) else {
            return Err(Error::argument("this is not a Freelay profile: it does not start with GRPF and a version"));
        };
        let expected = match (version, flags) {
            (1, 0) => 38,
            (1, 1) => 94,
            (2, 1) => 106,
            _ => {
                return Err(Error::argument(format!(
                    "the profile has version {version} and flags {flags}, which this library does not know"
                )));
            }
        };
        let wrong_size = || {
            let found = if file.len() < expected { "is cut short" } else { "has extra bytes" };
            Error::argument(format!("the profile {found}: it should be {expected} bytes long"))
        };
        if file.len() != expected {
            return Err(wrong_size());
        }
        if let Ok(seed) = body.try_into() {
            return Ok(Self::from_seed(seed));
        }
        if password.is_empty() {
            return Err(Error::new(ErrorKind::Refused, "the profile needs a password"));
        }
        let (sealed, tag) = file.split_last_chunk::<16>().ok_or_else(wrong_size)?;
        let (header, ciphertext) = sealed.split_last_chunk::<32>().ok_or_else(wrong_size)?;
        let (salt, nonce_start, nonce_end) = split(header.last_chunk().ok_or_else(wrong_size)?);
        let (key, context) = match version {
            1 => (iterated_key(password, salt), &MAGIC[..]),
            _ => {
                let costs = std::array::from_fn(|index| u32::from_be_bytes(body.as_chunks().0[index]));
                (argon2_key(password, salt, costs)?, header)
            }
        };
        let mut seed = Zeroizing::new(*ciphertext);
        if !Subkey::new(&key, &nonce_start).open(nonce_end, context, &mut *seed, *tag) {
            return Err(Error::new(ErrorKind::Refused, "the password is wrong, or the profile is damaged"));
        }
        Ok(Self::from_seed(&seed))
    }
}

/// The salt, and the nonce in the two parts that the cipher takes.
fn split(salt_and_nonce: &[u8; 40]) -> (&[u8], [u8; 16], [u8; 8]) {
    (&salt_and_nonce[..16], salt_and_nonce.as_chunks().0[1], salt_and_nonce.as_chunks().0[4])
}

fn iterated_key(password: &str, salt: &[u8]) -> Zeroizing<[u8; 32]> {
    (0..20_000).fold(hash(&[b"FLPKDF", password.as_bytes(), salt]), |key, _| hash(&[&key[..], salt]))
}

fn argon2_key(password: &str, salt: &[u8], costs: [u32; 3]) -> Result<Zeroizing<[u8; 32]>> {
    let params = Some(costs)
        .filter(|costs| costs.iter().zip(MAX_COSTS).all(|(&cost, most)| cost <= most))
        .and_then(|[memory, passes, lanes]| Params::new(memory, passes, lanes, None).ok())
        .ok_or_else(|| Error::argument("the profile is damaged: its password hashing costs are out of range"))?;
    let mut key = Zeroizing::new([0; 32]);
    Argon2::new(Algorithm::Argon2id, Version::V0x13, params)
        .hash_password_into(password.as_bytes(), salt, &mut key[..])
        .map_err(|error| Error::new(ErrorKind::System, format!("the password could not be hashed: {error}")))?;
    Ok(key)
}

impl fmt::Debug for Profile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Profile({})", self.peer_id)
    }
}
