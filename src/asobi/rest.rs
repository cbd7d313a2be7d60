//! REST requests under way, and their one retry after a refresh.

use std::collections::VecDeque;
use std::time::Duration;

use super::auth::{Access, Auth, Stamp};
use super::operations::Role;
use super::session::Context;
use super::{Failure, HttpRequest, Link, Output, Reply, RequestId};
use crate::ErrorKind;
use crate::value::Payload;

/// How an HTTP exchange ended.
pub(super) struct Exchange {
    pub payload: Payload,
    pub failure: Option<Failure>,
    /// Whether the server may have acted on the request.
    pub acted: bool,
}

impl Exchange {
    pub fn answered(status: u16, payload: Payload) -> Self {
        let failure = match status {
            200..300 => None,
            _ => Some(Failure::refusal(status, payload.root())),
        };
        // A redirect, a refusal, and a proxy with no server behind it all come before the request is carried out.
        Self { payload, failure, acted: !matches!(status, 300..500 | 502 | 503) }
    }

    pub fn lost(failure: Failure, may_have_been_sent: bool) -> Self {
        Self { payload: Payload::default(), failure: Some(failure), acted: may_have_been_sent }
    }
}

struct Call {
    id: RequestId,
    role: Role,
    request: HttpRequest,
    deadline: Duration,
    /// None while it waits for a token.
    link: Option<Link>,
    stamp: Stamp,
    /// Whether it was made during a sign-in, and so belongs to no player until it is sent.
    follows_sign_in: bool,
    /// A sign-in's place among the game's choices of player.
    choice: Option<u64>,
    /// The 401 that it is being repeated after.
    rejection: Option<Exchange>,
}

#[derive(Default)]
pub(super) struct Rest {
    /// In the order they were made, which is that of their deadlines.
    calls: VecDeque<Call>,
    /// None of the first this many waits for a token.
    sent: usize,
}

impl Rest {
    pub fn len(&self) -> usize {
        self.calls.len()
    }

    pub fn requests(&self) -> impl Iterator<Item = RequestId> {
        self.calls.iter().map(|call| call.id)
    }

    pub fn start(&mut self, cx: &mut Context, auth: &mut Auth, id: RequestId, role: Role, mut request: HttpRequest) {
        if role == Role::Logout {
            // The player is signed out here whether or not the server can be told.
            (request.bearer, request.body) = (auth.tokens().access.clone(), auth.refresh_body());
            auth.sign_out(cx);
        }
        let choice = (role == Role::SignIn).then(|| auth.begin_sign_in());
        let needs_no_token = matches!(role, Role::SignIn | Role::Logout) || !auth.may_have_access();
        let link = needs_no_token.then(|| cx.out.request(request.clone()));
        let (deadline, stamp, follows_sign_in) = (cx.now + cx.request_timeout, auth.stamp, auth.is_signing_in());
        self.calls.push_back(Call {
            id,
            role,
            request,
            deadline,
            link,
            stamp,
            follows_sign_in,
            choice,
            rejection: None,
        });
    }

    /// Sends the requests that waited for a token, or fails them if none is coming.
    pub fn release(&mut self, cx: &mut Context, auth: &mut Auth) {
        let mut rest = self.calls.split_off(self.sent);
        rest.retain_mut(|call| {
            if call.link.is_some() {
                return true;
            }
            // A request never goes in another player's name.
            if !call.follows_sign_in && call.stamp.identity != auth.stamp.identity {
                let unsent = || Exchange::lost(auth.setback.clone().unwrap_or_else(Failure::player_changed), false);
                let Exchange { payload, failure, .. } = call.rejection.take().unwrap_or_else(unsent);
                cx.queue.push_reply(Reply { payload, ..Reply::empty(call.id, failure) });
                return false;
            }
            match auth.access(cx) {
                Access::Coming => {}
                Access::Ready => {
                    let bearer = auth.tokens().access.clone();
                    call.link = Some(cx.out.request(HttpRequest { bearer, ..call.request.clone() }));
                    (call.stamp, call.follows_sign_in) = (auth.stamp, false);
                }
                Access::Missing(failure) => {
                    cx.queue.push_failure(call.id, failure);
                    return false;
                }
            }
            true
        });
        self.sent += rest.iter().take_while(|call| call.link.is_some()).count();
        self.calls.append(&mut rest);
    }

    pub fn finish(&mut self, cx: &mut Context, auth: &mut Auth, link: Link, exchange: Exchange) {
        let Some(at) = self.calls.iter().position(|call| call.link == Some(link)) else { return };
        let call = &mut self.calls[at];
        let had_token = !matches!(call.role, Role::SignIn | Role::Logout) && auth.may_have_access();
        // An extension that refuses a fresh token has reasons of its own, which must not sign the player out.
        let is_its_own = matches!(call.role, Role::Raw | Role::Rpc) && call.rejection.is_some();
        if let Some(failure) = exchange.failure.as_ref().filter(|failure| failure.status == 401)
            && had_token
            && !is_its_own
            && failure.is_unauthenticated()
            && auth.handle_rejection(cx, call.stamp, call.rejection.is_some(), failure)
        {
            (call.link, call.rejection) = (None, Some(exchange));
            self.sent = self.sent.min(at);
        } else if let Some(call) = self.calls.remove(at) {
            self.sent -= usize::from(at < self.sent);
            call.finish(cx, auth, exchange);
        }
    }

    pub fn deadline(&self) -> Option<Duration> {
        self.calls.front().map(|call| call.deadline)
    }

    pub fn handle_timeout(&mut self, cx: &mut Context, auth: &mut Auth) {
        while let Some(call) = self.calls.pop_front_if(|call| call.deadline <= cx.now) {
            self.sent = self.sent.saturating_sub(1);
            call.link.into_iter().for_each(|link| cx.out.push(link, Output::Abort));
            let exchange = Exchange::lost(cx.timeout_failure(), true);
            call.finish(cx, auth, exchange);
        }
    }
}

impl Call {
    fn finish(self, cx: &mut Context, auth: &mut Auth, exchange: Exchange) {
        let Exchange { mut payload, mut failure, .. } = exchange;
        if self.role != Role::Raw && !payload.raw().is_empty() && payload.nodes().is_empty() {
            let not_json = || Failure::local(ErrorKind::Protocol, "the reply is not JSON: is the url an Asobi server?");
            failure.get_or_insert_with(not_json);
        }
        if let Some(choice) = self.choice {
            failure = auth.finish_sign_in(cx, choice, failure.map_or(Ok(payload.root()), Err));
        }
        let same_player = self.stamp.identity == auth.stamp.identity;
        match self.role {
            _ if failure.is_some() => {}
            Role::Upgrade if same_player => failure = auth.renew(cx, payload.root()),
            Role::Upgrade => failure = Some(Failure::player_changed()),
            Role::Erase if same_player => auth.drop_tokens(cx),
            Role::Rpc => payload = payload.into_member("payload").into_member("result"),
            _ => {}
        }
        cx.queue.push_reply(Reply { payload, ..Reply::empty(self.id, failure) });
    }
}
