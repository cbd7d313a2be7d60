//! Everything that waits to be published: control first, then each stream's messages, within the budgets.

use std::collections::VecDeque;
use std::mem;
use std::sync::Arc;
use std::time::Duration;

use slab::Slab;

use super::bucket::Budget;
use super::cipher::FrameType;
use super::envelope::{EnvelopeType, Signer};
use super::link::{FIRST_SUBSCRIPTION_ID, Link};
use super::mqtt::Publish;
use super::peers::FRESH_MS;
use super::stream::{Farewell, Message, Seal, Stream, WINDOW};
use super::time::{Alarm, Clock};
use super::{Backlog, Config, Profile};

/// How many publishes may await the broker's acknowledgement in all.
const MAX_IN_FLIGHT: usize = 96;
const ACK_TIMEOUT: Duration = Duration::from_secs(30);

/// Behind a queue this long, only a stream's newest unreliable message is kept.
const LONG_QUEUE: usize = 256;

/// Behind this many control messages, strangers get no answer.
const CROWDED_CONTROL: usize = 256;

/// Buffers are kept for reuse up to this many bytes in all.
const MAX_SPARE_BYTES: usize = 256 << 10;

pub(super) type StreamId = usize;

struct Control {
    topic: Arc<str>,
    bytes: Vec<u8>,
    retain: bool,
    /// The stream whose farewell this is.
    ends: Option<StreamId>,
}

struct InFlight {
    id: u16,
    sent_at: Duration,
    stream: Option<StreamId>,
    resend: Option<Message>,
}

pub(super) struct Outbox {
    pub signer: Signer,
    /// The random id of the current broker connection.
    pub connection_id: [u8; 8],
    /// Messages in the streams, not counting those in flight.
    pub backlog: Backlog,
    pub reliable_dropped: u64,
    pub unreliable_dropped: u64,
    /// When a budget next allows something that is waiting.
    pub alarm: Alarm,
    /// Whether the last flush stopped at `outbound_limit`.
    pub throttled: bool,
    streams: Slab<Stream>,
    /// The streams that have something to send.
    busy: Vec<StreamId>,
    control: VecDeque<Control>,
    in_flight: VecDeque<InFlight>,
    budget: Budget,
    queued_reliable: usize,
    last_ticket: u64,
    last_id: u16,
    spare: Vec<Vec<u8>>,
    spare_bytes: usize,
}

impl Outbox {
    pub fn new(profile: Profile) -> Self {
        Self {
            signer: Signer::new(profile),
            connection_id: [0; 8],
            backlog: Backlog::default(),
            reliable_dropped: 0,
            unreliable_dropped: 0,
            alarm: Alarm::default(),
            throttled: false,
            streams: Slab::new(),
            busy: Vec::new(),
            control: VecDeque::new(),
            in_flight: VecDeque::new(),
            budget: Budget::default(),
            queued_reliable: 0,
            last_ticket: 0,
            last_id: 0,
            spare: Vec::new(),
            spare_bytes: 0,
        }
    }

    /// Starts a stream. A channel that was only just left gets its old one back, which keeps its messages in order.
    pub fn open_stream(&mut self, topic: Arc<str>, seal: Seal, now: Duration) -> StreamId {
        let is_channel = matches!(seal, Seal::Sign);
        match self.streams.iter_mut().find(|(_, stream)| is_channel && stream.topic == topic) {
            Some((id, stream)) => {
                (stream.farewell, stream.farewell_sent) = (None, false);
                id
            }
            None => self.streams.insert(Stream::new(topic, seal, now)),
        }
    }

    /// Ends a stream after the messages that it holds.
    pub fn end_stream(&mut self, id: StreamId, farewell: Farewell) {
        (self.streams[id].farewell, self.streams[id].paused) = (Some(farewell), false);
        self.mark_busy(id);
    }

    /// Ends a stream without a word, and counts what it held as dropped.
    pub fn remove_stream(&mut self, id: StreamId) {
        self.drop_queue(id);
        self.streams.remove(id);
        self.busy.retain(|&busy| busy != id);
        for flight in self.in_flight.iter_mut().filter(|flight| flight.stream == Some(id)) {
            flight.stream = None;
        }
        for control in self.control.iter_mut().filter(|control| control.ends == Some(id)) {
            control.ends = None;
        }
    }

    pub fn drop_queue(&mut self, id: StreamId) {
        while let Some(message) = self.streams[id].take_next() {
            self.discard(message);
        }
    }

