//! What a poll gives: order, barriers, and a game that stays away.

use serde_json::json;
use tickwire::asobi::{ConnectionState, Event, PlaneState, Settings, Switch};
use tickwire::world::EntityEvent;
use tickwire_sandbox::asobi::Config;

use crate::frames::*;
use crate::support::script::Script;
use crate::support::sim::Sim;
use crate::support::*;

fn outline(script: &mut Script) -> Vec<String> {
    let batch = script.poll();
    let line = |event: &Event| match event {
        Event::Message(message) | Event::RawTick(message) => message.name.clone(),
        Event::Entity(EntityEvent::Added(change)) => format!("added {}", batch.view.changed(change).0.id()),
        Event::Entity(EntityEvent::Updated(change)) => format!("updated {}", batch.view.changed(change).0.id()),
        Event::Entity(EntityEvent::Removed { id, .. }) => format!("removed {id}"),
        other => format!("{other:?}"),
    };
    batch.events.iter().map(line).collect()
}

fn raw_ticks(script: &Script) -> Vec<serde_json::Value> {
    let raw = |event: &Event| if let Event::RawTick(tick) = event { Some(to_json(tick.payload.root())) } else { None };
    script.batch.events.iter().filter_map(raw).collect()
}

#[test]
fn messages_come_first_then_net_changes_then_the_tick() {
    let mut script = Script::in_world(on_binary_wire());
    script.send_binary(keyframe(0, 0, [add(0, "mover", json!({ "x": 1 })), add(1, "back", json!({ "x": 1 }))]));
    script.send_unpolled(delta(0, 1, 7, [update(0, "", json!({ "x": 2 })), update(1, "", json!({ "x": 2 }))]));
    script.push_unpolled("world.first", json!({}));
    script.send_unpolled(delta(0, 2, 8, [update(0, "", json!({ "x": 3 })), add(2, "spark", json!({}))]));
    script.send_unpolled(keyframe(0, 2, [add(0, "mover", json!({ "x": 3 })), add(1, "back", json!({ "x": 1 }))]));
    script.push_unpolled("world.second", json!({}));
    assert_eq!(script.field("mover", "x"), 1);
    assert_eq!(outline(&mut script), ["world.first", "world.second", "updated mover", "Tick(8)"]);
    assert!(outline(&mut script).is_empty());
}

#[test]
fn merging_never_crosses_a_leave_or_a_join() {
    let mut script = Script::in_world(on_binary_wire());
    script.send_binary(keyframe(0, 0, [add(0, "me", json!({ "x": 1 }))]));
    let handle = script.mirror.handles["me"];
    script.push_unpolled("world.left", json!({}));
    script.send_unpolled(delta(0, 1, 7, [add(1, "late", json!({}))]));
    script.send_unpolled(leave(0));
    script.push_unpolled("world.joined", json!({ "world_id": "other" }));
    script.send_unpolled(keyframe(0, 0, [add(0, "me", json!({ "x": 1 }))]));
    assert_eq!(outline(&mut script), ["world.left", "removed me", "world.joined", "added me", "Tick(0)"]);
    assert_ne!(script.mirror.handles["me"], handle);
}

#[test]
fn a_finished_world_stays_in_view_until_the_next() {
    let mut script = Script::in_world(on_binary_wire());
    script.send_binary(keyframe(0, 0, [add(0, "old", json!({}))]));
    script.push("world.finished", json!({}));
    assert_eq!((script.ids(), script.batch.status.in_world), (vec!["old"], false));

    // A matchmade world's keyframes come before the message that names it.
    script.send_binary(keyframe(1, 0, [add(0, "new", json!({}))]));
    script.push("match.matched", json!({ "match_id": "w2", "player_ids": ["me"] }));
    assert_eq!((script.ids(), script.batch.status.in_world, script.batch.status.in_match), (vec!["new"], true, false));
}

#[test]
fn a_game_that_stops_polling_stays_connected_and_gets_one_update_an_entity() {
    let mut sim = Sim::playing(with_plane(), Config::default(), "arena");
    sim.poll_every = None;
    sim.run(secs(120));
    let batch = sim.poll();
    assert_eq!((batch.status.connection, batch.status.plane), (ConnectionState::Connected, PlaneState::Active));
    let updates = batch.events.iter().filter(|event| matches!(event, Event::Entity(EntityEvent::Updated(_))));
    assert_eq!((updates.count(), batch.events.len()), (40, 41));
    assert_eq!(sim.server.counters().sessions, 1);
}

#[test]
fn memory_does_not_follow_the_time_away() {
    let mut script = Script::in_world(on_binary_wire());
    let mut churn = |seqs: std::ops::Range<u64>| {
        for seq in seqs {
            let spawn = add(seq as u16 % 9, &format!("spark{seq}"), json!({ "name": "spark" }));
            script.send_unpolled(delta(0, seq, seq, [spawn]));
            script.now += ms(1);
            script.fire_timers();
        }
    };
    churn(1..1_000);
    assert!(allocation_counter::measure(|| churn(1_000..3_900)).bytes_current < 4_096);
}

