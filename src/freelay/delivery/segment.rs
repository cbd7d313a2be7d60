//! The extension's one frame: a piece of the sender's stream, and a receipt for the stream that comes the other way.

/// What the receiver makes of the segments of one round.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Verdict {
    #[default]
    Fine = 0,
    /// Something is missing: send again from what was received.
    Gap = 1,
    /// The next message cannot be taken yet.
    Wait = 2,
    /// No more messages will be taken.
    Closed = 3,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Receipt {
    pub verdict: Verdict,
    /// The round of the last segment that came.
    pub round: u8,
    /// How much of the stream has been taken.
    pub received: u64,
}

/// Where a segment's bytes belong.
#[derive(Clone, Copy)]
pub(super) struct Place {
    /// Whether the sender wants a receipt at once.
    pub asks: bool,
    /// Changes each time that the sender goes back, so that it can tell a new complaint from an old one.
    pub round: u8,
    pub offset: u64,
}

pub(super) const HEADER: usize = 20;

/// Each message in a stream follows its length, in this many bytes.
pub(super) const PREFIX: usize = 4;

pub(super) fn write_header(out: &mut Vec<u8>, place: Place, receipt: Receipt) {
    out.extend([place.asks.into(), place.round]);
    out.extend(place.offset.to_be_bytes());
    out.extend([receipt.verdict as u8, receipt.round]);
    out.extend(receipt.received.to_be_bytes());
}

pub(super) fn read(segment: &[u8]) -> Option<(Place, Receipt, &[u8])> {
    let (&[flags, round, offset @ ..], rest) = segment.split_first_chunk::<10>()?;
    let place = Place { asks: flags & 1 == 1, round, offset: u64::from_be_bytes(offset) };
    let (&[verdict, round, received @ ..], bytes) = rest.split_first_chunk::<10>()?;
    let verdict = *[Verdict::Fine, Verdict::Gap, Verdict::Wait, Verdict::Closed].get(usize::from(verdict))?;
    Some((place, Receipt { verdict, round, received: u64::from_be_bytes(received) }, bytes))
}
