//! A WebSocket's life: its limits, its session, and which handler gets each message.

use std::collections::BTreeSet;
use std::time::Duration;

use serde_json::{Value, json};

use super::lobby::Carrier;
use super::network::Inbound;
use super::refusal::for_reason;
use super::server::Timer;
use super::{LogEntry, Output, Server, SocketId};

const CONNECT_WITHIN: Duration = Duration::from_secs(10);
const IDLE_LIMIT: Duration = Duration::from_secs(60);
const MESSAGES_PER_SECOND: u32 = 60;
const MAX_MESSAGE_BYTES: usize = 64 * 1024;

/// A reply's type and payload, no reply, or the reason for an `error`.
pub(super) type Reply = Result<Option<(&'static str, Value)>, &'static str>;

/// Who sent a message.
pub(super) struct Caller {
    pub socket: SocketId,
    pub player: String,
}

#[derive(Default)]
pub(super) struct Socket {
    pub player: Option<String>,
    pub binary: bool,
    /// The highest input `seq` acknowledged.
    pub acked: Option<u64>,
    pub channels: BTreeSet<String>,
    opened: Duration,
    last_heard: Duration,
    window_start: Duration,
    window_count: u32,
}

impl Socket {
    pub fn new(now: Duration) -> Self {
        Self { opened: now, last_heard: now, window_start: now, ..Self::default() }
    }

    fn within_budget(&mut self, now: Duration) -> bool {
        if now - self.window_start >= Duration::from_secs(1) {
            (self.window_start, self.window_count) = (now, 0);
        }
        self.window_count += 1;
        self.window_count <= MESSAGES_PER_SECOND
    }
}

pub(super) fn envelope(kind: &str, payload: &Value, cid: Option<&Value>) -> String {
    let cid = cid.map(|cid| format!(r#""cid":{cid},"#)).unwrap_or_default();
    format!(r#"{{{cid}"payload":{payload},"type":"{kind}"}}"#)
}

/// A string that a payload must have.
pub(super) fn text_of<'a>(payload: &'a Value, name: &str) -> Result<&'a str, &'static str> {
    payload[name].as_str().ok_or("invalid_payload")
}

impl Server {
    pub(super) fn on_socket(&mut self, id: SocketId, inbound: Inbound) {
        let Some(socket) = self.sockets.get_mut(&id) else { return };
        socket.last_heard = self.now;
        if let (Inbound::Text(text), true) = (&inbound, self.config.log) {
            self.log.push(LogEntry::Socket { at: self.now, socket: id, text: text.clone() });
        }
        let reason = match inbound {
            Inbound::Closed => return self.forget_socket(id),
            Inbound::Ping => {
                self.counters.ws_pings += 1;
                return self.emit(Output::Pong(id));
            }
            Inbound::Text(text) if text.len() > MAX_MESSAGE_BYTES => "payload_too_large",
            _ if !socket.within_budget(self.now) => {
                self.counters.rate_limited += 1;
                "rate_limited"
            }
            Inbound::Binary => "binary_uplink_unsupported",
            Inbound::Text(text) => match serde_json::from_str::<Value>(&text) {
                Ok(message) if message["type"].is_string() => return self.on_message(id, &message),
                Ok(_) => "invalid_message",
                Err(_) => "invalid_json",
            },
        };
        self.reply(id, &Value::Null, Err(reason));
    }

    fn on_message(&mut self, socket: SocketId, message: &Value) {
        self.counters.messages += 1;
        let player = self.sockets[&socket].player.clone();
        let caller = player.map(|player| Caller { socket, player });
        let payload = &message["payload"];
        let reply = match (message["type"].as_str().unwrap_or_default(), &caller) {
            ("session.connect", _) => return self.connect(socket, message),
            ("session.heartbeat", _) => Ok(Some(("session.heartbeat", json!({"ts": self.unix_ms()})))),
            ("rpc.call", _) => return self.socket_rpc(socket, caller.as_ref(), message),
            (_, None) => Err("unknown_type"),
            (kind @ ("world.create" | "world.find_or_create" | "world.join"), Some(caller)) => {
                return self.join_world(caller, kind, message);
            }
            ("world.leave", Some(caller)) => return self.leave_world(caller, message),
            ("world.list", _) => Ok(Some(("world.list", self.list_worlds(payload)))),
            ("world.input", _) => self.queue_input(socket, payload, &message["seq"], Carrier::Socket),
            ("world.resync", Some(caller)) => self.resync(caller, payload),
            ("matchmaker.add", Some(caller)) => {
                self.add_ticket(&caller.player, payload).map(|ticket| Some(("matchmaker.queued", ticket)))
            }
            ("matchmaker.remove", Some(caller)) => text_of(payload, "ticket_id")
                .and_then(|id| self.matches.remove_ticket(&caller.player, id))
                .map(|removed| Some(("matchmaker.removed", removed))),
            (kind @ ("match.join" | "match.find_or_create"), Some(caller)) => self.join_match(caller, kind, payload),
            ("match.leave", _) => {
                self.matches.leave(socket);
                Ok(Some(("match.left", json!({"success": true}))))
            }
            ("match.list", _) => Ok(Some(("match.list", self.matches.list(payload["mode"].as_str())))),
            ("match.input", Some(caller)) => self.match_input(caller, payload),
            ("vote.cast" | "vote.veto", Some(caller)) => self.refuse_vote(&caller.player),
            ("chat.join", Some(caller)) => self.join_chat(caller, payload),
            ("chat.leave", Some(caller)) => self.leave_chat(caller, payload),
            ("chat.send", Some(caller)) => self.send_chat(caller, payload),
            ("dm.send", Some(caller)) => self.socket_dm(caller, payload),
            ("presence.update", _) => {
                let status = payload.get("status").cloned().unwrap_or("online".into());
                Ok(Some(("presence.updated", json!({"status": status}))))
            }
            _ => Err("unknown_type"),
        };
        self.reply(socket, message, reply);
    }

    pub(super) fn reply(&mut self, id: SocketId, request: &Value, reply: Reply) {
        let (kind, payload) = match reply {
            Ok(None) => return,
            Ok(Some(reply)) => reply,
            Err(reason) => {
                let mut payload = for_reason(reason).to_json();
                payload["reason"] = reason.into();
                if let Some(kind @ ("matchmaker.add" | "matchmaker.remove" | "match.input")) = request["type"].as_str()
                {
                    payload["type"] = kind.into();
                }
                ("error", payload)
            }
        };
        self.emit(Output::Text(id, envelope(kind, &payload, request.get("cid"))));
    }

    fn connect(&mut self, id: SocketId, message: &Value) {
        let token = message["payload"]["token"].as_str().unwrap_or_default();
        let Some(player) = self.accounts.player_of(token, self.now) else {
            return self.reply(id, message, Err("invalid_token"));
        };
        self.end_session(id);
        let Some(socket) = self.sockets.get_mut(&id) else { return };
        socket.player = Some(player.clone());
        socket.binary = self.config.binary_wire && message["payload"]["wire"] == "binary";
        let wire = if socket.binary { "binary" } else { "json" };
        self.counters.sessions += 1;
        let payload = json!({"player_id": player, "wire": wire});
        self.reply(id, message, Ok(Some(("session.connected", payload))));
        self.reattach(&Caller { socket: id, player });
    }

    /// Closes the socket if it has been silent too long, or else looks again when it would be.
    pub(super) fn check_idle(&mut self, id: SocketId) {
        let Some(socket) = self.sockets.get(&id) else { return };
        let (deadline, code) = match socket.player {
            None => (socket.opened + CONNECT_WITHIN, 1008),
            Some(_) => (socket.last_heard + IDLE_LIMIT, 1000),
        };
        if self.now < deadline {
            return self.timers.add(deadline, Timer::CheckIdle(id));
        }
        self.counters.idle_closes += 1;
        self.emit(Output::Close(id, code));
        self.forget_socket(id);
    }

    pub(super) fn forget_socket(&mut self, id: SocketId) {
        self.end_session(id);
        self.sockets.remove(&id);
    }

    fn end_session(&mut self, socket: SocketId) {
        if let Some(player) = self.sockets.get_mut(&socket).and_then(|socket| socket.player.take()) {
            let caller = Caller { socket, player };
            self.credentials.forget_socket(socket, self.config.faults.silent_expiry);
            self.detach(&caller);
            self.matches.leave(socket);
        }
    }

    pub(super) fn sockets_of(&self, player: &str) -> Vec<SocketId> {
        let theirs = self.sockets.iter().filter(|(_, socket)| socket.player.as_deref() == Some(player));
        theirs.map(|(&id, _)| id).collect()
    }

    pub(super) fn send_to_player(&mut self, player: &str, kind: &str, payload: &Value) {
        self.sockets_of(player).into_iter().for_each(|id| self.send(id, kind, payload));
    }

    /// Sends a game's `message` or `error` under its old name and its new one.
    pub(super) fn send_twins(&mut self, id: SocketId, name: &str, mut payload: Value) {
        payload["module"] = "lua".into();
        if self.config.legacy_twins {
            self.send(id, &format!("game.{name}"), &payload);
        }
        self.send(id, &format!("module.{name}"), &payload);
    }
}
