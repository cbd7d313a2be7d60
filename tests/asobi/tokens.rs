//! Signing in, refreshing and signing out.

use serde_json::json;
use tickwire::ErrorKind;
use tickwire::asobi::{Event, Failure, Input, Link, RequestId, Settings, Tokens};
use tickwire_sandbox::asobi::Config;

use crate::support::script::Script;
use crate::support::sim::Sim;
use crate::support::*;

fn signed_in() -> Sim {
    Sim::signed_in(Settings::default(), Config::default())
}

/// A script whose request has been answered with a 401, so that a refresh is under way.
fn refreshing() -> (Script, RequestId) {
    let mut script = Script::signed_in(Settings::default());
    let request = script.call("economy.purchase", json!({ "listing_id": "l" }));
    script.answer_http(401, "");
    assert_eq!(script.requests[1].1.target, "/api/v1/auth/refresh");
    (script, request)
}

fn lose_last_request(script: &mut Script, may_have_been_sent: bool) {
    let (link, failure) = (script.requests.last().unwrap().0, Failure::local(ErrorKind::Network, "reset"));
    script.input(link, Input::Lost { failure, may_have_been_sent });
    script.flush();
}

#[test]
fn concurrent_401s_and_a_refused_socket_cause_one_refresh() {
    let mut sim = signed_in();
    sim.server.expire_tokens();
    sim.events.clear();
    let now = sim.now;
    let mut requests: Vec<_> = (0..10).map(|_| sim.call("saves.list", json!({}))).collect();
    requests.push(sim.session.connect(now).unwrap());
    sim.run(secs(1));
    assert!(requests.into_iter().all(|request| sim.outcome(request) == "ok"));
    assert_eq!((sim.server.counters().refreshes, sim.story()), (1, vec!["tokens", "connected"]));
    assert!(matches!(sim.events[0], Event::Tokens(_)), "the pair is handed over before anything that used it");
}

#[test]
fn tokens_are_refreshed_when_refused_whatever_the_clock_says() {
    let mut sim = signed_in();
    sim.poll_every = Some(secs(600));
    for hours in 1..=3 {
        sim.run(secs(3_601));
        sim.expect("saves.list", json!({}));
        sim.expect("saves.list", json!({}));
        assert_eq!(sim.server.counters().refreshes, hours);
    }
}

#[test]
fn a_saved_refresh_token_is_enough() {
    let mut sim = signed_in();
    let (saved, now) = (sim.batch.tokens.clone(), sim.now);
    sim.session.set_tokens(now, Tokens::default());
    sim.session.set_tokens(now, Tokens::new("", &format!("\u{feff}{}\r\n", saved.refresh), "").unwrap());
    sim.session.connect(now).unwrap();
    sim.expect("world.list", json!({}));
    let told =
        sim.events.iter().rev().find_map(|event| if let Event::Tokens(told) = event { Some(told) } else { None });
    assert_eq!([&sim.player(), &told.unwrap().player_id], [&saved.player_id; 2]);
    assert!(Tokens::new("a\r\nb", "", "").unwrap_err().message.contains("access token"));
}

