//! Recording a session, and playing it back.

use std::path::{Path, PathBuf};
use std::time::Instant;

use serde_json::{Value as Json, json};
use tickwire::asobi::{Event, Failure, InputKind, PlaneState, Settings, Switch, Tokens};
use tickwire::value::Value;
use tickwire::world::MotionSettings;
use tickwire::{AsobiConfig, ErrorKind, LinkConditions};
use tickwire_sandbox::Sandbox;
use tickwire_sandbox::asobi::Config;

use crate::player::{PATIENCE, Player, config_for, guest};
use crate::support::{ms, with_plane};

/// A path at which there is no file.
pub fn new_path(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name} é.tickwire"));
    _ = std::fs::remove_file(&path);
    path
}

pub fn replay_of(path: &Path) -> AsobiConfig {
    AsobiConfig { replay_path: path.to_str().unwrap().into(), ..AsobiConfig::default() }
}

/// Plays to the end, and gives the failure that it ended with.
pub fn play_out(player: &mut Player) -> Option<Failure> {
    let end = |player: &Player| {
        player
            .events
            .iter()
            .find_map(|event| if let Event::ReplayEnded(why) = event { Some(why.clone()) } else { None })
    };
    player.until(|player| end(player).is_some());
    end(player).unwrap().map(|failure| *failure)
}

pub fn recorded(sandbox: &Sandbox, settings: Settings, path: &Path) -> AsobiConfig {
    AsobiConfig { record_path: path.to_str().unwrap().into(), ..config_for(sandbox, settings) }
}

/// The file's bytes, once its end has been written.
pub fn finish(player: Player, path: &Path) -> Vec<u8> {
    drop(player);
    let start = Instant::now();
    loop {
        let bytes = std::fs::read(path).unwrap();
        if bytes.last_chunk::<25>().is_some_and(|last| last[..4] == [21, 0, 0, 0] && last[12] == 1) {
            return bytes;
        }
        assert!(start.elapsed() < PATIENCE);
        std::thread::sleep(ms(10));
    }
}

/// Makes a request, and leaves its result among the events.
fn ask(player: &mut Player, operation: &str, arguments: Json) {
    let request = player.start(operation, arguments);
    player.until(|player| player.count(|event| matches!(event, Event::Result(it) if it.request == request)) == 1);
}

/// The events whose order no poll affects, without the tokens: messages, and then raw ticks.
fn transcript(player: &Player) -> [Vec<String>; 2] {
    let line = |event: &Event| match event {
        Event::Result(reply) if reply.payload.root().get("access_token").as_str().is_some() => {
            format!("{:?} signed in {:?}", reply.request, reply.payload.root().get("player_id"))
        }
        event => format!("{event:?}"),
    };
    let kept = player.events.iter().filter(|event| !matches!(event, Event::Reconcile(_) | Event::ReplayEnded(_)));
    let (ticks, messages): (Vec<_>, Vec<_>) = kept.partition(|event| matches!(event, Event::RawTick(_)));
    [messages, ticks].map(|events| events.into_iter().map(line).collect())
}

/// A session that signs in, refreshes, disconnects, is cut off, chats and plays.
fn eventful_session(sandbox: &Sandbox, mut player: Player) -> Player {
    player.simulate_link(LinkConditions { jitter: ms(8), reorder: 0.2, ..LinkConditions::default() }).unwrap();
    player.call("saves.list", Value::ABSENT).unwrap_err();
    ask(&mut player, "auth.guest", guest());
    let refresh_only = Tokens::new("", &player.batch().tokens.refresh, "").unwrap();
    player.set_tokens(refresh_only).unwrap();
    player.connect().unwrap();
    ask(&mut player, "session.heartbeat", json!({}));
    player.disconnect().unwrap();
    player.set_motion(Some(MotionSettings { predict: true, ..MotionSettings::default() })).unwrap();
    player.set(Switch::RawTicks, true).unwrap();
    player.connect().unwrap();
    ask(&mut player, "chat.join", json!({ "channel_id": "global:lobby" }));
    sandbox.with_server(|server, _| server.set(&json!({ "drop_sockets": true })).unwrap());
    player.until(|player| player.events.contains(&Event::Reconnected));
    ask(&mut player, "chat.send", json!({ "channel_id": "global:lobby", "content": "a \"token\": \\ é" }));
    ask(&mut player, "saves.get", json!({ "slot": "none" }));
    ask(&mut player, "world.create", json!({ "mode": "arena" }));
    player.until(|player| player.status().plane == PlaneState::Active || !player.status().binary_wire);
    for _ in 0..4 {
        let sent = player.step(1.0);
        player.until(|player| player.count(|event| matches!(event, Event::Ack { seq, .. } if *seq == sent)) > 0);
    }
    sandbox.with_server(|server, _| server.freeze());
    let frozen = Instant::now();
    let truth = |player: &Player| sandbox.with_server(|server, _| server.truth(&player.id()));
    player.until(|player| frozen.elapsed() > ms(200) && player.mirror.entities == truth(player));
    player
}

