//! Losing the connection, and getting back.

use serde_json::json;
use tickwire::ErrorKind;
use tickwire::asobi::{ConnectionState, Event, Failure, Input, Settings};
use tickwire_sandbox::asobi::{Config, Mode};

use crate::support::script::Script;
use crate::support::sim::Sim;
use crate::support::*;

fn config(seed: u64) -> Config {
    let kept = Mode { persistent: true, entities: 12, ..Mode::arena() };
    Config { seed, ..Config::default() }.with_mode("grace", Mode { grace: secs(20), ..kept }).with_mode("kept", kept)
}

fn playing(mode: &str) -> Sim {
    let mut sim = Sim::playing(with_plane(), config(1), mode);
    sim.events.clear();
    sim
}

fn is_connected(sim: &Sim) -> bool {
    sim.batch.status.connection == ConnectionState::Connected
}

#[test]
fn a_quiet_client_is_kept_alive() {
    let mut sim = Sim::connected(Settings::default(), Config::default());
    sim.set(json!({ "ws_delay_ms": 40 }));
    sim.run(secs(600));
    assert_eq!((sim.story(), sim.server.counters().idle_closes), (vec!["tokens", "connected"], 0));
    assert_eq!(sim.batch.stats.round_trip_us, 80_000);
}

#[test]
fn within_the_grace_period_the_server_reattaches_and_no_join_is_sent() {
    let mut sim = playing("grace");
    sim.send_input(json!({ "kind": "move", "dx": 7, "dy": 0 })).unwrap();
    sim.run(ms(200));
    let (player, world) = (sim.player(), sim.world());
    let (mut handles, x) = (sim.mirror.handles.clone(), sim.field(&player, "x").clone());
    sim.set(json!({ "drop_sockets": true, "refuse_connections": true }));
    sim.run(secs(5));
    assert_eq!(sim.mirror.handles, handles);
    sim.server.remove_entity(&world, "n1").unwrap();
    handles.remove("n1");
    sim.set(json!({ "refuse_connections": false }));
    sim.run_until(is_connected);
    sim.run(secs(5));
    assert_eq!((&sim.mirror.handles, sim.field(&player, "x"), sim.server.counters().joins), (&handles, &x, 1));
    let mut story = sim.story();
    story.dedup();
    assert_eq!(story, ["reconnecting", "reconnected"]);
    sim.assert_view_is_right();
}

#[test]
fn without_keyframes_the_world_and_its_channels_are_joined_again() {
    let mut sim = playing("kept");
    let channel = json!({ "channel_id": format!("world:{}", sim.world()), "content": "sent in the outage" });
    sim.expect("chat.join", channel.clone());
    let handles = sim.mirror.handles.clone();
    sim.set(json!({ "drop_sockets": true }));
    sim.run(ms(50));
    let chat = sim.call("chat.send", channel);
    assert!(sim.send_input(json!({})).is_err());
    assert!(sim.run_until(is_connected) >= secs(1));
    sim.assert_view_is_right();
    assert_eq!((sim.story(), &sim.mirror.handles), (vec!["reconnecting", "reconnected"], &handles));
    assert_eq!((sim.outcome(chat), sim.messages("chat.message").len()), ("ok", 1));
    assert!(sim.messages("world.joined").is_empty() && sim.messages("chat.joined").is_empty());
}

#[test]
fn a_refused_rejoin_is_told_once_and_empties_the_view() {
    let mut sim = playing("arena");
    sim.set(json!({ "drop_sockets": true }));
    sim.run(secs(30));
    assert_eq!((sim.story(), sim.mirror.entities.len()), (vec!["reconnecting", "rejoin failed", "reconnected"], 0));
    assert!(sim.events.iter().any(|event| matches!(event, Event::RejoinFailed(why) if why.code == "world.not_found")));
    sim.expect("world.find_or_create", json!({ "mode": "arena" }));
    sim.assert_view_is_right();
}

/// In a match, with the connection lost and the next one's greeting yet to be answered.
fn cut_from_a_match() -> Script {
    let mut script = Script::connected(Settings::default());
    script.call("match.join", json!({ "match_id": "m", "ctx": { "code": "1234" } }));
    script.answer("match.join", "match.joined", json!({ "match_id": "m" }));
    let (socket, failure) = (script.socket.unwrap(), Failure::local(ErrorKind::Network, "reset"));
    script.input(socket, Input::Lost { failure, may_have_been_sent: true });
    script.run(ms(250));
    script
}

/// The server counts a connection that died in silence for a minute, and sends the match's states to both.
#[test]
fn a_match_that_refuses_the_rejoin_stays_out_of_view() {
    let mut script = cut_from_a_match();
    script.answer("session.connect", "session.connected", json!({}));
    script.answer("match.join", "error", json!({ "reason": "match_full" }));
    script.push("match.state", json!({ "updates": [{ "op": "u", "id": "rival", "x": 1 }] }));
    assert_eq!((script.mirror.entities.len(), script.batch.status.in_match), (0, false));
    assert_eq!(script.story(), ["connected", "reconnecting", "rejoin failed", "reconnected"]);
}

#[test]
fn a_gap_before_the_greeting_is_answered_waits_for_it() {
    let mut script = cut_from_a_match();
    script.push("world.tick", json!({ "zone": [0, 0], "frame_seq": 1, "kf": true, "tick": 0, "updates": [] }));
    script.push("world.tick", json!({ "zone": [0, 0], "frame_seq": 3, "tick": 9, "updates": [] }));
    script.run(secs(1));
    script.answer("session.connect", "session.connected", json!({}));
    assert_eq!(script.sent_of("world.resync").len(), 1);
}

