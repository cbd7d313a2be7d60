//! Token buckets.

use std::time::Duration;

use super::RateLimit;

/// A token bucket, kept as the time at which it will be full again.
#[derive(Clone, Copy, Default)]
pub(super) struct Bucket {
    full_at: Duration,
}

impl Bucket {
    /// Spends `amount` of a budget of `per_sec`, where zero is no limit.
    pub fn spend(&mut self, amount: usize, per_sec: u32, now: Duration) {
        self.full_at = self.full_at.max(now) + cost(amount, per_sec);
    }

    /// When no more than `debt` of refilling is owed.
    pub fn within_at(self, debt: Duration) -> Duration {
        self.full_at.saturating_sub(debt)
    }
}

/// The time that it takes to earn `amount`.
pub(super) fn cost(amount: usize, per_sec: u32) -> Duration {
    Duration::from_nanos((amount as u64 * 1_000_000_000).checked_div(per_sec.into()).unwrap_or(0))
}

/// The two buckets of a [`RateLimit`].
#[derive(Clone, Copy, Default)]
pub(super) struct Budget {
    publishes: Bucket,
    bytes: Bucket,
}

impl Budget {
    /// When a message of this size fits. One that is larger than the bucket needs it full, and leaves a debt.
    pub fn allows_at(self, limit: RateLimit, bytes: usize) -> Duration {
        let room = |amount, per_sec| Duration::from_secs(1).saturating_sub(cost(amount, per_sec));
        let publishes = self.publishes.within_at(room(1, limit.max_publishes_per_sec));
        publishes.max(self.bytes.within_at(room(bytes, limit.max_bytes_per_sec)))
    }

    pub fn spend(&mut self, limit: RateLimit, bytes: usize, now: Duration) {
        self.publishes.spend(1, limit.max_publishes_per_sec, now);
        self.bytes.spend(bytes, limit.max_bytes_per_sec, now);
    }

    pub fn try_spend(&mut self, limit: RateLimit, bytes: usize, now: Duration) -> bool {
        let allowed = self.allows_at(limit, bytes) <= now;
        if allowed {
            self.spend(limit, bytes, now);
        }
        allowed
    }
}
