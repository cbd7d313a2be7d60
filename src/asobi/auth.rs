//! Who is signed in, and the one refresh that may be under way.

use std::time::Duration;

use http::Method;
use zeroize::Zeroizing;

use super::rest::Exchange;
use super::session::Context;
use super::{Event, Failure, HttpRequest, Link, Output, Reply, RequestId, Tokens};
use crate::ErrorKind;
use crate::value::Value;

/// Longer than any other request's wait, because giving up on a refresh signs the player out.
const REFRESH_TIMEOUT: Duration = Duration::from_secs(60);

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
    tokens: Tokens,
    /// Whether they may have changed since the last poll.
    pub has_new_tokens: bool,
    pub stamp: Stamp,
    /// Sign-in requests under way.
    signing_in: u32,
    /// Counts the game's choices of player: sign-ins, sign-outs and tokens of its own.
    choices: u64,
    /// The latest of them that has taken effect. An earlier one never undoes it.
    chosen: u64,
    /// The refresh token that is being, or has been, exchanged for the present pair.
    spent: Zeroizing<String>,
    /// Whether the server has turned down the access token.
    rejected: bool,
    refresh: Option<Refresh>,
    /// Why the token that was coming did not, for those that waited.
    pub setback: Option<Failure>,
}

impl Auth {
    pub fn tokens(&self) -> &Tokens {
        &self.tokens
    }

    pub fn tokens_mut(&mut self) -> &mut Tokens {
        self.has_new_tokens = true;
        &mut self.tokens
    }

    pub fn may_have_access(&self) -> bool {
        !self.tokens.is_empty() || self.signing_in > 0
    }

    pub fn is_signing_in(&self) -> bool {
        self.signing_in > 0
    }

    fn has_usable_token(&self) -> bool {
        !self.rejected && !self.tokens.access.is_empty()
    }

    /// Whether there is a token to send with. Starts a refresh where one is due.
    pub fn access(&mut self, cx: &mut Context) -> Access {
        if self.signing_in > 0 || self.refresh.is_some() {
            return Access::Coming;
        }
        match &self.setback {
            Some(failure) => Access::Missing(failure.clone()),
            None if self.has_usable_token() => Access::Ready,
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
        self.spent = self.tokens.refresh.clone().into();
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

    /// Takes on tokens that the game gives.
    pub fn set_tokens(&mut self, cx: &mut Context, tokens: Tokens) {
        // The game's copy is older than the refresh, and sending it again would revoke the family.
        let is_outdated = !tokens.refresh.is_empty() && tokens.refresh == *self.spent;
        if is_outdated && self.tokens.player_id.is_empty() {
            self.tokens_mut().player_id.clone_from(&tokens.player_id);
        } else if !is_outdated && (tokens.is_empty() || tokens != self.tokens) {
            self.chosen = self.next_choice();
            self.replace(cx, self.tokens.share_a_player(&tokens), tokens);
        }
    }

    fn next_choice(&mut self) -> u64 {
        self.choices += 1;
        self.choices
    }

    /// Gives the number that [`finish_sign_in`](Self::finish_sign_in) takes.
    pub fn begin_sign_in(&mut self) -> u64 {
        self.signing_in += 1;
        self.next_choice()
    }

    /// Takes on a sign-in's pair, unless the game has chosen otherwise since. Gives the failure that it ends in.
    pub fn finish_sign_in(&mut self, cx: &mut Context, choice: u64, reply: Result<Value, Failure>) -> Option<Failure> {
        self.signing_in -= 1;
        let outcome = match reply {
            Ok(body) => Tokens::from_reply(body).ok_or_else(no_tokens),
            Err(failure) => Err(failure),
        };
        match outcome {
            outcome if choice < self.chosen => Some(outcome.err().unwrap_or_else(Failure::player_changed)),
            Ok(tokens) => {
                self.chosen = choice;
                self.hand_over(cx, self.tokens.share_a_player(&tokens), tokens);
                None
            }
            // What waited for this player must not go in the name of the last.
            Err(failure) => Some(self.setback.insert(failure).clone()),
        }
    }

    /// Takes on a new pair for the same player. Fails if the reply has none.
    pub fn renew(&mut self, cx: &mut Context, body: Value) -> Option<Failure> {
        let Some(tokens) = Tokens::from_reply(body) else { return Some(no_tokens()) };
        self.hand_over(cx, true, tokens);
        None
    }

    /// The game signs out, also of a sign-in that is under way.
    pub fn sign_out(&mut self, cx: &mut Context) {
        self.chosen = self.next_choice();
        self.drop_tokens(cx);
    }

    pub fn drop_tokens(&mut self, cx: &mut Context) {
        if !self.tokens.is_empty() {
            self.hand_over(cx, false, Tokens::default());
        }
    }

    /// Takes on tokens, and gives them to the game before anything uses them.
    fn hand_over(&mut self, cx: &mut Context, same_player: bool, tokens: Tokens) {
        self.replace(cx, same_player, tokens);
        cx.queue.push(Event::Tokens(Box::new(self.tokens.clone())));
    }

    fn replace(&mut self, cx: &mut Context, same_player: bool, mut tokens: Tokens) {
        if same_player && tokens.player_id.is_empty() && !tokens.is_empty() {
            tokens.player_id.clone_from(&self.tokens.player_id);
        }
        self.stamp.identity += u32::from(!self.tokens.is_empty() && (tokens.is_empty() || !same_player));
        self.stamp.generation += 1;
        (*self.tokens_mut(), self.rejected, self.spent) = (tokens, false, Zeroizing::default());
        if let Some(refresh) = self.refresh.take() {
            cx.out.push(refresh.link, Output::Abort);
            let failure = Failure::local(ErrorKind::InvalidState, "the tokens changed during the refresh");
            refresh.requests.into_iter().for_each(|request| cx.queue.push_failure(request, failure.clone()));
        }
    }

    fn expire(&mut self, cx: &mut Context, failure: Failure) {
        self.drop_tokens(cx);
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
        let spent = std::mem::take(&mut self.spent);
        let failure = failure.or_else(|| self.renew(cx, payload.root()));
        match failure.clone() {
            Some(failure) if acted || failure.is_unauthenticated() => self.expire(cx, failure),
            Some(failure) => self.setback = Some(failure).filter(|_| !self.has_usable_token()),
            None => self.spent = spent,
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

fn no_tokens() -> Failure {
    Failure::local(ErrorKind::Protocol, "the reply has no access token: is the url an Asobi server?")
}
