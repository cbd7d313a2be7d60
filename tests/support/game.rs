//! A session on virtual time, with a game that remembers what it was told.

use std::time::Duration;

use serde_json::Value as Json;
use tickwire::Statistics;
use tickwire::asobi::{
    Batch, Decoder, Event, Input, InputKind, Link, Message, PlaneReason, PlaneState, Reply, RequestId, Session,
    Settings,
};

use super::mirror::Mirror;
use super::payload;

pub struct Game {
    pub now: Duration,
    pub session: Session,
    pub batch: Batch,
    pub mirror: Mirror,
    /// Every event so far, but for entity changes and ticks.
    pub events: Vec<Event>,
    decoder: Decoder,
}

impl Game {
    pub fn new(settings: Settings) -> Self {
        let (now, batch, mirror, events, decoder) = Default::default();
        Self { now, session: Session::new(settings, 7), batch, mirror, events, decoder }
    }

    pub fn input(&mut self, link: Link, input: Input) {
        self.session.handle_input(self.now, link, input);
    }

    pub fn text(&mut self, link: Link, text: &str) {
        self.session.handle_input(self.now, link, Input::Message(self.decoder.text(text)));
    }

    pub fn binary(&mut self, link: Link, bytes: &[u8]) {
        self.session.handle_input(self.now, link, Input::Message(self.decoder.binary(bytes)));
    }

    pub fn respond(&mut self, link: Link, status: u16, body: &str) {
        self.input(link, Input::Response { status, body: Decoder::body(body.as_bytes()) });
    }

    /// Fires the timers that are due, which must leave none due.
    pub fn fire_timers(&mut self) {
        for _ in 0..4 {
            if self.session.deadline().is_none_or(|deadline| deadline > self.now) {
                return;
            }
            self.session.handle_timeout(self.now);
        }
        panic!("the session's deadline does not move on at {:?}", self.now);
    }

    pub fn poll(&mut self) -> &Batch {
        self.session.poll_batch(self.now, &mut self.batch);
        for event in &self.batch.events {
            match event {
                Event::Entity(event) => self.mirror.apply(event, &self.batch.view),
                Event::Tick(_) | Event::Reconcile(_) => {}
                other => self.events.push(other.clone()),
            }
        }
        self.mirror.check(&self.batch.view);
        &self.batch
    }

    pub fn try_call(&mut self, operation: &str, arguments: Json) -> tickwire::Result<RequestId> {
        self.session.call(self.now, operation, payload(&arguments).root())
    }

    pub fn call(&mut self, operation: &str, arguments: Json) -> RequestId {
        self.try_call(operation, arguments).unwrap()
    }

    pub fn send_input(&mut self, input: Json) -> tickwire::Result<u64> {
        self.session.send_input(self.now, InputKind::World(None), payload(&input).root())
    }

    pub fn replies(&self) -> impl Iterator<Item = &Reply> {
        self.events.iter().filter_map(|event| if let Event::Result(reply) = event { Some(&**reply) } else { None })
    }

    /// A request's result, of which there must never be two.
    pub fn reply(&self, request: RequestId) -> Option<&Reply> {
        let mut replies = self.replies().filter(|reply| reply.request == request);
        let reply = replies.next();
        assert_eq!(replies.next(), None, "a second result");
        reply
    }

    /// "ok", or the code of the request's failure.
    pub fn outcome(&self, request: RequestId) -> &str {
        self.reply(request).expect("a result").failure.as_ref().map_or("ok", |failure| &failure.code)
    }

    pub fn messages(&self, name: &str) -> Vec<&Message> {
        let messages =
            self.events.iter().filter_map(|event| if let Event::Message(m) = event { Some(&**m) } else { None });
        messages.filter(|message| message.name == name).collect()
    }

    /// The connection's and the tokens' events so far, as words.
    pub fn story(&self) -> Vec<&'static str> {
        let word = |event: &Event| match event {
            Event::Tokens(tokens) if tokens.access.is_empty() => Some("signed out"),
            Event::Tokens(_) => Some("tokens"),
            Event::SignInRequired(_) => Some("sign in required"),
            Event::Connected(_) => Some("connected"),
            Event::Reconnecting { .. } => Some("reconnecting"),
            Event::Reconnected => Some("reconnected"),
            Event::RejoinFailed(_) => Some("rejoin failed"),
            Event::Disconnected(_) => Some("disconnected"),
            _ => None,
        };
        self.events.iter().filter_map(word).collect()
    }

    pub fn plane_states(&self) -> Vec<PlaneState> {
        self.events
            .iter()
            .filter_map(|event| if let Event::Plane(state, _) = event { Some(*state) } else { None })
            .collect()
    }

    pub fn plane(&self) -> (PlaneState, PlaneReason) {
        (self.batch.status.plane, self.batch.status.plane_reason)
    }

    pub fn counters(&self) -> Statistics {
        self.batch.stats
    }

    pub fn field(&self, id: &str, name: &str) -> &Json {
        self.mirror.entities[id].get(name).unwrap_or(&Json::Null)
    }
}
