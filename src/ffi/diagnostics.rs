//! The debugging tools' settings and events in their C form, for every handle.

use std::time::Duration;

use super::event::{tickwire_event, tickwire_event_kind};
use super::out::Zeroable;
use super::sized::read_sized;
use crate::{Error, LinkConditions, LogLevel, LogLine, Result};

/// What a simulated link does, in each direction. Zero it, then set `size` and what you want to go wrong.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickwire_link_conditions {
    /// `sizeof(tickwire_link_conditions)`.
    pub size: u32,
    /// The one-way delay, up to 60,000: the round trip grows by twice this.
    pub delay_ms: u32,
    /// Each message takes up to this much longer, at random. Order is kept.
    pub jitter_ms: u32,
    /// How long a loss stalls a TCP link. The default is twice the delay plus 200.
    pub stall_ms: u32,
    /// How long an outage lasts. In one, datagrams are lost and TCP stalls.
    pub outage_ms: u32,
    /// An outage ends each period of this length. The default is a single outage, which starts at once.
    pub outage_every_ms: u32,
    /// The share of messages lost, from 0 to 1. On a TCP link, a loss stalls that message and all behind it.
    pub loss: f64,
    /// The share of datagrams, from 0 to 1, that are held back for others to overtake.
    pub reorder: f64,
    /// The same seed and the same messages give the same fates.
    pub seed: u64,
}

unsafe impl Zeroable for tickwire_link_conditions {}

/// The conditions that a caller gave, where NULL is a perfect link.
pub(super) unsafe fn link_conditions(given: *const tickwire_link_conditions) -> Result<LinkConditions> {
    if given.is_null() {
        return Ok(LinkConditions::default());
    }
    let given = unsafe { read_sized(given, "conditions") }?;
    let millis = |ms: u32| Duration::from_millis(ms.into());
    Ok(LinkConditions {
        delay: millis(given.delay_ms),
        jitter: millis(given.jitter_ms),
        stall: millis(given.stall_ms),
        outage: millis(given.outage_ms),
        outage_every: millis(given.outage_every_ms),
        loss: given.loss,
        reorder: given.reorder,
        seed: given.seed,
    })
}

pub(super) fn log_level(level: u32) -> Result<LogLevel> {
    LogLevel::ALL.get(level as usize).copied().ok_or_else(|| Error::argument(format!("{level} is not a tickwire_log")))
}

pub(super) fn log_event(line: &LogLine) -> tickwire_event {
    let (state, name, text) = (line.level as u32, line.level.name().into(), line.text.as_str().into());
    tickwire_event { state, name, text, ..tickwire_event::new(tickwire_event_kind::TICKWIRE_EVENT_LOG) }
}
