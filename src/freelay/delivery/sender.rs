//! The stream of a session's reliable messages, each kept until the peer has acknowledged it.

use std::collections::VecDeque;
use std::time::Duration;

use super::segment::{self, HEADER, PREFIX, Place, Receipt, Verdict};
use crate::freelay::{Backlog, MAX_DIRECT_BYTES};

/// With its frame type and its header, a segment fits a data channel.
const MAX_SEGMENT: usize = MAX_DIRECT_BYTES - 1 - HEADER;

/// How many bytes may be on their way. The window shrinks when some are wasted, and grows by what is acknowledged.
const MAX_WINDOW: usize = 512 << 10;
const MIN_WINDOW: usize = 1 << 10;

/// The wait for a receipt before asking for one. It doubles up to the longest.
const FIRST_PATIENCE: Duration = Duration::from_secs(1);
const LONGEST_PATIENCE: Duration = Duration::from_secs(4);

/// The pause when the receiver cannot take more.
const HOLD: Duration = Duration::from_millis(250);

const KEPT_BYTES: usize = 64 << 10;

pub(super) struct Sender {
    /// The stream from `acknowledged` on.
    bytes: VecDeque<u8>,
    /// Where each message in `bytes` ends.
    ends: VecDeque<u64>,
    acknowledged: u64,
    next: u64,
    furthest: u64,
    asked_up_to: u64,
    round: u8,
    window: usize,
    patience: Duration,
    /// When to ask for a receipt, or while `held` to try again.
    pub wake_at: Option<Duration>,
    held: bool,
    /// Whether the peer has said that it takes no more.
    pub refused: bool,
    /// The end of the last message that must go by the relay.
    pinned_up_to: u64,
}

impl Default for Sender {
    fn default() -> Self {
        Self {
            bytes: VecDeque::new(),
            ends: VecDeque::new(),
            acknowledged: 0,
            next: 0,
            furthest: 0,
            asked_up_to: 0,
            round: 0,
            window: MAX_WINDOW,
            patience: FIRST_PATIENCE,
            wake_at: None,
            held: false,
            refused: false,
            pinned_up_to: 0,
        }
    }
}

impl Sender {
    pub fn push(&mut self, message: &[u8], by_relay: bool) {
        self.bytes.extend((message.len() as u32).to_be_bytes());
        self.bytes.extend(message);
        self.ends.push_back(self.end());
        if by_relay {
            self.pinned_up_to = self.end();
        }
    }

    fn end(&self) -> u64 {
        self.acknowledged + self.bytes.len() as u64
    }

    pub fn unacknowledged(&self) -> Backlog {
        Backlog { messages: self.ends.len(), bytes: self.bytes.len().saturating_sub(PREFIX * self.ends.len()) }
    }

    pub fn is_pinned_to_relay(&self) -> bool {
        self.acknowledged < self.pinned_up_to
    }

    /// Goes back to the first byte that was not acknowledged.
    pub fn rewind(&mut self) {
        (self.next, self.asked_up_to, self.round) = (self.acknowledged, self.acknowledged, self.round.wrapping_add(1));
        (self.wake_at, self.held, self.patience) = (None, false, FIRST_PATIENCE);
    }

    /// Tells whether more has been acknowledged.
    pub fn handle_receipt(&mut self, receipt: Receipt, now: Duration) -> bool {
        let is_news = self.acknowledged < receipt.received && receipt.received <= self.furthest;
        if is_news {
            let taken = (receipt.received - self.acknowledged) as usize;
            self.bytes.drain(..taken);
            self.ends.drain(..self.ends.partition_point(|&end| end <= receipt.received));
            if self.bytes.len() <= self.bytes.capacity() / 4 {
                self.bytes.shrink_to(KEPT_BYTES.max(2 * self.bytes.len()));
                self.ends.shrink_to((KEPT_BYTES / 8).max(2 * self.ends.len()));
            }
            (self.acknowledged, self.next) = (receipt.received, self.next.max(receipt.received));
            (self.window, self.patience, self.held) = (MAX_WINDOW.min(self.window + taken), FIRST_PATIENCE, false);
            self.wake_at = (self.acknowledged < self.next).then_some(now + self.patience);
        }
        self.refused |= receipt.verdict == Verdict::Closed;
        match receipt.verdict {
            _ if receipt.round != self.round => {}
            Verdict::Fine => {}
            Verdict::Gap => {
                self.rewind();
                self.window = MAX_SEGMENT.max(self.window / 2);
            }
            Verdict::Wait | Verdict::Closed => {
                self.rewind();
                (self.window, self.held, self.wake_at) = (MIN_WINDOW, true, Some(now + HOLD));
            }
        }
        is_news
    }

    fn is_awake(&self, now: Duration) -> bool {
        self.wake_at.is_some_and(|time| time <= now)
    }

    /// Where the next segment ends. One that holds a message's end stops at such an end, so no length is cut in two.
    fn segment_end(&self, now: Duration) -> u64 {
        let room = self.window.saturating_sub((self.next - self.acknowledged) as usize).min(MAX_SEGMENT);
        let limit = self.next + room as u64;
        if self.held && !self.is_awake(now) || room < MIN_WINDOW && limit < self.end() {
            return self.next;
        }
        let last_whole = self.ends.partition_point(|&end| end <= limit).checked_sub(1).map(|index| self.ends[index]);
        last_whole.filter(|&end| end > self.next).unwrap_or(limit.min(self.end()))
    }

    pub fn has_segment(&self, now: Duration) -> bool {
        self.is_awake(now) || self.segment_end(now) > self.next
    }

    /// Appends the next segment, which may have no bytes. With `hurry`, the stream's last asks for its receipt.
    pub fn write_segment(&mut self, out: &mut Vec<u8>, receipt: Receipt, hurry: bool, now: Duration) {
        let (end, woke) = (self.segment_end(now), self.is_awake(now));
        let is_last = self.next < end && end == self.end();
        let asks = woke || hurry && is_last || end.saturating_sub(self.asked_up_to) >= self.window as u64 / 4;
        segment::write_header(out, Place { asks, round: self.round, offset: self.next }, receipt);
        let [from, to] = [self.next, end].map(|offset| (offset - self.acknowledged) as usize);
        let (front, back) = self.bytes.as_slices();
        out.extend_from_slice(&front[from.min(front.len())..to.min(front.len())]);
        out.extend_from_slice(&back[from.saturating_sub(front.len())..to.saturating_sub(front.len())]);
        (self.next, self.furthest) = (end, self.furthest.max(end));
        if asks {
            self.asked_up_to = end;
        }
        if woke {
            (self.wake_at, self.held, self.patience) = (None, false, LONGEST_PATIENCE.min(2 * self.patience));
        }
        if self.acknowledged < self.next {
            self.wake_at.get_or_insert(now + self.patience);
        }
    }
}