    pub fn set_paused(&mut self, id: StreamId, paused: bool) {
        self.streams[id].paused = paused;
    }

    pub fn last_sent(&self, id: StreamId) -> Duration {
        self.streams[id].last_sent
    }

    /// Queues a game's message. `online` says whether the broker is there.
    pub fn push(&mut self, id: StreamId, payload: &[u8], reliable: bool, online: bool, config: &Config) {
        let mut bytes = self.buffer();
        bytes.extend_from_slice(payload);
        self.last_ticket += 1;
        let message = Message { ticket: self.last_ticket, reliable, bytes, sealed_at: None };
        self.count_in(&message);
        self.mark_busy(id);
        let (stream, limited) = (&mut self.streams[id], config.outbound_limit.is_enabled());
        if reliable {
            let room = match () {
                () if !online || stream.paused => config.offline_buffer_size,
                () if limited => config.max_queued_reliable,
                () => usize::MAX,
            };
            let only = (online && stream.paused).then_some(id);
            let waiting = if only.is_some() { stream.queue.len() } else { self.queued_reliable - 1 };
            stream.queue.push_back(message);
            if waiting >= room {
                self.drop_oldest_reliable(only);
            }
        } else if online {
            let replaced = stream.newest.take();
            if limited || stream.paused || stream.queue.len() >= LONG_QUEUE {
                stream.newest = Some(message);
            } else {
                stream.queue.push_back(message);
            }
            replaced.into_iter().for_each(|replaced| self.discard(replaced));
        } else {
            self.discard(message);
        }
    }

    fn drop_oldest_reliable(&mut self, only: Option<StreamId>) {
        let oldest = self.busy.iter().filter(|&&id| only.is_none_or(|only| only == id)).filter_map(|&id| {
            let (index, message) = self.streams[id].queue.iter().enumerate().find(|(_, message)| message.reliable)?;
            Some((message.ticket, id, index))
        });
        if let Some(message) = oldest.min().and_then(|(_, id, index)| self.streams[id].queue.remove(index)) {
            self.discard(message);
        }
    }

    /// Signs and queues a control envelope, and lends its bytes.
    pub fn push_envelope(&mut self, topic: &Arc<str>, kind: EnvelopeType, body: &[u8], clock: Clock) -> &[u8] {
        let mut bytes = self.buffer();
        self.signer.sign(&mut bytes, clock, topic, kind, body);
        let retain = kind == EnvelopeType::Presence;
        if retain {
            self.control.retain(|older| older.topic != *topic || older.ends.is_some());
        }
        self.push_control(topic.clone(), bytes, retain, None)
    }

    /// Queues this client's status on a presence or membership topic, and lends its bytes.
    pub fn push_status(&mut self, topic: &Arc<str>, online: bool, clock: Clock) -> &[u8] {
        self.push_envelope(topic, EnvelopeType::Presence, &self.status(online), clock)
    }

    pub fn status(&self, online: bool) -> [u8; 9] {
        let mut body = [online.into(); 9];
        body[1..].copy_from_slice(&self.connection_id);
        body
    }

    /// Queues an envelope again, byte for byte.
    pub fn push_repeat(&mut self, topic: Arc<str>, envelope: &[u8]) {
        self.push_control(topic, envelope.to_vec(), false, None);
    }

    /// Queues a session's control frame, ahead of its messages.
    pub fn push_frame(&mut self, id: StreamId, kind: FrameType, body: &[u8], clock: Clock) {
        let mut bytes = self.buffer();
        let stream = &mut self.streams[id];
        stream.seal(&mut bytes, kind, body, &mut self.signer, clock);
        let topic = stream.topic.clone();
        self.push_control(topic, bytes, false, (kind == FrameType::FIN).then_some(id));
    }

    fn push_control(&mut self, topic: Arc<str>, bytes: Vec<u8>, retain: bool, ends: Option<StreamId>) -> &[u8] {
        ends.into_iter().for_each(|id| self.streams[id].in_flight += 1);
        self.control.push_back(Control { topic, bytes, retain, ends });
        &self.control[self.control.len() - 1].bytes
    }

    pub fn is_crowded(&self) -> bool {
        self.control.len() >= CROWDED_CONTROL
    }

    pub fn waiting(&self) -> usize {
        self.backlog.messages + self.control.len()
    }

