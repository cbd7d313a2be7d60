//! The WebSocket's life: opening, greeting, keeping alive, and coming back after a loss.

use std::time::Duration;

use super::auth::{Access, Stamp};
use super::encode::{self, Tag};
use super::session::Session;
use super::socket_requests::Purpose;
use super::{ConnectionState, Event, Failure, Link, Message, Output, PlaneReason, Reply, RequestId};
use crate::diagnostics::RoundTrip;
use crate::{Error, ErrorKind, LogLevel, Result};

/// A dead link is noticed within the sum of these two. The server closes a client that is silent for 60 s.
const PING_EVERY: Duration = Duration::from_secs(4);
const PONG_WITHIN: Duration = Duration::from_secs(5);
const FIRST_BACKOFF: Duration = Duration::from_millis(250);
const MAX_BACKOFF: Duration = Duration::from_secs(8);
/// A connection that ends sooner than this does not restart the count of attempts.
const STABLE_AFTER: Duration = Duration::from_secs(5);

#[derive(Default)]
enum Phase {
    #[default]
    Closed,
    Backoff(Duration),
    AwaitingToken,
    Opening(Link, Duration),
    Greeting(Link, Duration),
    Open(Link, Duration),
}

#[derive(Default)]
pub(super) struct Connection {
    pub state: ConnectionState,
    pub binary_wire: bool,
    /// The game's connect, until it has its result.
    pub request: Option<RequestId>,
    pub round_trip: RoundTrip,
    phase: Phase,
    /// The tokens that the greeting went with.
    stamp: Stamp,
    greeting_cid: String,
    token_retried: bool,
    attempts: u32,
    ping_at: Duration,
    /// When the greeting, or the oldest ping with no pong, was sent.
    asked_at: Option<Duration>,
    /// When the link counts as dead, unless something is heard.
    dead_at: Option<Duration>,
}

impl Connection {
    pub fn link(&self) -> Option<Link> {
        match self.phase {
            Phase::Opening(link, _) | Phase::Greeting(link, _) | Phase::Open(link, _) => Some(link),
            _ => None,
        }
    }

    /// The link, once the server has accepted the token.
    pub fn open_link(&self) -> Option<Link> {
        if let Phase::Open(link, _) = self.phase { Some(link) } else { None }
    }

    /// The link, once the player is also back wherever they were.
    pub fn ready_link(&self) -> Option<Link> {
        self.open_link().filter(|_| self.state == ConnectionState::Connected)
    }

    pub fn is_greeting(&self, cid: &str) -> bool {
        matches!(self.phase, Phase::Greeting(..)) && cid == self.greeting_cid
    }

    pub fn handle_alive(&mut self) {
        self.dead_at = None;
    }

    pub fn handle_pong(&mut self, now: Duration) {
        self.asked_at.take().into_iter().for_each(|asked| self.round_trip.add(now - asked));
    }

    pub fn deadline(&self) -> Option<Duration> {
        match self.phase {
            Phase::Closed | Phase::AwaitingToken => None,
            Phase::Backoff(due) | Phase::Opening(_, due) | Phase::Greeting(_, due) => Some(due),
            Phase::Open(..) => Some(self.dead_at.map_or(self.ping_at, |dead_at| dead_at.min(self.ping_at))),
        }
    }
}

impl Session {
    /// Opens the session. The request ends when the server has accepted the token, or with the first failure.
    pub fn connect(&mut self, now: Duration) -> Result<RequestId> {
        self.cx.now = now;
        if self.connection.state != ConnectionState::Disconnected {
            return Err(Error::state("the client is already connected, or connecting"));
        }
        self.require_sign_in("connecting")?;
        let request = self.next_request();
        self.cx.queue.log.write(LogLevel::Debug, format_args!("request {}: connect", request.0));
        let state = ConnectionState::Connecting;
        self.connection =
            Connection { state, request: Some(request), phase: Phase::AwaitingToken, ..Default::default() };
        self.progress();
        Ok(request)
    }

    /// Closes the session, after sending what the budget allows.
    pub fn disconnect(&mut self, now: Duration) {
        self.cx.now = now;
        self.end_connection(None);
        self.progress();
    }

