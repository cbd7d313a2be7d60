//! Where the player is, and getting back there after a reconnect.

use std::collections::BTreeMap;
use std::time::Duration;

use super::session::Session;
use super::socket_requests::Purpose;
use super::{ConnectionState, Event, Failure};
use crate::value::{Payload, Value};
use crate::world::{Frame, FrameKind};

/// Within a grace period the server re-attaches the player by itself, and a join would send them to the spawn point.
const REATTACH_WAIT: Duration = Duration::from_secs(1);
/// How long after the first sign of the world its zones have to claim their entities.
const CLAIM_WAIT: Duration = Duration::from_millis(500);
/// The server takes 10 joins a minute, so one that is refused for its rate succeeds within a minute.
const RATE_RETRY: Duration = Duration::from_secs(5);
const MAX_RATE_RETRIES: u8 = 13;
const MAX_CHANNELS: usize = 1_024;
const MAX_CHANNEL_ID_BYTES: usize = 1_024;
const UNKEPT_CHANNEL: &str = "a chat channel past the 1,024th, or with an id of over 1,024 bytes, will not be rejoined";

/// A world, or a match.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    World,
    Match,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Rejoin {
    #[default]
    Done,
    /// The socket is down.
    Suspended,
    At(Duration),
    Asked,
}

#[derive(Default)]
pub(super) struct Seat {
    /// Empty where the server seated the player without saying where.
    id: String,
    ctx: Payload,
    rejoin: Rejoin,
    rate_retries: u8,
}

#[derive(Default)]
pub(super) struct Seats {
    pub world: Option<Seat>,
    pub game: Option<Seat>,
    channels: Vec<String>,
    /// States may still come from a match that was left, or that holds the seat of an earlier connection.
    left_match: bool,
    unclaimed_until: Option<Duration>,
    /// Whether the world was last regained by a join, and not by the server re-attaching the player.
    respawned: bool,
}

impl Seats {
    fn at(&mut self, place: Place) -> &mut Option<Seat> {
        match place {
            Place::World => &mut self.world,
            Place::Match => &mut self.game,
        }
    }

    fn rejoins(&self) -> impl Iterator<Item = Rejoin> {
        self.world.iter().chain(&self.game).map(|seat| seat.rejoin)
    }

    pub fn deadline(&self) -> Option<Duration> {
        let due = self.rejoins().filter_map(|rejoin| if let Rejoin::At(due) = rejoin { Some(due) } else { None });
        due.chain(self.unclaimed_until).min()
    }

    pub fn forget_channel(&mut self, channel: &str) {
        self.channels.retain(|known| known != channel);
    }
}

impl Session {
    /// Removes a place's entities, as a barrier that no entity change is merged across.
    fn vacate(&mut self, place: Place) {
        *self.seats.at(place) = None;
        match place {
            Place::World => {
                self.cx.world.clear_grid();
                self.prediction.reset();
                self.resyncs.clear();
                self.inputs.forget_unacked();
                self.seats.unclaimed_until = None;
            }
            Place::Match => self.cx.world.clear_match(),
        }
        self.cx.queue.push_barrier(&mut self.cx.world);
        if place == Place::World {
            self.newest_tick = None;
            self.raw_ticks.end_world(&mut self.cx.queue);
        }
    }

    pub(super) fn vacate_seats(&mut self) {
        self.vacate(Place::World);
        self.vacate(Place::Match);
        self.seats = Seats::default();
    }

    fn take_seat(&mut self, place: Place, id: &str, ctx: Payload) {
        // A matchmaker's first frames come before it says where they are from.
        if self.seats.at(place).as_ref().is_none_or(|seat| !seat.id.is_empty()) {
            self.vacate(place);
        }
        *self.seats.at(place) = Some(Seat { id: id.to_owned(), ctx, ..Seat::default() });
    }

    /// What a message changes before the game is given it.
    pub(super) fn seat_before(&mut self, name: &str, body: Value, ctx: Payload) {
        let text = |key| body.get(key).as_str().unwrap_or_default();
        match name {
            "world.joined" => {
                self.seats.world = None;
                self.take_seat(Place::World, text("world_id"), ctx);
                if body.get("grid_size").as_u64().is_some_and(|size| size > 1) {
                    self.cx.world.expect_crossings();
                }
            }
            // A matchmade world is announced as a match, with `player_ids` where a match has `players`.
            "match.matched" if !body.get("player_ids").is_nothing() => {
                self.take_seat(Place::World, text("match_id"), ctx);
            }
            "match.joined" | "match.matched" => {
                self.seats.left_match = false;
                self.take_seat(Place::Match, text("match_id"), ctx);
            }
            "matchmaker.queued" => self.seats.left_match = false,
            // The last state stays in view, for the end screen, until the player leaves or joins another.
            "world.finished" => {
                self.seats.world = None;
                self.resyncs.clear();
                self.inputs.forget_unacked();
            }
            "match.finished" => self.seats.game = None,
            "chat.left" => self.seats.forget_channel(text("channel_id")),
            "chat.joined" => {
                let channel = text("channel_id");
                self.seats.forget_channel(channel);
                match self.seats.channels.len() < MAX_CHANNELS && channel.len() <= MAX_CHANNEL_ID_BYTES {
                    true => self.seats.channels.push(channel.to_owned()),
                    false => self.cx.queue.count_malformed(UNKEPT_CHANNEL),
                }
            }
            _ => {}
        }
    }

