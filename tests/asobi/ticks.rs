//! Sequences, keyframes, slots, crossings and resyncs.

use serde_json::json;
use tickwire::asobi::{Event, Settings};
use tickwire_sandbox::asobi::wire::{self, Frame, Record};
use tickwire_sandbox::asobi::{Config, Mode};

use crate::frames::*;
use crate::support::script::Script;
use crate::support::sim::Sim;
use crate::support::*;

fn with_one_entity() -> Script {
    let mut script = Script::in_world(on_binary_wire());
    script.send_binary(keyframe(0, 5, [add(0, "a", json!({ "x": 1.0, "hp": 9 }))]));
    script
}

#[test]
fn a_wanderer_sees_the_truth_on_every_wire() {
    for settings in [Settings::default(), on_binary_wire(), with_plane()] {
        let wide = Mode { grid_size: 5, zone_size: 60.0, entities: 80, ..Mode::arena() };
        let mut sim = Sim::playing(settings, Config::default().with_mode("wide", wide), "wide");
        for step in 0..240 {
            let direction = if step % 120 < 40 || step % 120 >= 100 { 4 } else { -4 };
            sim.send_input(json!({ "kind": "move", "dx": direction, "dy": direction })).unwrap();
            sim.run(ms(50));
            if step % 30 == 29 {
                sim.assert_view_is_right();
            }
        }
        assert_eq!(sim.counters().resyncs, 0);
    }
}

#[test]
fn a_stale_frame_changes_nothing() {
    let mut script = with_one_entity();
    script.send_binary(delta(0, 5, 10, [update(0, "a", json!({ "x": 2.0 }))]));
    assert_eq!((script.field("a", "x"), script.counters().stale_frames), (&json!(1.0), 1));
}

#[test]
fn a_gap_is_applied_and_repaired() {
    let mut script = with_one_entity();
    script.send_binary(delta(0, 7, 10, [update(0, "a", json!({ "x": 2.0 }))]));
    assert_eq!(script.field("a", "x"), 2.0);
    script.run(ms(100));
    assert_eq!(script.sent_of("world.resync")[0].1, json!({ "type": "world.resync", "payload": { "zone": [0, 0] } }));

    // A restarted zone counts from lower down, and its keyframe alone shows that a field is gone.
    script.send_binary(keyframe(0, 1, [add(4, "a", json!({ "x": 3.0 })), add(0, "b", json!({}))]));
    script.send_binary(delta(0, 2, 11, [update(4, "a", json!({ "x": 4.0 }))]));
    assert_eq!(json!(script.mirror.entities), json!({ "a": { "x": 4.0 }, "b": {} }));
    script.run(secs(60));
    assert_eq!(script.sent_of("world.resync").len(), 1);
}

#[test]
fn resyncs_queue_within_the_servers_budget() {
    let mut sim = Sim::playing(on_binary_wire(), Config::default(), "arena");
    sim.set(json!({ "lose_frames": 30 }));
    sim.run(secs(60));
    let counters = sim.server.counters();
    assert!(counters.resyncs_served >= 8, "{counters:?}");
    assert_eq!(counters.resyncs_dropped, 0);
    sim.assert_view_is_right();
}

#[test]
fn an_unanswered_resync_is_repeated_a_few_times() {
    let mut script = with_one_entity();
    script.send_binary(delta(0, 6, 10, [update(3, "unknown", json!({ "x": 2.0 }))]));
    script.run(secs(120));
    assert_eq!((script.sent_of("world.resync").len(), script.ids()), (5, vec!["a"]));
}

#[test]
fn an_add_replaces_a_slots_entity_and_a_remove_needs_its_generation() {
    let mut script = with_one_entity();
    let reused = Record { generation: 1, ..add(0, "b", json!({ "x": 5.0 })) };
    script.send_binary(delta(0, 6, 10, [reused, remove(0, "a")]));
    script.run(ms(100));
    assert_eq!(script.ids(), ["b"]);
}

#[test]
fn a_crossing_is_one_update_in_either_order() {
    let out = delta(0, 6, 10, [remove(0, "a")]);
    let into = delta(1, 1, 10, [add(3, "a", json!({ "x": 101.0, "hp": 9 }))]);
    for [first, second] in [[out.clone(), into.clone()], [into, out]] {
        let mut script = with_one_entity();
        let handle = script.mirror.handles["a"];
        script.send_binary(first);
        script.run(ms(64));
        script.send_binary(second);
        script.run(secs(1));
        assert_eq!((script.mirror.handles["a"], script.field("a", "x")), (handle, &json!(101.0)));
    }
}

#[test]
fn only_a_sequenced_remove_among_several_zones_waits() {
    let mut script = with_one_entity();
    script.send_binary(delta(0, 6, 10, [remove(0, "a")]));
    script.run(ms(99));
    assert_eq!(script.ids(), ["a"]);
    script.run(ms(1));
    assert!(script.ids().is_empty());

    for frame in [leave(0), keyframe(0, 6, [])] {
        let mut script = with_one_entity();
        script.send_binary(frame);
        assert!(script.ids().is_empty());
    }

    let mut script = Script::connected(on_binary_wire());
    script.push("world.joined", json!({ "world_id": "w", "grid_size": 1 }));
    script.send_binary(keyframe(0, 5, [add(0, "a", json!({}))]));
    script.send_binary(delta(0, 6, 10, [remove(0, "a")]));
    assert!(script.ids().is_empty());
}

