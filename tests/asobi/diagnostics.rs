//! The log and the statistics.

use serde_json::json;
use tickwire::asobi::{Event, Settings};
use tickwire::{LogLevel, LogLine};
use tickwire_sandbox::asobi::Config;

use crate::support::game::Game;
use crate::support::script::Script;
use crate::support::sim::Sim;
use crate::support::*;

fn lines(game: &Game) -> Vec<&LogLine> {
    game.events.iter().filter_map(|event| if let Event::Log(line) = event { Some(&**line) } else { None }).collect()
}

#[test]
fn each_level_gives_its_own_lines_and_those_above() {
    for level in LogLevel::ALL {
        let mut sim = Sim::playing(Settings::default(), Config::default(), "idle");
        assert!(lines(&sim).is_empty());
        sim.session.set_log_level(level);
        sim.set(json!({ "drop_sockets": true }));
        sim.run_until(|sim| sim.story().contains(&"reconnected"));
        sim.set(json!({ "revoke_tokens": true }));
        sim.request("saves.list", json!({}));
        let seen = LogLevel::ALL.into_iter().filter(|&level| lines(&sim).iter().any(|line| line.level == level));
        assert!(seen.eq(LogLevel::ALL[1..=level as usize].iter().copied()), "{:?}", lines(&sim));
        assert!(sim.counters().reconnects >= 1);
    }
}

#[test]
fn the_most_verbose_log_has_no_secret_and_no_chat() {
    let (mut script, secret) = (Script::new(with_plane()), "hush-hush");
    script.session.set_log_level(LogLevel::Trace);
    script.call("auth.login", json!({ "username": "someone", "password": secret }));
    script.answer_http(401, &json!({ "error": { "code": "wrong", "message": format!("not {secret}") } }).to_string());
    script.call("http.request", json!({ "method": "POST", "path": format!("/x?key={secret}"), "body": secret }));
    script.answer_http(500, secret);
    script.poll();
    let mut log = format!("{:?}", lines(&script));

    let mut sim = Sim::signed_in(with_plane(), Config::default());
    sim.session.set_log_level(LogLevel::Trace);
    let first = sim.batch.tokens.clone();
    sim.expect("auth.refresh", json!({}));
    let now = sim.now;
    sim.session.connect(now).unwrap();
    sim.expect("world.find_or_create", json!({ "mode": "arena" }));
    sim.expect("chat.join", json!({ "channel_id": "global:lobby" }));
    sim.expect("chat.send", json!({ "channel_id": "global:lobby", "content": secret }));
    sim.send_input(json!({ "kind": "say", "message": secret })).unwrap();
    let mint = sim.expect("rpc.call", json!({ "method": "asobi.datagram.open" }));
    sim.run(secs(2));
    log += &format!("{:?}", lines(&sim));
    for said in ["auth.login", "wrong", "chat.message", "plane is active", "received a datagram", "new tokens"] {
        assert!(log.contains(said), "{said}");
    }
    let last = &sim.batch.tokens;
    for secret in [secret, &first.access, &first.refresh, &last.access, &last.refresh, mint["kup"].as_str().unwrap()] {
        assert!(!log.contains(secret), "{secret}");
    }
}

#[test]
fn a_servers_text_is_escaped_and_cut() {
    let mut script = Script::connected(Settings::default());
    script.session.set_log_level(LogLevel::Trace);
    script.push("a\nb\u{1b}[2J\u{202e}é", json!({}));
    script.push(&"x".repeat(100_000), json!({}));
    let [escaped, long] = lines(&script)[..] else { panic!("{:?}", lines(&script)) };
    assert_eq!(escaped.text, r#"received "a\nb\u{1b}[2J\u{202e}é""#);
    assert!(long.text.len() < 520 && long.text.ends_with("x..."));
}

#[test]
fn an_unpolled_log_is_bounded_and_keeps_room_for_trouble() {
    let mut script = Script::connected(Settings { max_queued_bytes: 1, ..Settings::default() });
    script.session.set_log_level(LogLevel::Trace);
    (0..5_000).for_each(|_| script.push_unpolled("chatter", json!({})));
    script.poll();
    let [chatter @ .., trouble, notice] = &lines(&script)[..] else { panic!() };
    assert_eq!((chatter.len(), &*notice.text), (768, "4232 log lines were dropped between two polls"));
    assert!(trouble.text.starts_with("4999 messages were dropped"));
    let stats = script.counters();
    assert!((stats.dropped_messages, stats.queued_events) == (4_999, 1) && stats.queued_bytes > 0);
    script.poll();
    assert_eq!((script.counters().dropped_messages, script.counters().queued_events), (4_999, 0));
}

#[test]
fn a_level_that_is_off_allocates_nothing() {
    let allocations = |level| {
        let mut script = Script::connected(Settings::default());
        script.session.set_log_level(level);
        (0..6).for_each(|_| script.push("warm", json!({})));
        let socket = script.socket.unwrap();
        allocation_counter::measure(|| script.text(socket, r#"{"type":"warm","payload":{}}"#)).count_total
    };
    assert!(allocations(LogLevel::Debug) == 0 && allocations(LogLevel::Trace) > 0);
}

#[test]
fn jitter_follows_the_change_in_the_round_trip() {
    let mut sim = Sim::connected(Settings::default(), Config::default());
    for delay in [20, 35].repeat(20) {
        sim.set(json!({ "ws_delay_ms": delay }));
        sim.run(secs(4));
    }
    assert!((1_000..=30_000).contains(&sim.counters().jitter_us), "{:?}", sim.counters());
    sim.run(secs(200));
    sim.call("rpc.call", json!({ "method": "sandbox.never" }));
    let stats = sim.poll().stats;
    assert_eq!((stats.round_trip_us, stats.jitter_us, stats.pending_requests), (70_000, 0, 1));
}
