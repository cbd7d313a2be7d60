//! The clock that a game reads, and the session's part in smoothing and prediction.

use std::time::Duration;

use super::session::Session;
use super::socket_requests::Purpose;
use super::{Batch, Event};
use crate::Result;
use crate::value::Value;
use crate::world::MotionSettings;

const ASK_TIME_EVERY: Duration = Duration::from_secs(30);

/// The time as of the last poll. What is not yet known is zero.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Clock {
    /// The WebSocket's round trip, in seconds.
    pub round_trip: f64,
    /// How much later than its best a tick arrives on average, in seconds.
    pub jitter: f64,
    /// The server's Unix time, in seconds. It is asked for while motion is on.
    pub server_time: f64,
    /// The world's ticks a second.
    pub tick_rate: f64,
    /// The tick that the server is at now.
    pub tick: f64,
    /// The tick that entities are drawn at while motion is on. Within a world it never goes back.
    pub render_tick: f64,
    /// How far the render tick trails the arrival of ticks, in seconds.
    pub delay: f64,
}

/// Keeps the difference between the server's clock and the session's.
#[derive(Default)]
pub(super) struct ServerTime {
    wanted: bool,
    pub ask_at: Option<Duration>,
    /// In seconds, with the round trip that it was measured in.
    offset: Option<(f64, Duration)>,
}

impl ServerTime {
    pub fn restart(&mut self, now: Option<Duration>) {
        self.ask_at = now.filter(|_| self.wanted);
    }

    pub fn poll_request(&mut self, now: Duration) -> Option<Purpose> {
        self.ask_at.take_if(|due| *due <= now)?;
        self.ask_at = Some(now + ASK_TIME_EVERY);
        Some(Purpose::ServerTime(now))
    }

    pub fn handle_reply(&mut self, now: Duration, asked: Duration, heartbeat: Value) {
        let (Some(unix_ms), round_trip) = (heartbeat.get("ts").as_f64(), now - asked) else { return };
        self.offset = match self.offset {
            // A reply that was held up says less than the last, unless the next is as slow.
            Some((offset, best)) if round_trip > best * 2 + Duration::from_millis(5) => Some((offset, round_trip / 2)),
            _ => Some((unix_ms / 1_000.0 - (now - round_trip / 2).as_secs_f64(), round_trip)),
        };
    }
}

impl Session {
    /// Turns smoothing and prediction on, changes them, or turns them off.
    pub fn set_motion(&mut self, now: Duration, settings: Option<MotionSettings>) -> Result<()> {
        let on = settings.is_some();
        self.show_motion(settings).map(|()| self.ask_time(now, on))
    }

    /// The part of motion that sends nothing, and so is the game's to choose in a replay too.
    pub(crate) fn show_motion(&mut self, settings: Option<MotionSettings>) -> Result<()> {
        settings.as_ref().map_or(Ok(()), MotionSettings::check)?;
        let predict = settings.as_ref().is_some_and(|settings| settings.predict);
        if std::mem::replace(&mut self.prediction.on, predict) != predict {
            self.prediction.reset();
            self.prediction.seed(&self.cx.world, &self.auth.tokens().player_id);
        }
        self.smooths = settings.is_some();
        self.cx.world.set_motion(settings);
        Ok(())
    }

    /// Starts or stops asking for the server's time.
    pub(super) fn ask_time(&mut self, now: Duration, wanted: bool) {
        self.cx.now = now;
        if std::mem::replace(&mut self.server_time.wanted, wanted) != wanted {
            self.server_time.restart(self.connection.open_link().map(|_| now));
        }
        self.progress();
    }

    /// Call it once the batch has its view and its tokens.
    #[inline]
    pub(super) fn poll_motion(&mut self, now: Duration, batch: &mut Batch) {
        if self.smooths || batch.drawn.is_on() {
            self.draw(now, batch);
        }
        let (clock, now, round_trip) =
            (self.cx.world.clock(), now.as_secs_f64(), self.connection.round_trip.last().as_secs_f64());
        let (period, rendered) = (clock.period().unwrap_or(0.0), clock.rendered().filter(|_| self.smooths));
        batch.clock = Clock {
            round_trip,
            jitter: clock.jitter,
            server_time: self.server_time.offset.map_or(0.0, |(offset, _)| now + offset),
            tick_rate: clock.period().map_or(0.0, f64::recip),
            tick: clock.arriving(now + round_trip / 2.0).unwrap_or(clock.newest as f64),
            render_tick: rendered.unwrap_or(0.0),
            delay: clock.arriving(now).zip(rendered).map_or(0.0, |(arriving, rendered)| (arriving - rendered) * period),
        };
    }

    #[inline(never)]
    fn draw(&mut self, now: Duration, batch: &mut Batch) {
        self.cx.world.sample(now, &batch.view, &mut batch.drawn);
        if self.prediction.on {
            let own = batch.view.find(&batch.tokens.player_id);
            batch.drawn.show_own(own);
            if let Some(own) = own.filter(|_| self.prediction.poll(now, &mut batch.reconciliation)) {
                batch.events.push(Event::Reconcile(own.handle()));
            }
        }
    }
}

impl Batch {
    /// Takes the game's prediction of its own entity, one number for each smoothed field, and draws the entity there.
    ///
    /// Call it after each step of the game's own, and with `corrected` after replaying a reconciliation.
    pub fn set_predicted(&mut self, values: &[f64], corrected: bool) -> Result<()> {
        self.drawn.set_predicted(self.view.find(&self.tokens.player_id), values, corrected)
    }
}