    pub(super) fn progress_connection(&mut self) {
        let Self { connection, auth, cx, .. } = self;
        let has_lost_its_player = match (connection.state, &connection.phase) {
            (ConnectionState::Disconnected, _) | (ConnectionState::Connecting, Phase::AwaitingToken) => false,
            (ConnectionState::Connecting, Phase::Opening(..)) => !auth.may_have_access(),
            _ => connection.stamp.identity != auth.stamp.identity,
        };
        if has_lost_its_player {
            // A socket belongs to the player who opened it.
            let failure = auth.setback.clone().filter(|_| !auth.may_have_access());
            return self.end_connection(failure);
        }
        if matches!(connection.phase, Phase::AwaitingToken) {
            match auth.access(cx) {
                Access::Coming => {}
                Access::Ready => connection.phase = Phase::Opening(cx.out.open_socket(), cx.now + cx.request_timeout),
                Access::Missing(failure) if auth.may_have_access() => self.handle_socket_lost(failure),
                Access::Missing(failure) => self.end_connection(Some(failure)),
            }
        }
    }

    pub(super) fn handle_socket_opened(&mut self) {
        let Phase::Opening(link, _) = self.connection.phase else { return };
        // While the socket opened, a sign-in or a refresh may have begun, whose token is the one to greet with.
        if !matches!(self.auth.access(&mut self.cx), Access::Ready) {
            self.connection.phase = Phase::AwaitingToken;
            return self.cx.out.push(link, Output::Close);
        }
        let mut payload = serde_json::json!({ "token": self.auth.tokens().access });
        if self.settings.binary_wire || self.settings.datagram {
            payload["wire"] = "binary".into();
        }
        let (cid, mut json) = (self.requests.next_own_cid(), Vec::new());
        if let Err(error) = encode::socket_message(&mut json, "session.connect", &payload, Tag::Cid(&cid)) {
            return self.end_connection(Some(Failure::local(error.kind, error.message)));
        }
        self.requests.budget.try_spend(self.cx.now);
        self.cx.out.text(link, &json);
        (self.connection.stamp, self.connection.greeting_cid) = (self.auth.stamp, cid);
        self.connection.asked_at = Some(self.cx.now);
        self.connection.phase = Phase::Greeting(link, self.cx.now + self.cx.request_timeout);
    }

    pub(super) fn handle_greeting_reply(&mut self, message: &mut Message) {
        let Self { connection, auth, cx, .. } = self;
        let Phase::Greeting(link, _) = connection.phase else { return };
        let body = message.payload.root();
        if message.name != "session.connected" {
            let failure = Failure::refusal(0, body);
            if !failure.is_unauthenticated() {
                self.handle_socket_lost(failure);
            } else if auth.handle_rejection(cx, connection.stamp, connection.token_retried, &failure) {
                cx.out.push(link, Output::Close);
                (connection.phase, connection.token_retried) = (Phase::AwaitingToken, true);
            } else {
                self.end_connection(Some(failure));
            }
            return;
        }
        connection.phase = Phase::Open(link, cx.now);
        connection.handle_pong(cx.now);
        (connection.ping_at, connection.dead_at, connection.token_retried) = (cx.now + PING_EVERY, None, false);
        connection.binary_wire = body.get("wire").as_str() == Some("binary");
        // A saved token alone does not name its player.
        if let Some(player_id) = body.get("player_id").as_str().filter(|&id| id != auth.tokens().player_id) {
            player_id.clone_into(&mut auth.tokens_mut().player_id);
            cx.queue.push(Event::Tokens(Box::new(auth.tokens().clone())));
        }
        match connection.request.take() {
            Some(request) => {
                connection.state = ConnectionState::Connected;
                let Message { name, payload } = message.clone();
                cx.queue.push_reply(Reply { request, name, payload, failure: None });
                cx.queue.push(Event::Connected(Box::new(message.clone())));
            }
            None => self.begin_rejoin(),
        }
        self.dialect = None;
        self.server_time.restart(Some(self.cx.now));
        self.inputs.retry_udp();
        self.steer_plane();
    }

