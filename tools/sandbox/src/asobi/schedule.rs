//! Keeping time: a queue of things that fall due, and a rate limit.

use std::collections::{BTreeMap, VecDeque};
use std::time::Duration;

/// Items in the order they fall due; ties keep the order in which they were added.
pub(super) struct Schedule<T> {
    items: BTreeMap<(Duration, u64), T>,
    added: u64,
}

impl<T> Default for Schedule<T> {
    fn default() -> Self {
        Self { items: BTreeMap::new(), added: 0 }
    }
}

impl<T> Schedule<T> {
    pub fn add(&mut self, due: Duration, item: T) {
        self.added += 1;
        self.items.insert((due, self.added), item);
    }

    pub fn next_due(&self) -> Option<Duration> {
        self.items.first_key_value().map(|(key, _)| key.0)
    }

    pub fn pop_due(&mut self, now: Duration) -> Option<T> {
        let first = self.items.first_entry()?;
        (first.key().0 <= now).then(|| first.remove())
    }

    pub fn retain(&mut self, mut keep: impl FnMut(&T) -> bool) {
        self.items.retain(|_, item| keep(item));
    }
}

/// A sliding-window rate limit.
#[derive(Default)]
pub(super) struct Window(VecDeque<Duration>);

impl Window {
    /// Counts one use, unless there have been `limit` in the last `seconds`.
    pub fn allow(&mut self, now: Duration, limit: usize, seconds: u64) -> bool {
        while self.0.front().is_some_and(|&at| (now - at).as_secs() >= seconds) {
            self.0.pop_front();
        }
        let allowed = self.0.len() < limit;
        if allowed {
            self.0.push_back(now);
        }
        allowed
    }
}