#[test]
fn a_nested_field_comes_as_text_on_the_binary_wire() {
    let mut sim = Sim::playing(with_plane(), Config::default(), "arena");
    let world = sim.world();
    sim.server.spawn_entity(&world, "chest", json!({ "x": 150.0, "y": 150.0, "loot": { "gold": [1, 2] } })).unwrap();
    sim.run(secs(4));
    assert_eq!(sim.field("chest", "loot"), &json!({ "gold": [1, 2] }));
    sim.server.remove_entity(&world, "chest").unwrap();
    sim.run(secs(4));
    sim.assert_view_is_right();
}

#[test]
fn fields_named_id_and_op_and_wide_entities_survive() {
    let mut script = with_one_entity();
    script.send_binary(delta(0, 6, 10, [update(0, "a", json!({ "id": "inner", "op": 3 }))]));
    assert_eq!((script.field("a", "id"), script.field("a", "op")), (&json!("inner"), &json!(3)));
    let wide: serde_json::Map<_, _> = (0..200).map(|n| (format!("f{n}"), json!(n))).collect();
    script.send_json(delta(0, 7, 11, [add(1, "wide", wide.into())]));
    script.send_json(delta(0, 8, 12, [update(1, "wide", json!({ "f99": i64::MIN, "f0": (1_i64 << 53) + 1 }))]));
    assert_eq!(
        (script.field("wide", "f99"), script.field("wide", "f0")),
        (&json!(i64::MIN), &json!((1_i64 << 53) + 1))
    );
}

#[test]
fn a_frame_cut_anywhere_changes_nothing_and_is_counted() {
    let frame = delta(0, 6, 10, [update(0, "a", json!({ "x": 2.0 })), add(1, "b", json!({ "name": "é", "on": true }))]);
    let (binary, text) = (wire::tick_binary(&frame).unwrap(), wire::tick_json(&frame));
    let mut script = with_one_entity();
    let before = script.mirror.entities.clone();
    (0..binary.len()).for_each(|len| script.feed_binary(&binary[..len]));
    script.feed_binary(&[&binary[..], &[0]].concat());
    let cuts = (0..text.len()).filter_map(|len| text.get(..len)).map(|cut| script.feed_text(cut)).count();
    assert_eq!(script.mirror.entities, before);
    assert_eq!(script.counters().malformed_frames as usize, binary.len() + 1 + cuts);
    assert!(matches!(script.events[0], Event::Malformed { count: 1, cause: "a binary frame is cut short" }));
    script.run(ms(100));
    assert_eq!(script.sent_of("world.resync").len(), 1);
}

#[test]
fn a_tick_with_one_bad_update_changes_nothing_and_is_resynced() {
    let good = json!({ "op": "u", "id": "a", "x": 2.0 });
    for bad in [json!({ "op": "z", "id": "a" }), json!({ "op": "a" }), json!(7), json!({ "op": "u", "id": [] })] {
        let mut script = with_one_entity();
        script.push("world.tick", json!({ "zone": [0, 0], "frame_seq": 6, "tick": 9, "updates": [good, bad] }));
        script.run(ms(100));
        assert_eq!(script.field("a", "x"), 1.0);
        assert_eq!((script.counters().malformed_frames, script.counters().resyncs), (1, 1));
    }
}

#[test]
fn frames_with_flipped_bytes_never_break_the_view() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut script = with_one_entity();
    for seq in 6..6_000 {
        let slot = rng.u16(..4);
        let id = rng.choice(["a", "b", "c"]).unwrap();
        let records = [add(slot, id, json!({ "x": 7, "name": "n" })), update(1, id, json!({ "hp": 1 })), remove(2, id)];
        let frame = Frame { keyframe: rng.u8(..8) == 0, ..delta(rng.i32(0..2), seq, seq, records) };
        let mut bytes = wire::tick_binary(&frame).unwrap();
        // Not the zone or the sequence, which would leave the rest of the run with little to do.
        let at = rng.usize(17..bytes.len());
        bytes[at] = rng.u8(..);
        script.feed_binary(&bytes);
        script.run(ms(20));
    }
    assert!(script.counters().malformed_frames > 1_000 && script.counters().frames > 1_000);
}

#[test]
fn zones_past_the_limit_are_refused_by_name_but_empty_ones_make_way() {
    let mut script = Script::in_world(on_binary_wire());
    (0..3_000).for_each(|zone| script.send_unpolled(keyframe(zone, 0, [])));
    (0..1_025).for_each(|zone| script.send_unpolled(keyframe(-zone, 0, [add(0, &zone.to_string(), json!({}))])));
    script.flush();
    assert_eq!(script.ids().len(), 1_024);
    assert_eq!(script.events, [Event::Malformed { count: 1, cause: "more than 1,024 zones with entities" }]);
}

#[test]
fn a_match_with_updates_feeds_the_view() {
    let mut sim = Sim::connected(Settings::default(), Config::default());
    sim.expect("match.find_or_create", json!({ "mode": "skirmish" }));
    sim.run(secs(1));
    let (player, now) = (sim.player(), sim.now);
    let before = sim.field(&player, "x").as_f64().unwrap();
    sim.session
        .send_input(now, tickwire::asobi::InputKind::Match, payload(&json!({ "dx": 3, "dy": 0 })).root())
        .unwrap();
    sim.run(secs(1));
    assert_eq!(sim.field(&player, "x").as_f64(), Some(before + 3.0));
    assert!(!sim.messages("match.state").is_empty());
    sim.expect("match.leave", json!({}));
    assert!(sim.mirror.entities.is_empty());
}
