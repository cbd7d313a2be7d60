//! Drawn positions against true ones.

use std::time::Duration;

use serde_json::json;
use tickwire::net::LinkConditions;
use tickwire::world::MotionSettings;
use tickwire_sandbox::asobi::{Config, Faults, Mode};

use crate::support::sim::Sim;
use crate::support::{ms, on_binary_wire, with_plane};

const ENTITIES: usize = 10;
const FRAME_RATE: usize = 60;
const SECONDS: usize = 600;
const WARM_UP_TICKS: usize = 200;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Carrier {
    WebSocket,
    Plane,
    /// With the real gateway's 180 ms delay.
    LatePlane,
}

impl Carrier {
    pub const ALL: [Self; 3] = [Self::WebSocket, Self::Plane, Self::LatePlane];

    pub fn name(self) -> &'static str {
        match self {
            Self::WebSocket => "WebSocket",
            Self::Plane => "plane",
            Self::LatePlane => "late plane",
        }
    }
}

/// Each is a median and a 99th percentile.
pub struct Quality {
    /// From where an entity is drawn to where it is.
    pub error: [f64; 2],
    /// Since it was where it is drawn.
    pub age_ms: [f64; 2],
    /// From where it was drawn a frame ago.
    pub jump: [f64; 2],
}

type Position = [f64; 2];

fn distance(a: Position, b: Position) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

fn along(a: Position, b: Position, part: f64) -> Position {
    [0, 1].map(|axis| a[axis] + (b[axis] - a[axis]) * part)
}

pub fn percentiles(mut values: Vec<f64>) -> [f64; 2] {
    values.sort_by(f64::total_cmp);
    [50, 99].map(|percent| values[values.len() * percent / 100])
}

/// The quality of the raw view and of the smoothed columns, in one run.
pub fn measure(carrier: Carrier, loss: f64, tick_rate: u32) -> [Quality; 2] {
    let frames_a_tick = FRAME_RATE / tick_rate as usize;
    let faults = Faults { late_poses: carrier == Carrier::LatePlane, ..Faults::REAL };
    let config = Config { faults, ..Config::default() }.with_mode("few", Mode { tick_rate, ..Mode::crowd(ENTITIES) });
    let mut sim =
        Sim::playing(if carrier == Carrier::WebSocket { on_binary_wire() } else { with_plane() }, config, "few");
    let (now, player) = (sim.now, sim.player());
    sim.poll_every = None;
    sim.set(json!({ "ws_delay_ms": 45, "udp_delay_ms": 45 }));
    sim.downlink
        .set(now, LinkConditions { jitter: ms(20), loss, stall: ms(300), seed: 1, ..LinkConditions::default() });
    sim.session.set_motion(now, Some(MotionSettings::default())).unwrap();

    let ids: Vec<_> = (1..=ENTITIES).map(|number| format!("n{number}")).collect();
    let (mut paths, mut drawn) = (vec![Vec::new(); ENTITIES], [(); 2].map(|()| vec![Vec::new(); ENTITIES]));
    for frame in 0..SECONDS * FRAME_RATE {
        // Just after a tick, on the frames that fall on one.
        let until = now + Duration::from_secs_f64(frame as f64 / FRAME_RATE as f64) + Duration::from_micros(1);
        sim.run(until - sim.now);
        let game = &mut *sim;
        game.session.poll_batch(game.now, &mut game.batch);
        let truth = (frame % frames_a_tick == 0).then(|| sim.server.truth(&player));
        for (index, id) in ids.iter().enumerate() {
            paths[index].extend(truth.as_ref().map(|truth| ["x", "y"].map(|name| truth[id][name].as_f64().unwrap())));
            let entity = sim.batch.view.find(id).unwrap();
            drawn[0][index].push(["x", "y"].map(|name| entity.get(name).in_column()));
            drawn[1][index].push(["x", "y"].map(|name| sim.batch.drawn.column(name).unwrap()[entity.index()]));
        }
    }
    drawn.map(|drawn| compare(&paths, &drawn, frames_a_tick))
}

fn compare(paths: &[Vec<Position>], drawn: &[Vec<Position>], frames_a_tick: usize) -> Quality {
    let (mut errors, mut ages, mut jumps) = (Vec::new(), Vec::new(), Vec::new());
    for (path, drawn) in paths.iter().zip(drawn) {
        for frame in WARM_UP_TICKS * frames_a_tick..(path.len() - 1) * frames_a_tick {
            let (tick, part, shown) =
                (frame / frames_a_tick, (frame % frames_a_tick) as f64 / frames_a_tick as f64, drawn[frame]);
            errors.push(distance(shown, along(path[tick], path[tick + 1], part)));
            jumps.push(distance(shown, drawn[frame - 1]));
            ages.push(
                (tick as f64 + part - nearest_tick(path, tick, shown)) * (frames_a_tick * 1_000) as f64
                    / FRAME_RATE as f64,
            );
        }
    }
    Quality { error: percentiles(errors), age_ms: percentiles(ages), jump: percentiles(jumps) }
}

/// When, in the 100 ticks up to this one, a path was nearest to a position.
fn nearest_tick(path: &[Position], tick: usize, to: Position) -> f64 {
    let on_segment = |from: usize| {
        let (a, b) = (path[from], path[from + 1]);
        let dot = (to[0] - a[0]) * (b[0] - a[0]) + (to[1] - a[1]) * (b[1] - a[1]);
        let part = (dot / distance(a, b).powi(2).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0);
        (distance(along(a, b, part), to), from as f64 + part)
    };
    (tick - 100..=tick).rev().map(on_segment).min_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |(_, tick)| tick)
}
