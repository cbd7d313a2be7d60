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
    /// The 401 that it is being repeated after.
    rejection: Option<Exchange>,
}

/// In the order they were made, which is that of their deadlines.
#[derive(Default)]
pub(super) struct Rest(VecDeque<Call>);

impl Rest {
    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn requests(&self) -> impl Iterator<Item = RequestId> {
        self.0.iter().map(|call| call.id)
    }

    pub fn start(&mut self, cx: &mut Context, auth: &mut Auth, id: RequestId, role: Role, mut request: HttpRequest) {
        if role == Role::Logout {
            // The player is signed out here whether or not the server can be told.
            (request.bearer, request.body) = (auth.tokens.access.clone(), auth.refresh_body());
            auth.sign_out(cx);
        }
        auth.signing_in += u32::from(role == Role::SignIn);
        let needs_no_token = matches!(role, Role::SignIn | Role::Logout) || !auth.may_have_access();
        let link = needs_no_token.then(|| cx.out.request(request.clone()));
        let deadline = cx.now + cx.request_timeout;
        self.0.push_back(Call { id, role, request, deadline, link, stamp: auth.stamp, rejection: None });
    }

    /// Sends the requests that waited for a token, or fails them if none is coming.
    pub fn release(&mut self, cx: &mut Context, auth: &mut Auth) {
        self.0.retain_mut(|call| {
            if call.link.is_some() {
                return true;
            }
            // A request is never repeated in another player's name.
            if let Some(rejection) = call.rejection.take_if(|_| call.stamp.identity != auth.stamp.identity) {
                cx.queue.push_reply(Reply { payload: rejection.payload, ..Reply::empty(call.id, rejection.failure) });
                return false;
            }
            match auth.access(cx) {
                Access::Coming => {}
                Access::Ready => {
                    let bearer = auth.tokens.access.clone();
                    call.link = Some(cx.out.request(HttpRequest { bearer, ..call.request.clone() }));
                    call.stamp = auth.stamp;
                }
                Access::Missing(failure) => {
                    cx.queue.push_failure(call.id, failure);
                    return false;
                }
            }
            true
        });
    }

    pub fn finish(&mut self, cx: &mut Context, auth: &mut Auth, link: Link, exchange: Exchange) {
        let Some(at) = self.0.iter().position(|call| call.link == Some(link)) else { return };
        let call = &mut self.0[at];
        let had_token = !matches!(call.role, Role::SignIn | Role::Logout) && auth.may_have_access();
        if let Some(failure) = exchange.failure.as_ref().filter(|failure| failure.status == 401)
            && had_token
            && failure.is_unauthenticated()
            && auth.handle_rejection(cx, call.stamp, call.rejection.is_some(), failure)
        {
            (call.link, call.rejection) = (None, Some(exchange));
        } else if let Some(call) = self.0.remove(at) {
            call.finish(cx, auth, exchange);
        }
    }

    pub fn deadline(&self) -> Option<Duration> {
        self.0.front().map(|call| call.deadline)
    }

    pub fn handle_timeout(&mut self, cx: &mut Context, auth: &mut Auth) {
        while let Some(call) = self.0.pop_front_if(|call| call.deadline <= cx.now) {
            call.link.into_iter().for_each(|link| cx.out.push(link, Output::Abort));
            let exchange = Exchange::lost(cx.timeout_failure(), true);
            call.finish(cx, auth, exchange);
        }
    }
}

impl Call {
    fn finish(self, cx: &mut Context, auth: &mut Auth, exchange: Exchange) {
        let Exchange { mut payload, mut failure, .. } = exchange;
        auth.signing_in -= u32::from(self.role == Role::SignIn);
        let same_player = self.stamp.identity == auth.stamp.identity;
        let is_json = payload.raw().is_empty() || !payload.nodes().is_empty();
        match self.role {
            _ if failure.is_some() => {}
            Role::Raw => {}
            _ if !is_json => {
                failure =
                    Some(Failure::local(ErrorKind::Protocol, "the reply is not JSON: is the url an Asobi server?"));
            }
            Role::SignIn | Role::Upgrade if same_player => failure = auth.adopt(cx, payload.root()),
            Role::SignIn | Role::Upgrade => {
                failure = Some(Failure::local(ErrorKind::InvalidState, "the player changed while this was under way"));
            }
            Role::Erase if same_player => auth.sign_out(cx),
            Role::Rpc => payload = payload.member("payload").member("result"),
            _ => {}
        }
        if self.role == Role::SignIn {
            auth.setback.clone_from(&failure);
        }
        cx.queue.push_reply(Reply { payload, ..Reply::empty(self.id, failure) });
    }
}
