//! The outgoing messages of one channel or session.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::bucket::{self, Bucket};
use super::cipher::{self, FrameKey, FrameType};
use super::envelope::{self, EnvelopeType, Signer};
use super::time::Clock;

/// How many of a stream's messages may await the broker's acknowledgement. It is also Mosquitto's window towards each
/// subscriber, and it is well inside a session's replay window, so that a resent frame is still accepted.
pub(super) const WINDOW: usize = 20;

/// How much of `reliable_per_sec` may be sent at once. By default that is half of Mosquitto's queue for a subscriber.
const BURST: Duration = Duration::from_millis(500);

/// A message that is signed or encrypted only as it is sent, so that its stamp or counter is the newest on the wire.
pub(super) struct Message {
    /// The order of sending, across streams.
    pub ticket: u64,
    /// `RELIABLE` or `UNRELIABLE`, also on a channel, or `SEGMENT`.
    pub kind: FrameType,
    pub bytes: Vec<u8>,
    /// When `bytes` became an envelope or a frame. A resend repeats them, so that receivers can drop a duplicate.
    pub sealed_at: Option<Duration>,
}

impl Message {
    /// Whether it is a reliable message of the game's.
    pub fn is_reliable(&self) -> bool {
        self.kind == FrameType::RELIABLE
    }

    /// Whether the broker should acknowledge it.
    pub fn wants_receipt(&self) -> bool {
        self.kind != FrameType::UNRELIABLE
    }
}

pub(super) enum Seal {
    Sign,
    Encrypt { key: FrameKey, last_counter: u64 },
}

/// What follows a stream's last message.
#[derive(Clone)]
pub(super) enum Farewell {
    /// An offline on this membership topic.
    Leave(Arc<str>),
    /// A FIN with this reason.
    Fin(u8),
}

pub(super) struct Stream {
    pub topic: Arc<str>,
    pub seal: Seal,
    pub queue: VecDeque<Message>,
    /// The newest unreliable message that could not join the queue.
    pub newest: Option<Message>,
    pub in_flight: usize,
    /// Holds messages back while the receiver is known to be away.
    pub paused: bool,
    /// Set once the channel or session has ended. The stream goes when the broker has acknowledged this.
    pub farewell: Option<Farewell>,
    pub farewell_sent: bool,
    /// Stands for the broker's queue towards a subscriber.
    pub pace: Bucket,
    pub last_sent: Duration,
}

impl Stream {
    pub fn new(topic: Arc<str>, seal: Seal, now: Duration) -> Self {
        Self {
            topic,
            seal,
            queue: VecDeque::new(),
            newest: None,
            in_flight: 0,
            paused: false,
            farewell: None,
            farewell_sent: false,
            pace: Bucket::default(),
            last_sent: now,
        }
    }

    pub fn next(&self) -> Option<&Message> {
        self.queue.front().or(self.newest.as_ref())
    }

    pub fn take_next(&mut self) -> Option<Message> {
        self.queue.pop_front().or_else(|| self.newest.take())
    }

    /// When the pace lets `message` go. A broker lets QoS 0 overtake its queue, and the receiver would then drop what
    /// was overtaken, so an unreliable message waits until that queue should be empty.
    pub fn paced_until(&self, message: &Message, reliable_per_sec: u32) -> Duration {
        self.pace.within_at(if message.wants_receipt() {
            BURST
        } else {
            bucket::cost(WINDOW, reliable_per_sec).min(BURST)
        })
    }

    pub fn published_size(&self, message: &Message) -> usize {
        message.bytes.len()
            + match self.seal {
                _ if message.sealed_at.is_some() => 0,
                Seal::Sign => envelope::OVERHEAD,
                Seal::Encrypt { .. } => cipher::OVERHEAD,
            }
    }

    /// Appends the stream's next frame to `out`, or on a channel its next envelope.
    pub fn seal(&mut self, out: &mut Vec<u8>, kind: FrameType, body: &[u8], signer: &mut Signer, clock: Clock) {
        self.last_sent = clock.elapsed;
        match &mut self.seal {
            Seal::Sign => signer.sign(out, clock, &self.topic, EnvelopeType::Data, body),
            Seal::Encrypt { key, last_counter } => {
                *last_counter += 1;
                key.seal(out, kind, *last_counter, body);
            }
        }
    }
}
