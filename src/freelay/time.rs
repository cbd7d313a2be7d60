//! The time, as the caller gives it and as the protocol needs it.

use std::time::Duration;

/// The present, by both of the caller's clocks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Now {
    /// The time since some fixed moment. It never steps.
    pub elapsed: Duration,
    /// The system clock, in milliseconds since 1970.
    pub unix_ms: u64,
}

/// Follows the system clock forward but never back, since peers drop what is older than the last thing they accepted.
#[derive(Clone, Copy, Default)]
pub(super) struct Clock {
    pub elapsed: Duration,
    epoch_ms: i64,
}

impl Clock {
    pub fn advance(&mut self, now: Now) {
        self.elapsed = self.elapsed.max(now.elapsed);
        self.epoch_ms = self.epoch_ms.max(now.unix_ms as i64 - self.elapsed_ms());
    }

    pub fn elapsed_ms(self) -> i64 {
        self.elapsed.as_millis() as i64
    }

    pub fn unix_ms(self) -> i64 {
        self.epoch_ms + self.elapsed_ms()
    }
}

/// A time no later than the earliest of many deadlines. When it rings, its owner checks them all and sets it anew.
#[derive(Default)]
pub(super) struct Alarm(Option<Duration>);

impl Alarm {
    pub fn ring_by(&mut self, deadline: Duration) {
        self.0 = Some(self.0.map_or(deadline, |set| set.min(deadline)));
    }

    pub fn time(&self) -> Option<Duration> {
        self.0
    }

    /// Whether the alarm is due, which also clears it.
    pub fn rings(&mut self, now: Duration) -> bool {
        self.0.take_if(|set| *set <= now).is_some()
    }

    /// Whether `deadline` has come. If not, the alarm rings by then.
    pub fn is_due(&mut self, deadline: Duration, now: Duration) -> bool {
        if now < deadline {
            self.ring_by(deadline);
        }
        now >= deadline
    }
}
