//! A player's pair of tokens.

use zeroize::Zeroize;

use crate::value::Value;
use crate::{Error, Result};

/// A player's credentials. Any part may be empty.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Tokens {
    /// Authenticates requests, for an hour.
    pub access: String,
    /// Gets a new pair, once.
    pub refresh: String,
    /// Whose they are.
    pub player_id: String,
}

impl Tokens {
    /// Tokens as a game saved them. Space around each is dropped.
    pub fn new(access: &str, refresh: &str, player_id: &str) -> Result<Self> {
        let clean = |name, text: &str| {
            let text = text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
            let valid = text.bytes().all(|byte| byte.is_ascii_graphic());
            valid.then(|| text.to_owned()).ok_or_else(|| Error::argument(format!("the {name} is not printable ASCII")))
        };
        let (access, refresh) = (clean("access token", access)?, clean("refresh token", refresh)?);
        Ok(Self { access, refresh, player_id: clean("player id", player_id)? })
    }

    pub(super) fn from_reply(body: Value) -> Option<Self> {
        let text = |key| body.get(key).as_str().unwrap_or_default();
        let tokens = Self::new(text("access_token"), text("refresh_token"), text("player_id"));
        tokens.ok().filter(|tokens| !tokens.access.is_empty())
    }

    /// Whether both are known to be one player's. Without two ids, only a token in common shows it.
    pub(super) fn share_a_player(&self, other: &Self) -> bool {
        let same = |own: &String, theirs| !own.is_empty() && own == theirs;
        match self.player_id.is_empty() || other.player_id.is_empty() {
            true => same(&self.access, &other.access) || same(&self.refresh, &other.refresh),
            false => self.player_id == other.player_id,
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.access.is_empty() && self.refresh.is_empty()
    }
}

impl std::fmt::Debug for Tokens {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Tokens").field("player_id", &self.player_id).finish_non_exhaustive()
    }
}

impl Drop for Tokens {
    fn drop(&mut self) {
        self.access.zeroize();
        self.refresh.zeroize();
    }
}
