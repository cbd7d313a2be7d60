//! REST: reading a request, its limits, its token, and which handler gets it.

use percent_encoding::percent_decode_str;
use serde_json::{Value, json};

use super::refusal::{Answer, refuse, required};
use super::{LogEntry, Server};

type Response = (u16, String);

pub(super) struct Request<'a> {
    pub method: &'a str,
    pub body: Value,
    bearer: Option<&'a str>,
    query: Vec<(String, String)>,
}

impl Request<'_> {
    pub fn query(&self, name: &str) -> Option<&str> {
        self.query.iter().find(|(known, _)| known == name).map(|(_, value)| value.as_str())
    }

    pub fn count(&self, name: &str, default: usize) -> usize {
        self.query(name).and_then(|text| text.parse().ok()).unwrap_or(default)
    }
}

fn decode(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn respond(answer: Option<Answer>) -> Response {
    match answer {
        Some(Ok(body)) => (200, body.to_string()),
        Some(Err(refusal)) => (refusal.status, refusal.to_json().to_string()),
        // The real server's text for an unknown route comes out as a list of character codes.
        None => (404, json!({"message": b"No such route"}).to_string()),
    }
}

impl Server {
    pub(super) fn route(&mut self, method: &str, target: &str, bearer: Option<&str>, body: &str) -> Response {
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        // The real server takes a path's segments as they are, escapes and all.
        let path: Vec<String> = path.split('/').filter(|part| !part.is_empty()).map(str::to_owned).collect();
        let path: Vec<&str> = path.iter().map(String::as_str).collect();
        let query = query.replace('+', " ");
        let pairs = query.split('&').filter_map(|pair| pair.split_once('='));
        let query = pairs.map(|(name, value)| (decode(name), decode(value))).collect();
        let parsed = if body.is_empty() { Ok(Value::Null) } else { serde_json::from_str(body) };
        let request = parsed.map(|body| Request { method, body, bearer, query });

        let (status, reply) = match (&path[..], request) {
            (["sandbox", path @ ..], Ok(request)) => return respond(self.control_route(&request, path)),
            (["sandbox", ..], Err(_)) => return respond(Some(Err(refuse(400, "invalid_json")))),
            _ if self.network.switches.refuse_connections => (503, String::new()),
            (_, Err(_)) => (400, String::new()),
            (["api", "v1", path @ ..], Ok(request)) => self.api_route(&request, path),
            _ => respond(None),
        };
        self.counters.requests += 1;
        if self.config.log {
            let (method, target, bearer, body) = (method.into(), target.into(), bearer.map(String::from), body.into());
            self.log.push(LogEntry::Http { at: self.now, method, target, bearer, body, status });
        }
        (status, reply)
    }

    fn api_route(&mut self, request: &Request, path: &[&str]) -> Response {
        let (group, per_second) = match path {
            ["auth", "register"] => ("register", 3),
            ["auth", ..] => ("auth", 5),
            _ => ("api", 300),
        };
        if self.config.rest_limits && !self.rest_windows.entry(group).or_default().allow(self.now, per_second, 1) {
            return respond(Some(Err(refuse(429, "rate_limited").with_details(json!({"retry_after": 0})))));
        }
        let body = &request.body;
        let player = request.bearer.and_then(|token| self.accounts.player_of(token, self.now));
        respond(Some(match (request.method, path, player) {
            ("POST", ["auth", "register"], _) => self.register(body),
            ("POST", ["auth", "login"], _) => self.login(body),
            ("POST", ["auth", "guest"], _) => self.guest(body),
            ("POST", ["auth", "refresh"], _) => self.refresh(body),
            ("POST", ["auth", "logout"], _) => self.logout(request.bearer, body),
            ("POST", ["auth", "oauth"], _) => Err(refuse(401, "auth.unsupported_provider")),
            (_, _, None) => return (401, String::new()),
            ("POST", ["auth", "guest", "upgrade"], Some(player)) => self.upgrade_guest(&player, body),
            ("POST", ["rpc", method], _) => return self.rest_rpc(method, body),
            ("GET", ["worlds"], _) => {
                let has_capacity = request.query("has_capacity") == Some("true");
                Ok(self.list_worlds(&json!({"mode": request.query("mode"), "has_capacity": has_capacity})))
            }
            ("GET", ["worlds", id], _) => self.show_world(id),
            ("POST", ["worlds"], _) => match self.create_world_by_request(body) {
                Ok(listing) => return (201, listing.to_string()),
                refused => refused,
            },
            ("GET", ["matches", "live"], _) => Ok(self.matches.list(request.query("mode"))),
            (_, _, Some(player)) => return respond(self.data_route(&player, request, path)),
        }))
    }

    fn data_route(&mut self, player: &str, request: &Request, path: &[&str]) -> Option<Answer> {
        let Request { method, body, .. } = request;
        match *path.first()? {
            "players" | "friends" => self.player_route(player, request, path),
            "saves" | "storage" | "leaderboards" => self.record_route(player, request, path),
            "wallets" | "store" | "inventory" => self.economy_route(player, method, path, body),
            "chat" | "dm" => self.chat_route(player, method, path, body),
            "matchmaker" => self.matchmaker_route(player, method, &path[1..], body),
            _ => self.empty_route(player, request, path),
        }
    }

    fn show_world(&self, id: &str) -> Answer {
        let world = self.lobby.worlds.get(id).ok_or_else(|| refuse(404, "world.not_found"))?;
        Ok(world.listing())
    }

    fn create_world_by_request(&mut self, body: &Value) -> Answer {
        let id = self.create_world(required(body, "mode")?);
        self.show_world(&id.ok_or_else(|| refuse(400, "world.create_failed"))?)
    }
}