    /// Starts or stops the plane, as the settings and the connection now allow.
    pub(super) fn steer_plane(&mut self) {
        let obstacle = match self.connection.open_link() {
            _ if !self.settings.datagram => PlaneReason::NotRequested,
            None => PlaneReason::NotConnected,
            Some(_) if !self.connection.binary_wire => PlaneReason::JsonWire,
            Some(_) => return self.plane.start(&mut self.cx),
        };
        self.plane.stop(&mut self.cx, obstacle);
    }

    pub(super) fn handle_connection_timeout(&mut self) {
        let Self { connection, cx, .. } = self;
        match connection.phase {
            _ if connection.deadline().is_none_or(|due| due > cx.now) => {}
            Phase::Backoff(_) => connection.phase = Phase::AwaitingToken,
            Phase::Open(..) if connection.dead_at.is_some_and(|due| due <= cx.now) => {
                self.handle_socket_lost(Failure::local(ErrorKind::Timeout, "the server did not answer a ping in 5 s"));
            }
            Phase::Open(link, _) => {
                cx.out.push(link, Output::Ping);
                connection.ping_at = cx.now + PING_EVERY;
                connection.asked_at.get_or_insert(cx.now);
                connection.dead_at.get_or_insert(cx.now + PONG_WITHIN);
            }
            _ => {
                let failure = cx.timeout_failure();
                self.handle_socket_lost(failure);
            }
        }
    }

    /// A first connect fails at once, so that the game can say so. A lost session is tried again.
    pub(super) fn handle_socket_lost(&mut self, cause: Failure) {
        let connection = &mut self.connection;
        if matches!(connection.phase, Phase::Open(_, since) if self.cx.now >= since + STABLE_AFTER) {
            connection.attempts = 0;
        }
        if connection.state == ConnectionState::Connecting || connection.attempts >= self.settings.reconnect_attempts {
            return self.end_connection(Some(cause));
        }
        let longest = (FIRST_BACKOFF * (1 << connection.attempts.min(10))).min(MAX_BACKOFF);
        let pause = longest.mul_f64(0.5 + self.jitter.f64() / 2.0);
        connection.attempts += 1;
        self.cx.stats.reconnects += 1;
        (connection.state, connection.token_retried) = (ConnectionState::Reconnecting, false);
        self.cut_socket(Phase::Backoff(self.cx.now + pause), Output::Abort, Some(&cause));
        self.suspend_seats();
        self.cx.queue.push(Event::Reconnecting { attempt: self.connection.attempts, cause: Box::new(cause) });
    }

    pub(super) fn end_connection(&mut self, failure: Option<Failure>) {
        if std::mem::take(&mut self.connection.state) == ConnectionState::Disconnected {
            return;
        }
        if let Some(request) = self.connection.request.take() {
            self.cx.queue.push_failure(request, failure.clone().unwrap_or_else(|| cut_short(None)));
        }
        self.cut_socket(Phase::Closed, if failure.is_some() { Output::Abort } else { Output::Close }, failure.as_ref());
        self.cx.queue.push(Event::Disconnected(failure.map(Box::new)));
        self.vacate_seats();
    }

    fn cut_socket(&mut self, next: Phase, how: Output<'static>, cause: Option<&Failure>) {
        let (link, for_good) = (self.connection.link(), matches!(next, Phase::Closed));
        (self.connection.phase, self.connection.binary_wire) = (next, false);
        self.steer_plane();
        link.into_iter().for_each(|link| self.cx.out.push(link, how));
        self.resyncs.clear();
        self.server_time.restart(None);
        for purpose in self.requests.take_cut(for_good) {
            if let Purpose::Game { id, .. } = purpose {
                self.cx.queue.push_failure(id, cut_short(cause));
            }
        }
    }
}

fn cut_short(cause: Option<&Failure>) -> Failure {
    let cause = cause.map_or("the client disconnected", |cause| &cause.message);
    Failure::local(ErrorKind::Disconnected, format!("the connection ended before the reply: {cause}"))
}
