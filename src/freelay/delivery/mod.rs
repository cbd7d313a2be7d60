//! The extension between two Tickwire peers: reliable messages arrive once and in order, whatever carries them.
//!
//! The messages of each direction are one stream of bytes. Its segments go by the relay or by a data channel, and
//! whenever that changes or the receiver finds a gap, the sender goes back to the first byte that was not acknowledged.

mod announcement;
mod receiver;
mod segment;
mod sender;

use std::mem;
use std::time::Duration;

pub(super) use self::announcement::Announcer;
use self::receiver::{Receiver, Sink};
use self::segment::Verdict;
use self::sender::Sender;
use super::cipher::FrameType;
use super::direct::Lane;
use super::time::Alarm;
use super::{Backlog, ConnectionId, Engine, MAX_DELIVERED_BYTES, MAX_SESSION_BYTES, Peer, Route};

/// What carries the segments.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Path {
    Relay,
    Direct,
}

/// Which of the segments that are due to write now.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pace {
    /// On the relay, one at a time: what is sent while that waits for the broker shares the next publish.
    Steady,
    All,
    /// All, and a receipt in any case.
    Last,
}

#[derive(Default)]
pub(super) struct Delivery {
    sender: Sender,
    receiver: Receiver,
    path: Option<Path>,
}

impl Delivery {
    pub fn push(&mut self, message: &[u8], by_relay: bool) {
        self.sender.push(message, by_relay);
    }

    pub fn unacknowledged(&self) -> Backlog {
        self.sender.unacknowledged()
    }

    /// Whether waiting would get no more acknowledged.
    pub fn is_settled(&self) -> bool {
        self.sender.refused || self.unacknowledged().messages == 0
    }

    /// Asks for a receipt now, if one is awaited.
    pub fn hurry(&mut self, now: Duration) {
        self.sender.wake_at = self.sender.wake_at.map(|_| now);
    }

    /// The memory set aside for a message that is too long for a frame. Shorter ones never wait for others' memory.
    fn reserved(&self) -> usize {
        Some(self.receiver.rejoining()).filter(|&length| length > MAX_SESSION_BYTES).unwrap_or(0)
    }
}

/// The game, as one session's receiver sees it.
struct Intake<'a> {
    engine: &'a mut Engine,
    id: ConnectionId,
    peer: Peer,
    is_closing: bool,
}

impl Sink for Intake<'_> {
    fn admit(&mut self, length: usize) -> Verdict {
        let engine = &mut *self.engine;
        if self.is_closing || length > MAX_DELIVERED_BYTES {
            return Verdict::Closed;
        }
        let fits = length <= MAX_SESSION_BYTES || engine.rejoining() + length <= engine.config.max_rejoin_bytes;
        match fits && !engine.queue_is_full && engine.spend_inbound(self.peer.id, length) {
            true => Verdict::Fine,
            false => Verdict::Wait,
        }
    }

    fn deliver(&mut self, message: &[u8]) {
        match self.engine.muted.contains(&self.peer.id) {
            true => self.engine.stats.muted += 1,
            false => self.engine.events.push_acknowledged(Route::Connection(self.id), self.peer, message),
        }
    }
}

impl Engine {
    /// Says whether the game has fallen too far behind to be given more. Tickwire peers are then told to wait.
    pub fn set_queue_full(&mut self, is_full: bool) {
        self.queue_is_full = is_full;
    }

    /// The memory that is set aside for rejoining long messages, which `max_rejoin_bytes` bounds.
    pub fn rejoining(&self) -> usize {
        self.sessions.values().filter_map(|session| session.ready()?.delivery.as_ref()).map(Delivery::reserved).sum()
    }

