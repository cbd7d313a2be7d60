//! Operations: what goes out, and the one result that comes back.

use std::collections::BTreeSet;

use serde_json::json;
use tickwire::ErrorKind;
use tickwire::asobi::{Carrier, OPERATIONS, Settings};
use tickwire_sandbox::asobi::Config;

use crate::support::script::Script;
use crate::support::sim::Sim;
use crate::support::*;

fn sent_request(operation: &str, arguments: serde_json::Value) -> String {
    let mut script = Script::signed_in(Settings::default());
    script.call(operation, arguments);
    script.flush();
    let request = &script.requests[0].1;
    format!("{} {} {}", request.method, request.target, str::from_utf8(&request.body).unwrap())
}

#[test]
fn the_table_is_consistent() {
    assert_eq!(OPERATIONS.iter().map(|row| row.name).collect::<BTreeSet<_>>().len(), OPERATIONS.len());
    for row in OPERATIONS {
        let Carrier::Rest(_, path) = row.carrier else { continue };
        for placeholder in path.split('/').filter_map(|segment| segment.strip_prefix('{')) {
            assert!(row.params().any(|param| param == (placeholder.trim_end_matches('}'), true)), "{}", row.name);
        }
    }
}

#[test]
fn a_players_text_stays_text_in_paths_and_queries() {
    let text = "a/b?c=d&e#f %2F+é\r\n";
    let segment = "a%2Fb%3Fc=d&e%23f%20%252F+%C3%A9%0D%0A";
    let encoded = "a%2Fb%3Fc%3Dd%26e%23f%20%252F%2B%C3%A9%0D%0A";
    assert_eq!(
        sent_request("saves.put", json!({ "slot": text, "data": {} })),
        format!(r#"PUT /api/v1/saves/{segment} {{"data":{{}}}}"#)
    );
    let channel = json!({ "channel_id": "global:lobby" });
    assert_eq!(sent_request("chat.history", channel), "GET /api/v1/chat/global:lobby/history ");
    let query = json!({ "mode": text, "has_capacity": true, "limit": 5.0, "none": null });
    assert_eq!(
        sent_request("worlds.list", query),
        format!("GET /api/v1/worlds?has_capacity=true&limit=5&mode={encoded} ")
    );
    let raw = json!({ "method": "patch", "path": "/ext/a b\r\n?x=1", "query": { text: 2 }, "body": [] });
    assert_eq!(sent_request("http.request", raw), format!("PATCH /ext/a%20b%0D%0A?x=1&{encoded}=2 []"));

    let mut sim = Sim::signed_in(Settings::default(), Config::default());
    sim.expect("storage.put", json!({ "collection": "c", "key": text, "value": { "n": i64::MAX } }));
    let stored = sim.expect("storage.get", json!({ "collection": "c", "key": text }));
    assert_eq!((&stored["key"], &stored["value"]), (&json!(segment), &json!({ "n": i64::MAX })));
}

#[test]
fn bad_calls_are_refused_with_the_cause() {
    let mut script = Script::signed_in(Settings::default());
    for (operation, arguments, cause) in [
        ("saves.fetch", json!({}), "no operation named \"saves.fetch\""),
        ("saves.get", json!({}), "saves.get needs the argument slot"),
        ("saves.get", json!([]), "must be an object"),
        ("saves.get", json!({ "slot": ".." }), "slot cannot be \"..\""),
        ("saves.get", json!({ "slot": "" }), "slot cannot be \"\""),
        ("saves.get", json!({ "slot": {} }), "slot must be a text"),
        ("http.request", json!({ "method": "GET", "path": "elsewhere" }), "must start with a slash"),
        ("http.request", json!({ "method": "TRACE", "path": "/" }), "method must be"),
        ("world.leave", json!({}), "connect first"),
    ] {
        let error = script.try_call(operation, arguments).unwrap_err();
        assert!(error.message.contains(cause), "{error}");
    }
    assert!(
        Script::new(Settings::default()).try_call("saves.list", json!({})).unwrap_err().message.contains("sign in")
    );
    (0..1_024).for_each(|_| _ = script.call("saves.list", json!({})));
    assert_eq!(script.try_call("saves.list", json!({})).unwrap_err().kind, ErrorKind::Limit);
}

#[test]
fn every_failure_has_one_shape() {
    let error = json!({ "error": { "code": "a.b", "message": "No.", "details": { "why": 1 } } });
    for (status, body, code, message) in [
        (409, error.to_string(), "a.b", "No."),
        (404, json!({ "type": "rpc.error", "payload": error }).to_string(), "a.b", "No."),
        (500, String::new(), "http_500", "the server answered HTTP 500"),
        (502, "<html>".into(), "http_502", "the server answered HTTP 502"),
        (301, String::new(), "http_301", "redirects"),
        (200, "<html>".into(), "protocol", "not JSON"),
    ] {
        let mut script = Script::signed_in(Settings::default());
        let request = script.call("saves.list", json!({}));
        script.answer_http(status, &body);
        let failure = script.reply(request).unwrap().failure.clone().unwrap();
        assert_eq!((failure.code.as_str(), script.requests.len()), (code, 1));
        assert!(failure.message.contains(message), "{failure}");
        assert_eq!(failure.details.root().get("why").as_i64(), (code == "a.b").then_some(1));
    }
}

#[test]
fn an_rpc_gives_its_result_on_either_carrier() {
    let mut sim = Sim::connected(Settings::default(), Config::default());
    let params = json!({ "empty": {}, "none": [], "null": null, "id": (1_i64 << 53) + 1 });
    for operation in ["rpc.call", "rpc.post"] {
        assert_eq!(sim.expect(operation, json!({ "method": "sandbox.echo", "params": params })), params);
        assert_eq!(sim.request(operation, json!({ "method": "no.such" })).failure.unwrap().code, "rpc.unknown_method");
    }
}

#[test]
fn a_request_ends_once_in_a_timeout_or_a_disconnect() {
    let mut script = Script::connected(Settings::default());
    let requests = [script.call("world.join", json!({ "world_id": "w" })), script.call("saves.list", json!({}))];
    script.run(secs(15));
    assert_eq!(requests.map(|request| script.outcome(request)), ["timeout"; 2]);

    // The server did act, so the game still hears of it.
    script.answer("world.join", "world.joined", json!({ "world_id": "w" }));
    script.answer_http(200, "{}");
    assert_eq!(requests.map(|request| script.outcome(request)), ["timeout"; 2]);
    assert!(script.batch.status.in_world && script.messages("world.joined").len() == 1);

    let requests: Vec<_> = (0..100).map(|_| script.call("session.heartbeat", json!({}))).collect();
    let now = script.now;
    script.session.disconnect(now);
    script.run(secs(60));
    assert!(requests.into_iter().all(|request| script.outcome(request) == "disconnected"));
}

#[test]
fn a_long_queue_is_paced_without_timing_out() {
    let mut sim = Sim::connected(Settings::default(), Config::default());
    let requests: Vec<_> = (0..1_000).map(|_| sim.call("session.heartbeat", json!({}))).collect();
    sim.run(secs(20));
    assert!(requests.into_iter().all(|request| sim.outcome(request) == "ok"));
}

#[test]
fn one_result_can_be_taken_ahead_of_the_poll() {
    let mut script = Script::connected(Settings::default());
    let (socket, request) = (script.socket.unwrap(), script.call("session.heartbeat", json!({})));
    assert_eq!(script.session.take_reply(request), Ok(None));
    script.push_unpolled("chat.message", json!({}));
    script
        .text(socket, &json!({ "type": "session.heartbeat", "cid": request.0.to_string(), "payload": {} }).to_string());
    assert_eq!(script.session.take_reply(request).unwrap().unwrap().name, "session.heartbeat");
    assert_eq!(script.session.take_reply(request).unwrap_err().kind, ErrorKind::NotFound);
    assert_eq!(script.poll().events.len(), 1);
}