    /// The place that a message ends the player's time in. Its entities go after the game is given the message.
    pub(super) fn place_left_by(name: &str) -> Option<Place> {
        match name {
            "world.left" => Some(Place::World),
            "match.left" => Some(Place::Match),
            _ => None,
        }
    }

    pub(super) fn leave(&mut self, place: Place) {
        self.seats.left_match |= place == Place::Match;
        self.vacate(place);
    }

    /// Whether a `world.tick` is from a world that the player is in. A keyframe shows that they are.
    pub(super) fn admit_tick(&mut self, frame: &Frame) -> bool {
        if matches!(frame.kind, FrameKind::Keyframe(_)) {
            match &self.seats.world {
                None => self.take_seat(Place::World, "", Payload::default()),
                Some(seat) if seat.rejoin != Rejoin::Done => self.handle_rejoin(Place::World, Ok(())),
                Some(_) => {}
            }
        }
        self.seats.world.is_some()
    }

    /// A keyframe that was on its way when the player left is followed by its removals, and seated nobody.
    pub(super) fn handle_zone_left(&mut self) {
        let world = &self.cx.world;
        let is_empty = || world.zones().all(|(zone, _)| world.members(zone).next().is_none());
        self.seats.world.take_if(|seat| seat.id.is_empty() && is_empty());
    }

    pub(super) fn admit_match_updates(&mut self) -> bool {
        if self.seats.game.is_none() && !self.seats.left_match {
            self.take_seat(Place::Match, "", Payload::default());
        }
        self.seats.game.is_some()
    }

    pub(super) fn suspend_seats(&mut self) {
        if self.seats.world.is_some() {
            self.cx.world.suspend();
            self.prediction.reset();
        }
        self.seats.unclaimed_until = None;
        self.seats.world.iter_mut().chain(&mut self.seats.game).for_each(|seat| seat.rejoin = Rejoin::Suspended);
    }

    pub(super) fn begin_rejoin(&mut self) {
        for (place, wait) in [(Place::World, REATTACH_WAIT), (Place::Match, Duration::ZERO)] {
            if let Some(seat) = self.seats.at(place) {
                (seat.rejoin, seat.rate_retries) = (Rejoin::At(self.cx.now + wait), 0);
            }
        }
    }

    pub(super) fn handle_rejoin(&mut self, place: Place, outcome: Result<(), Failure>) {
        let now = self.cx.now;
        let Some(seat) = self.seats.at(place).as_mut().filter(|seat| seat.rejoin != Rejoin::Done) else { return };
        match outcome {
            Ok(()) => {
                let asked = std::mem::take(&mut seat.rejoin) == Rejoin::Asked;
                if place == Place::World {
                    self.seats.respawned = asked;
                    self.seats.unclaimed_until = Some(now + CLAIM_WAIT);
                }
            }
            Err(failure) if failure.code == "join_rate_limited" && seat.rate_retries < MAX_RATE_RETRIES => {
                (seat.rejoin, seat.rate_retries) = (Rejoin::At(now + RATE_RETRY), seat.rate_retries + 1);
            }
            Err(failure) => {
                self.cx.queue.push(Event::RejoinFailed(Box::new(failure)));
                self.leave(place);
            }
        }
    }

    pub(super) fn progress_seats(&mut self) {
        if self.seats.unclaimed_until.take_if(|due| *due <= self.cx.now).is_some() {
            self.cx.world.remove_unclaimed();
            self.raw_ticks.fall_behind();
            // If the server still held the old session's entity, the join replaced it after the keyframe was taken,
            // and only another keyframe shows the fields that it lost.
            let own_zones = self.cx.world.zones_holding(&self.auth.tokens().player_id);
            own_zones.filter(|_| self.seats.respawned).for_each(|zone| self.resyncs.want(self.cx.now, zone));
        }
        if self.connection.state != ConnectionState::Reconnecting || self.connection.open_link().is_none() {
            return;
        }
        self.ask_to_rejoin(Place::World, "world.join", "world_id", Purpose::RejoinWorld);
        self.ask_to_rejoin(Place::Match, "match.join", "match_id", Purpose::RejoinMatch);
        if self.seats.rejoins().all(|rejoin| rejoin == Rejoin::Done) {
            // Last, because a world's channels are open only to its players.
            for channel in &self.seats.channels {
                let payload = serde_json::json!({ "channel_id": channel });
                self.requests.push_own("chat.join", &payload, Some(Purpose::RejoinChannel(channel.clone())));
            }
            self.connection.state = ConnectionState::Connected;
            self.cx.queue.push(Event::Reconnected);
        }
    }

    fn ask_to_rejoin(&mut self, place: Place, name: &str, key: &str, purpose: Purpose) {
        let now = self.cx.now;
        let is_due = |seat: &&mut Seat| matches!(seat.rejoin, Rejoin::At(due) if due <= now);
        let Some(seat) = self.seats.at(place).as_mut().filter(is_due) else { return };
        if seat.id.is_empty() {
            let failure = Failure::local(crate::ErrorKind::NotFound, "the server never named the place to rejoin");
            return self.handle_rejoin(place, Err(failure));
        }
        seat.rejoin = Rejoin::Asked;
        let mut id = Payload::default();
        id.push_text(&seat.id);
        let mut payload = BTreeMap::from([(key, id.root()), ("ctx", seat.ctx.root())]);
        payload.retain(|_, value| !value.is_nothing());
        self.requests.push_own(name, &payload, Some(purpose));
    }
}