    pub(super) fn handle_segment(&mut self, id: ConnectionId, segment: &[u8]) {
        let Some((place, receipt, bytes)) = segment::read(segment) else { return self.stats.invalid += 1 };
        let now = self.clock.elapsed;
        let Some(keyed) = self.sessions.ready_mut(id) else { return };
        let Some(delivery) = &mut keyed.delivery else { return };
        if delivery.sender.handle_receipt(receipt, now) {
            keyed.closing.iter_mut().for_each(|closing| closing.extend(now));
        }
        let (mut receiver, peer, is_closing) = (mem::take(&mut delivery.receiver), keyed.peer, keyed.closing.is_some());
        receiver.handle_segment(place, bytes, now, &mut Intake { engine: self, id, peer, is_closing });
        if let Some(delivery) = self.sessions.ready_mut(id).and_then(|keyed| keyed.delivery.as_mut()) {
            delivery.receiver = receiver;
        }
    }

    /// Writes the segments that are due and publishes what the broker can take.
    pub(super) fn flush(&mut self) {
        loop {
            let mut wrote = false;
            self.delivery_alarm = Alarm::default();
            self.for_each_session(|engine, id| {
                wrote |= engine.write_segments(id, engine.best_path(id), Pace::Steady);
                engine.end_if_flushed(id);
            });
            self.outbox.flush(&mut self.link, &self.config, self.clock);
            if !wrote {
                return;
            }
        }
    }

    /// Queues what a session's window allows, so that what is queued next does not overtake it.
    pub(super) fn write_all_segments(&mut self, id: ConnectionId) {
        self.write_segments(id, self.best_path(id), Pace::All);
    }

    /// Writes what precedes a FIN, on each path that the FIN takes.
    pub(super) fn write_last_segments(&mut self, id: ConnectionId) {
        for path in [Path::Direct, Path::Relay] {
            self.write_segments(id, Some(path).filter(|&path| self.is_usable(id, path)), Pace::Last);
        }
    }

    fn is_usable(&self, id: ConnectionId, path: Path) -> bool {
        match path {
            Path::Relay => self.has_relay(id),
            Path::Direct => self.has_lane(id, Lane::Extension),
        }
    }

    fn best_path(&self, id: ConnectionId) -> Option<Path> {
        let is_pinned = self.sessions.get(&id)?.ready()?.delivery.as_ref()?.sender.is_pinned_to_relay();
        let order = if is_pinned { [Path::Relay, Path::Direct] } else { [Path::Direct, Path::Relay] };
        order.into_iter().find(|&path| self.is_usable(id, path))
    }

    /// Tells whether it queued any for the broker.
    fn write_segments(&mut self, id: ConnectionId, path: Option<Path>, pace: Pace) -> bool {
        let (now, link) = (self.clock.elapsed, self.sessions.get(&id).and_then(|session| session.upgrade.link()));
        let Some(keyed) = self.sessions.ready_mut(id) else { return false };
        let Some(Delivery { sender, receiver, path: last_path }) = &mut keyed.delivery else { return false };
        if mem::replace(last_path, path) != path {
            sender.rewind();
        }
        let Some(path) = path else { return false };
        let (mut wrote, mut owes_receipt) =
            (false, pace == Pace::Last || receiver.answer_at.is_some_and(|at| at <= now));
        while mem::take(&mut owes_receipt) || sender.has_segment(now) {
            if (path, pace) == (Path::Relay, Pace::Steady) && self.outbox.holds_segment(keyed.stream) {
                break;
            }
            self.scratch.clear();
            self.scratch.push(FrameType::SEGMENT.0);
            sender.write_segment(&mut self.scratch, receiver.take_receipt(), keyed.closing.is_some(), now);
            match link.filter(|_| path == Path::Direct) {
                Some(link) => self.links.send(link, Lane::Extension, &self.scratch, now),
                None => self.outbox.push_segment(keyed.stream, &self.scratch[1..]),
            }
            wrote |= path == Path::Relay;
        }
        // What is overdue waits for the outbox, which has an alarm of its own.
        let deadlines = [sender.wake_at, receiver.answer_at].into_iter().flatten();
        deadlines.filter(|&time| now < time).for_each(|time| self.delivery_alarm.ring_by(time));
        wrote
    }
}
