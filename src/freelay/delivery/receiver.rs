//! Turns the segments that come back into messages. Nothing is kept out of order: the sender goes back instead.

use std::mem;
use std::time::Duration;

use super::segment::{PREFIX, Place, Receipt, Verdict};

/// How long a receipt waits for a segment to ride on.
const RECEIPT_DELAY: Duration = Duration::from_millis(200);

/// Where messages go.
pub(super) trait Sink {
    /// Whether a message of this length can be taken. If so, it is delivered once it is whole.
    fn admit(&mut self, length: usize) -> Verdict;

    fn deliver(&mut self, message: &[u8]);
}

#[derive(Default)]
pub(super) struct Receiver {
    receipt: Receipt,
    /// The start of a message, and how much of it is still to come.
    partial: Vec<u8>,
    missing: usize,
    /// When the peer is owed a receipt.
    pub answer_at: Option<Duration>,
}

impl Receiver {
    /// The length of the message that is being rejoined.
    pub fn rejoining(&self) -> usize {
        self.partial.len() + self.missing
    }

    pub fn take_receipt(&mut self) -> Receipt {
        self.answer_at = None;
        self.receipt
    }

    pub fn handle_segment(&mut self, place: Place, bytes: &[u8], now: Duration, sink: &mut impl Sink) {
        if mem::replace(&mut self.receipt.round, place.round) != place.round {
            self.receipt.verdict = Verdict::Fine;
        }
        let before = self.receipt.verdict;
        let verdict = match self.receipt.received.checked_sub(place.offset) {
            Some(seen) => self.take(&bytes[seen.min(bytes.len() as u64) as usize..], sink),
            None => Verdict::Gap,
        };
        if before == Verdict::Fine {
            self.receipt.verdict = verdict;
        }
        if place.asks || self.receipt.verdict != before {
            self.answer_at = Some(now);
        } else if !bytes.is_empty() {
            self.answer_at.get_or_insert(now + RECEIPT_DELAY);
        }
    }

    fn take(&mut self, mut bytes: &[u8], sink: &mut impl Sink) -> Verdict {
        while !bytes.is_empty() {
            if self.missing == 0 {
                let Some((&length, rest)) = bytes.split_first_chunk::<PREFIX>() else { return Verdict::Gap };
                let length = u32::from_be_bytes(length) as usize;
                match sink.admit(length) {
                    Verdict::Fine => (self.missing, bytes) = (length, rest),
                    refusal => return refusal,
                }
                self.receipt.received += PREFIX as u64;
            }
            let piece;
            (piece, bytes) = bytes.split_at(self.missing.min(bytes.len()));
            self.receipt.received += piece.len() as u64;
            if self.partial.is_empty() && piece.len() == self.missing {
                sink.deliver(piece);
            } else {
                if self.partial.capacity() - self.partial.len() < piece.len() {
                    // The length is only a claim, so room doubles with what has come, and stops at that length.
                    self.partial.reserve_exact(self.partial.len().max(piece.len()).min(self.missing));
                }
                self.partial.extend_from_slice(piece);
                if piece.len() == self.missing {
                    sink.deliver(&mem::take(&mut self.partial));
                }
            }
            self.missing -= piece.len();
        }
        Verdict::Fine
    }
}
