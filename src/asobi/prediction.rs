//! What a game needs to predict its own entity: the state that each ack stands for, and the inputs since.

use std::collections::VecDeque;
use std::time::Duration;

use crate::value::{Kind, Payload, Value};
use crate::world::{Fields, Frame, FrameKind, OwnedFields, World, ZoneId};

const MAX_STATES: usize = 32;
const MAX_INPUTS: usize = 512;
/// An input with no ack by then was lost, and no later one has covered it.
const INPUT_LIFETIME: Duration = Duration::from_secs(5);

/// The player's own entity as the server last confirmed it. Replay the inputs on it before sending another.
#[derive(Debug, Default)]
pub struct Reconciliation {
    /// The tick that the state is from, or 0 for a keyframe's.
    pub tick: u64,
    /// The last input that it includes, or 0.
    pub seq: u64,
    /// The entity's fields.
    pub fields: OwnedFields,
    /// An array of the inputs since, oldest first.
    pub inputs: Payload,
}

#[derive(Default)]
struct State {
    tick: u64,
    zone: ZoneId,
    /// The tick at which that zone let the entity go, if it has.
    left_at: Option<u64>,
    fields: OwnedFields,
}

struct Unacked {
    seq: u64,
    sent: Duration,
    input: Payload,
}

#[derive(Default)]
pub(super) struct Prediction {
    pub on: bool,
    /// The reliable layer of the player's entity, oldest first.
    states: VecDeque<State>,
    unacked: VecDeque<Unacked>,
    spare: Vec<Payload>,
    /// The tick and seq of the newest ack.
    ack: (u64, u64),
    has_new_ack: bool,
    has_new_state: bool,
}

impl Prediction {
    pub fn reset(&mut self) {
        *self = Self { on: self.on, ..Self::default() };
    }

    pub fn handle_input(&mut self, now: Duration, seq: u64, input: Value) {
        if !self.on {
            return;
        }
        self.drop_inputs(|unacked, count| count >= MAX_INPUTS || unacked.sent + INPUT_LIFETIME <= now);
        let mut copy = self.spare.pop().unwrap_or_default();
        copy.clear();
        match input.is_nothing() {
            true => _ = copy.open(Kind::Object),
            false => copy.push_value(input),
        }
        self.unacked.push_back(Unacked { seq, sent: now, input: copy });
    }

    fn drop_inputs(&mut self, is_over: impl Fn(&Unacked, usize) -> bool) -> bool {
        let before = self.unacked.len();
        while self.unacked.front().is_some_and(|oldest| is_over(oldest, self.unacked.len())) {
            self.spare.extend(self.unacked.pop_front().map(|over| over.input));
        }
        self.unacked.len() < before
    }

    pub fn handle_ack(&mut self, tick: u64, seq: u64) {
        self.drop_inputs(|unacked, _| unacked.seq <= seq);
        (self.ack, self.has_new_ack) = ((tick, seq), true);
    }

    /// Notes what a merged frame did to the player's entity.
    pub fn handle_frame(&mut self, world: &World, frame: &Frame, player: &str) {
        if !self.on {
            return;
        }
        let Some((word, fields)) = world.held(frame.zone, player) else {
            let left = self.states.iter_mut().rev().find(|state| state.zone == frame.zone);
            return left.into_iter().for_each(|state| _ = state.left_at.get_or_insert(frame.tick));
        };
        let newest = self.states.back();
        let tick = match frame.kind {
            // The zone that the entity has left can still list it, as it was, in a keyframe.
            FrameKind::Keyframe(_)
                if newest.is_some_and(|state| state.zone != frame.zone && state.left_at.is_none()) =>
            {
                return;
            }
            FrameKind::Keyframe(_) => newest.map_or(0, |state| state.tick).max(frame.tick),
            _ if word >= frame.tick => frame.tick,
            _ => return,
        };
        self.remember(tick, frame.zone, fields);
    }

    /// Starts from the entity as it is, when prediction is turned on in a world.
    pub fn seed(&mut self, world: &World, player: &str) {
        let held = world.zones_holding(player).filter_map(|zone| Some((zone, world.held(zone, player)?)));
        if let Some((zone, (_, fields))) = held.max_by_key(|(_, (word, _))| *word) {
            self.remember(0, zone, fields);
        }
    }

    fn remember(&mut self, tick: u64, zone: ZoneId, fields: Fields) {
        let is_full = self.states.len() == MAX_STATES;
        let mut state = self.states.pop_front_if(|_| is_full).unwrap_or_default();
        (state.tick, state.zone, state.left_at) = (tick, zone, None);
        state.fields.copy_from(fields);
        let at = self.states.iter().rposition(|known| known.tick <= tick).map_or(0, |at| at + 1);
        self.states.insert(at, state);
        self.has_new_state = true;
    }

    /// Fills in a reconciliation, if there is a new one.
    pub fn poll(&mut self, now: Duration, into: &mut Reconciliation) -> bool {
        self.has_new_state |= self.drop_inputs(|unacked, _| unacked.sent + INPUT_LIFETIME <= now);
        // With nothing unacknowledged the newest state is the answer, also when the server alone changed it.
        let tick = match self.unacked.is_empty() {
            true if self.has_new_ack || self.has_new_state => u64::MAX,
            false if self.has_new_ack => self.ack.0,
            _ => return false,
        };
        // Between zones, the state that the ack stands for comes with the add. The ack waits for it, or for the next.
        let state = self.states.iter().rev().find(|state| state.tick <= tick);
        let Some(state) = state.filter(|state| state.left_at.is_none_or(|left| left > tick)) else { return false };
        (into.tick, into.seq) = (if tick == u64::MAX { state.tick } else { tick }, self.ack.1);
        into.fields.copy_from(state.fields.get());
        into.inputs.clear();
        let array = into.inputs.open(Kind::Array);
        self.unacked.iter().for_each(|unacked| into.inputs.push_value(unacked.input.root()));
        into.inputs.close(array, self.unacked.len());
        (self.has_new_ack, self.has_new_state) = (false, false);
        true
    }
}
