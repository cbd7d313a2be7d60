//! The smoothed columns that a game draws from.

use super::own::Own;
use super::{MAX_SMOOTHED_FIELDS, MotionSettings};
use crate::world::{Entity, View};
use crate::{Error, Result};

/// Where to draw each entity, as of the last poll. It is empty until motion is turned on.
#[derive(Default)]
pub struct Drawn {
    settings: Option<MotionSettings>,
    /// One column after another, each in the order of the view's.
    values: Vec<f64>,
    count: usize,
    /// The poll's time, in seconds.
    now: f64,
    own: Option<Own>,
}

impl Drawn {
    pub(crate) fn is_on(&self) -> bool {
        self.settings.is_some()
    }

    /// How many fields are smoothed.
    pub fn field_count(&self) -> usize {
        self.settings.as_ref().map_or(0, |settings| settings.fields.len())
    }

    /// Every column, one after another.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// One field of every entity, in the order of the view's columns. NaN is an entity with no such number.
    pub fn column(&self, name: &str) -> Option<&[f64]> {
        let index = self.settings.as_ref()?.fields.iter().position(|field| field.name == name)?;
        Some(&self.values[index * self.count..][..self.count])
    }

    /// One entity's fields, in the order of the settings.
    pub fn entity(&self, entity: Entity) -> impl Iterator<Item = f64> {
        self.values.iter().copied().skip(entity.index()).step_by(self.count.max(1))
    }

    pub(super) fn begin(&mut self, now: f64, settings: Option<&MotionSettings>, count: usize) {
        if self.settings.as_ref() != settings {
            let keeps_own = |(old, new): (&MotionSettings, &MotionSettings)| new.predict && old.fields == new.fields;
            self.own = self.own.take().filter(|_| self.settings.as_ref().zip(settings).is_some_and(keeps_own));
            self.settings = settings.cloned();
        }
        (self.now, self.count) = (now, count);
        self.values.resize(self.field_count() * count, f64::NAN);
    }

    #[inline]
    pub(super) fn set(&mut self, index: usize, values: &[f64; MAX_SMOOTHED_FIELDS]) {
        for (field, value) in values[..self.field_count()].iter().enumerate() {
            self.values[field * self.count + index] = *value;
        }
    }

    pub(super) fn copy_from(&mut self, view: &View) {
        let fields = self.settings.iter().flat_map(|settings| &settings.fields);
        for (column, field) in self.values.chunks_mut(self.count.max(1)).zip(fields) {
            column.copy_from_slice(view.column(&field.name));
        }
    }

    /// Draws the player's own entity where the game predicts it to be.
    pub(crate) fn show_own(&mut self, entity: Option<Entity>) {
        self.own = self.own.take().filter(|own| entity.is_some_and(|entity| entity.handle() == own.entity));
        if let (Some(own), Some(entity), Some(settings)) = (&self.own, entity, &self.settings) {
            let values = own.drawn(self.now, settings);
            self.set(entity.index(), &values);
        }
    }

    /// Takes the game's prediction of its own entity, after a step or, if `corrected`, after a replay.
    pub(crate) fn set_predicted(&mut self, entity: Option<Entity>, values: &[f64], corrected: bool) -> Result<()> {
        let settings = self.settings.as_ref().filter(|settings| settings.predict);
        let settings = settings.ok_or_else(|| Error::state("prediction is off, as of the last poll"))?;
        if values.len() != settings.fields.len() || values.iter().any(|value| !value.is_finite()) {
            return Err(Error::argument(format!(
                "a prediction is {} finite numbers, one for each smoothed field",
                settings.fields.len()
            )));
        }
        let entity = entity.ok_or_else(|| Error::state("no entity in view has the player's id"))?;
        let values = std::array::from_fn(|at| values.get(at).copied().unwrap_or(0.0));
        let own = self.own.get_or_insert_with(|| Own::new(entity.handle(), self.now, values));
        match corrected {
            true => own.correct(self.now, values, settings),
            false => own.step(self.now, values, settings),
        }
        self.show_own(Some(entity));
        Ok(())
    }
}
