//! Decoding and merging in memory, each against a baseline on the same bytes in the same run.

use crate::measure::{Cost, measure};
use crate::recordings;
use crate::scene::{self, Crowd, Scene, Wire};

fn heading() {
    println!("| scene | baseline, µs | decode and merge, µs | times the baseline | with the poll, µs |");
    println!("| --- | --: | --: | --: | --: |");
}

fn row(name: &str, scene: &Scene) -> Cost {
    let cost @ Cost { baseline, merge, with_poll } = measure(scene);
    println!("| {name} | {baseline:.2} | {merge:.2} | {:.2} | {with_poll:.2} |", merge / baseline);
    cost
}

pub fn merge() {
    heading();
    let mut growth = Vec::new();
    for wire in [Wire::Json, Wire::Binary, Wire::Poses] {
        let [_, _, large, largest] = [40, 400, 4_000, 40_000].map(|entities| {
            row(&format!("{wire}, {entities}"), &Crowd::of(entities).scene(wire)).with_poll / entities as f64
        });
        growth.push(format!("{wire} {:.2}", largest / large));
    }
    println!("\nCost of an entity at 40,000 over its cost at 4,000, with the poll: {}", growth.join(", "));
}

pub fn shapes() {
    heading();
    let crowds = [
        ("400 with 24 changing fields, 6 of them text", Crowd { wide: true, ..Crowd::of(400) }),
        ("400, of which 100 are replaced", Crowd { replaced: 100, ..Crowd::of(400) }),
        ("4000 in 400 zones", Crowd { zones: 400, ..Crowd::of(10) }),
    ];
    for (name, crowd) in crowds {
        for wire in [Wire::Json, Wire::Binary] {
            row(&format!("{wire}, {name}"), &crowd.scene(wire));
        }
    }
    for players in [16, 4_000] {
        row(&format!("match.state, {players} players"), &scene::match_state(players));
    }
}

pub fn recorded() {
    heading();
    for name in ["a_world_json", "b_fixedgw_binary_dgram", "c_crowd_420"] {
        match recordings::scene(name) {
            Ok(scene) => _ = row(name, &scene),
            Err(error) => println!("| {name}: skipped, {error} | | | | |"),
        }
    }
}
