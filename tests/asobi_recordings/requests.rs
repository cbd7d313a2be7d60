//! Recorded requests: ours must mean the same, and the recorded replies must give the right results.

use std::collections::HashMap;

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value as Json, json};
use tickwire::asobi::{Carrier, InputKind, OPERATIONS, Operation, Settings, Tokens};

use crate::support::script::Script;
use crate::support::{ms, payload, to_json};
use crate::{parse, recording};

/// A target's decoded path segments, and its query.
fn meaning(target: &str) -> (Vec<String>, Map<String, Json>) {
    let decode = |text: &str| percent_decode_str(text).decode_utf8().unwrap().into_owned();
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
    (path.split('/').map(decode).collect(), pairs.map(|(key, value)| (decode(key), decode(value).into())).collect())
}

/// The row for a recorded route, and the arguments that its path and query hold.
fn operation_for(method: &str, target: &str) -> Option<(&'static Operation, Map<String, Json>)> {
    let (segments, query) = meaning(target.strip_prefix("/api/v1")?);
    OPERATIONS.iter().find_map(|row| {
        let Carrier::Rest(own_method, path) = row.carrier else { return None };
        let mut arguments = query.clone();
        let fits = |(own, given): (&str, &String)| match own.strip_prefix('{') {
            Some(name) => arguments.insert(name.trim_end_matches('}').into(), given.clone().into()).is_none(),
            None => own == given,
        };
        let same = own_method == method
            && path.split('/').count() == segments.len()
            && path.split('/').zip(&segments).all(fits);
        same.then_some((row, arguments))
    })
}

/// Tells whether the request went through a row of the table.
fn check_exchange(request: &Json, response: &Json) -> bool {
    let (method, target) = (request["method"].as_str().unwrap(), request["path"].as_str().unwrap());
    // One recorded body is not JSON, which no call can send.
    let Ok(body) = request["body"].as_str().filter(|body| !body.is_empty()).map_or(Ok(json!({})), serde_json::from_str)
    else {
        return false;
    };
    let mut script = Script::new(Settings::default());
    script.session.set_tokens(ms(0), Tokens::new("access", body["refresh_token"].as_str().unwrap_or(""), "").unwrap());
    let row = operation_for(method, target).and_then(|(row, mut arguments)| {
        arguments.extend(body.as_object().unwrap().clone());
        Some((row.name, script.try_call(row.name, arguments.into()).ok()?))
    });
    let raw = json!({ "method": method, "path": target, "body": body });
    let (name, id) = row.unwrap_or_else(|| ("http.request", script.call("http.request", raw)));

    let (status, text) = (response["status"].as_u64().unwrap() as u16, response["body"].as_str().unwrap());
    script.answer_http(status, text);
    let sent = &script.requests[0].1;
    let sent_body = if sent.body.is_empty() { json!({}) } else { parse(str::from_utf8(&sent.body).unwrap()) };
    assert_eq!((sent.method.as_str(), meaning(&sent.target), sent_body), (method, meaning(target), body));
    assert_eq!(sent.bearer.is_empty(), ["auth.register", "auth.login", "auth.guest", "auth.refresh"].contains(&name));

    let (reply, answer) = (script.reply(id).unwrap(), serde_json::from_str(text).unwrap_or(Json::Null));
    assert_eq!(to_json(reply.payload.root()), answer, "{target}");
    assert_eq!(reply.failure.as_ref().map(|failure| failure.status), Some(status).filter(|&status| status != 200));
    let error = answer.get("error").unwrap_or(&answer["payload"]["error"]);
    if let Some(failure) = reply.failure.as_ref().filter(|_| error.is_object()) {
        let shape =
            json!({ "code": failure.code, "message": failure.message, "details": to_json(failure.details.root()) });
        assert_eq!(&shape, error);
    }
    if let Some(access) = answer["access_token"].as_str() {
        assert_eq!(
            (script.batch.tokens.access.as_str(), &json!(script.batch.tokens.refresh)),
            (access, &answer["refresh_token"])
        );
    }
    name != "http.request"
}

#[test]
#[ignore = "needs ../shared"]
fn rest_requests_and_replies_match() {
    for name in ["f_auth_http", "g_rest"] {
        let lines: Vec<_> = recording(name).into_iter().filter(|line| line["via"] == "http").collect();
        let unlisted = lines.chunks(2).filter(|pair| !check_exchange(&pair[0]["data"], &pair[1]["data"]));
        // Those that the recording got wrong on purpose: a missing field, a body that is not JSON, no such route.
        assert_eq!(unlisted.count(), if name == "g_rest" { 1 } else { 2 }, "{name}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn socket_requests_and_replies_match() {
    let mut script = Script::connected(Settings::default());
    let (mut asked, mut pushed, mut answered) = (HashMap::new(), 0, 0);
    for line in recording("f_match_chat_errors").iter().filter(|line| line["via"] == "ws-text") {
        script.run(ms(20));
        let Ok(mut message) = serde_json::from_str::<Json>(line["data"].as_str().unwrap()) else { continue };
        let (Some(name), body) = (message["type"].as_str().map(str::to_owned), message["payload"].clone()) else {
            continue;
        };
        if line["dir"] == "out" {
            let (now, sent_before) = (script.now, script.sent.len());
            let request = match name.as_str() {
                "match.input" => script.session.send_input(now, InputKind::Match, payload(&body).root()).map(|_| None),
                "rpc.call" if body["protocol"] != 1 => script.try_call("socket.request", message.clone()).map(Some),
                _ => script.try_call(&name, body.clone()).map(Some),
            };
            script.flush();
            // What the session refuses is what the recording sent to provoke an error.
            let Ok(request) = request else { continue };
            let sent = &script.sent[sent_before].1;
            assert_eq!((&sent["type"], &sent["payload"]), (&message["type"], &body));
            if let (Some(request), Some(cid), Some(own)) = (request, message["cid"].as_str(), sent.get("cid")) {
                asked.insert(cid.to_owned(), (request, own.clone()));
            }
        } else if let Some((request, own)) = message["cid"].as_str().and_then(|cid| asked.remove(cid)) {
            message["cid"] = own;
            script.feed_text(&message.to_string());
            let reply = script.reply(request).unwrap();
            assert_eq!(
                (&reply.name, reply.failure.as_ref().map(|failure| failure.code.as_str())),
                (&name, body["error"]["code"].as_str())
            );
            assert_eq!(&to_json(reply.payload.root()), if name == "rpc.ok" { &body["result"] } else { &body });
            answered += 1;
        } else if message.get("cid").is_none() {
            pushed += usize::from(name == "module.message");
            script.feed_text(&message.to_string());
        }
    }
    assert!(answered > 20 && pushed > 0, "{answered} answered");
    assert_eq!((script.messages("module.message").len(), script.counters().malformed_frames), (pushed, 0));
}
