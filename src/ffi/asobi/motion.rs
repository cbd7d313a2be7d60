//! The clock, smoothing and prediction.

use std::time::Duration;

use super::entities::by_handle;
use super::{AsobiState, tickwire_asobi};
use crate::asobi::Clock;
use crate::ffi::guard::guard;
use crate::ffi::out::{Zeroable, out};
use crate::ffi::sized::{assign, read_sized};
use crate::ffi::text::{array, null, tickwire_text};
use crate::world::{MotionSettings, SmoothedField};
use crate::{Error, Result};

/// One field to smooth.
#[repr(C)]
pub struct tickwire_smoothed_field {
    /// Its name.
    pub name: tickwire_text,
    /// The field that holds its change per second, for extrapolating, or nothing.
    pub velocity: tickwire_text,
    /// For an angle, a whole turn, such as 360: it then goes the short way round. Otherwise 0.
    pub turn: f64,
}

/// How entities are drawn. Zero it, then set `size`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickwire_motion_config {
    /// `sizeof(tickwire_motion_config)`.
    pub size: u32,
    /// Predicts the player's own entity: see `TICKWIRE_EVENT_RECONCILE`.
    pub predict: bool,
    /// Leaves other entities at their newest values.
    pub no_interpolation: bool,
    /// The fields, in the order of their columns. The default is x and y, with the velocities vx and vy.
    pub fields: *const tickwire_smoothed_field,
    /// How many: 8 at most.
    pub field_count: usize,
    /// The least that drawing trails arrivals by. The default is none.
    pub min_delay_ms: u32,
    /// The most. The default is 500.
    pub max_delay_ms: u32,
    /// How far past its last value a moving entity is carried. The default is 150, and a negative number is not at all.
    pub max_extrapolation_ms: i32,
    /// The time in which a correction fades to about a third. The default is 100, and a negative number is at once.
    pub fade_ms: i32,
    /// A longer move in one broadcast, across the fields that are not angles, is a jump. By default none is.
    pub teleport_distance: f64,
}

unsafe impl Zeroable for tickwire_motion_config {}

impl tickwire_motion_config {
    unsafe fn convert(&self) -> Result<MotionSettings> {
        let mut settings =
            MotionSettings { interpolate: !self.no_interpolation, predict: self.predict, ..Default::default() };
        let field = |field: &tickwire_smoothed_field| unsafe {
            let (name, velocity) =
                (field.name.str("a smoothed field's name")?, field.velocity.str("a velocity's name")?);
            Ok(SmoothedField { turn: field.turn, ..SmoothedField::linear(name, velocity) })
        };
        let fields = unsafe { array(self.fields, self.field_count, "config.fields") }?.iter().map(field);
        if self.field_count > 0 {
            settings.fields = fields.collect::<Result<_>>()?;
        }
        if self.teleport_distance != 0.0 {
            settings.teleport_distance = self.teleport_distance;
        }
        assign(&mut settings.min_delay, self.min_delay_ms, Duration::from_millis);
        assign(&mut settings.max_delay, self.max_delay_ms, Duration::from_millis);
        assign(&mut settings.max_extrapolation, self.max_extrapolation_ms, Duration::from_millis);
        assign(&mut settings.fade, self.fade_ms, Duration::from_millis);
        Ok(settings)
    }
}

/// Turns smoothing and prediction on or changes them, from the next poll. A NULL `config` turns them off.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_set_motion(
    client: *mut tickwire_asobi,
    config: *const tickwire_motion_config,
) -> i32 {
    let convert = || unsafe { read_sized(config, "config")?.convert() };
    unsafe { guard(client, |state| state.client.set_motion((!config.is_null()).then(convert).transpose()?)) }
}

/// Where to draw every entity, lent until the next poll.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct tickwire_smoothed {
    /// Each entity's handle, in the order of all columns.
    pub handles: *const u32,
    /// Field `f` of entity `e` is `values[f * entity_count + e]`, and NaN where the entity has no such number.
    pub values: *const f64,
    /// How many entities.
    pub entity_count: usize,
    /// How many fields.
    pub field_count: usize,
}

unsafe impl Zeroable for tickwire_smoothed {}
unsafe impl Zeroable for Clock {}

fn field_count(state: &AsobiState) -> Result<usize> {
    let count = Some(state.client.batch().drawn.field_count()).filter(|&count| count > 0);
    count.ok_or(Error::state("motion is off, as of the last poll: call set_motion, then poll"))
}

/// Lends every entity's smoothed fields, at the last poll's time.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_smoothed(client: *mut tickwire_asobi, smoothed: *mut tickwire_smoothed) -> i32 {
    let smoothed = unsafe { out(smoothed, "smoothed") };
    let lend = |state: &mut AsobiState| {
        let (smoothed, batch) = (smoothed?, state.client.batch());
        let (handles, values) = (batch.view.handles(), batch.drawn.values().as_ptr());
        *smoothed = tickwire_smoothed {
            handles: handles.as_ptr().cast(),
            values,
            entity_count: handles.len(),
            field_count: field_count(state)?,
        };
        Ok(())
    };
    unsafe { guard(client, lend) }
}

/// Writes one entity's smoothed fields to `values`, which has room for `value_count`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_smoothed_entity(
    client: *mut tickwire_asobi,
    handle: u32,
    values: *mut f64,
    value_count: usize,
) -> i32 {
    let write = |state: &mut AsobiState| {
        let (batch, needed) = (state.client.batch(), field_count(state)?);
        if values.is_null() {
            return Err(null("values"));
        }
        if value_count < needed {
            return Err(Error::argument(format!("value_count is {value_count}, and {needed} fields are smoothed")));
        }
        let drawn = batch.drawn.entity(by_handle(&batch.view, handle)?);
        drawn.enumerate().for_each(|(at, value)| unsafe { values.add(at).write(value) });
        Ok(())
    };
    unsafe { guard(client, write) }
}

/// Takes your prediction of the player's own entity, one number for each smoothed field, and draws the entity there.
/// Call it after each step of your own, and with `corrected` after replaying a `TICKWIRE_EVENT_RECONCILE`: steps glide,
/// and corrections fade. The lent smoothed values change at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_set_predicted(
    client: *mut tickwire_asobi,
    values: *const f64,
    value_count: usize,
    corrected: bool,
) -> i32 {
    unsafe { guard(client, |state| state.client.set_predicted(array(values, value_count, "values")?, corrected)) }
}

/// Fills in the time as of the last poll.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tickwire_asobi_get_clock(client: *mut tickwire_asobi, clock: *mut Clock) -> i32 {
    let clock = unsafe { out(clock, "clock") };
    unsafe { guard(client, |state| clock.map(|clock| *clock = state.client.batch().clock)) }
}