#[test]
fn a_replay_gives_the_same_events_and_view_with_no_server() {
    let check = |name: &str, settings, no_thread| {
        let (sandbox, path) = (Sandbox::start(Config::default()).unwrap(), new_path(name));
        let live = Player::new(AsobiConfig { no_thread, ..recorded(&sandbox, settings, &path) });
        let start = Instant::now();
        let live = eventful_session(&sandbox, live);
        let (length, events, entities) = (start.elapsed(), transcript(&live), live.mirror.entities.clone());
        finish(live, &path);
        drop(sandbox);

        let (mut replay, start) = (Player::new(replay_of(&path)), Instant::now());
        assert_eq!(play_out(&mut replay), None);
        assert!(start.elapsed() >= length, "it ran ahead of the recording");
        for (live, replayed) in events.iter().zip(transcript(&replay)) {
            assert!(live.len() > 3);
            assert_eq!(live[..], replayed[..live.len()]);
        }
        assert_eq!(replay.mirror.entities, entities);
    };
    std::thread::scope(|scope| {
        scope.spawn(|| check("json", Settings::default(), true));
        check("plane", with_plane(), false);
    });
}

#[test]
fn a_recording_holds_no_secret() {
    let (sandbox, path) = (Sandbox::start(Config::default()).unwrap(), new_path("secrets"));
    let (mut player, device, mut secrets) = (Player::new(recorded(&sandbox, with_plane(), &path)), guest(), Vec::new());
    let [password, pin, key, saved] = ["pass/\"word\"-é-1234", "pin-in-any-key", "key-in-a-query", "saved-by-the-game"];
    player.set_tokens(Tokens::new(saved, saved, "").unwrap()).unwrap();
    player.set_tokens(Tokens::default()).unwrap();
    let login = json!({ "username": "someone", "password": password });
    for (operation, arguments) in [
        ("auth.guest", device.clone()),
        ("auth.upgrade_guest", login.clone()),
        ("auth.refresh", json!({})),
        (
            "http.request",
            json!({ "method": "POST", "path": format!("/api/v1/auth/login?api_key={key}"), "body": login }),
        ),
    ] {
        let reply = player.expect(operation, arguments);
        secrets.extend([reply["access_token"].clone(), reply["refresh_token"].clone()]);
    }
    player.connect().unwrap();
    player.expect("world.create", json!({ "mode": "idle" }));
    player.request("socket.request", json!({ "type": "my.unlock", "payload": { "pin": pin } }));
    let access = player.batch().tokens.access.clone();
    let echo = json!({ "said": format!("{password} and {key}"), &access: 1, "steamToken": [{ "a": "ticket-1" }] });
    player.expect("rpc.post", json!({ "method": "sandbox.echo", "params": echo }));
    let entity = json!({ "id": "sign", "fields": { "x": 1.0, "y": 1.0, "text": access, "token": "a red one" } });
    sandbox.with_server(|server, _| server.set(&json!({ "spawn_entity": entity })).unwrap());
    player.until(|player| player.mirror.entities.contains_key("sign"));
    secrets.push(player.expect("rpc.call", json!({ "method": "asobi.datagram.open" }))["kup"].clone());
    secrets.extend([
        device["device_secret"].clone(),
        json!("-1234"),
        json!(pin),
        json!(key),
        json!(saved),
        json!("ticket-1"),
    ]);

    let file = String::from_utf8_lossy(&finish(player, &path)).into_owned();
    for secret in &secrets {
        assert!(!file.contains(secret.as_str().unwrap()), "{secret}");
    }
    let mut replay = Player::new(replay_of(&path));
    assert_eq!(play_out(&mut replay), None);
    assert_eq!(replay.mirror.entities["sign"]["token"], "a red one");
    assert!(replay.batch().tokens.access.starts_with("redacted-"));
}

/// Stored files must open in every release, so this one is never made again.
pub const VERSION_1: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/asobi_sockets/version_1.tickwire");

#[test]
fn a_file_of_version_1_plays_and_is_smoothed() {
    let (mut replay, mut render_ticks) = (Player::new(replay_of(VERSION_1.as_ref())), Vec::new());
    replay.set_motion(Some(MotionSettings::default())).unwrap();
    while replay.count(|event| matches!(event, Event::ReplayEnded(_))) == 0 {
        replay.frame();
        render_ticks.push(replay.batch().clock.render_tick);
        std::thread::sleep(ms(2));
    }
    assert_eq!(play_out(&mut replay), None);
    assert!(render_ticks.is_sorted() && render_ticks.last() > Some(&0.0));
    let (batch, me) = (replay.batch(), &replay.mirror.entities[&replay.id()]);
    assert_eq!(batch.drawn.column("x").unwrap().len(), replay.mirror.entities.len());
    assert_eq!(replay.heard("chat.message").unwrap()["content"], "a \"token\": \\ é");
    let results = replay.count(|event| matches!(event, Event::Result(reply) if reply.failure.is_none()));
    let summary =
        json!([results, batch.stats.frames, batch.stats.pose_datagrams, replay.mirror.entities.len(), me["x"]]);
    assert_eq!(summary, json!([7, 99, 71, 41, 154.0]));
    assert!(batch.status.plane == PlaneState::Active && batch.clock.server_time > 0.0);
}

#[test]
fn a_replay_refuses_the_games_own_calls() {
    let mut replay = Player::new(replay_of(VERSION_1.as_ref()));
    assert!(replay.status().replaying);
    let refusals = [
        replay.call("worlds.list", Value::ABSENT).err(),
        replay.connect().err(),
        replay.disconnect().err(),
        replay.send_input(InputKind::Match, Value::ABSENT).err(),
        replay.set_tokens(Tokens::default()).err(),
        replay.set(Switch::Datagram, false).err(),
        replay.simulate_link(LinkConditions::default()).err(),
        replay.wait(tickwire::asobi::RequestId(2), PATIENCE).err(),
    ];
    for refusal in refusals.map(Option::unwrap) {
        assert!(refusal.kind == ErrorKind::InvalidState && refusal.message.contains("replay_path"));
    }
}
