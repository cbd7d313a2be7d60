//! Which fields are smoothed, and how.

use std::time::Duration;

use crate::{Error, Result};

/// The most fields that can be smoothed.
pub const MAX_SMOOTHED_FIELDS: usize = 8;

/// One field to smooth.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SmoothedField {
    /// Its name.
    pub name: String,
    /// The field that holds its change per second, for extrapolating. Where an entity lacks it, its last two values do.
    pub velocity: String,
    /// For an angle, a whole turn, such as 360: it then goes the short way round. Otherwise 0.
    pub turn: f64,
}

impl SmoothedField {
    /// A field that is not an angle.
    pub fn linear(name: &str, velocity: &str) -> Self {
        Self { name: name.to_owned(), velocity: velocity.to_owned(), turn: 0.0 }
    }

    /// The change from one value to another.
    #[inline]
    pub(super) fn change(&self, from: f64, to: f64) -> f64 {
        if self.turn == 0.0 { to - from } else { (to - from + self.turn / 2.0).rem_euclid(self.turn) - self.turn / 2.0 }
    }
}

/// How entities are drawn.
#[derive(Clone, Debug, PartialEq)]
pub struct MotionSettings {
    /// The fields, in the order of their columns. By default x and y, with the velocities vx and vy.
    pub fields: Vec<SmoothedField>,
    /// Whether other entities are interpolated. If not, the columns hold their newest values. On by default.
    pub interpolate: bool,
    /// Whether the player's own entity is predicted. Off by default.
    pub predict: bool,
    /// The least that drawing trails arrivals by. Zero by default.
    pub min_delay: Duration,
    /// The most. 500 ms by default.
    pub max_delay: Duration,
    /// How far past its last value a moving entity is carried. 150 ms by default.
    pub max_extrapolation: Duration,
    /// The time in which a correction fades to about a third. 100 ms by default.
    pub fade: Duration,
    /// A longer move in one broadcast, across the fields that are not angles, is a jump. None is by default.
    pub teleport_distance: f64,
}

impl Default for MotionSettings {
    fn default() -> Self {
        Self {
            fields: vec![SmoothedField::linear("x", "vx"), SmoothedField::linear("y", "vy")],
            interpolate: true,
            predict: false,
            min_delay: Duration::ZERO,
            max_delay: Duration::from_millis(500),
            max_extrapolation: Duration::from_millis(150),
            fade: Duration::from_millis(100),
            teleport_distance: f64::INFINITY,
        }
    }
}

impl MotionSettings {
    /// Names the first setting that is out of range.
    pub fn check(&self) -> Result<()> {
        let is_repeated =
            |(at, field): (usize, &SmoothedField)| self.fields[..at].iter().any(|other| other.name == field.name);
        let fault = if !(1..=MAX_SMOOTHED_FIELDS).contains(&self.fields.len()) {
            "motion takes from 1 to 8 fields"
        } else if self.fields.iter().any(|field| field.name.is_empty())
            || self.fields.iter().enumerate().any(is_repeated)
        {
            "each smoothed field needs a name of its own"
        } else if self.fields.iter().any(|field| !(0.0..f64::INFINITY).contains(&field.turn)) {
            "a smoothed field's turn must be 0 or a positive number"
        } else if self.min_delay > self.max_delay {
            "min_delay is more than max_delay"
        } else if self.teleport_distance.is_nan() || self.teleport_distance <= 0.0 {
            "teleport_distance must be a positive number"
        } else {
            return Ok(());
        };
        Err(Error::argument(fault))
    }

    /// Whether these changes, one for each field, are too long to glide over.
    #[inline]
    pub(super) fn is_teleport(&self, changes: impl Iterator<Item = f64>) -> bool {
        let linear = changes.zip(&self.fields).filter(|(change, field)| field.turn == 0.0 && !change.is_nan());
        self.teleport_distance.is_finite()
            && linear.map(|(change, _)| change * change).sum::<f64>() > self.teleport_distance * self.teleport_distance
    }

    /// What is left of a correction after this many seconds.
    pub(super) fn unfaded(&self, seconds: f64) -> f64 {
        if self.fade.is_zero() { 0.0 } else { (-seconds / self.fade.as_secs_f64()).exp() }
    }
}
