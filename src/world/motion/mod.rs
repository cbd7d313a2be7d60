//! Smooth motion: the history of chosen fields as frames and poses arrive, and its sampling for a frame of the game.

mod clock;
mod drawn;
mod own;
mod sample;
mod settings;
mod track;

use std::time::Duration;

pub(crate) use clock::TickClock;
pub use drawn::Drawn;
pub use settings::{MAX_SMOOTHED_FIELDS, MotionSettings, SmoothedField};
use track::Point;
pub(super) use track::Track;

use super::{FieldId, Frame, FrameKind, MAX_POSE_FIELDS, Names, Op, PoseRecord, World, ZoneId};

/// A pose from further ahead of the clock than this many seconds is forged.
const MAX_POSE_LEAD: f64 = 1.0;

#[derive(Default)]
pub(super) struct Motion {
    pub clock: TickClock,
    settings: Option<MotionSettings>,
    /// The numbers of each smoothed field and of its velocity, once ticks have used them.
    ids: [(Option<FieldId>, Option<FieldId>); MAX_SMOOTHED_FIELDS],
    /// Entities that the newest tick changed. With several, silence more likely means delay than rest.
    changed_in_newest: usize,
    /// When entities were last sampled, in seconds.
    sampled_at: f64,
}

impl Motion {
    pub fn resolve_names(&mut self, names: &Names) {
        let fields = self.settings.as_ref().map_or(&[][..], |settings| &settings.fields);
        self.ids = std::array::from_fn(|at| {
            fields.get(at).map_or((None, None), |f| (names.id(&f.name), names.id(&f.velocity)))
        });
    }

    /// The tick that no render tick will be behind.
    fn horizon(&self, settings: &MotionSettings) -> f64 {
        let kept =
            self.clock.period().map_or(f64::INFINITY, |period| (settings.max_delay.as_secs_f64() + 0.5) / period);
        (self.clock.newest as f64 - kept).max(self.clock.rendered().unwrap_or(0.0))
    }

    fn index_of(&self, name: FieldId) -> Option<usize> {
        self.ids.iter().position(|&(id, _)| id == Some(name))
    }
}

impl World {
    /// Turns smoothing on, changes it, or turns it off. The settings must have been checked.
    pub fn set_motion(&mut self, settings: Option<MotionSettings>) {
        let names = |settings: &MotionSettings| (settings.interpolate, settings.fields.clone());
        if self.motion.settings.as_ref().map(names) != settings.as_ref().map(names) {
            self.registry.identities.iter_mut().for_each(|identity| identity.tracks = Vec::new());
        }
        if self.motion.settings.is_none() {
            self.motion.clock.rank_lateness();
        }
        self.motion.settings = settings;
        self.motion.resolve_names(&self.names);
    }

    pub(crate) fn clock(&self) -> &TickClock {
        &self.motion.clock
    }

    /// Starts the clock over, for another world or match.
    pub(super) fn reset_clock(&mut self) {
        self.motion.clock = TickClock::default();
        self.registry.identities.iter_mut().flat_map(|identity| &mut identity.tracks).for_each(Track::forget_times);
    }

    /// A match keeps the time only while there is no world.
    fn keeps_time(&self, zone: ZoneId) -> bool {
        zone != ZoneId::Match || self.zones.len() == 1
    }

    /// Notes a zone's news of a tick, if it is the first.
    fn note_news(&mut self, now: f64, zone: u32, tick: u64) {
        let news = &mut self.zones[zone as usize].news;
        if tick > *news {
            *news = tick;
            self.motion.clock.handle_news(now, tick, self.motion.settings.is_some());
        }
    }

    /// Records a frame that has just been merged.
    pub(super) fn track_frame(&mut self, now: Duration, zone: u32, frame: &Frame) {
        let is_timed = frame.tick > 0 && self.keeps_time(frame.zone);
        if is_timed {
            if frame.tick > self.motion.clock.newest {
                self.motion.changed_in_newest = 0;
            }
            self.motion.changed_in_newest += frame.records().len();
            self.motion.clock.handle_tick(now.as_secs_f64(), frame.tick);
            self.note_news(now.as_secs_f64(), zone, frame.tick);
        }
        let Self { motion, registry, zones, .. } = self;
        let Some(settings) = motion.settings.as_ref().filter(|settings| settings.interpolate) else { return };
        let (step, horizon) = (motion.clock.step(), motion.horizon(settings));
        let mut previous = None;
        for record in frame.records().iter().filter(|record| record.op != Op::Remove) {
            let Some(key) = zones[zone as usize].resolve_record(zone, frame, record, registry, &mut previous) else {
                continue;
            };
            let identity = registry.identity_mut(key);
            // The zone that an entity has left can still list it, as it was, in a keyframe.
            if matches!(frame.kind, FrameKind::Keyframe(_)) && identity.holdings.len() > 1 {
                continue;
            }
            identity.tracks.resize_with(settings.fields.len(), Track::default);
            let mut given = 0_u8;
            for cell in frame.cells(record) {
                let Some(index) = motion.index_of(cell.name) else { continue };
                let track = &mut identity.tracks[index];
                given |= 1 << index;
                match cell.plain().as_f64().filter(|value| value.is_finite()) {
                    None => track.clear(),
                    Some(value) if is_timed && track.last().is_some() => {
                        track.push(Point { tick: frame.tick as f64, value }, step, record.op == Op::Add, horizon);
                    }
                    Some(value) if track.last().is_none_or(|last| last.value != value) => {
                        let newest = track.last().map_or(0.0, |last| last.tick.max(motion.clock.newest as f64));
                        let tick = if is_timed { frame.tick as f64 } else { newest };
                        track.push(Point { tick, value }, step, false, horizon);
                    }
                    Some(_) => {}
                }
            }
            let lost =
                identity.tracks.iter_mut().enumerate().filter(|(at, _)| record.op == Op::Add && given >> at & 1 == 0);
            lost.for_each(|(_, track)| track.clear());
        }
    }

    /// Records poses that are ahead of their zone's WebSocket.
    pub(super) fn track_poses<'a>(
        &mut self,
        now: Duration,
        zone: u32,
        tick: u32,
        records: impl Iterator<Item = PoseRecord<'a>>,
    ) {
        let (now, clock) = (now.as_secs_f64(), &self.motion.clock);
        let Some((arriving, period)) = clock.arriving(now).zip(clock.period()) else { return };
        if f64::from(tick) > arriving + MAX_POSE_LEAD / period {
            return;
        }
        self.note_news(now, zone, tick.into());
        let Self { motion, registry, zones, poses, .. } = self;
        let Some(settings) = motion.settings.as_ref().filter(|settings| settings.interpolate) else { return };
        let (zone, horizon) = (&zones[zone as usize], motion.horizon(settings));
        let smoothed: [_; MAX_POSE_FIELDS] = std::array::from_fn(|index| motion.index_of(poses.name(index)?));
        for record in records {
            let Some(key) = zone.slots.resolve(record.slot) else { continue };
            let tracks = &mut registry.identity_mut(key).tracks;
            for (index, value) in record.fields() {
                if let Some(track) = smoothed[index].and_then(|at| tracks.get_mut(at))
                    && let Some(value) = track.last().and_then(|last| poses.decode(index, value, last.value))
                {
                    track.push_pose(Point { tick: tick.into(), value }, horizon);
                }
            }
        }
    }
}