#[test]
fn the_memory_of_a_large_message_is_given_back() {
    let mut script = Script::in_world(Settings::default());
    let held = allocation_counter::measure(|| {
        script.push("world.terrain", json!(vec![0; 500_000]));
        (0..300).for_each(|_| script.push("world.small", json!({})));
        script.events = Vec::new();
    });
    assert!(held.bytes_current < 100_000, "{held:?}");
}

#[test]
fn small_waiting_messages_do_not_keep_the_buffers_of_large_ones() {
    let mut script = Script::in_world(Settings::default());
    let (socket, unwanted) =
        (script.socket.unwrap(), json!({ "type": "x", "cid": "t999", "payload": vec![0; 10_000] }));
    let held = allocation_counter::measure(|| {
        for _ in 0..100 {
            script.text(socket, &unwanted.to_string());
            script.push_unpolled("chat.message", json!({}));
        }
    });
    assert!(held.bytes_current < 1_000_000, "{held:?}");
    script.poll();
    assert_eq!(script.messages("chat.message").len(), 100);
}

#[test]
fn a_full_queue_counts_what_it_drops_and_keeps_results_and_lifecycle() {
    let mut script = Script::in_world(Settings { max_queued_bytes: 10_000, ..Settings::default() });
    let request = script.call("session.heartbeat", json!({}));
    (0..1_000).for_each(|n| script.push_unpolled("chat.message", json!({ "n": n })));
    script.push_unpolled("world.finished", json!({}));
    script.push_unpolled("world.ack", json!({ "tick": 1, "seq": 1 }));
    script.answer("session.heartbeat", "session.heartbeat", json!({ "ts": 1 }));
    let kept = script.messages("chat.message").len() as u64;
    assert!(kept > 10 && script.events.contains(&Event::MessagesDropped(1_001 - kept)));
    assert_eq!((script.messages("world.finished").len(), script.outcome(request)), (1, "ok"));
}

#[test]
fn raw_ticks_have_one_shape_on_both_wires_and_come_only_when_asked_for() {
    let mut script = Script::in_world(on_binary_wire());
    script.send_binary(keyframe(0, 0, [add(0, "a", json!({ "x": 1.5 }))]));
    assert!(raw_ticks(&script).is_empty());
    script.session.set(ms(0), Switch::RawTicks, true);
    script.flush();
    let whole = json!({ "zone": [0, 0], "frame_seq": 0, "kf": true, "tick": 0, "updates": [{ "op": "a", "id": "a", "x": 1.5 }] });
    assert_eq!(raw_ticks(&script), [whole]);
    for (seq, send) in [(1, Script::send_binary as fn(&mut Script, _)), (2, Script::send_json)] {
        send(&mut script, delta(0, seq, 9, [update(0, "a", json!({ "x": 2.5 }))]));
        let updates = json!([{ "op": "u", "id": "a", "x": 2.5 }]);
        assert_eq!(
            raw_ticks(&script),
            [json!({ "zone": [0, 0], "frame_seq": seq, "kf": false, "tick": 9, "updates": updates })]
        );
    }
}

#[test]
fn overflowing_raw_ticks_become_one_keyframe_a_zone() {
    let mut script = Script::in_world(Settings { raw_ticks: true, ..on_binary_wire() });
    script.send_binary(keyframe(0, 0, [add(0, "a", json!({}))]));
    script.send_binary(keyframe(1, 0, [add(0, "b", json!({}))]));
    let long = "x".repeat(50_000);
    (1..200).for_each(|seq| script.send_unpolled(delta(0, seq, seq, [update(0, "", json!({ "n": seq, "s": long }))])));
    script.send_unpolled(leave(1));
    script.flush();
    let ticks = raw_ticks(&script);
    let outline: Vec<_> =
        ticks.iter().map(|tick| json!([tick["zone"][0], tick["kf"], tick["updates"][0]["n"]])).collect();
    assert_eq!(outline, [json!([1, true, null]), json!([0, true, 199])]);
}

#[test]
fn script_messages_arrive_once_whichever_twins_the_server_sends() {
    for legacy_twins in [true, false] {
        let mut sim = Sim::playing(Settings::default(), Config { legacy_twins, ..Config::default() }, "idle");
        for input in [
            json!({ "kind": "say", "message": "hi" }),
            json!({ "kind": "say", "message": "hi" }),
            json!({ "kind": "fail" }),
        ] {
            sim.send_input(input).unwrap();
        }
        sim.run(ms(200));
        let counts =
            ["module.message", "module.error", "game.message", "game.error"].map(|name| sim.messages(name).len());
        assert_eq!(counts, [2, 1, 0, 0]);
    }
}

#[test]
fn a_payload_keeps_its_original_bytes() {
    let mut script = Script::connected(Settings::default());
    script.feed_text(r#"{"payload": {"big": 18446744073709551615, "s":"\u00e9"} ,"type":"world.custom"}"#);
    let payload = &script.messages("world.custom")[0].payload;
    assert_eq!(payload.raw(), br#"{"big": 18446744073709551615, "s":"\u00e9"}"#);
    assert_eq!(payload.root().get("s").as_str(), Some("é"));
}