#[test]
fn a_match_is_joined_again_at_once() {
    let mut script = cut_from_a_match();
    script.answer("session.connect", "session.connected", json!({}));
    assert_eq!(script.sent_of("match.join")[1].1["payload"], json!({ "match_id": "m", "ctx": { "code": "1234" } }));
    script.answer("match.join", "match.joined", json!({ "match_id": "m" }));
    assert_eq!(
        (script.story(), script.batch.status.in_match),
        (vec!["connected", "reconnecting", "reconnected"], true)
    );
}

#[test]
fn a_rejoin_that_hits_the_join_limit_waits_it_out() {
    let mut sim = playing("kept");
    for _ in 0..12 {
        sim.set(json!({ "drop_sockets": true }));
        sim.run(ms(50));
        sim.run_until(is_connected);
        sim.run(ms(4_000));
    }
    assert!(sim.server.counters().joins_limited > 0 && !sim.story().contains(&"rejoin failed"));
    sim.assert_view_is_right();
}

#[test]
fn a_link_that_dies_in_silence_is_noticed_within_ten_seconds() {
    for phase in (0..4_000).step_by(500) {
        let mut sim = playing("kept");
        sim.run(ms(phase));
        sim.set(json!({ "stall_open_sockets": true }));
        assert!(sim.run_until(|sim| !is_connected(sim)) < secs(10));
        sim.run_until(is_connected);
        sim.assert_view_is_right();
    }
}

#[test]
fn after_a_clock_jump_a_live_link_is_kept_and_a_dead_one_noticed() {
    let mut script = Script::connected(Settings::default());
    script.now += secs(86_400);
    script.run(secs(30));
    assert_eq!(script.story(), ["connected"]);

    let mut sim = Sim::connected(Settings::default(), Config::default());
    sim.set(json!({ "stall_open_sockets": true }));
    sim.now += secs(86_400);
    assert!(sim.run_until(|sim| !is_connected(sim)) < secs(10));
}

#[test]
fn giving_up_is_told_once_after_backing_off() {
    let mut sim = playing("kept");
    sim.set(json!({ "drop_sockets": true, "refuse_connections": true }));
    let tried_for = sim.run_until(|sim| sim.story().contains(&"disconnected"));
    sim.run(secs(60));
    assert!((secs(90)..secs(170)).contains(&tried_for), "{tried_for:?}");
    assert_eq!(sim.story(), [vec!["reconnecting"; 25], vec!["disconnected"]].concat());
    assert_eq!((sim.mirror.entities.len(), sim.session.deadline()), (0, None));
}

#[test]
fn a_first_connect_fails_at_once() {
    let mut sim = Sim::signed_in(Settings::default(), Config::default());
    sim.set(json!({ "refuse_connections": true }));
    let now = sim.now;
    let request = sim.session.connect(now).unwrap();
    sim.run(ms(50));
    assert_eq!((sim.outcome(request), sim.story()), ("disconnected", vec!["tokens", "disconnected"]));
}

#[test]
fn an_expired_token_is_refreshed_on_the_way_back() {
    let mut sim = playing("grace");
    sim.set(json!({ "expire_tokens": true, "drop_sockets": true }));
    sim.run(secs(2));
    assert_eq!(sim.story(), ["reconnecting", "tokens", "reconnected"]);
}

#[test]
fn two_hundred_cuts_stalls_and_restarts_each_end_with_a_right_view() {
    for (seed, mode) in [(1, "kept"), (2, "grace")] {
        let (mut sim, mut rng) = (Sim::playing(with_plane(), config(seed), mode), fastrand::Rng::with_seed(seed));
        sim.poll_every = Some(ms(200));
        sim.set(json!({ "ws_delay_ms": 30, "udp_delay_ms": 20, "udp_loss": 0.05, "faults": { "late_poses": false } }));
        for _ in 0..100 {
            let (mut requests, fault) = (Vec::new(), rng.u8(..5));
            sim.events.clear();
            for step in 0..6 {
                let operation = rng.choice(["session.heartbeat", "saves.list", "world.list"]).unwrap();
                requests.push(sim.call(operation, json!({})));
                _ = sim.send_input(json!({ "kind": "move", "dx": rng.i8(-9..9), "dy": rng.i8(-9..9) }));
                match (step, fault) {
                    (1, 0) | (1 | 3, 1) => sim.set(json!({ "drop_sockets": true, "expire_tokens": rng.bool() })),
                    (1, 2) => sim.set(json!({ "stall_sockets": true })),
                    (1, 3) => sim.set(json!({ "restart": true, "refuse_connections": true })),
                    (1, 4) => sim.set(json!({ "stall_open_sockets": true })),
                    _ => {}
                }
                sim.run(ms(rng.u64(..2_500)));
            }
            sim.set(json!({ "stall_sockets": false, "stall_open_sockets": false, "refuse_connections": false }));
            sim.run(secs(1));
            sim.run_until(|sim| is_connected(sim) && requests.iter().all(|&request| sim.reply(request).is_some()));
            while !sim.batch.status.in_world {
                assert!(sim.mirror.entities.is_empty() && sim.story().contains(&"rejoin failed"));
                sim.request("world.find_or_create", json!({ "mode": mode }));
                sim.run(secs(1));
            }
            // Long enough for a resync to find room in the server's budget.
            sim.run(secs(11));
            sim.assert_view_is_right();
            assert!(!sim.mirror.entities.is_empty() && sim.replies().count() >= requests.len());
            assert!(!sim.story().iter().any(|word| ["connected", "disconnected"].contains(word)));
        }
    }
}
