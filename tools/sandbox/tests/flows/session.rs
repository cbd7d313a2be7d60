use std::time::Duration;

use serde_json::json;
use tickwire_sandbox::asobi::{Config, DROPPED, Output};

use crate::harness::Harness;

#[test]
fn a_refresh_token_works_once_and_its_reuse_revokes_the_family() {
    let mut h = Harness::new(Config::default());
    let first = h.register("ann");
    let (status, second) = h.rest("", "POST /auth/refresh", first.clone());
    assert_eq!(status, 200);
    assert_eq!(h.rest("", "POST /auth/refresh", first).0, 401);
    assert_eq!(h.rest("", "POST /auth/refresh", second.clone()).0, 401);
    let token = second["access_token"].as_str();
    assert_eq!(h.server.http(Duration::from_secs(3599), "GET", "/api/v1/worlds", token, "").0, 200);
    assert_eq!(h.server.http(Duration::from_secs(3600), "GET", "/api/v1/worlds", token, ""), (401, String::new()));
}

#[test]
fn a_guest_returns_with_its_secret_and_can_upgrade() {
    let mut h = Harness::new(Config::default());
    let device = |letter: &str| json!({"device_id": "d", "device_secret": letter.repeat(44)});
    let (_, created) = h.rest("", "POST /auth/guest", device("A"));
    assert_eq!(h.rest("", "POST /auth/guest", device("A")).1["player_id"], created["player_id"]);
    assert_eq!(h.rest("", "POST /auth/guest", device("B")).0, 401);
    let login = json!({"username": "ann", "password": "secret12345"});
    h.rest(created["access_token"].as_str().unwrap(), "POST /auth/guest/upgrade", login.clone());
    assert_eq!(h.rest("", "POST /auth/login", login).1["player_id"], created["player_id"]);
}

#[test]
fn a_silent_socket_is_closed_and_a_pinging_one_is_not() {
    let mut h = Harness::new(Config::default());
    let (pinging, mut silent) = (h.player("ann", "json"), h.player("bob", "json"));
    let first_socket = silent.socket;
    h.server.expire_tokens();
    assert_eq!(h.connect(&mut silent, "json")["reason"], "invalid_token");
    h.play(&pinging, 90);
    h.others.retain(|output| !matches!(output, Output::Pong(_)));
    assert_eq!(h.others, [Output::Close(silent.socket, 1008), Output::Close(first_socket, 1000)]);
}

#[test]
fn a_message_over_the_budget_gets_an_error_with_no_cid() {
    let mut h = Harness::new(Config::default());
    let ann = h.player("ann", "json");
    h.wait(1000);
    let answered = (0..61).filter(|_| !h.ask(&ann, "session.heartbeat", json!({})).is_null());
    assert_eq!(answered.count(), 60);
    assert_eq!(h.take(&ann, "error")[0]["reason"], "rate_limited");
}

#[test]
fn a_stall_holds_everything_and_a_delay_keeps_order() {
    let mut h = Harness::new(Config::default());
    let ann = h.player("ann", "json");
    let reply = h.rpc(&ann, "sandbox.set", json!({"stall_sockets": true, "ws_delay_ms": 100}));
    assert_eq!(reply["result"]["success"], true);
    h.tell(&ann, json!({"type": "presence.update", "payload": {"status": "first"}}));
    h.server.switches_mut().ws_delay = Duration::ZERO;
    h.tell(&ann, json!({"type": "presence.update", "payload": {"status": "second"}}));
    h.play(&ann, 3);
    assert!(h.others.is_empty() && h.take(&ann, "presence.updated").is_empty());
    h.server.switches_mut().stall_sockets = false;
    h.wait(0);
    assert_eq!(h.take(&ann, "presence.updated"), [json!({"status": "first"}), json!({"status": "second"})]);
    assert_eq!(h.others, vec![Output::Pong(ann.socket); 3]);
}

#[test]
fn a_restart_loses_worlds_and_sockets_but_not_tokens() {
    let mut h = Harness::new(Config::default());
    let mut ann = h.player("ann", "json");
    let world = h.join(&ann, "arena");
    h.rpc(&ann, "sandbox.set", json!({"restart": true}));
    assert_eq!(h.others, [Output::Close(ann.socket, DROPPED)]);
    assert_eq!(h.connect(&mut ann, "json")["player_id"], ann.id);
    assert_eq!(h.ask(&ann, "world.join", json!({"world_id": world}))["reason"], "world_not_found");
}

#[test]
fn a_bad_setting_is_named_and_changes_nothing() {
    let mut h = Harness::new(Config::default());
    let cause = h.server.set(&json!({"block_udp": true, "udp_loss": 2})).unwrap_err();
    assert_eq!(cause, "udp_loss: expected a number from 0 to 1, not 2");
    assert!(!h.server.switches_mut().block_udp_up);
}
