use serde_json::json;
use tickwire_sandbox::Config;

use crate::harness::Harness;

#[test]
fn two_tickets_make_a_duel_that_is_played_to_its_end() {
    let mut h = Harness::new(Config::default());
    let (ann, bob) = (h.player("ann", "json"), h.player("bob", "json"));
    for player in [&ann, &bob] {
        assert_eq!(h.ask(player, "matchmaker.add", json!({"mode": "duel"}))["players_needed"], 2);
    }
    h.wait(100);
    assert_eq!(h.take(&bob, "match.matched")[0]["players"], json!([ann.id, bob.id]));
    h.ask(&ann, "match.input", json!({"dx": 3, "fire": true}));
    let twin = [json!({"module": "lua", "message": {"ammo": 9}})];
    assert_eq!(h.take(&ann, "game.message"), twin);
    assert_eq!(h.take(&ann, "module.message"), twin);
    h.wait(5000);
    assert_eq!(h.take(&bob, "match.state").len(), 40);
    assert_eq!(
        h.take(&bob, "match.finished")[0]["result"]["players"][&ann.id],
        json!({"x": 3.0, "y": 0.0, "score": 1})
    );
    assert_eq!(h.ask(&ann, "match.input", json!({}))["reason"], "not_in_match");
}

#[test]
fn a_skirmish_adds_updates_and_removes_its_players() {
    let mut h = Harness::new(Config::default());
    let (ann, bob) = (h.player("ann", "json"), h.player("bob", "json"));
    let joined = h.ask(&ann, "match.find_or_create", json!({"mode": "skirmish"}));
    h.ask(&bob, "match.join", joined);
    h.wait(200);
    h.server.ws_closed(h.now, bob.socket);
    h.wait(200);
    let states = h.take(&ann, "match.state");
    let updates = states.iter().flat_map(|state| state["updates"].as_array().unwrap());
    let ops: Vec<_> = updates.filter(|update| update["id"] == bob.id).map(|update| &update["op"]).collect();
    assert_eq!(ops, ["a", "u", "r"]);
}

#[test]
fn chat_reaches_listeners_and_a_direct_message_its_recipient() {
    let mut h = Harness::new(Config::default());
    let (ann, bob) = (h.player("ann", "json"), h.player("bob", "json"));
    assert_eq!(h.ask(&bob, "chat.join", json!({"channel_id": "world:elsewhere"}))["reason"], "not_authorized");
    let say = |content: &str| json!({"channel_id": "global:lobby", "content": content});
    h.ask(&bob, "chat.join", say(""));
    h.ask(&ann, "chat.send", say("hej 🌍"));
    h.ask(&ann, "chat.send", say(&"x".repeat(2001)));
    h.ask(&bob, "chat.leave", say(""));
    h.ask(&ann, "chat.send", say("gone"));
    assert_eq!(h.take(&bob, "chat.message").iter().map(|message| &message["content"]).collect::<Vec<_>>(), ["hej 🌍"]);

    h.ask(&ann, "dm.send", json!({"recipient_id": bob.id, "content": "psst"}));
    assert_eq!(h.take(&bob, "dm.message")[0]["sender_id"], ann.id);
    let (_, history) = h.rest(&bob.token, &format!("GET /dm/{}/history", ann.id), json!(null));
    assert_eq!(history["messages"][0]["content"], "psst");
}
