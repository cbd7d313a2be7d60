//! The world's clock, learned from when its ticks arrive, and the delayed clock that entities are drawn by.
//!
//! Times here are seconds, and ticks are fractional.

use std::collections::VecDeque;

/// Enough ticks for a steady rate, and few enough to follow a change of route in seconds.
const WINDOW: usize = 128;
/// Once there are this many arrivals, one that is above the line hardly moves it, so only some are fitted.
const STEADY_FROM: usize = 32;
const STEADY_FIT_EVERY: u32 = 16;
/// An arrival this far under the line is fitted at once.
const EARLY: f64 = 0.000_1;
/// A window shorter than this says less about the rate than the last estimate does.
const MIN_SPAN: f64 = 1.0;
/// Ticks that arrive closer together than this were held up, all but the last.
const BURST: f64 = 0.002;
/// Nothing is drawn by a rate from a shorter window: a wrong guess could not be taken back.
const MIN_RENDER_SPAN: f64 = 0.2;
/// After a longer silence the old line has drifted, so it starts over.
const MAX_SILENCE: f64 = 2.0;
/// The share of ticks that should arrive before they are drawn. The rest are extrapolated.
const COVERED: f64 = 0.95;
const MARGIN: f64 = 0.008;
/// The render clock closes a gap to its target over about this long.
const CATCH_UP: f64 = 0.5;

#[derive(Clone, Copy)]
struct Arrival {
    tick: f64,
    time: f64,
}

/// The line under every arrival: when each tick would come if nothing delayed it.
#[derive(Clone, Copy)]
struct Line {
    origin: Arrival,
    period: f64,
}

#[derive(Default)]
pub(crate) struct TickClock {
    arrivals: VecDeque<Arrival>,
    hull: Vec<Arrival>,
    line: Option<Line>,
    unfitted: u32,
    /// Whether the line has a rate from before a silence.
    restarted: bool,
    /// The newest tick on the WebSocket. Datagrams are not signed, so they never move this clock.
    pub newest: u64,
    /// Ticks from one broadcast to the next, or 0 before two have come.
    step: u64,
    /// For recent ticks, how late the first news of them was in the slowest zone.
    lateness: VecDeque<(u64, f64)>,
    sorted: Vec<f64>,
    /// The mean of that lateness.
    pub jitter: f64,
    covered_lateness: f64,
    /// The last render tick, and when it was given.
    render: Option<Arrival>,
}

impl TickClock {
    pub fn handle_tick(&mut self, now: f64, tick: u64) {
        if tick <= self.newest {
            return;
        }
        if self.newest > 0 {
            self.step = gcd(self.step, tick - self.newest);
        }
        self.newest = tick;
        let arrival = Arrival { tick: tick as f64, time: now };
        if let (Some(line), Some(last)) = (self.line, self.arrivals.back())
            && (arrival.tick - last.tick) * line.period > MAX_SILENCE
        {
            // A rate from across the silence beats one from a few ticks before it.
            let period = if self.span() < MIN_SPAN { slope(*last, arrival) } else { line.period };
            self.line = Some(Line { origin: arrival, period });
            self.arrivals.clear();
            self.restarted = true;
        }
        self.arrivals.pop_back_if(|last| now - last.time < BURST);
        if self.arrivals.len() == WINDOW {
            self.arrivals.pop_front();
        }
        self.arrivals.reserve_exact(WINDOW - self.arrivals.len());
        self.arrivals.push_back(arrival);
        self.unfitted += 1;
        let is_early = self.arriving(now + EARLY).is_none_or(|arriving| arriving < arrival.tick);
        if is_early || self.arrivals.len() < STEADY_FROM || self.unfitted >= STEADY_FIT_EVERY {
            self.fit();
        }
    }

    fn span(&self) -> f64 {
        self.arrivals.back().zip(self.arrivals.front()).map_or(0.0, |(last, first)| last.time - first.time)
    }