    /// Whether the broker has every message that the game sent.
    pub fn is_delivered(&self) -> bool {
        self.backlog.messages == 0 && self.in_flight.iter().all(|flight| flight.resend.is_none())
    }

    pub fn ack_deadline(&self) -> Option<Duration> {
        self.in_flight.front().map(|oldest| oldest.sent_at + ACK_TIMEOUT)
    }

    /// Publishes what the windows and budgets allow.
    pub fn flush(&mut self, link: &mut Link, config: &Config, clock: Clock) {
        (self.alarm, self.throttled) = (Alarm::default(), false);
        while link.is_up() && !link.is_congested() && self.in_flight.len() < MAX_IN_FLIGHT {
            self.queue_farewells(clock);
            let (stream, size) = match self.control.front() {
                Some(control) => (None, control.bytes.len()),
                None => match self.choose(config, clock.elapsed) {
                    Some((id, size)) => (Some(id), size),
                    None => return,
                },
            };
            if config.outbound_limit.is_enabled() {
                if !self.alarm.is_due(self.budget.allows_at(config.outbound_limit, size), clock.elapsed) {
                    self.throttled = true;
                    return;
                }
                self.budget.spend(config.outbound_limit, size, clock.elapsed);
            }
            match stream {
                Some(id) => self.publish_message(id, link, config, clock),
                None => self.publish_control(link, clock),
            }
        }
    }

    /// The stream whose turn it is, and the size of its next publish. Messages set aside as the newest go last.
    fn choose(&mut self, config: &Config, now: Duration) -> Option<(StreamId, usize)> {
        let ready = self.busy.iter().filter_map(|&id| {
            let stream = &self.streams[id];
            let message = stream.next().filter(|_| !stream.paused && stream.in_flight < WINDOW)?;
            let due = self.alarm.is_due(stream.paced_until(message, config.reliable_per_sec), now);
            // Streams of newest messages take turns, so that one that is often replaced is not starved.
            let turn = if stream.queue.is_empty() { Some(stream.last_sent) } else { None };
            due.then(|| (turn, message.ticket, id, stream.published_size(message)))
        });
        ready.min().map(|(.., id, size)| (id, size))
    }

    fn queue_farewells(&mut self, clock: Clock) {
        while let Some(index) = self.busy.iter().position(|&id| self.streams[id].next().is_none()) {
            let id = self.busy.remove(index);
            let stream = &mut self.streams[id];
            let Some(farewell) = stream.farewell.clone().filter(|_| !stream.farewell_sent) else { continue };
            stream.farewell_sent = true;
            match farewell {
                Farewell::Fin(reason) => self.push_frame(id, FrameType::FIN, &[reason], clock),
                Farewell::Leave(topic) => {
                    self.push_status(&topic, false, clock);
                    self.push_control(topic, Vec::new(), true, Some(id));
                }
            }
        }
    }

    fn publish_control(&mut self, link: &mut Link, clock: Clock) {
        let Some(Control { topic, bytes, retain, ends }) = self.control.pop_front() else { return };
        let id = self.next_id();
        Publish { topic: topic.as_bytes(), payload: &bytes, id: Some(id), retain }.write(&mut link.out);
        self.in_flight.push_back(InFlight { id, sent_at: clock.elapsed, stream: ends, resend: None });
        self.recycle(bytes);
    }

    fn publish_message(&mut self, stream_id: StreamId, link: &mut Link, config: &Config, clock: Clock) {
        let Some(mut message) = self.streams[stream_id].take_next() else { return };
        let now = clock.elapsed;
        let is_stale = |sealed_at| (now - sealed_at as Duration).as_millis() as i64 >= FRESH_MS;
        if message.sealed_at.is_some_and(is_stale) {
            // Receivers would drop it, and signing it again could deliver it twice.
            return self.discard(message);
        }
        self.count_out(&message);
        if message.sealed_at.is_none() {
            let mut sealed = self.buffer();
            let kind = if message.reliable { FrameType::RELIABLE } else { FrameType::UNRELIABLE };
            self.streams[stream_id].seal(&mut sealed, kind, &message.bytes, &mut self.signer, clock);
            message.sealed_at = Some(now);
            self.recycle(mem::replace(&mut message.bytes, sealed));
        }
        let id = (message.reliable && config.reliable_qos == 1).then(|| self.next_id());
        let stream = &mut self.streams[stream_id];
        Publish { topic: stream.topic.as_bytes(), payload: &message.bytes, id, retain: false }.write(&mut link.out);
        let Some(id) = id else { return self.recycle(message.bytes) };
        stream.in_flight += 1;
        stream.pace.spend(1, config.reliable_per_sec, now);
        self.in_flight.push_back(InFlight { id, sent_at: now, stream: Some(stream_id), resend: Some(message) });
    }