#[test]
fn calls_may_follow_a_sign_in_that_is_under_way() {
    let mut script = Script::new(Settings::default());
    let sign_in = script.call("auth.login", json!({ "username": "u", "password": "p" }));
    let connect = script.session.connect(ms(0)).unwrap();
    let (saves, join) = (script.call("saves.list", json!({})), script.call("world.join", json!({ "world_id": "w" })));
    script.answer_http(401, r#"{"error":{"code":"auth.invalid_credentials"}}"#);
    assert_eq!([sign_in, connect, saves].map(|request| script.outcome(request)), ["auth.invalid_credentials"; 3]);
    assert_eq!(
        (script.outcome(join), script.requests.len(), script.story()),
        ("disconnected", 1, vec!["disconnected"])
    );
}

#[test]
fn revoked_tokens_ask_once_for_a_new_sign_in() {
    let mut sim = Sim::playing(Settings::default(), Config::default(), "idle");
    sim.events.clear();
    sim.server.revoke_tokens();
    let requests = [(); 3].map(|()| sim.call("saves.list", json!({})));
    sim.run(secs(30));
    assert_eq!(requests.map(|request| sim.outcome(request)), ["unauthenticated"; 3]);
    assert_eq!(sim.story(), ["signed out", "sign in required", "disconnected"]);
    assert_eq!((sim.server.counters().refreshes_refused, sim.mirror.entities.len()), (1, 0));
}

#[test]
fn there_is_one_retry() {
    let (mut script, request) = refreshing();
    script.answer_http(200, r#"{"access_token":"a2","refresh_token":"r2"}"#);
    assert_eq!((script.requests[2].1.bearer.as_str(), script.batch.tokens.player_id.as_str()), ("a2", "me"));
    script.answer_http(401, "");
    assert_eq!((script.outcome(request), script.requests.len()), ("unauthenticated", 3));
    assert_eq!(script.story(), ["tokens", "signed out", "sign in required"]);
}

#[test]
fn a_refresh_that_never_left_keeps_the_tokens() {
    let (mut script, request) = refreshing();
    lose_last_request(&mut script, false);
    assert_eq!((script.outcome(request), script.batch.tokens.refresh.as_str()), ("network", "refresh"));
    let again = script.call("saves.list", json!({}));
    script.answer_http(429, r#"{"error":{"code":"rate_limited"},"retry_after":0}"#);
    script.run(secs(60));
    assert_eq!((script.outcome(again), script.requests.len(), script.story().len()), ("rate_limited", 3, 0));
}

#[test]
fn a_refresh_token_that_may_have_been_spent_is_never_sent_again() {
    let (mut script, _) = refreshing();
    lose_last_request(&mut script, true);
    script.run(secs(120));
    assert_eq!((script.story(), script.requests.len()), (vec!["signed out", "sign in required"], 2));
}

#[test]
fn a_refresh_outlives_the_request_that_started_it() {
    let (mut script, request) = refreshing();
    script.run(secs(20));
    script.answer_http(200, r#"{"access_token":"a2","refresh_token":"r2"}"#);
    assert_eq!(
        (script.outcome(request), script.batch.tokens.refresh.as_str(), script.requests.len()),
        ("timeout", "r2", 2)
    );
}

#[test]
fn a_change_is_not_repeated_after_a_lost_reply_or_in_another_players_name() {
    let mut script = Script::signed_in(Settings::default());
    let request = script.call("economy.purchase", json!({ "listing_id": "l" }));
    script.flush();
    lose_last_request(&mut script, true);
    assert_eq!((script.outcome(request), script.requests.len()), ("network", 1));

    let (mut script, request) = refreshing();
    script.session.set_tokens(ms(0), Tokens::new("other", "other", "someone").unwrap());
    script.answer_http(200, r#"{"access_token":"a2","refresh_token":"r2"}"#);
    assert_eq!((script.outcome(request), script.requests.len()), ("unauthenticated", 2));
    assert_eq!(script.batch.tokens.access, "other");
}

#[test]
fn a_401_about_something_else_is_not_refreshed() {
    let mut script = Script::signed_in(Settings::default());
    let request = script.call("auth.link_provider", json!({ "provider": "p", "token": "t" }));
    script.answer_http(401, r#"{"error":{"code":"auth.provider_rejected"}}"#);
    assert_eq!((script.outcome(request), script.requests.len()), ("auth.provider_rejected", 1));
}

#[test]
fn logging_out_erasing_and_changing_player_close_the_socket() {
    let other = json!({ "username": "player_two", "password": "secret12345" });
    for (operation, arguments, story) in [
        ("auth.logout", json!({}), "signed out"),
        ("players.erase_self", json!({ "password": "secret12345" }), "signed out"),
        ("auth.register", other, "tokens"),
    ] {
        let mut sim = Sim::playing(Settings::default(), Config::default(), "idle");
        sim.events.clear();
        sim.expect(operation, arguments);
        sim.run(secs(5));
        assert_eq!((sim.story(), sim.mirror.entities.len()), (vec![story, "disconnected"], 0), "{operation}");
    }
}

#[test]
fn tokens_are_not_printed() {
    assert!(!format!("{:?}", Tokens::new("s3cret", "s3cret", "me").unwrap()).contains("s3cret"));
}

fn log_in(script: &mut Script, name: &str) -> (RequestId, Link) {
    let request = script.call("auth.login", json!({ "username": name, "password": "p" }));
    script.flush();
    (request, script.requests.last().unwrap().0)
}

fn grant(script: &mut Script, link: Link, name: &str) {
    let pair = json!({ "access_token": name, "refresh_token": format!("{name}'s"), "player_id": name });
    script.respond(link, 200, &pair.to_string());
    script.flush();
}

#[test]
fn the_games_last_choice_of_player_stands_in_whatever_order_the_replies_come() {
    for order in [[0, 1], [1, 0]] {
        let mut script = Script::signed_in(Settings::default());
        let names = ["ann", "bob"];
        let sign_ins = names.map(|name| log_in(&mut script, name));
        let saves = script.call("saves.list", json!({}));
        order.into_iter().for_each(|at| grant(&mut script, sign_ins[at].1, names[at]));
        assert_eq!((script.outcome(sign_ins[1].0), script.batch.tokens.player_id.as_str()), ("ok", "bob"));
        assert_eq!((script.reply(saves), script.requests[2].1.bearer.as_str()), (None, "bob"));
    }

    let mut script = Script::new(Settings::default());
    let (sign_in, link) = log_in(&mut script, "ann");
    script.call("auth.logout", json!({}));
    grant(&mut script, link, "ann");
    assert_eq!((script.outcome(sign_in), &script.batch.tokens), ("invalid_state", &Tokens::default()));
}

#[test]
fn old_tokens_that_expire_do_not_spoil_a_sign_in() {
    let (mut script, _) = refreshing();
    let (refresh, (sign_in, link)) = (script.requests[1].0, log_in(&mut script, "ann"));
    script.respond(refresh, 401, "");
    grant(&mut script, link, "ann");
    assert_eq!((script.outcome(sign_in), script.batch.tokens.access.as_str()), ("ok", "ann"));
}

#[test]
fn a_request_that_waits_for_a_token_goes_in_no_other_players_name() {
    // The player's id is not known until the socket's greeting.
    let mut script = Script::new(Settings::default());
    script.session.set_tokens(ms(0), Tokens::new("", "saved", "").unwrap());
    let purchase = script.call("economy.purchase", json!({ "listing_id": "l" }));
    let (_, link) = log_in(&mut script, "ann");
    grant(&mut script, link, "ann");
    assert_eq!((script.outcome(purchase), script.requests.len()), ("invalid_state", 2));

    let mut script = Script::signed_in(Settings::default());
    log_in(&mut script, "ann");
    let save = script.call("saves.put", json!({ "slot": "1", "data": { "of": "ann" } }));
    script.answer_http(401, r#"{"error":{"code":"auth.invalid_credentials"}}"#);
    assert_eq!((script.outcome(save), script.requests.len()), ("auth.invalid_credentials", 1));
    assert_eq!(script.batch.tokens.player_id, "me");
}

#[test]
fn tokens_from_the_game_are_another_players_unless_something_shows_otherwise() {
    for (access, refresh, id, stays) in
        [("", "other", "", false), ("new", "new", "me", true), ("", "refresh", "", true), ("access", "", "you", false)]
    {
        let mut script = Script::connected(Settings::default());
        script.session.set_tokens(ms(0), Tokens::new(access, refresh, id).unwrap());
        script.flush();
        let kept = (!script.story().contains(&"disconnected"), script.batch.tokens.player_id == "me");
        assert_eq!(kept, (stays, stays), "{access:?} {refresh:?} {id:?}");
    }
}

#[test]
fn a_games_outdated_copy_of_the_tokens_does_not_undo_a_refresh() {
    let (mut script, request) = refreshing();
    let outdated = || Tokens::new("", "refresh", "").unwrap();
    script.session.set_tokens(ms(0), outdated());
    script.answer_http(200, r#"{"access_token":"a2","refresh_token":"r2"}"#);
    script.session.set_tokens(ms(0), outdated());
    script.answer_http(200, "{}");
    assert_eq!((script.outcome(request), script.batch.tokens.refresh.as_str(), script.requests.len()), ("ok", "r2", 3));
}

#[test]
fn an_extension_that_refuses_a_fresh_token_signs_nobody_out() {
    for (operation, arguments) in
        [("http.request", json!({ "method": "GET", "path": "/hook" })), ("rpc.post", json!({ "method": "a.b" }))]
    {
        let mut script = Script::connected(Settings::default());
        let request = script.call(operation, arguments);
        script.answer_http(401, "");
        script.answer_http(200, r#"{"access_token":"a2","refresh_token":"r2"}"#);
        script.answer_http(401, "");
        assert_eq!((script.outcome(request), script.story()), ("unauthenticated", vec!["connected", "tokens"]));
    }
}

#[test]
fn a_socket_that_is_opening_follows_a_sign_out_or_a_sign_in() {
    let mut script = Script::signed_in(Settings::default());
    script.session.connect(ms(0)).unwrap();
    script.call("auth.logout", json!({}));
    script.flush();
    assert_eq!((script.story(), script.sent.len()), (vec!["signed out", "disconnected"], 0));

    let mut script = Script::signed_in(Settings::default());
    script.session.connect(ms(0)).unwrap();
    let (_, link) = log_in(&mut script, "ann");
    grant(&mut script, link, "ann");
    let greetings: Vec<_> = script.sent.iter().map(|(_, message)| &message["payload"]["token"]).collect();
    assert_eq!(greetings, ["ann"]);
}
