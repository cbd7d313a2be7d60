use serde_json::{Value, json};
use tickwire_sandbox::Config;
use tickwire_sandbox::asobi::LogEntry;

use crate::harness::Harness;

const NONE: Value = Value::Null;

#[test]
fn saves_have_versions_and_storage_has_owners() {
    let mut h = Harness::new(Config::default());
    let (ann, bob) = (h.player("ann", "json").token, h.player("bob", "json").token);
    assert_eq!(h.rest(&ann, "PUT /saves/a%2F%C3%A5", json!({"data": {"level": 2}})).1["slot"], "a%2F%C3%A5");
    let (status, conflict) = h.rest(&ann, "PUT /saves/a%2F%C3%A5", json!({"data": {}, "version": 7}));
    assert_eq!((status, &conflict["error"]["details"]), (409, &json!({"current_version": 1})));
    assert_eq!(h.rest(&bob, "GET /saves", NONE).1, json!({"saves": []}));

    h.rest(&ann, "PUT /storage/settings/audio", json!({"value": {"volume": 0.5}, "read_perm": "public"}));
    h.server.restart(h.now);
    assert_eq!(h.rest(&bob, "GET /storage/settings", NONE).1["objects"][0]["value"]["volume"], 0.5);
    assert_eq!(h.rest(&bob, "DELETE /storage/settings/audio", NONE).0, 403);
    assert_eq!(h.rest(&ann, "DELETE /storage/settings/audio", NONE).0, 200);
    assert_eq!(h.rest(&ann, "GET /storage/settings/audio", NONE).0, 404);
}

#[test]
fn scores_rank_and_friendships_last_until_an_erasure() {
    let mut h = Harness::new(Config::default());
    let (ann, bob) = (h.player("ann", "json"), h.player("bob", "json"));
    h.rest(&ann.token, "POST /leaderboards/casual", json!({"score": 9}));
    assert_eq!(h.rest(&bob.token, "POST /leaderboards/casual", json!({"score": 5})).1["rank"], 2);
    h.rest(&bob.token, "POST /friends", json!({"friend_id": ann.id}));
    h.rest(&ann.token, &format!("PUT /friends/{}", bob.id), json!({"status": "accepted"}));
    assert_eq!(h.rest(&bob.token, "GET /friends?status=accepted", NONE).1["friends"][0]["friend_id"], ann.id);

    assert_eq!(h.rest(&ann.token, "POST /players/me/erase", json!({"password": "wrong"})).0, 403);
    assert_eq!(h.rest(&ann.token, "POST /players/me/erase", json!({"password": "secret12345"})).0, 200);
    assert_eq!(h.rest(&ann.token, "GET /wallets", NONE).0, 401);
    assert_eq!(h.rest(&bob.token, "GET /friends", NONE).1, json!({"friends": []}));
    let (_, around) = h.rest(&bob.token, &format!("GET /leaderboards/casual/around/{}?range=1", bob.id), NONE);
    assert_eq!((&around["entries"][0]["score"], &around["entries"][0]["rank"]), (&json!(5), &json!(1)));
}

#[test]
fn a_purchase_costs_gold_and_yields_an_item() {
    let mut h = Harness::new(Config::default());
    let ann = h.player("ann", "json").token;
    let order = json!({"listing_id": h.rest(&ann, "GET /store", NONE).1["listings"][0]["id"]});
    let (_, bought) = h.rest(&ann, "POST /store/purchase", order.clone());
    assert_eq!(h.rest(&ann, "POST /store/purchase", order).0, 402);
    assert_eq!(h.rest(&ann, "GET /wallets", NONE).1["wallets"][0]["balance"], 40);
    h.rest(&ann, "POST /inventory/consume", json!({"item_id": bought["item"]["id"], "quantity": 1}));
    assert_eq!(h.rest(&ann, "GET /inventory", NONE).1, json!({"items": []}));
}

#[test]
fn rest_limits_and_the_log_can_be_turned_on() {
    let mut h = Harness::new(Config { rest_limits: true, log: true, ..Config::default() });
    let replies = ["ann", "bob", "cat", "dan"].map(|name| h.register(name));
    assert_eq!(replies[3]["retry_after"], 0);
    let status = |entry| if let LogEntry::Http { status, .. } = entry { status } else { 0 };
    assert_eq!(h.server.take_log().into_iter().map(status).collect::<Vec<_>>(), [200, 200, 200, 429]);
}