    fn next_id(&mut self) -> u16 {
        loop {
            self.last_id = self.last_id % (FIRST_SUBSCRIPTION_ID - 1) + 1;
            if self.in_flight.iter().all(|flight| flight.id != self.last_id) {
                return self.last_id;
            }
        }
    }

    pub fn handle_ack(&mut self, id: u16) {
        let index = self.in_flight.iter().position(|flight| flight.id == id);
        let Some(flight) = index.and_then(|index| self.in_flight.remove(index)) else { return };
        flight.resend.into_iter().for_each(|message| self.recycle(message.bytes));
        if let Some(id) = flight.stream {
            self.streams[id].in_flight -= 1;
            if self.streams[id].in_flight == 0 && self.streams[id].farewell_sent {
                self.remove_stream(id);
            }
        }
    }

    /// Puts what was not acknowledged back at the head of its stream. Control is made anew by the next connection.
    pub fn handle_link_lost(&mut self) {
        self.control.clear();
        (self.alarm, self.throttled) = (Alarm::default(), false);
        while let Some(flight) = self.in_flight.pop_back() {
            let Some(message) = flight.resend else { continue };
            self.count_in(&message);
            match flight.stream {
                Some(id) => self.streams[id].queue.push_front(message),
                None => self.discard(message),
            }
        }
        self.busy = self.streams.iter().map(|(id, _)| id).collect();
        for id in self.busy.clone() {
            let stream = &mut self.streams[id];
            (stream.in_flight, stream.farewell_sent) = (0, false);
            let all = mem::take(&mut stream.queue).into_iter().chain(stream.newest.take());
            let (reliable, unreliable): (VecDeque<_>, _) = all.partition(|message| message.reliable);
            stream.queue = reliable;
            unreliable.into_iter().for_each(|message| self.discard(message));
        }
    }

    /// If the broker is there, writes a last bufferful of messages, every farewell and then `presence` as offline,
    /// whatever the windows. Every message without an acknowledgement counts as dropped. Every stream must have ended.
    pub fn sign_off(&mut self, presence: &Arc<str>, link: &mut Link, config: &Config, clock: Clock) {
        for id in self.busy.clone().into_iter().filter(|_| !config.outbound_limit.is_enabled()) {
            while link.is_up() && !link.is_congested() && self.streams[id].next().is_some() {
                self.publish_message(id, link, config, clock);
            }
        }
        self.busy.clone().into_iter().for_each(|id| self.drop_queue(id));
        if link.is_up() {
            self.queue_farewells(clock);
            self.push_status(presence, false, clock);
            while !self.control.is_empty() {
                self.publish_control(link, clock);
            }
        }
        self.handle_link_lost();
        self.busy.clone().into_iter().for_each(|id| self.remove_stream(id));
    }

    fn mark_busy(&mut self, id: StreamId) {
        if !self.busy.contains(&id) {
            self.busy.push(id);
        }
    }

    fn count_in(&mut self, message: &Message) {
        self.backlog.messages += 1;
        self.backlog.bytes += message.bytes.len();
        self.queued_reliable += usize::from(message.reliable);
    }

    fn count_out(&mut self, message: &Message) {
        self.backlog.messages -= 1;
        self.backlog.bytes -= message.bytes.len();
        self.queued_reliable -= usize::from(message.reliable);
    }

    fn discard(&mut self, message: Message) {
        self.count_out(&message);
        self.count_dropped(message.reliable);
        self.recycle(message.bytes);
    }

    pub fn count_dropped(&mut self, reliable: bool) {
        *if reliable { &mut self.reliable_dropped } else { &mut self.unreliable_dropped } += 1;
    }

    fn buffer(&mut self) -> Vec<u8> {
        self.spare.pop().inspect(|buffer| self.spare_bytes -= buffer.capacity()).unwrap_or_default()
    }

    fn recycle(&mut self, mut buffer: Vec<u8>) {
        if buffer.capacity() > 0 && self.spare_bytes + buffer.capacity() <= MAX_SPARE_BYTES {
            buffer.clear();
            self.spare_bytes += buffer.capacity();
            self.spare.push(buffer);
        }
    }
}
