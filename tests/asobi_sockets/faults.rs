//! A network and a server that misbehave.

use std::io::{self, Write};
use std::net::{SocketAddr, TcpListener};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, mpsc};

use serde_json::json;
use tickwire::asobi::{ConnectionState, Event, Settings, Tokens};
use tickwire::{AsobiConfig, ErrorKind};
use tickwire_sandbox::Sandbox;
use tickwire_sandbox::asobi::{Config, Mode};

use crate::player::{Player, config_for};
use crate::support::{ms, secs, with_plane};

fn set(sandbox: &Sandbox, switches: serde_json::Value) {
    sandbox.with_server(|server, _| server.set(&switches).unwrap());
}

#[test]
fn no_call_waits_for_a_stalled_resolver() {
    for no_thread in [false, true] {
        let (release, released) = mpsc::channel::<()>();
        let (released, mut config) =
            (Mutex::new(released), AsobiConfig { no_thread, ..AsobiConfig::new("http://localhost") });
        // It answers only once every call below has returned.
        config.net.resolver =
            Some(Arc::new(move |_: &str, _| Err(io::Error::other(format!("{:?}", released.lock().unwrap().recv())))));
        let mut player = Player::new(config);
        player.set_tokens(Tokens::new("access", "", "").unwrap()).unwrap();
        let request = player.connect().unwrap();
        assert_eq!(player.wait(request, ms(20)).unwrap_err().kind, ErrorKind::Timeout);
        assert_eq!(player.poll().unwrap().status.connection, ConnectionState::Connecting);
        drop((player, release));
    }
}

#[test]
fn no_call_waits_for_a_stalled_server() {
    let stalled = TcpListener::bind("127.0.0.1:0").unwrap();
    for (scheme, no_thread) in [("http", false), ("http", true), ("https", false), ("https", true)] {
        let url = format!("{scheme}://{}", stalled.local_addr().unwrap());
        let mut player = Player::new(AsobiConfig { no_thread, ..AsobiConfig::new(url) });
        player.set_tokens(Tokens::new("access", "", "").unwrap()).unwrap();
        for request in [player.connect().unwrap(), player.start("saves.list", json!({}))] {
            assert_eq!(player.wait(request, ms(20)).unwrap_err().kind, ErrorKind::Timeout);
        }
        assert_eq!(player.poll().unwrap().status.connection, ConnectionState::Connecting);
    }
}

#[test]
fn reconnecting_through_each_kind_of_failure_ends_in_success_or_one_final_event() {
    let sandbox = Sandbox::start(Config { tls: true, ..Config::default() }).unwrap();
    let not_tls = TcpListener::bind("127.0.0.1:0").unwrap();
    let (good, garbled) = (sandbox.address(), not_tls.local_addr().unwrap());
    std::thread::spawn(move || {
        not_tls.incoming().flatten().for_each(|mut stream| _ = stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n"))
    });
    for (reconnect_attempts, last) in [(25, "Reconnected"), (3, "Disconnected")] {
        let mut config = config_for(&sandbox, Settings { reconnect_attempts, ..Settings::default() });
        let faults_left = Arc::new(AtomicUsize::new(0));
        let countdown = faults_left.clone();
        config.net.resolver = Some(Arc::new(move |_: &str, _| {
            match countdown.fetch_update(Ordering::SeqCst, Ordering::SeqCst, |left| left.checked_sub(1)) {
                Ok(3) => Err(io::Error::other("no such name")),
                Ok(2) => Ok(vec![SocketAddr::from(([127, 0, 0, 2], good.port()))]),
                Ok(_) => Ok(vec![garbled]),
                Err(_) => Ok(vec![good]),
            }
        }));
        let mut player = Player::connected(config);
        faults_left.store(3, Ordering::SeqCst);
        set(&sandbox, json!({ "drop_sockets": true, "refuse_connections": true }));
        let is_final = |event: &Event| matches!(event, Event::Reconnected | Event::Disconnected(_));
        player.until(|player| {
            player.count(|event| is_final(event) || matches!(event, Event::Reconnecting { attempt: 5, .. })) > 0
        });
        set(&sandbox, json!({ "refuse_connections": false }));
        player.until(|player| player.count(is_final) == 1);
        assert!(format!("{:?}", player.events.last().unwrap()).starts_with(last), "{:?}", player.events);
    }
}

#[test]
fn cuts_stalls_and_restarts_end_with_a_right_view_and_one_result_each() {
    let sandbox =
        Sandbox::start(Config::default().with_mode("grace", Mode { grace: secs(60), ..Mode::arena() })).unwrap();
    let mut player = Player::playing(config_for(&sandbox, with_plane()), "grace");
    for fault in ["drop_sockets", "stall_open_sockets", "restart"] {
        player.events.clear();
        set(&sandbox, json!({ fault: true, "freeze": false }));
        let requests = ["session.heartbeat", "saves.list"].map(|operation| player.start(operation, json!({})));
        let results =
            |player: &Player, id| player.count(|event| matches!(event, Event::Result(reply) if reply.request == id));
        player.until(|player| {
            player.events.contains(&Event::Reconnected) && requests.iter().all(|&id| results(player, id) == 1)
        });
        set(&sandbox, json!({ "stall_open_sockets": false, "freeze": true }));
        player.until(|player| player.mirror.entities == sandbox.with_server(|server, _| server.truth(&player.id())));
        assert_eq!(player.mirror.entities.is_empty(), fault == "restart");
    }
}

#[test]
fn a_message_past_the_limit_is_a_named_error_and_one_within_it_arrives() {
    let sandbox = Sandbox::start(Config::default()).unwrap();
    let mut config = config_for(&sandbox, Settings::default());
    config.net.max_message_bytes = 1 << 20;
    let mut player = Player::connected(config);
    let id = player.id();
    for size in [1 << 20, (1 << 20) + 1] {
        let empty = json!({ "type": "world.big", "payload": "" }).to_string();
        let message = json!({ "type": "world.big", "payload": "x".repeat(size - empty.len()) }).to_string();
        sandbox.with_server(|server, _| server.push_text(&id, &message));
    }
    player.until(|player| player.events.contains(&Event::Reconnected));
    assert_eq!(player.count(|event| matches!(event, Event::Message(_))), 1);
    let named = |event: &Event| matches!(event, Event::Reconnecting { cause, .. } if cause.message.contains("max_message_bytes"));
    assert_eq!(player.count(named), 1);
}

#[test]
fn dropping_the_client_signs_off() {
    let sandbox = Sandbox::start(Config::default()).unwrap();
    let mut watcher = Player::playing(config_for(&sandbox, Settings::default()), "idle");
    let mut leaver = Player::connected(config_for(&sandbox, with_plane()));
    leaver.expect("world.find_or_create", json!({ "mode": "idle" }));
    leaver.until(|leaver| leaver.status().plane == tickwire::asobi::PlaneState::Active);
    let id = leaver.id();
    watcher.until(|watcher| watcher.mirror.entities.contains_key(&id));
    drop(leaver);
    watcher.until(|watcher| !watcher.mirror.entities.contains_key(&id));
}
