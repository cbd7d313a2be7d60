//! What arrives on the WebSocket: ticks into the world, replies to their requests, the rest to the game.

use super::seats::Place;
use super::session::Session;
use super::socket_requests::{Purpose, SocketRequests};
use super::{Event, Failure, Inbound, Malformed, Message, Reply, Source};
use crate::ErrorKind;
use crate::value::Payload;
use crate::world::{Applied, Frame, FrameKind};

/// Messages that tell the game where its player is, and so are never dropped.
const LIFECYCLE: [&str; 9] = [
    "world.joined",
    "world.left",
    "world.finished",
    "match.joined",
    "match.left",
    "match.finished",
    "match.matched",
    "match.matchmaker_expired",
    "match.matchmaker_failed",
];

/// By default the server sends each script message twice, under an old name and a new one.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dialect {
    Game,
    Module,
}

impl Session {
    pub(super) fn handle_inbound(&mut self, inbound: Inbound) {
        self.unweighed_bytes += match &inbound {
            Inbound::Tick(_, Source::Text(bytes, _) | Source::Binary(bytes)) => bytes.len(),
            Inbound::Message { message, updates: Some(_), .. } => message.payload.raw().len(),
            _ => 0,
        };
        match inbound {
            Inbound::Tick(frame, source) => self.handle_tick(frame, source),
            Inbound::Message { message, cid, .. } if self.connection.is_greeting(cid) => {
                self.handle_greeting_reply(message);
            }
            Inbound::Message { message, cid, updates } => {
                if let Some(frame) = updates.filter(|_| self.admit_match_updates())
                    && let Applied::PastLimit(cause) = self.cx.world.apply(self.cx.now, frame)
                {
                    self.handle_malformed(Malformed { cause, zone: None });
                }
                self.handle_message(message, cid);
            }
            Inbound::Malformed(malformed) => self.handle_malformed(malformed),
        }
        if let Some(cause) = self.excess() {
            self.end_connection(Some(Failure::local(ErrorKind::Limit, cause)));
        }
    }

    fn handle_malformed(&mut self, Malformed { cause, zone }: Malformed) {
        self.cx.stats.malformed_frames += 1;
        self.cx.queue.count_malformed(cause);
        // With no zone to name, the gap shows when its next frame comes.
        if let Some(zone) = zone.filter(|_| self.seats.world.is_some()) {
            self.resyncs.want(self.cx.now, zone);
        }
    }

    fn handle_tick(&mut self, frame: &Frame, source: Source) {
        if !self.admit_tick(frame) {
            return;
        }
        let cx = &mut self.cx;
        let raw = self.raw_ticks.copy(frame, source, &cx.world, &mut cx.queue);
        match cx.world.apply(cx.now, frame) {
            Applied::Stale => return cx.stats.stale_frames += 1,
            Applied::PastLimit(cause) => return self.handle_malformed(Malformed { cause, zone: None }),
            Applied::AfterGap => self.resyncs.want(cx.now, frame.zone),
            Applied::InOrder => {}
        }
        cx.stats.frames += 1;
        self.prediction.handle_frame(&cx.world, frame, &self.auth.tokens().player_id);
        self.newest_tick = self.newest_tick.max(Some(frame.tick));
        raw.into_iter().for_each(|raw| self.raw_ticks.push(frame.zone, raw));
        match frame.kind {
            FrameKind::Keyframe(_) => self.resyncs.settle(frame.zone),
            FrameKind::Leave => {
                self.resyncs.settle(frame.zone);
                self.handle_zone_left();
            }
            FrameKind::Delta(_) | FrameKind::Unsequenced => self.plane.handle_frame(cx, frame),
        }
    }

    fn handle_message(&mut self, message: &mut Message, cid: &str) {
        let purpose = if cid.is_empty() { None } else { self.requests.take_answered(cid) };
        let refusal = || {
            let refused = matches!(message.name.as_str(), "error" | "rpc.error");
            refused.then(|| Failure::refusal(0, message.payload.root()))
        };
        let left = Self::place_left_by(&message.name);
        match purpose {
            Some(Purpose::Game { id, is_rpc, ctx }) => {
                let failure = refusal();
                self.seat_before(&message.name, message.payload.root(), ctx);
                let Message { name, mut payload } = *self.cx.queue.take_message(message);
                if is_rpc && failure.is_none() {
                    payload = payload.into_member("result");
                }
                self.cx.queue.push_reply(Reply { request: id, name, payload, failure });
            }
            Some(Purpose::RejoinChannel(channel)) if message.name == "error" => {
                self.seats.forget_channel(&channel);
                self.deliver(message);
            }
            Some(purpose) => match refusal() {
                Some(failure) => self.fail_request(purpose, failure),
                None => self.handle_own_reply(purpose, &message.payload),
            },
            None if SocketRequests::is_own(cid) => {}
            None => {
                self.seat_before(&message.name, message.payload.root(), Payload::default());
                self.deliver(message);
            }
        }
        left.into_iter().for_each(|place| self.leave(place));
    }

    fn handle_own_reply(&mut self, purpose: Purpose, payload: &Payload) {
        match purpose {
            Purpose::Mint => self.plane.handle_mint(&mut self.cx, Ok(payload.root().get("result"))),
            Purpose::ServerTime(asked) => self.server_time.handle_reply(self.cx.now, asked, payload.root()),
            Purpose::RejoinWorld => self.handle_rejoin(Place::World, Ok(())),
            Purpose::RejoinMatch => self.handle_rejoin(Place::Match, Ok(())),
            Purpose::Game { .. } | Purpose::RejoinChannel(_) | Purpose::Other => {}
        }
    }

    pub(super) fn fail_request(&mut self, purpose: Purpose, failure: Failure) {
        match purpose {
            Purpose::Game { id, .. } => self.cx.queue.push_failure(id, failure),
            Purpose::Mint => self.plane.handle_mint(&mut self.cx, Err(&failure)),
            Purpose::RejoinWorld => self.handle_rejoin(Place::World, Err(failure)),
            Purpose::RejoinMatch => self.handle_rejoin(Place::Match, Err(failure)),
            Purpose::ServerTime(_) | Purpose::RejoinChannel(_) | Purpose::Other => {}
        }
    }

    /// Queues a message that answers no waiting request.
    fn deliver(&mut self, message: &mut Message) {
        let (queue, body) = (&mut self.cx.queue, message.payload.root());
        let twin = match message.name.as_str() {
            "world.ack" => {
                if let (Some(tick), Some(seq)) = (body.get("tick").as_u64(), body.get("seq").as_u64()) {
                    self.inputs.handle_ack(seq);
                    self.prediction.handle_ack(tick, seq);
                    return if queue.make_room(0) {
                        queue.push(Event::Ack { tick, seq })
                    };
                }
                None
            }
            "game.message" => Some((Dialect::Game, "module.message")),
            "game.error" => Some((Dialect::Game, "module.error")),
            "module.message" => Some((Dialect::Module, "module.message")),
            "module.error" => Some((Dialect::Module, "module.error")),
            _ => None,
        };
        if let Some((dialect, name)) = twin {
            if *self.dialect.get_or_insert(dialect) != dialect {
                return;
            }
            name.clone_into(&mut message.name);
        }
        if LIFECYCLE.contains(&message.name.as_str()) || queue.make_room(message.name.len() + message.payload.size()) {
            let message = queue.take_message(message);
            queue.push(Event::Message(message));
        }
    }
}
