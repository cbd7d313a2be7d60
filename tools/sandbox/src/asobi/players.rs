//! REST: profiles, erasure and friends.

use serde_json::{Value, json};

use super::refusal::{Answer, refuse, required};
use super::rest::Request;
use super::{Output, Server};

fn success() -> Answer {
    Ok(json!({"success": true}))
}

impl Server {
    pub(super) fn player_route(&mut self, player: &str, request: &Request, path: &[&str]) -> Option<Answer> {
        let body = &request.body;
        Some(match (request.method, path) {
            ("GET", ["players", id]) => match self.accounts.players.get(*id) {
                Some(account) => Ok(account.profile.clone()),
                None => Err(refuse(404, "player.not_found")),
            },
            ("PUT", ["players", id]) => self.update_profile(player, id, body),
            ("POST", ["players", "me", "erase"]) => self.erase(player, body),
            ("GET", ["friends"]) => {
                let theirs = self.records.friends.iter().filter(|((owner, _), _)| owner == player);
                let wanted = |friend: &&Value| request.query("status").is_none_or(|status| friend["status"] == status);
                let friends = theirs.map(|(_, friend)| friend).filter(wanted).take(request.count("limit", 50));
                Ok(json!({"friends": friends.collect::<Vec<_>>()}))
            }
            ("POST", ["friends"]) => self.befriend(player, body),
            ("PUT", ["friends", asker]) => self.answer_friend(player, asker, body),
            ("DELETE", ["friends", friend]) => match self.records.friends.remove(&(player.into(), (*friend).into())) {
                Some(_) => success(),
                None => Err(refuse(404, "social.friendship_not_found")),
            },
            _ => return None,
        })
    }

    fn update_profile(&mut self, player: &str, id: &str, body: &Value) -> Answer {
        let now = self.timestamp();
        let account = self.accounts.players.get_mut(id).filter(|_| id == player);
        let profile = &mut account.ok_or_else(|| refuse(403, "forbidden"))?.profile;
        for name in ["display_name", "avatar_url", "metadata"] {
            if let Some(value) = body.get(name) {
                profile[name] = value.clone();
            }
        }
        profile["updated_at"] = now.into();
        Ok(profile.clone())
    }

    fn erase(&mut self, player: &str, body: &Value) -> Answer {
        if let Some(password) = &self.accounts.players[player].password
            && required(body, "password")? != password
        {
            return Err(refuse(403, "player.confirmation_failed"));
        }
        for id in self.sockets_of(player) {
            self.emit(Output::Close(id, 1000));
            self.forget_socket(id);
        }
        self.accounts.release(player);
        self.accounts.players.remove(player);
        self.records.erase(player);
        Ok(json!({"deleted": true}))
    }

    fn befriend(&mut self, player: &str, body: &Value) -> Answer {
        let friend = required(body, "friend_id")?;
        let key = (player.into(), friend.into());
        if friend == player {
            return Err(refuse(400, "social.cannot_friend_self"));
        } else if !self.accounts.players.contains_key(friend) {
            return Err(refuse(404, "social.friend_not_found"));
        } else if self.records.friends.contains_key(&key) {
            return Err(refuse(409, "social.already_friend"));
        }
        let mut friendship = self.new_record(player);
        friendship["friend_id"] = friend.into();
        friendship["status"] = "pending".into();
        friendship["inserted_at"] = friendship["updated_at"].clone();
        self.records.friends.insert(key, friendship.clone());
        Ok(friendship)
    }

    fn answer_friend(&mut self, player: &str, asker: &str, body: &Value) -> Answer {
        let friendship = self.records.friends.get_mut(&(asker.into(), player.into()));
        let friendship = friendship.ok_or_else(|| refuse(404, "social.friendship_not_found"))?;
        friendship["status"] = required(body, "status")?.into();
        Ok(friendship.clone())
    }

    /// Routes that the real server has and that keep nothing here. They answer as it would with
    /// no such data, or with a success that is forgotten.
    pub(super) fn empty_route(&mut self, player: &str, request: &Request, path: &[&str]) -> Option<Answer> {
        Some(match (request.method, path) {
            ("GET", [list @ ("matches" | "tournaments" | "notifications")]) => Ok(json!({*list: []})),
            ("GET", ["matches", _, "votes"]) => Ok(json!({"votes": []})),
            ("GET", ["groups", _, "members"]) => Ok(json!({"members": []})),
            ("POST", ["groups"]) => required(&request.body, "name").map(|name| {
                let (body, now) = (&request.body, self.timestamp());
                json!({
                    "id": self.new_id(), "name": name, "description": body["description"], "open": body["open"] == true,
                    "creator_id": player, "max_members": 50, "metadata": {}, "inserted_at": now, "updated_at": now,
                })
            }),
            ("POST", ["groups", _, "leave"]) => success(),
            ("GET" | "PUT", ["groups", _]) | ("POST", ["groups", _, "join"]) => {
                Err(refuse(404, "social.group_not_found"))
            }
            ("PUT", ["groups", _, "members", _, "role"]) | ("DELETE", ["groups", _, "members", _]) => {
                Err(refuse(404, "social.member_not_found"))
            }
            ("GET", ["matches", _]) => Err(refuse(404, "match.not_found")),
            ("GET", ["votes", _]) => Err(refuse(404, "vote.not_found")),
            ("GET", ["tournaments", _]) | ("POST", ["tournaments", _, "join"]) => {
                Err(refuse(404, "tournament.not_found"))
            }
            ("PUT", ["notifications", _, "read"]) | ("DELETE", ["notifications", _]) => {
                Err(refuse(404, "notification.not_found"))
            }
            ("POST", ["auth", "link"]) => Err(refuse(401, "auth.unsupported_provider")),
            ("DELETE", ["auth", "unlink"]) => Err(refuse(404, "auth.identity_not_found")),
            ("POST", ["iap", "apple" | "google"]) => Err(refuse(422, "iap.verification_failed")),
            _ => return None,
        })
    }
}
