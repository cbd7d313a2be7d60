//! Requests, messages and queues.

use serde_json::json;
use tickwire::ErrorKind::{Limit, RateLimited};
use tickwire::LogLevel;
use tickwire::asobi::{Event, Settings};

use crate::assert_refused;
use crate::capped::capped;
use crate::support::script::Script;

fn message(name: &str) -> String {
    json!({ "type": name, "payload": vec![0; 2_000] }).to_string()
}

#[test]
fn pending_requests() {
    capped(4, || {
        let mut game = Script::connected(Settings::default());
        (0..1_024).for_each(|count| _ = game.call(["saves.list", "world.list"][count % 2], json!({})));
        assert_refused(game.try_call("saves.list", json!({})), Limit, "1,024 requests");
        game.answer_http(200, "{}");
        game.call("saves.list", json!({}));
    });
}

#[test]
fn what_the_server_would_drop() {
    capped(2, || {
        let mut game = Script::in_world(Settings::default());
        let mut chat = |bytes| game.try_call("chat.send", json!({ "channel_id": "c", "content": "a".repeat(bytes) }));
        assert!(chat(2_000).is_ok());
        assert_refused(chat(2_001), Limit, "2,000 bytes");
        assert!(game.send_input(json!({ "a": "a".repeat(65_000) })).is_ok());
        assert_refused(game.send_input(json!({ "a": "a".repeat(65_536) })), Limit, "65,536");
        assert_refused((0..58).try_for_each(|_| game.send_input(json!({})).map(drop)), RateLimited, "58 messages");
    });
}

#[test]
fn queued_messages() {
    capped(48, || {
        let (mut game, news) = (Script::connected(Settings::default()), message("world.news"));
        let socket = game.socket.unwrap();
        (0..1_000).for_each(|_| game.text(socket, &news));
        let game: &mut crate::support::game::Game = &mut game;
        game.session.poll_batch(game.now, &mut game.batch);
        let kept = game.batch.events.iter().filter(|event| matches!(event, Event::Message(_))).count() as u64;
        assert!(kept > 400 && game.batch.events.last() == Some(&Event::MessagesDropped(1_000 - kept)));
    });
}

#[test]
fn events_that_are_never_dropped() {
    capped(96, || {
        let (mut game, joined) = (Script::connected(Settings::default()), message("match.joined"));
        let socket = game.socket.unwrap();
        (0..1_600).for_each(|_| game.text(socket, &joined));
        let game: &mut crate::support::game::Game = &mut game;
        game.session.poll_batch(game.now, &mut game.batch);
        let Some(Event::Disconnected(Some(failure))) = game.batch.events.last() else { panic!("still connected") };
        assert!(failure.kind == Limit && failure.message.contains("64 MiB") && game.batch.events.len() > 900);
    });
}

#[test]
fn chat_channels() {
    capped(8, || {
        let mut game = Script::connected(Settings::default());
        let mut join = |channel: String| {
            game.push("chat.joined", json!({ "channel_id": channel }));
            game.events.drain(..).any(|event| matches!(event, Event::Malformed { cause, .. } if cause.contains("chat")))
        };
        assert!(join("a".repeat(1_025)));
        assert_eq!((0..2_000).position(|number| join(number.to_string())), Some(1_024));
    });
}

#[test]
fn log_lines() {
    capped(4, || {
        let mut game = Script::connected(Settings { max_queued_bytes: 1, ..Settings::default() });
        game.session.set_log_level(LogLevel::Trace);
        (0..5_000).for_each(|_| game.push_unpolled(&"a".repeat(1_000), json!({})));
        let lines =
            game.poll().events.iter().filter_map(|event| if let Event::Log(line) = event { Some(line) } else { None });
        let lines: Vec<_> = lines.map(|line| &line.text).collect();
        assert!(lines.len() <= 1_025 && lines[lines.len() - 1].contains("dropped"), "{:?}", lines.last());
        assert!(lines.iter().all(|line| line.len() < 520));
    });
}
