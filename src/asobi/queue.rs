//! Events on their way to the game, and the batch that a poll makes of them.

use super::{Clock, Event, Failure, Message, Reconciliation, Reply, RequestId, Status, Tokens, logging};
use crate::Statistics;
use crate::diagnostics::Log;
use crate::world::{Departure, Drawn, EntityEvent, View, World};

/// Spare messages beyond these are freed, so that one burst does not hold its memory for good.
const MAX_SPARE_MESSAGES: usize = 64;
const MAX_SPARE_BYTES: usize = 2 << 20;
const ENTRY_BYTES: usize = size_of::<Queued>() + size_of::<Message>();

/// What the game reads between two polls.
#[derive(Default)]
pub struct Batch {
    /// Messages in the order they came, then the net entity changes, then ticks.
    pub events: Vec<Event>,
    /// The entities, after all those events.
    pub view: View,
    /// The session's state, after all those events.
    pub status: Status,
    /// The statistics, after all those events.
    pub stats: Statistics,
    /// The tokens, after all those events.
    pub tokens: Tokens,
    /// The time.
    pub clock: Clock,
    /// Where to draw each entity, while motion is on.
    pub drawn: Drawn,
    /// What the last [`Event::Reconcile`] tells.
    pub reconciliation: Reconciliation,
}

/// A count that is told in an event whenever it has grown.
#[derive(Default)]
struct Tally {
    total: u64,
    told: u64,
}

impl Tally {
    fn has_news(&self) -> bool {
        self.total > self.told
    }

    fn take_news(&mut self) -> Option<u64> {
        Some(self.total - std::mem::replace(&mut self.told, self.total)).filter(|&count| count > 0)
    }
}

enum Queued {
    Event(Event),
    /// A join or a leave, which entity changes are not merged across.
    Barrier(Departure),
}

#[derive(Default)]
pub(super) struct Queue {
    pub log: Log,
    entries: Vec<Queued>,
    #[expect(clippy::vec_box, reason = "the boxes are what is reused")]
    spare: Vec<Box<Message>>,
    max_message_bytes: usize,
    message_bytes: usize,
    /// What the waiting events take, but for the results that the game asked for.
    event_bytes: usize,
    dropped: Tally,
    refused_inputs: Tally,
    malformed: Option<(u64, &'static str)>,
}

impl Queue {
    pub fn new(max_message_bytes: usize) -> Self {
        Self { max_message_bytes, ..Self::default() }
    }

    /// Queues an event that is never dropped.
    pub fn push(&mut self, event: Event) {
        logging::event(&mut self.log, &event);
        self.event_bytes += match &event {
            Event::Result(_) => 0,
            Event::Message(message) | Event::RawTick(message) => {
                ENTRY_BYTES + message.name.len() + message.payload.size()
            }
            Event::Reconnecting { cause, .. } | Event::RejoinFailed(cause) => {
                ENTRY_BYTES + cause.code.len() + cause.message.len() + cause.details.size()
            }
            Event::Tokens(tokens) => ENTRY_BYTES + tokens.access.len() + tokens.refresh.len() + tokens.player_id.len(),
            _ => ENTRY_BYTES,
        };
        self.entries.push(Queued::Event(event));
    }

    /// What the waiting events that could not have been dropped take.
    pub fn kept_bytes(&self) -> usize {
        self.event_bytes.saturating_sub(self.message_bytes)
    }

    pub fn push_reply(&mut self, reply: Reply) {
        self.push(Event::Result(Box::new(reply)));
    }

    pub fn push_failure(&mut self, request: RequestId, failure: Failure) {
        self.push_reply(Reply::empty(request, Some(failure)));
    }

    /// Whether there is room for a droppable event of this size. If not, it is counted as dropped.
    pub fn make_room(&mut self, bytes: usize) -> bool {
        // One message always fits, whatever its size.
        let fits = self.message_bytes < self.max_message_bytes;
        if fits {
            self.message_bytes += bytes + ENTRY_BYTES;
        }
        self.dropped.total += u64::from(!fits);
        fits
    }