    /// Takes the edge of the arrivals' lower hull that spans their mean tick: of all the lines under them, the nearest.
    #[inline(never)]
    fn fit(&mut self) {
        self.unfitted = 0;
        self.hull.clear();
        self.hull.reserve_exact(WINDOW);
        for &next in &self.arrivals {
            while let [.., a, b] = self.hull[..]
                && (b.time - a.time) * (next.tick - a.tick) >= (next.time - a.time) * (b.tick - a.tick)
            {
                self.hull.pop();
            }
            self.hull.push(next);
        }
        let mean = self.arrivals.iter().map(|arrival| arrival.tick).sum::<f64>() / self.arrivals.len() as f64;
        let fitted = self.hull.windows(2).find(|edge| edge[1].tick >= mean).map(|edge| slope(edge[0], edge[1]));
        let kept = self.line.map(|line| line.period).filter(|_| self.restarted && self.span() < MIN_SPAN);
        let Some(period) = kept.or(fitted) else { return };
        let earliness = |arrival: &&Arrival| arrival.time - (arrival.tick - mean) * period;
        let origin = self.hull.iter().min_by(|a, b| earliness(a).total_cmp(&earliness(b)));
        self.line = origin.map(|&origin| Line { origin, period });
    }

    /// Seconds a tick, once two have come.
    pub fn period(&self) -> Option<f64> {
        self.line.map(|line| line.period)
    }

    /// Ticks between broadcasts. A world so quiet that it seems slower than two a second is taken as that.
    pub fn step(&self) -> f64 {
        (self.step as f64).min(self.period().map_or(1.0, |period| (0.5 / period).ceil())).max(1.0)
    }

    /// The tick that would arrive now if nothing delayed it.
    pub fn arriving(&self, now: f64) -> Option<f64> {
        self.line.map(|line| line.origin.tick + (now - line.origin.time) / line.period)
    }

    /// Notes a zone's first news of a tick, by either carrier. Only a clock that `renders` needs to rank them.
    pub fn handle_news(&mut self, now: f64, tick: u64, renders: bool) {
        let Some((arriving, period)) = self.arriving(now).zip(self.period()) else { return };
        let late = ((arriving - tick as f64) * period).max(0.0);
        match self.lateness.back_mut() {
            Some((last, worst)) if tick <= *last => return *worst = worst.max(late),
            Some((_, worst)) => self.jitter += (*worst - self.jitter) / 16.0,
            None => self.lateness.reserve_exact(WINDOW),
        }
        if self.lateness.len() == WINDOW {
            self.lateness.pop_front();
        }
        self.lateness.push_back((tick, late));
        if renders {
            self.rank_lateness();
        }
    }

    #[inline(never)]
    pub fn rank_lateness(&mut self) {
        self.sorted.clear();
        self.sorted.reserve_exact(WINDOW);
        self.sorted.extend(self.lateness.iter().map(|&(_, late)| late));
        let rank = (self.sorted.len() as f64 * COVERED) as usize;
        if rank < self.sorted.len() {
            self.covered_lateness = *self.sorted.select_nth_unstable_by(rank, f64::total_cmp).1;
        }
    }

    /// How far behind the arrivals to draw, so that the next broadcast is nearly always there to move towards.
    pub fn wanted_delay(&self) -> f64 {
        self.step() * self.period().unwrap_or(0.0) + self.covered_lateness + MARGIN
    }

    /// The last render tick.
    pub fn rendered(&self) -> Option<f64> {
        self.render.map(|render| render.tick)
    }

    /// Moves the render clock on. It changes speed to reach `delay`, and never runs backwards.
    pub fn render(&mut self, now: f64, delay: f64) -> Option<f64> {
        let period = self.period().filter(|_| self.restarted || self.span() >= MIN_RENDER_SPAN)?;
        let target = self.arriving(now)? - delay / period;
        let tick = self.render.map_or(target, |last| {
            let elapsed = (now - last.time) / period;
            let behind = (target - last.tick - elapsed) * period;
            match behind / CATCH_UP {
                _ if behind > CATCH_UP || now - last.time > CATCH_UP => target.max(last.tick),
                correction => last.tick + elapsed * (1.0 + correction.clamp(-1.0, 0.25)),
            }
        });
        self.render = Some(Arrival { tick, time: now });
        Some(tick)
    }
}

/// Seconds a tick between two arrivals, kept within what a server could run at: frames may come in one burst.
fn slope(from: Arrival, to: Arrival) -> f64 {
    ((to.time - from.time) / (to.tick - from.tick).max(1.0)).clamp(0.001, 2.0)
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}
