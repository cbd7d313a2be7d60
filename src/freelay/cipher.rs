//! A private session's keys and frames.

use blake2::{Blake2b256, Digest};
use x25519_dalek::StaticSecret;
use zeroize::Zeroizing;

use super::VERSION;
use super::names::SessionId;
use super::xchacha::{Subkey, TAG};

const HEADER: usize = 10;
pub(super) const OVERHEAD: usize = HEADER + TAG;

/// What a frame's plaintext is. Types that are not named here are ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FrameType(pub u8);

impl FrameType {
    /// Ends the handshake, and serves as the keepalive.
    pub const CONFIRM: Self = Self(0);
    /// A reliable message.
    pub const RELIABLE: Self = Self(1);
    /// An unreliable message.
    pub const UNRELIABLE: Self = Self(2);
    /// Ends the session, with a reason.
    pub const FIN: Self = Self(3);
    /// A WebRTC offer.
    pub const RTC_OFFER: Self = Self(0x10);
    /// A WebRTC answer.
    pub const RTC_ANSWER: Self = Self(0x11);
    /// An ICE candidate.
    pub const RTC_CANDIDATE: Self = Self(0x12);
    /// Says that the sender has the delivery extension. Only a peer that has said so is sent the next two.
    pub const ANNOUNCE: Self = Self(0x60);
    /// A piece of the stream of reliable messages, and a receipt.
    pub const SEGMENT: Self = Self(0x61);
    /// Answers an offer that will not be taken up.
    pub const RTC_REFUSAL: Self = Self(0x62);
}

pub(super) fn hash(parts: &[&[u8]]) -> Zeroizing<[u8; 32]> {
    let mut hasher = Blake2b256::new();
    parts.iter().for_each(|part| hasher.update(part));
    Zeroizing::new(hasher.finalize().into())
}

/// The key for each direction of a session.
pub struct SessionKeys {
    /// From the initiator to the responder.
    pub from_initiator: Zeroizing<[u8; 32]>,
    /// From the responder to the initiator.
    pub from_responder: Zeroizing<[u8; 32]>,
}

impl SessionKeys {
    /// Agrees on keys. `identities` are the initiator's public key and then the responder's.
    /// A low-order `their_ephemeral` gives none.
    pub fn derive(
        own_ephemeral: &[u8; 32],
        their_ephemeral: &[u8; 32],
        identities: [&[u8; 32]; 2],
        session: SessionId,
    ) -> Option<Self> {
        let shared = StaticSecret::from(*own_ephemeral).diffie_hellman(&(*their_ephemeral).into());
        let root = hash(&[b"FLKDF", shared.as_bytes(), identities[0], identities[1], &session.0]);
        let key = |label: &[u8]| hash(&[label, &root[..]]);
        shared.was_contributory().then(|| Self { from_initiator: key(b"FLI2R"), from_responder: key(b"FLR2I") })
    }

    /// The public half of an ephemeral secret.
    pub fn public_key(ephemeral: &[u8; 32]) -> [u8; 32] {
        x25519_dalek::PublicKey::from(&StaticSecret::from(*ephemeral)).to_bytes()
    }
}

/// Seals or opens the frames of one direction, which are bound to their topic.
pub struct FrameKey {
    /// A frame's nonce is 16 zeros and its counter.
    key: Subkey,
    /// The associated data, which ends with the current frame's header.
    context: Vec<u8>,
}

impl FrameKey {
    /// The cipher for frames on this topic.
    pub fn new(key: &[u8; 32], topic: &str) -> Self {
        let context = [b"FLAEAD", topic.as_bytes(), &[0; HEADER]].concat();
        Self { key: Subkey::new(key, &[0; 16]), context }
    }

    /// Appends a frame to `out`. No counter may be used twice.
    pub fn seal(&mut self, out: &mut Vec<u8>, kind: FrameType, counter: u64, plaintext: &[u8]) {
        self.prepare(kind, counter);
        out.extend_from_slice(&self.context[self.context.len() - HEADER..]);
        let start = out.len();
        out.extend_from_slice(plaintext);
        let tag = self.key.seal(counter.to_be_bytes(), &self.context, &mut out[start..]);
        out.extend(tag);
    }

    /// Appends an authentic frame's plaintext to `out`, and gives its type and counter.
    pub fn open(&mut self, out: &mut Vec<u8>, frame: &[u8]) -> Option<(FrameType, u64)> {
        let (&[VERSION, kind, counter @ ..], rest) = frame.split_first_chunk::<HEADER>()? else { return None };
        let (ciphertext, tag) = rest.split_last_chunk::<TAG>()?;
        let (kind, counter) = (FrameType(kind), u64::from_be_bytes(counter));
        self.prepare(kind, counter);
        let start = out.len();
        out.extend_from_slice(ciphertext);
        if !self.key.open(counter.to_be_bytes(), &self.context, &mut out[start..], *tag) {
            out.truncate(start);
            return None;
        }
        Some((kind, counter))
    }

    fn prepare(&mut self, kind: FrameType, counter: u64) {
        self.context.truncate(self.context.len() - HEADER);
        self.context.extend([VERSION, kind.0]);
        self.context.extend(counter.to_be_bytes());
    }
}

/// The highest counter seen, and which of the 63 below it were.
pub(super) struct ReplayWindow {
    highest: u64,
    seen: u64,
}

impl ReplayWindow {
    /// Counters start at 1, so 0 counts as seen.
    pub const NEW: Self = Self { highest: 0, seen: 1 };

    /// Notes a counter, and says whether it is new.
    pub fn admit(&mut self, counter: u64) -> bool {
        let shifted = |bits: u64, by: u64| if by < 64 { bits << by } else { 0 };
        if counter > self.highest {
            (self.seen, self.highest) = (shifted(self.seen, counter - self.highest), counter);
        }
        let new_bit = shifted(1, self.highest - counter) & !self.seen;
        self.seen |= new_bit;
        new_bit != 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_window_is_the_highest_counter_and_the_63_below() {
        let mut window = ReplayWindow::NEW;
        let admitted = [0, 1, 1, 100, 36, 37, 37, 99, u64::MAX, 101].map(|counter| window.admit(counter));
        assert_eq!(admitted, [false, true, false, true, false, true, false, true, true, false]);
    }

    #[test]
    fn a_low_order_point_gives_no_keys() {
        assert!(SessionKeys::derive(&[7; 32], &[0; 32], [&[1; 32], &[2; 32]], SessionId([3; 16])).is_none());
    }
}
