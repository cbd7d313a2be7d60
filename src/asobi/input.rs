//! Player input: numbering, the choice of carrier, and refusing what would become lag.

use std::collections::VecDeque;
use std::time::Duration;

use super::encode::{self, Object, Tag};
use super::session::{Context, Session};
use super::{Event, PlaneState};
use crate::value::{Kind, Value};
use crate::{Error, ErrorKind, Result};

/// The server ignores a higher `seq`.
const MAX_SEQ: u64 = (1 << 53) - 1;
/// The gateway drains about 10 inputs a second, and drops them above about 15.
const MAX_UDP_INPUTS_PER_SECOND: usize = 12;
const MAX_ACK_LAG: Duration = Duration::from_secs(1);

/// Whom an input is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InputKind {
    /// `world.input`, with this `seq`, or with the next one.
    World(Option<u64>),
    /// `match.input`.
    Match,
}

#[derive(Default)]
pub(super) struct Inputs {
    /// One count for the client's life: the server's mark never goes back, even in another world.
    last_seq: u64,
    json: Vec<u8>,
    pub udp_wanted: bool,
    pub on_udp: bool,
    /// Why UDP was given up on this connection.
    abandoned: Option<&'static str>,
    /// The `seq` and time of each UDP input that has no ack.
    unacked: VecDeque<(u64, Duration)>,
    /// The times of the last second's UDP inputs.
    recent: VecDeque<Duration>,
}

impl Inputs {
    /// Gives UDP a fresh chance.
    pub fn retry_udp(&mut self) {
        self.abandoned = None;
        self.forget_unacked();
    }

    /// No ack comes for input to a world that is over.
    pub fn forget_unacked(&mut self) {
        self.unacked.clear();
    }

    pub fn handle_ack(&mut self, seq: u64) {
        self.unacked.retain(|&(sent, _)| sent > seq);
    }

    pub fn deadline(&self) -> Option<Duration> {
        self.unacked.front().map(|&(_, sent)| sent + MAX_ACK_LAG)
    }

    /// Moves input to the carrier that now suits it, and tells the game.
    pub fn choose_carrier(&mut self, cx: &mut Context, plane: PlaneState) {
        if self.deadline().is_some_and(|due| due <= cx.now) {
            self.abandoned = Some("an input sent by UDP had no ack in 1 s");
        }
        let obstacle = match self.abandoned {
            _ if !self.udp_wanted => Some("the udp_input setting is off"),
            None if plane != PlaneState::Active => Some("the datagram plane is not active"),
            abandoned => abandoned,
        };
        if self.on_udp != obstacle.is_none() {
            self.on_udp = obstacle.is_none();
            self.forget_unacked();
            let reason = obstacle.unwrap_or("the datagram plane is active");
            cx.queue.push(Event::InputCarrier { udp: self.on_udp, reason });
        }
    }
}

impl Session {
    /// Sends one input now, or refuses it: a queued input would be lag. Returns its `seq`, which is 0 in a match.
    pub fn send_input(&mut self, now: Duration, kind: InputKind, input: Value) -> Result<u64> {
        self.cx.now = now;
        if !input.is_nothing() && input.kind() != Kind::Object {
            return Err(Error::argument("an input must be an object"));
        }
        let link = self.connection.ready_link().ok_or_else(|| Error::state("input needs a connected session"))?;
        let (name, tag, seq) = match kind {
            InputKind::World(_) if self.seats.world.is_none() => return Err(Error::state("the player is in no world")),
            InputKind::Match if self.seats.world.is_none() && self.seats.game.is_none() => {
                return Err(Error::state("the player is in no match"));
            }
            InputKind::World(seq) => {
                let seq = seq.unwrap_or(self.inputs.last_seq + 1);
                ("world.input", Tag::Seq(seq), seq)
            }
            InputKind::Match => ("match.input", Tag::None, 0),
        };
        if seq > MAX_SEQ {
            return Err(Error::limit("the server takes no seq above 2^53 - 1"));
        }
        if !(kind != InputKind::Match && self.try_udp_input(input, seq)?) {
            encode::socket_message(&mut self.inputs.json, name, &Object(input), tag)?;
            self.requests.flush(&mut self.cx, link, true);
            if self.requests.has_unsent() || !self.requests.budget.try_spend(now) {
                self.cx.queue.count_refused_input();
                return Err(Error::new(
                    ErrorKind::RateLimited,
                    "58 messages went in the last second: send input less often",
                ));
            }
            self.cx.out.text(link, &self.inputs.json);
        }
        self.inputs.last_seq = self.inputs.last_seq.max(seq);
        if kind != InputKind::Match {
            self.prediction.handle_input(now, seq, input);
        }
        Ok(seq)
    }

    /// Tells whether the input went by UDP. The server would apply one sent on both carriers twice.
    fn try_udp_input(&mut self, input: Value, seq: u64) -> Result<bool> {
        let Self { inputs, cx, plane, .. } = self;
        if !inputs.on_udp {
            return Ok(false);
        }
        while inputs.recent.pop_front_if(|sent| *sent + Duration::from_secs(1) <= cx.now).is_some() {}
        if inputs.recent.len() == MAX_UDP_INPUTS_PER_SECOND {
            inputs.abandoned = Some("the gateway cannot take more than 12 inputs a second");
            inputs.choose_carrier(cx, plane.state);
            return Ok(false);
        }
        encode::datagram_input(&mut inputs.json, input, seq)?;
        let sent = plane.send_input(cx, &inputs.json);
        if sent {
            inputs.recent.push_back(cx.now);
            inputs.unacked.push_back((seq, cx.now));
        }
        Ok(sent)
    }
}
