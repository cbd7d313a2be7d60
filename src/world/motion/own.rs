//! The player's own entity as it is drawn: predicted steps glide, and corrections fade.

use super::{MAX_SMOOTHED_FIELDS, MotionSettings};
use crate::world::EntityId;

/// A longer time between two steps is a pause, which says nothing of their pace.
const MAX_GLIDE: f64 = 0.1;

type Values = [f64; MAX_SMOOTHED_FIELDS];

/// What is drawn is `predicted`, plus what is left of `lag` and of `error`. Times are seconds.
pub(super) struct Own {
    pub entity: EntityId,
    predicted: Values,
    /// The way back from the last step, which is walked in the time that the next is likely to take to come.
    lag: Values,
    stepped_at: f64,
    glide: f64,
    error: Values,
    corrected_at: f64,
}

impl Own {
    pub fn new(entity: EntityId, now: f64, predicted: Values) -> Self {
        let (lag, error) = Default::default();
        Self { entity, predicted, lag, stepped_at: now, glide: 0.0, error, corrected_at: now }
    }

    fn lag_left(&self, now: f64) -> f64 {
        if self.glide > 0.0 { (1.0 - (now - self.stepped_at) / self.glide).max(0.0) } else { 0.0 }
    }

    /// Takes a new prediction. Returns the way back to the old one, or none for a teleport, which drops all smoothing.
    fn move_to(&mut self, values: Values, settings: &MotionSettings) -> Values {
        let old = std::mem::replace(&mut self.predicted, values);
        let back: Values =
            std::array::from_fn(|at| settings.fields.get(at).map_or(0.0, |field| field.change(values[at], old[at])));
        if settings.is_teleport(back.iter().copied()) {
            (self.lag, self.error) = Default::default();
            return Values::default();
        }
        back
    }

    pub fn step(&mut self, now: f64, values: Values, settings: &MotionSettings) {
        let (back, left) = (self.move_to(values, settings), self.lag_left(now));
        self.lag = std::array::from_fn(|at| self.lag[at] * left + back[at]);
        let gap = now - std::mem::replace(&mut self.stepped_at, now);
        if gap > 0.0 && gap <= MAX_GLIDE * 1.25 {
            self.glide = gap.min(MAX_GLIDE);
        }
    }

    pub fn correct(&mut self, now: f64, values: Values, settings: &MotionSettings) {
        let (back, left) = (self.move_to(values, settings), settings.unfaded(now - self.corrected_at));
        self.error = std::array::from_fn(|at| self.error[at] * left + back[at]);
        self.corrected_at = now;
    }

    pub fn drawn(&self, now: f64, settings: &MotionSettings) -> Values {
        let (lag_left, error_left) = (self.lag_left(now), settings.unfaded(now - self.corrected_at));
        std::array::from_fn(|at| self.predicted[at] + self.lag[at] * lag_left + self.error[at] * error_left)
    }
}
