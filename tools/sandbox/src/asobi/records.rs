//! REST: saves, storage and leaderboards.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::Server;
use super::economy::Purse;
use super::refusal::{Answer, refuse};
use super::rest::Request;

const MAX_SAVE_BYTES: usize = 256 * 1024;
const MAX_SAVE_SLOTS: usize = 10;

/// Records under a pair of names. Each record has its owner's `player_id`.
type Table = BTreeMap<(String, String), Value>;

/// What the real server keeps in its database, apart from accounts.
#[derive(Default)]
pub(super) struct Records {
    /// By the player who asked, then the one asked.
    pub friends: Table,
    pub purses: BTreeMap<String, Purse>,
    /// By player, then slot.
    saves: Table,
    /// By collection, then key.
    objects: Table,
    /// By board, then player.
    scores: Table,
}

impl Records {
    pub fn erase(&mut self, player: &str) {
        self.purses.remove(player);
        for table in [&mut self.friends, &mut self.saves, &mut self.objects, &mut self.scores] {
            table.retain(|_, record| record["player_id"] != player && record["friend_id"] != player);
        }
    }

    fn ranked(&self, board: &str) -> Vec<Value> {
        let mut entries: Vec<Value> = under(&self.scores, board).cloned().collect();
        entries.sort_by_key(|entry| Reverse(entry["score"].as_i64()));
        for (entry, rank) in entries.iter_mut().zip(1..) {
            entry["rank"] = rank.into();
        }
        entries
    }
}

fn key(first: &str, second: &str) -> (String, String) {
    (first.into(), second.into())
}

fn under<'a>(table: &'a Table, first: &'a str) -> impl Iterator<Item = &'a Value> {
    table.range(key(first, "")..).take_while(move |(key, _)| key.0 == first).map(|(_, record)| record)
}

fn permits(object: &Value, permission: &str, player: &str) -> bool {
    object[permission] == "public" || object["player_id"] == player
}

impl Server {
    pub(super) fn new_record(&mut self, player: &str) -> Value {
        json!({"id": self.new_id(), "player_id": player, "updated_at": self.timestamp()})
    }

    /// The next version of a record, or the first of a new one.
    fn revise(&mut self, player: &str, old: Option<Value>) -> Value {
        let mut record = old.unwrap_or_else(|| self.new_record(player));
        record["version"] = (record["version"].as_u64().unwrap_or(0) + 1).into();
        record["updated_at"] = self.timestamp().into();
        record
    }

    pub(super) fn record_route(&mut self, player: &str, request: &Request, path: &[&str]) -> Option<Answer> {
        let (records, body) = (&self.records, &request.body);
        Some(match (request.method, path) {
            ("GET", ["saves"]) => {
                let summary = |save: &Value| json!({"slot": save["slot"], "version": save["version"], "updated_at": save["updated_at"]});
                Ok(json!({"saves": under(&records.saves, player).map(summary).collect::<Value>()}))
            }
            ("GET", ["saves", slot]) => {
                records.saves.get(&key(player, slot)).cloned().ok_or_else(|| refuse(404, "save.not_found"))
            }
            ("PUT", ["saves", slot]) => self.put_save(player, slot, body),
            ("GET", ["storage", collection]) => {
                let readable =
                    under(&records.objects, collection).filter(|object| permits(object, "read_perm", player));
                Ok(json!({"objects": readable.take(request.count("limit", 50)).collect::<Vec<_>>()}))
            }
            ("GET", ["storage", collection, name]) => self.object(player, &key(collection, name), "read_perm"),
            ("PUT", ["storage", collection, name]) => self.put_object(player, key(collection, name), body),
            ("DELETE", ["storage", collection, name]) => {
                self.object(player, &key(collection, name), "write_perm").map(|_| {
                    self.records.objects.remove(&key(collection, name));
                    json!({"success": true})
                })
            }
            ("GET", ["leaderboards", board]) => {
                let top = records.ranked(board).into_iter().take(request.count("limit", 100));
                Ok(json!({"entries": top.collect::<Value>()}))
            }
            ("GET", ["leaderboards", board, "around", centre]) => {
                let mut entries = records.ranked(board);
                let centre = entries.iter().position(|entry| entry["player_id"] == *centre);
                let (range, mut positions) = (request.count("range", 5), 0..);
                entries
                    .retain(|_| centre.zip(positions.next()).is_some_and(|(centre, at)| centre.abs_diff(at) <= range));
                Ok(json!({"entries": entries}))
            }
            ("POST", ["leaderboards", board]) => self.submit_score(player, board, body),
            _ => return None,
        })
    }

    fn put_save(&mut self, player: &str, slot: &str, body: &Value) -> Answer {
        let data = body.get("data").cloned().unwrap_or(json!({}));
        let old = self.records.saves.get(&key(player, slot));
        match (old, body.get("version")) {
            _ if data.to_string().len() > MAX_SAVE_BYTES => return Err(refuse(413, "save.too_large")),
            (Some(old), Some(version)) if old["version"] != *version => {
                return Err(
                    refuse(409, "save.version_conflict").with_details(json!({"current_version": old["version"]}))
                );
            }
            (None, _) if under(&self.records.saves, player).count() >= MAX_SAVE_SLOTS => {
                return Err(refuse(409, "save.slot_limit_reached"));
            }
            _ => {}
        }
        let mut save = self.revise(player, old.cloned());
        save["slot"] = slot.into();
        save["data"] = data;
        self.records.saves.insert(key(player, slot), save.clone());
        Ok(save)
    }

    fn object(&self, player: &str, key: &(String, String), permission: &str) -> Answer {
        let object = self.records.objects.get(key).ok_or_else(|| refuse(404, "storage.not_found"))?;
        if permits(object, permission, player) { Ok(object.clone()) } else { Err(refuse(403, "storage.forbidden")) }
    }

    fn put_object(&mut self, player: &str, key: (String, String), body: &Value) -> Answer {
        let old = self.records.objects.contains_key(&key).then(|| self.object(player, &key, "write_perm"));
        let mut object = self.revise(player, old.transpose()?);
        let shared = object["write_perm"] == "public";
        for name in ["read_perm", "write_perm"] {
            match body[name].as_str().unwrap_or("owner") {
                "owner" | "public" if shared => {}
                permission @ ("owner" | "public") => object[name] = permission.into(),
                _ => return Err(refuse(400, "storage.invalid_perm")),
            }
        }
        object["collection"] = key.0.as_str().into();
        object["key"] = key.1.as_str().into();
        object["value"] = body.get("value").cloned().unwrap_or(json!({}));
        self.records.objects.insert(key, object.clone());
        Ok(object)
    }

    fn submit_score(&mut self, player: &str, board: &str, body: &Value) -> Answer {
        let score = body["score"].as_i64().ok_or_else(|| refuse(400, "invalid_payload"))?;
        let entry = json!({
            "leaderboard_id": board, "player_id": player, "score": score,
            "sub_score": body["sub_score"].as_i64().unwrap_or(0), "updated_at": self.timestamp(),
        });
        self.records.scores.insert(key(board, player), entry);
        Ok(self.records.ranked(board).into_iter().find(|entry| entry["player_id"] == player).unwrap_or_default())
    }
}
