//! Ids and topics.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use data_encoding::BASE32_NOPAD_NOCASE as BASE32;
use sha2::{Digest, Sha256};

use crate::{Error, Result};

/// Lower-case base32, written at the start of `out`.
fn encode<'a>(bytes: &[u8], out: &'a mut [u8; 26]) -> &'a [u8] {
    let text = &mut out[..BASE32.encode_len(bytes.len())];
    BASE32.encode_mut(bytes, text);
    text.make_ascii_lowercase();
    text
}

fn decode<const N: usize>(text: &[u8]) -> Option<[u8; N]> {
    let mut bytes = [0; N];
    (BASE32.decode_len(text.len()) == Ok(N) && BASE32.decode_mut(text, &mut bytes).is_ok()).then_some(bytes)
}

fn digest<const N: usize>(label: &str, bytes: &[u8]) -> [u8; N] {
    let digest = Sha256::new().chain_update(label).chain_update(bytes).finalize();
    std::array::from_fn(|index| digest[index])
}

/// A peer's public name: a digest of its key, written as 26 letters and digits.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PeerId(pub [u8; 16]);

impl PeerId {
    /// The id of the peer that has this key.
    pub fn of(public_key: &[u8; 32]) -> Self {
        Self(digest("", public_key))
    }

    /// The id as ASCII.
    pub fn to_ascii(self) -> [u8; 26] {
        let mut ascii = [0; 26];
        encode(&self.0, &mut ascii);
        ascii
    }
}

impl FromStr for PeerId {
    type Err = Error;

    /// Reads an id as a player would paste it: in either case, with any spaces around it.
    fn from_str(text: &str) -> Result<Self> {
        let id = decode(text.trim().as_bytes());
        id.map(Self).ok_or_else(|| Error::argument("not a peer id, which is 26 characters from a to z and 2 to 7"))
    }
}

/// What stands for a channel's name in topics.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ChannelKey([u8; 8]);

impl ChannelKey {
    /// The key of the channel that has this name.
    pub fn of(name: &str) -> Self {
        Self(digest("FLCH", name.as_bytes()))
    }
}

/// The random name of a private session.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SessionId(pub [u8; 16]);

macro_rules! shown_as_base32 {
    ($($id:ty),*) => {$(
        impl fmt::Display for $id {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                encode(&self.0, &mut [0; 26]).escape_ascii().fmt(f)
            }
        }

        impl fmt::Debug for $id {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                fmt::Display::fmt(self, f)
            }
        }
    )*};
}

shown_as_base32!(PeerId, ChannelKey, SessionId);

/// What a topic carries.
#[derive(Clone, Copy)]
pub(super) enum Topic {
    Presence(PeerId),
    Membership(ChannelKey, PeerId),
    Messages(ChannelKey),
    Inbox(PeerId),
    Session(PeerId, SessionId),
}

/// The topics of one app.
pub struct Topics {
    root: String,
}

impl Topics {
    /// The topics of the app that has this id.
    pub fn new(app_id: &str) -> Self {
        Self { root: format!("fl/{:08x}", crc32fast::hash(app_id.as_bytes())) }
    }

    /// What every topic starts with.
    pub fn root(&self) -> &str {
        &self.root
    }

    /// Whether a peer is online.
    pub fn presence(&self, peer: PeerId) -> Arc<str> {
        format!("{}/presence/{peer}", self.root).into()
    }

    /// Whether a peer is in a channel. `"+"` is every peer.
    pub fn membership(&self, channel: ChannelKey, peer: impl fmt::Display) -> Arc<str> {
        format!("{}/ch/{channel}/p/{peer}", self.root).into()
    }

    /// A channel's messages.
    pub fn messages(&self, channel: ChannelKey) -> Arc<str> {
        format!("{}/ch/{channel}/msg", self.root).into()
    }

    /// A peer's connection requests and the answers to its own.
    pub fn inbox(&self, receiver: PeerId) -> Arc<str> {
        format!("{}/peer/{receiver}/inbox", self.root).into()
    }

    /// The frames of a session that go to one of its peers. `"+"` is every session.
    pub fn session(&self, receiver: PeerId, session: impl fmt::Display) -> Arc<str> {
        format!("{}/peer/{receiver}/s/{session}", self.root).into()
    }

    pub(super) fn parse(&self, topic: &[u8]) -> Option<Topic> {
        let mut levels = topic.strip_prefix(self.root.as_bytes())?.strip_prefix(b"/")?.split(|&byte| byte == b'/');
        let peer = |text| decode(text).map(PeerId);
        let channel = |text| decode(text).map(ChannelKey);
        Some(match (levels.next()?, levels.next()?, levels.next(), levels.next(), levels.next()) {
            (b"presence", id, None, ..) => Topic::Presence(peer(id)?),
            (b"ch", key, Some(b"msg"), None, _) => Topic::Messages(channel(key)?),
            (b"ch", key, Some(b"p"), Some(id), None) => Topic::Membership(channel(key)?, peer(id)?),
            (b"peer", id, Some(b"inbox"), None, _) => Topic::Inbox(peer(id)?),
            (b"peer", id, Some(b"s"), Some(session), None) => Topic::Session(peer(id)?, SessionId(decode(session)?)),
            _ => return None,
        })
    }
}
