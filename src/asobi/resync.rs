//! Asking for keyframes, within the server's budget.

use std::collections::VecDeque;
use std::time::Duration;

use crate::world::ZoneId;

/// The server serves 2 in 10 s and drops the rest in silence. The margin covers uneven delay on the way.
const WINDOW: Duration = Duration::from_millis(10_500);
/// A zone's first delta can overtake the keyframe that is already on its way.
const GRACE: Duration = Duration::from_millis(50);
/// The server has a global budget too, so a request within ours can still be dropped.
const RETRY_AFTER: Duration = Duration::from_secs(2);
/// A zone that was left while empty never answers, and never says so.
const MAX_TRIES: u8 = 5;

struct Wanted {
    zone: (i32, i32),
    due: Duration,
    tries: u8,
}

#[derive(Default)]
pub(super) struct Resyncs {
    /// The longest-waiting first.
    wanted: VecDeque<Wanted>,
    /// When each of the two places in the budget is next free, the sooner first.
    free_at: [Duration; 2],
}

impl Resyncs {
    pub fn want(&mut self, now: Duration, zone: ZoneId) {
        let ZoneId::Grid(x, y) = zone else { return };
        let room = self.wanted.len() < crate::world::MAX_ZONES;
        match self.wanted.iter_mut().find(|wanted| wanted.zone == (x, y)) {
            Some(wanted) => wanted.tries = 0,
            None if room => self.wanted.push_back(Wanted { zone: (x, y), due: now + GRACE, tries: 0 }),
            None => {}
        }
    }

    /// The zone sent a keyframe or was left.
    pub fn settle(&mut self, zone: ZoneId) {
        self.wanted.retain(|wanted| ZoneId::Grid(wanted.zone.0, wanted.zone.1) != zone);
    }

    /// Forgets the zones but not the budget, which is the player's.
    pub fn clear(&mut self) {
        self.wanted.clear();
    }

    pub fn deadline(&self) -> Option<Duration> {
        Some(self.wanted.iter().map(|wanted| wanted.due).min()?.max(self.free_at[0]))
    }

    /// The zone to ask for now, if any.
    pub fn poll(&mut self, now: Duration) -> Option<(i32, i32)> {
        let next = self.wanted.iter().position(|wanted| wanted.due.max(self.free_at[0]) <= now)?;
        let Wanted { zone, tries, .. } = self.wanted.remove(next)?;
        self.free_at = [self.free_at[1], now + WINDOW];
        if tries + 1 < MAX_TRIES {
            self.wanted.push_back(Wanted { zone, due: now + RETRY_AFTER, tries: tries + 1 });
        }
        Some(zone)
    }
}
