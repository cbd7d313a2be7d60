//! Everything that waits to be published: control first, then each stream's messages, within the budgets.

mod publishing;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use slab::Slab;

use super::bucket::Budget;
use super::cipher::FrameType;
use super::envelope::{EnvelopeType, Signer};
use super::stream::{Farewell, Message, Seal, Stream};
use super::time::{Alarm, Clock};
use super::{Backlog, Config, Profile};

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
        let message = self.take_in(id, if reliable { FrameType::RELIABLE } else { FrameType::UNRELIABLE }, payload);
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

    /// Queues a segment of the extension, which bounds them itself.
    pub fn push_segment(&mut self, id: StreamId, segment: &[u8]) {
        let message = self.take_in(id, FrameType::SEGMENT, segment);
        self.streams[id].queue.push_back(message);
    }

    pub fn holds_segment(&self, id: StreamId) -> bool {
        self.streams[id].queue.iter().rev().any(|message| message.kind == FrameType::SEGMENT)
    }

    fn take_in(&mut self, id: StreamId, kind: FrameType, payload: &[u8]) -> Message {
        let mut bytes = self.buffer();
        bytes.extend_from_slice(payload);
        self.last_ticket += 1;
        let message = Message { ticket: self.last_ticket, kind, bytes, sealed_at: None };
        self.count_in(&message);
        self.mark_busy(id);
        message
    }

    fn drop_oldest_reliable(&mut self, only: Option<StreamId>) {
        let oldest = self.busy.iter().filter(|&&id| only.is_none_or(|only| only == id)).filter_map(|&id| {
            let (index, message) = self.streams[id].queue.iter().enumerate().find(|(_, it)| it.is_reliable())?;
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
    pub fn push_repeat(&mut self, topic: Arc<str>, envelope: Vec<u8>) {
        self.push_control(topic, envelope, false, None);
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

    fn mark_busy(&mut self, id: StreamId) {
        if !self.busy.contains(&id) {
            self.busy.push(id);
        }
    }

    fn count_in(&mut self, message: &Message) {
        self.backlog.messages += 1;
        self.backlog.bytes += message.bytes.len();
        self.queued_reliable += usize::from(message.is_reliable());
    }

    fn count_out(&mut self, message: &Message) {
        self.backlog.messages -= 1;
        self.backlog.bytes -= message.bytes.len();
        self.queued_reliable -= usize::from(message.is_reliable());
    }

    fn discard(&mut self, message: Message) {
        self.count_out(&message);
        if message.kind != FrameType::SEGMENT {
            self.count_dropped(message.is_reliable());
        }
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
