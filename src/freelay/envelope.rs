//! Signed messages: everything that is not inside a session.

use std::sync::Arc;

use ed25519_dalek::{Signature, VerifyingKey};

use super::time::Clock;
use super::{Map, Profile, VERSION};

const HEADER: usize = 46;
pub(super) const OVERHEAD: usize = HEADER + Signature::BYTE_SIZE;

/// How many topics have their sequence numbers kept.
const MAX_SEQUENCES: usize = 1024;

/// What an envelope's body is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EnvelopeType {
    /// A channel message.
    Data = 1,
    /// A status and a connection id.
    Presence = 2,
    /// A connection request.
    Hello = 3,
    /// Its acceptance.
    Welcome = 4,
    /// Its refusal.
    Reject = 5,
}

/// An envelope's place in its sender's order for the topic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp {
    /// The sender's clock.
    pub unix_ms: i64,
    /// Counts from 1. A Last Will has 0.
    pub seq: u32,
}

/// An envelope that has been read but not verified.
pub struct Envelope<'a> {
    /// What the body is.
    pub kind: EnvelopeType,
    /// Whom it claims to be from.
    pub sender: &'a [u8; 32],
    /// Its place in the order.
    pub stamp: Stamp,
    /// What it carries.
    pub body: &'a [u8],
    signed: &'a [u8],
    signature: &'a [u8; 64],
}

impl<'a> Envelope<'a> {
    /// Reads an envelope of a known version and type.
    pub fn parse(bytes: &'a [u8]) -> Option<Self> {
        use EnvelopeType::*;
        let (signed, signature) = bytes.split_last_chunk()?;
        let (&[VERSION, number], rest) = signed.split_first_chunk()? else { return None };
        let (sender, rest) = rest.split_first_chunk()?;
        let (seq, rest) = rest.split_first_chunk()?;
        let (time, body) = rest.split_first_chunk()?;
        let kind = [Data, Presence, Hello, Welcome, Reject].into_iter().find(|&kind| kind as u8 == number)?;
        // Far beyond any clock, and small enough that differences cannot overflow.
        let unix_ms = u64::from_be_bytes(*time).min(1 << 60) as i64;
        Some(Self { kind, sender, stamp: Stamp { unix_ms, seq: u32::from_be_bytes(*seq) }, body, signed, signature })
    }

    /// Appends a signed envelope to `out`.
    pub fn write(out: &mut Vec<u8>, profile: &Profile, topic: &str, kind: EnvelopeType, stamp: Stamp, body: &[u8]) {
        let start = out.len();
        push_context(out, topic.as_bytes());
        let context = start..out.len();
        out.extend([VERSION, kind as u8]);
        out.extend(profile.public_key());
        out.extend(stamp.seq.to_be_bytes());
        out.extend(stamp.unix_ms.to_be_bytes());
        out.extend_from_slice(body);
        let signature = profile.sign(&out[start..]);
        out.extend(signature);
        out.drain(context);
    }

    /// Checks the signature strictly, so that weak keys and malleable signatures fail.
    pub(super) fn verify(&self, key: &VerifyingKey, topic: &[u8], scratch: &mut Vec<u8>) -> bool {
        scratch.clear();
        push_context(scratch, topic);
        scratch.extend_from_slice(self.signed);
        key.verify_strict(scratch, &Signature::from_bytes(self.signature)).is_ok()
    }
}

fn push_context(out: &mut Vec<u8>, topic: &[u8]) {
    out.extend_from_slice(b"FLSIG");
    out.extend_from_slice(topic);
}

/// Signs a client's envelopes with stamps that only ever rise.
pub(super) struct Signer {
    pub profile: Profile,
    sequences: Map<Arc<str>, u32>,
    latest_ms: i64,
}

impl Signer {
    pub fn new(profile: Profile) -> Self {
        Self { profile, sequences: Map::default(), latest_ms: 0 }
    }

    /// Counts every topic from 1 again, in a later millisecond than anything signed so far.
    pub fn restart(&mut self) {
        self.sequences.clear();
        self.latest_ms += 1;
    }

    /// Appends the topic's next envelope to `out`.
    pub fn sign(&mut self, out: &mut Vec<u8>, clock: Clock, topic: &Arc<str>, kind: EnvelopeType, body: &[u8]) {
        if self.sequences.len() > MAX_SEQUENCES || self.sequences.get(topic) == Some(&u32::MAX) {
            self.restart();
        }
        let seq = self.sequences.entry(topic.clone()).or_default();
        *seq += 1;
        self.latest_ms = self.latest_ms.max(clock.unix_ms());
        Envelope::write(out, &self.profile, topic, kind, Stamp { unix_ms: self.latest_ms, seq: *seq }, body);
    }
}