    /// Takes a message's contents, and may leave it the buffers of one that the game has finished with.
    pub fn take_message(&mut self, message: &mut Message) -> Box<Message> {
        let mut taken = self.spare_message();
        // The queue's limits count contents, so a small message must not carry off the buffers of a large one.
        if message.payload.capacity() > 2 * message.payload.size() {
            taken.name.clone_from(&message.name);
            taken.payload.copy_from(&message.payload, message.payload.raw());
        } else {
            std::mem::swap(&mut *taken, message);
        }
        taken
    }

    pub fn spare_message(&mut self) -> Box<Message> {
        self.spare.pop().unwrap_or_default()
    }

    pub fn push_barrier(&mut self, world: &mut World) {
        self.entries.extend(world.take_departure().map(Queued::Barrier));
    }

    pub fn count_refused_input(&mut self) {
        self.refused_inputs.total += 1;
    }

    pub fn count_malformed(&mut self, cause: &'static str) {
        self.malformed = Some((self.malformed.map_or(1, |(count, _)| count + 1), cause));
    }

    pub fn report(&self, stats: &mut Statistics) {
        (stats.queued_events, stats.queued_bytes) = (self.entries.len() as u64, self.message_bytes as u64);
        (stats.dropped_messages, stats.refused_inputs) = (self.dropped.total, self.refused_inputs.total);
    }

    fn position_of(&self, request: RequestId) -> Option<usize> {
        let is_reply =
            |entry: &Queued| matches!(entry, Queued::Event(Event::Result(reply)) if reply.request == request);
        self.entries.iter().rposition(is_reply)
    }

    /// Takes one request's result out of turn.
    pub fn take_reply(&mut self, request: RequestId) -> Option<Box<Reply>> {
        match self.entries.remove(self.position_of(request)?) {
            Queued::Event(Event::Result(reply)) => Some(reply),
            _ => None,
        }
    }

    /// Replaces the batch's events with the queued ones, and applies the barriers among them to its view.
    #[inline]
    pub fn drain_into(&mut self, batch: &mut Batch) {
        // In reverse, so that a steady pattern of messages meets the same buffers each frame.
        while let Some(event) = batch.events.pop() {
            match event {
                Event::Entity(EntityEvent::Updated(_) | EntityEvent::GroupUpdated)
                | Event::Tick(_)
                | Event::Ack { .. } => {
                    // They own nothing, and this spares a call to find that out.
                    std::mem::forget(event);
                }
                _ => self.recycle(event),
            }
        }
        if !self.entries.is_empty() {
            self.move_entries(batch);
        }
        (self.message_bytes, self.event_bytes) = (0, 0);
        if self.dropped.has_news() || self.refused_inputs.has_news() || self.malformed.is_some() || self.log.has_news()
        {
            self.tell_counts_and_log(&mut batch.events);
        }
    }

    #[inline(never)]
    fn recycle(&mut self, event: Event) {
        let message = match event {
            Event::Message(message) | Event::RawTick(message) => message,
            // The reply to a socket request has a message's buffers.
            Event::Result(reply) if !reply.name.is_empty() => {
                Box::new(Message { name: reply.name, payload: reply.payload })
            }
            _ => return,
        };
        if self.spare.len() < MAX_SPARE_MESSAGES && message.payload.capacity() <= MAX_SPARE_BYTES {
            self.spare.push(message);
        }
    }

    #[inline(never)]
    fn move_entries(&mut self, Batch { events, view, .. }: &mut Batch) {
        for entry in self.entries.drain(..) {
            match entry {
                Queued::Event(event) => events.push(event),
                Queued::Barrier(departure) => departure.publish(view, |event| events.push(Event::Entity(event))),
            }
        }
    }

    #[cold]
    #[inline(never)]
    fn tell_counts_and_log(&mut self, events: &mut Vec<Event>) {
        let counted = [
            self.dropped.take_news().map(Event::MessagesDropped),
            self.refused_inputs.take_news().map(Event::InputsRefused),
            self.malformed.take().map(|(count, cause)| Event::Malformed { count, cause }),
        ];
        events.extend(counted.into_iter().flatten().inspect(|event| logging::event(&mut self.log, event)));
        events.extend(self.log.drain().map(|line| Event::Log(Box::new(line))));
    }
}
