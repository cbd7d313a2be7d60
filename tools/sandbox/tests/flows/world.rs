use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::{Value, json};
use tickwire_sandbox::asobi::{Config, Mode, Output, Truth};

use crate::harness::Harness;

/// Folds JSON ticks zone by zone, insisting on unbroken sequences.
fn fold(ticks: &[Value]) -> Truth {
    let mut zones = BTreeMap::<String, (u64, Truth)>::new();
    for tick in ticks {
        let (last, entities) = zones.entry(tick["zone"].to_string()).or_default();
        if tick["kf"] == true {
            entities.clear();
        } else if let Some(seq) = tick["frame_seq"].as_u64() {
            assert_eq!(seq, *last + 1);
        }
        *last = tick["frame_seq"].as_u64().unwrap_or(0);
        for update in tick["updates"].as_array().unwrap() {
            let mut fields = update.as_object().unwrap().clone();
            let [op, id] = ["op", "id"].map(|name| fields.remove(name).unwrap().as_str().unwrap().to_owned());
            match op.as_str() {
                "a" => assert!(entities.insert(id, fields).is_none()),
                "u" => entities.get_mut(&id).unwrap().extend(fields),
                _ => assert!(entities.remove(&id).is_some()),
            }
        }
    }
    zones.into_values().flat_map(|(_, entities)| entities).collect()
}

#[test]
fn the_ticks_add_up_to_the_truth_as_a_player_roams() {
    let mut h = Harness::new(Config::default());
    let ann = h.player("ann", "json");
    h.join(&ann, "arena");
    for seq in 1..=400 {
        let payload = json!({"kind": "move", "dx": if seq <= 150 { 1 } else { -1 }, "dy": 0.25});
        h.tell(&ann, json!({"type": "world.input", "payload": payload, "seq": seq}));
        h.wait(50);
    }
    h.server.freeze();
    h.wait(100);
    let (mut ticks, truth) = (h.take(&ann, "world.tick"), h.server.truth(&ann.id));
    assert_eq!(fold(&ticks), truth);
    assert_eq!((&truth[&ann.id]["x"], &truth[&ann.id]["y"]), (&json!(50.0), &json!(250.0)));
    assert!(truth.len() < 41, "a corner hears only four zones");
    assert_eq!(h.take(&ann, "world.ack").pop().unwrap(), json!({"seq": 400, "tick": 400}));

    h.ask(&ann, "world.leave", json!({}));
    ticks.extend(h.take(&ann, "world.tick"));
    assert!(fold(&ticks).is_empty() && h.server.worlds().is_empty());
}

#[test]
fn the_halves_of_a_crossing_come_in_either_order_up_to_a_tick_apart() {
    let mut h = Harness::new(Config::default());
    let ann = h.player("ann", "json");
    h.join(&ann, "arena");
    h.play(&ann, 20);
    let (mut halves, mut gaps) = (BTreeMap::new(), BTreeSet::new());
    for tick in h.take(&ann, "world.tick").iter().filter(|tick| tick["kf"] == false) {
        for update in tick["updates"].as_array().unwrap().iter().filter(|update| update["op"] != "u") {
            let signed = tick["tick"].as_i64().unwrap() * if update["op"] == "a" { 1 } else { -1 };
            match halves.remove(&update["id"].to_string()) {
                Some(other) => drop(gaps.insert(signed + other)),
                None => drop(halves.insert(update["id"].to_string(), signed)),
            }
        }
    }
    assert_eq!(gaps, [-1, 0, 1].into());
}

#[test]
fn a_nested_field_falls_back_to_text_and_a_binary_keyframe_follows() {
    let mut h = Harness::new(Config::default().with_mode("one", Mode::crowd(1)));
    let ann = h.player("ann", "binary");
    let world = h.join(&ann, "one");
    h.server.set_entity(&world, "n1", json!({"bag": [1]})).unwrap();
    h.wait(50);
    assert_eq!(h.take(&ann, "world.tick").len(), 1);
    h.others.clear();
    h.server.set_entity(&world, "n1", json!({"bag": null})).unwrap();
    h.wait(100);
    let is_keyframe = |output: &Output| matches!(output, Output::Binary(_, bytes) if bytes[17] == 1);
    assert_eq!(h.others.iter().map(is_keyframe).collect::<Vec<_>>(), [true, false]);

    h.server.set_entity(&world, "n1", json!({"bag": [1]})).unwrap();
    h.wait(500);
    assert_eq!(h.take(&ann, "world.tick").len(), 10, "a zone that keeps the field stays on text");
}

#[test]
fn a_freed_slot_is_reused_with_the_next_generation() {
    let mut h = Harness::new(Config::default().with_mode("one", Mode { moving: false, ..Mode::crowd(1) }));
    let ann = h.player("ann", "binary");
    let world = h.join(&ann, "one");
    h.server.remove_entity(&world, "n1").unwrap();
    h.wait(50);
    h.server.spawn_entity(&world, "z", json!({})).unwrap();
    h.wait(50);
    let add_in_slot_0_generation_1 = [0, 0, 0, 1, 1, b'z', 0];
    assert!(matches!(h.others.pop(), Some(Output::Binary(_, bytes)) if bytes.ends_with(&add_in_slot_0_generation_1)));
}

#[test]
fn resyncs_and_joins_have_budgets() {
    let mut h = Harness::new(Config::default());
    let ann = h.player("ann", "json");
    h.join(&ann, "idle");
    h.take(&ann, "world.tick");
    for _ in 0..3 {
        h.ask(&ann, "world.resync", json!({"zone": [1, 1]}));
    }
    assert_eq!((h.take(&ann, "world.tick").len(), h.server.counters().resyncs_dropped), (2, 1));
    for _ in 0..9 {
        h.join(&ann, "idle");
    }
    assert_eq!(h.ask(&ann, "world.create", json!({"mode": "idle"}))["reason"], "join_rate_limited");
}

#[test]
fn a_player_is_reattached_only_within_the_grace_period() {
    let mode = Mode { grace: Duration::from_secs(5), ..Mode::idle() };
    let mut h = Harness::new(Config::default().with_mode("idle", mode));
    let mut ann = h.player("ann", "json");
    h.join(&ann, "idle");
    for (away, keyframes) in [(4000, 9), (4000, 9), (5000, 0)] {
        h.server.drop_sockets(h.now);
        h.wait(away);
        h.connect(&mut ann, "json");
        assert_eq!(h.take(&ann, "world.tick").len(), keyframes);
    }
    assert!(h.server.worlds().is_empty());
}

#[test]
fn an_hour_runs_the_same_from_the_same_seed() {
    let run = |seed, seconds| {
        let mode = Mode { entities: 10, ..Mode::arena() };
        let mut h = Harness::new(Config { seed, ..Config::default() }.with_mode("arena", mode));
        let ann = h.player("ann", "binary");
        h.join(&ann, "arena");
        h.play(&ann, seconds);
        h.others
    };
    let minute = run(1, 60);
    assert!(run(1, 3600).starts_with(&minute));
    assert!(run(2, 60) != minute);
}
