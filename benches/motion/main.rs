//! What smoothing and the plane do for what a player sees, on a simulated link, and what sampling costs.

#[path = "../../tests/support/mod.rs"]
mod support;

#[path = "../plot.rs"]
mod plot;
mod quality;

use std::time::{Duration, Instant};

use serde_json::json;
use support::sim::Sim;
use support::{ms, on_binary_wire};
use tickwire::world::MotionSettings;
use tickwire_sandbox::asobi::{Config, Mode};

use quality::{Carrier, Quality};

/// Ticks a second, and loss. The plot has those at 20.
const LINKS: [(u32, f64); 4] = [(20, 0.0), (20, 0.02), (20, 0.1), (10, 0.02)];

const PLOT: plot::Plot = plot::Plot {
    panels: [("Age of what is drawn, 99th percentile (ms)", 0), ("Jump between frames, 99th percentile", 2)],
    series: &[
        ("WebSocket, raw", "#f2b880"),
        ("WebSocket, smoothed", "#d9730d"),
        ("plane, raw", "#9ec5e8"),
        ("plane, smoothed", "#1f6fb2"),
    ],
    note: "simulated, 100 ms RTT",
};

fn main() -> std::io::Result<()> {
    println!(
        "| ticks a second | loss | carrier | drawn | error, median | error, 99% | age, median | age, 99% | jump, 99% |"
    );
    println!("| --: | --: | --- | --- | --: | --: | --: | --: | --: |");
    let mut groups = Vec::new();
    for (tick_rate, loss) in LINKS {
        let mut bars = Vec::new();
        for carrier in Carrier::ALL {
            for (drawn, quality) in ["raw", "smoothed"].into_iter().zip(quality::measure(carrier, loss, tick_rate)) {
                let Quality { error, age_ms, jump } = quality;
                let figures = format!(
                    "{:.2} | {:.2} | {:.0} ms | {:.0} ms | {:.2}",
                    error[0], error[1], age_ms[0], age_ms[1], jump[1]
                );
                println!("| {tick_rate} | {}% | {} | {drawn} | {figures} |", loss * 100.0, carrier.name());
                bars.extend((carrier != Carrier::LatePlane).then_some([age_ms[1], jump[1]]));
            }
        }
        groups.extend((tick_rate == 20).then(|| (format!("{}% loss", loss * 100.0), bars)));
    }
    std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/images/motion.svg"), PLOT.svg(&groups))?;
    println!("\n| entities | a poll that samples x and y, µs | allocations |\n| --: | --: | --: |");
    [40, 400, 4_000].into_iter().for_each(time_sampling);
    Ok(())
}

/// Times the polls between ticks, which do nothing but sample.
fn time_sampling(entities: usize) {
    let mut sim = Sim::playing(on_binary_wire(), Config::default().with_mode("timed", Mode::crowd(entities)), "timed");
    let now = sim.now;
    sim.session.set_motion(now, Some(MotionSettings::default())).unwrap();
    sim.poll_every = None;
    sim.set(json!({ "ws_delay_ms": 5 }));
    let (mut times, mut allocations) = (Vec::new(), 0);
    for frame in 0..600 {
        sim.run(ms(10));
        let (game, mut took) = (&mut *sim, Duration::ZERO);
        let counted = allocation_counter::measure(|| {
            let start = Instant::now();
            game.session.poll_batch(game.now, &mut game.batch);
            took = start.elapsed();
        });
        if frame >= 100 && game.batch.events.is_empty() {
            times.push(took.as_secs_f64() * 1e6);
            allocations += counted.count_total;
        }
    }
    println!("| {entities} | {:.1} | {allocations} |", quality::percentiles(times)[0]);
}
