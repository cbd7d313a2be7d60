//! The player's tokens, and the one refresh that may be under way.

use std::time::Duration;

use http::Method;
use zeroize::Zeroize;

use super::rest::Exchange;
use super::session::Context;
use super::{Event, Failure, HttpRequest, Link, Output, Reply, RequestId};
use crate::value::Value;
use crate::{Error, ErrorKind, Result};

/// Longer than any other request's wait, because giving up on a refresh signs the player out.
const REFRESH_TIMEOUT: Duration = Duration::from_secs(60);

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

    fn from_reply(body: Value) -> Option<Self> {
        let text = |key| body.get(key).as_str().unwrap_or_default();
        let tokens = Self::new(text("access_token"), text("refresh_token"), text("player_id"));
        tokens.ok().filter(|tokens| !tokens.access.is_empty())
    }

    fn is_empty(&self) -> bool {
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

/// Which tokens something was sent with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Stamp {
    /// Changes when the player does, and on signing out.
    pub identity: u32,
    /// Changes with the access token.
    pub generation: u32,
}

pub(super) enum Access {
    Ready,
    /// A sign-in or a refresh is under way.
    Coming,
    Missing(Failure),
}

struct Refresh {
    link: Link,
    deadline: Duration,
    /// The game's own `auth.refresh` requests.
    requests: Vec<RequestId>,
}

#[derive(Default)]
pub(super) struct Auth {
    pub tokens: Tokens,
    pub stamp: Stamp,
    /// Sign-in requests under way.
    pub signing_in: u32,
    /// Whether the server has turned down the access token.
    rejected: bool,
    refresh: Option<Refresh>,
    /// Why the token that was coming did not, for those that waited.
    pub setback: Option<Failure>,
}

impl Auth {
    pub fn may_have_access(&self) -> bool {
        !self.tokens.is_empty() || self.signing_in > 0
    }

    /// Whether there is a token to send with. Starts a refresh where one is due.
    pub fn access(&mut self, cx: &mut Context) -> Access {
        if self.signing_in > 0 || self.refresh.is_some() {
            return Access::Coming;
        }
        if !self.rejected && !self.tokens.access.is_empty() {
            return Access::Ready;
        }
        match &self.setback {
            Some(failure) => Access::Missing(failure.clone()),
            None if self.tokens.refresh.is_empty() => Access::Missing(Failure::signed_out("nobody is signed in")),
            None => {
                self.start_refresh(cx, None);
                Access::Coming
            }
        }
    }

    /// Joins the refresh under way, or starts one. A refresh token used twice revokes its whole family.
    pub fn start_refresh(&mut self, cx: &mut Context, request: Option<RequestId>) {
        let body = self.refresh_body();
        let refresh = self.refresh.get_or_insert_with(|| {
            let target = "/api/v1/auth/refresh".to_owned();
            let link = cx.out.request(HttpRequest { method: Method::POST, target, bearer: String::new(), body });
            Refresh { link, deadline: cx.now + REFRESH_TIMEOUT, requests: Vec::new() }
        });
        refresh.requests.extend(request);
    }

    pub fn refresh_body(&self) -> Vec<u8> {
        serde_json::json!({ "refresh_token": self.tokens.refresh }).to_string().into_bytes()
    }

    /// The server turned down the token with this stamp. Tells whether the request should wait for another.
    pub fn handle_rejection(&mut self, cx: &mut Context, stamp: Stamp, retried: bool, failure: &Failure) -> bool {
        if stamp == self.stamp {
            if retried || self.tokens.refresh.is_empty() {
                self.expire(cx, failure.clone());
            } else {
                self.rejected = true;
            }
        }
        !retried && stamp.identity == self.stamp.identity
    }

    /// Takes on tokens from the game or from the server.
    pub fn replace(&mut self, cx: &mut Context, mut tokens: Tokens) {
        if tokens.player_id.is_empty() && !tokens.is_empty() {
            tokens.player_id.clone_from(&self.tokens.player_id);
        }
        if tokens == self.tokens {
            return;
        }
        let same_player = self.tokens.player_id.is_empty() || tokens.player_id == self.tokens.player_id;
        self.stamp.identity += u32::from(tokens.is_empty() || !same_player);
        self.stamp.generation += 1;
        (self.tokens, self.rejected) = (tokens, false);
        if let Some(refresh) = self.refresh.take() {
            cx.out.push(refresh.link, Output::Abort);
            let failure = Failure::local(ErrorKind::InvalidState, "the tokens changed during the refresh");
            refresh.requests.into_iter().for_each(|request| cx.queue.push_failure(request, failure.clone()));
        }
    }

    /// Takes on the pair in a reply, and hands it to the game before anything uses it. Fails if there is none.
    pub fn adopt(&mut self, cx: &mut Context, body: Value) -> Option<Failure> {
        let Some(tokens) = Tokens::from_reply(body) else {
            return Some(Failure::local(
                ErrorKind::Protocol,
                "the reply has no access token: is the url an Asobi server?",
            ));
        };
        self.replace(cx, tokens);
        cx.queue.push(Event::Tokens(Box::new(self.tokens.clone())));
        None
    }

    pub fn sign_out(&mut self, cx: &mut Context) {
        if !self.tokens.is_empty() {
            self.replace(cx, Tokens::default());
            cx.queue.push(Event::Tokens(Box::default()));
        }
    }

    fn expire(&mut self, cx: &mut Context, failure: Failure) {
        self.sign_out(cx);
        cx.queue.push(Event::SignInRequired(Box::new(failure.clone())));
        self.setback = Some(failure);
    }

    pub fn requests(&self) -> impl Iterator<Item = RequestId> {
        self.refresh.iter().flat_map(|refresh| refresh.requests.iter().copied())
    }

    pub fn owns(&self, link: Link) -> bool {
        self.refresh.as_ref().is_some_and(|refresh| refresh.link == link)
    }

    /// Ends the refresh. A token that the server may have spent is never sent again.
    pub fn finish_refresh(&mut self, cx: &mut Context, Exchange { payload, failure, acted }: Exchange) {
        let Some(refresh) = self.refresh.take() else { return };
        let failure = failure.or_else(|| self.adopt(cx, payload.root()));
        match failure.clone() {
            Some(failure) if acted || failure.is_unauthenticated() => self.expire(cx, failure),
            setback => self.setback = setback,
        }
        for request in refresh.requests {
            cx.queue.push_reply(Reply { payload: payload.clone(), ..Reply::empty(request, failure.clone()) });
        }
    }

    pub fn deadline(&self) -> Option<Duration> {
        self.refresh.as_ref().map(|refresh| refresh.deadline)
    }

    pub fn handle_timeout(&mut self, cx: &mut Context) {
        if let Some(refresh) = self.refresh.as_ref().filter(|refresh| refresh.deadline <= cx.now) {
            cx.out.push(refresh.link, Output::Abort);
            let failure = Failure::local(ErrorKind::Timeout, "the token refresh got no reply in 60 s");
            self.finish_refresh(cx, Exchange::lost(failure, true));
        }
    }
}
