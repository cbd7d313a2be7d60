//! Every entity's smoothed fields at the render tick.

use std::time::Duration;

use super::track::{Point, Span, Track};
use super::{Drawn, MAX_SMOOTHED_FIELDS, MotionSettings};
use crate::world::{View, World};

/// An extrapolation that no news confirms is held this long past its limit, and then undone over [`RETURN`].
const HOLD: f64 = 0.25;
const RETURN: f64 = 0.2;
/// As in the view, a pose counts for 5 s.
const POSE_LIFETIME: f64 = 5.0;
/// A smaller offset is dropped, so that an entity at rest comes to its exact value.
const NEGLIGIBLE: f64 = 1e-6;

type Values = [f64; MAX_SMOOTHED_FIELDS];

/// What is the same for every entity in one sampling.
struct Sampler<'a> {
    settings: &'a MotionSettings,
    period: f64,
    step: f64,
    newest: f64,
    is_busy: bool,
}

/// What is particular to one entity.
struct Subject<V> {
    /// Its zone's last WebSocket tick, unless it is between zones.
    mark: Option<f64>,
    /// A field's velocity, by its index.
    velocity: V,
}

impl Sampler<'_> {
    /// Writes an entity's values at a tick. Returns a bit for each that is past its last point.
    #[inline]
    fn evaluate(
        &self,
        tracks: &[Track],
        subject: &Subject<impl Fn(usize) -> Option<f64>>,
        tick: f64,
        values: &mut Values,
    ) -> u8 {
        let (fields, expired) = (&self.settings.fields, tick - POSE_LIFETIME / self.period);
        let locate = |track: &Track| track.locate(tick, subject.mark.unwrap_or(0.0), self.step, expired);
        let jumps = self.settings.is_teleport(tracks.iter().map(|track| match locate(track) {
            Span::Between(from, to, _) => to - from,
            Span::Beyond(Some(before), last) => last.value - before.value,
            _ => 0.0,
        }));
        let mut guessed = 0;
        for (index, (track, field)) in tracks.iter().zip(fields).enumerate() {
            values[index] = match locate(track) {
                Span::Empty => f64::NAN,
                Span::Still(value) => value,
                Span::Between(from, ..) if jumps => from,
                Span::Between(from, to, part) => from + field.change(from, to) * part,
                Span::Beyond(before, last) => {
                    guessed |= 1 << index;
                    // A later tick without this field shows that it has stopped.
                    let has_stopped = subject.mark.is_some() && last.tick < self.newest;
                    let moving = before.filter(|_| !jumps && !has_stopped);
                    last.value + moving.map_or(0.0, |before| self.extrapolate(index, before, last, subject, tick))
                }
            };
        }
        guessed
    }

    fn extrapolate(
        &self,
        index: usize,
        before: Point,
        last: Point,
        subject: &Subject<impl Fn(usize) -> Option<f64>>,
        tick: f64,
    ) -> f64 {
        let change = self.settings.fields[index].change(before.value, last.value);
        // A lone mover's stop is silent, so with no velocity to say otherwise, silence is a stop.
        let observed = self.is_busy.then(|| change / ((last.tick - before.tick) * self.period));
        let (past, limit) = ((tick - last.tick) * self.period, self.settings.max_extrapolation.as_secs_f64());
        let kept = ((limit + HOLD + RETURN - past) / RETURN).clamp(0.0, 1.0);
        (subject.velocity)(index).or(observed).unwrap_or(0.0) * past.min(limit) * kept
    }

    /// An entity's values at `tick`, kept continuous with what was drawn at `previous` where news has corrected it.
    #[inline]
    fn draw(
        &self,
        tracks: &mut [Track],
        subject: &Subject<impl Fn(usize) -> Option<f64>>,
        (previous, tick): (f64, f64),
        unfaded: f64,
        values: &mut Values,
    ) {
        if tracks.iter().any(|track| track.guess.is_some()) {
            self.evaluate(tracks, subject, previous, values);
            for ((track, field), value) in tracks.iter().zip(&self.settings.fields).zip(&mut *values) {
                *value =
                    track.guess.map(|guess| field.change(*value, guess)).filter(|error| !error.is_nan()).unwrap_or(0.0);
            }
            let jumps = self.settings.is_teleport(values.iter().copied());
            for (track, error) in tracks.iter_mut().zip(&*values) {
                track.offset = if jumps { 0.0 } else { track.offset + error };
            }
        }
        let guessed = self.evaluate(tracks, subject, tick, values);
        for (index, (track, value)) in tracks.iter_mut().zip(values).enumerate() {
            track.guess = (guessed >> index & 1 == 1).then_some(*value);
            track.offset = if track.offset.abs() < NEGLIGIBLE { 0.0 } else { track.offset * unfaded };
            *value += track.offset;
        }
    }
}

impl World {
    /// Fills in what to draw now. Call it after [`publish`](Self::publish), with the same view.
    pub fn sample(&mut self, now: Duration, view: &View, drawn: &mut Drawn) {
        let Self { motion, registry, zones, poses, .. } = self;
        let now = now.as_secs_f64();
        drawn.begin(now, motion.settings.as_ref(), view.handles().len());
        let Some(settings) = &motion.settings else { return };
        let delay =
            motion.clock.wanted_delay().clamp(settings.min_delay.as_secs_f64(), settings.max_delay.as_secs_f64());
        let (previous, tick) = (motion.clock.rendered(), motion.clock.render(now, delay));
        let unfaded = settings.unfaded(now - std::mem::replace(&mut motion.sampled_at, now));
        let Some((tick, period)) = tick.zip(motion.clock.period()).filter(|_| settings.interpolate) else {
            return drawn.copy_from(view);
        };
        let (step, newest, is_busy) = (motion.clock.step(), motion.clock.newest as f64, motion.changed_in_newest > 1);
        let (sampler, mut values) = (Sampler { settings, period, step, newest, is_busy }, Values::default());
        for identity in registry.identities.iter_mut() {
            let (Some(row), Some(shown)) = (identity.row, identity.shown) else { continue };
            let fields = registry.store.get(registry.holdings[shown as usize].block);
            let mark = registry.standings[shown as usize].zone().map(|zone| zones[zone as usize].mark);
            let number = |name| poses.number(&registry.poses, shown, fields, name?);
            if identity.tracks.is_empty() {
                // It has not changed since smoothing was turned on.
                identity.tracks.resize_with(settings.fields.len(), Track::default);
            }
            for (track, (name, _)) in
                identity.tracks.iter_mut().zip(motion.ids).filter(|(track, _)| track.last().is_none())
            {
                number(name).into_iter().for_each(|value| track.push(Point { tick: 0.0, value }, step, false, 0.0));
            }
            let subject =
                Subject { mark: mark.map(|mark| mark as f64), velocity: |index: usize| number(motion.ids[index].1) };
            sampler.draw(&mut identity.tracks, &subject, (previous.unwrap_or(tick), tick), unfaded, &mut values);
            drawn.set(view.rows[row as usize].index as usize, &values);
        }
    }
}
