//! XChaCha20-Poly1305, from its two standard halves. Frames share the first, and ring's second is several times
//! quicker than the crates that do both.

use chacha20::R20;
use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, Nonce, UnboundKey};
use zeroize::Zeroizing;

pub(super) const TAG: usize = 16;

/// The key for all the 24-byte nonces that start alike. Each call takes the last eight bytes of one.
pub(super) struct Subkey(Zeroizing<[u8; 32]>);

impl Subkey {
    pub fn new(key: &[u8; 32], nonce_start: &[u8; 16]) -> Self {
        Self(Zeroizing::new(chacha20::hchacha::<R20>(key.into(), nonce_start.into()).into()))
    }

    /// Encrypts `text` in place, and gives its tag.
    pub fn seal(&self, nonce_end: [u8; 8], context: &[u8], text: &mut [u8]) -> [u8; TAG] {
        let tag = self.cipher().seal_in_place_separate_tag(nonce(nonce_end), Aad::from(context), text);
        tag.ok().and_then(|tag| tag.as_ref().try_into().ok()).expect("the text is far below the cipher's limit")
    }

    /// Decrypts `text` in place, and tells whether it is authentic. If not, `text` holds nothing of use.
    #[must_use]
    pub fn open(&self, nonce_end: [u8; 8], context: &[u8], text: &mut [u8], tag: [u8; TAG]) -> bool {
        self.cipher().open_in_place_separate_tag(nonce(nonce_end), Aad::from(context), tag.into(), text, 0..).is_ok()
    }

    /// Made for each call, since it is only a copy of the key, and one that ring would never zero.
    fn cipher(&self) -> LessSafeKey {
        LessSafeKey::new(UnboundKey::new(&CHACHA20_POLY1305, &*self.0).expect("the key has the right length"))
    }
}

fn nonce(end: [u8; 8]) -> Nonce {
    let mut nonce = [0; 12];
    nonce[4..].copy_from_slice(&end);
    Nonce::assume_unique_for_key(nonce)
}
