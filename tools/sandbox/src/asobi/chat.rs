//! Chat channels and direct messages.

use std::collections::{BTreeMap, VecDeque};

use serde_json::{Value, json};

use super::Server;
use super::refusal::{Answer, refuse, required};
use super::session::{Caller, Reply, text_of};

const MAX_CONTENT_BYTES: usize = 2000;
const MAX_CHANNELS: usize = 32;
const HISTORY_KEPT: usize = 100;

/// Each channel's latest messages, oldest first.
pub(super) type History = BTreeMap<String, VecDeque<Value>>;

fn dm_channel(one: &str, other: &str) -> String {
    format!("dm:{}:{}", one.min(other), one.max(other))
}

impl Server {
    fn check_channel(&self, player: &str, channel: &str) -> Result<(), &'static str> {
        let (kind, name) = channel.split_once(':').filter(|_| channel.len() <= 256).ok_or("invalid_channel_id")?;
        let allowed = match kind {
            "global" => self.config.global_channels.iter().any(|declared| declared == name),
            "world" | "zone" | "prox" => self.lobby.placed.get(player).map(String::as_str) == name.split(':').next(),
            "dm" => name.split_once(':').is_some_and(|(one, other)| one == player || other == player),
            // A room belongs to a group, and there are none.
            "room" => false,
            _ => return Err("invalid_channel_id"),
        };
        if allowed { Ok(()) } else { Err("not_authorized") }
    }

    pub(super) fn join_chat(&mut self, caller: &Caller, payload: &Value) -> Reply {
        let channel = text_of(payload, "channel_id")?;
        self.check_channel(&caller.player, channel)?;
        let Some(socket) = self.sockets.get_mut(&caller.socket) else { return Ok(None) };
        if socket.channels.len() >= MAX_CHANNELS {
            return Err("too_many_channels");
        }
        socket.channels.insert(channel.into());
        Ok(Some(("chat.joined", json!({"channel_id": channel}))))
    }

    pub(super) fn leave_chat(&mut self, caller: &Caller, payload: &Value) -> Reply {
        let channel = text_of(payload, "channel_id")?;
        if let Some(socket) = self.sockets.get_mut(&caller.socket) {
            socket.channels.remove(channel);
        }
        Ok(Some(("chat.left", json!({"channel_id": channel}))))
    }

    pub(super) fn send_chat(&mut self, caller: &Caller, payload: &Value) -> Reply {
        let (channel, content) = (text_of(payload, "channel_id")?, text_of(payload, "content")?);
        if content.len() <= MAX_CONTENT_BYTES {
            self.check_channel(&caller.player, channel).or(Err("not_authorized"))?;
            self.post(channel, &caller.player, content);
        }
        Ok(None)
    }

    /// Records a message, tells the channel's listeners, and returns what they were told.
    fn post(&mut self, channel: &str, sender: &str, content: &str) -> Value {
        let mut message = json!({"sender_id": sender, "content": content, "sent_at": self.unix_ms()});
        let history = self.chat.entry(channel.into()).or_default();
        if history.len() == HISTORY_KEPT {
            history.pop_front();
        }
        history.push_back(message.clone());
        message["channel_id"] = channel.into();
        let listeners = self.sockets.iter().filter(|(_, socket)| socket.channels.contains(channel));
        for id in listeners.map(|(&id, _)| id).collect::<Vec<_>>() {
            self.send(id, "chat.message", &message);
        }
        message
    }

    /// Delivers a direct message and returns its channel.
    fn deliver_dm(&mut self, sender: &str, recipient: &str, content: &str) -> Result<String, &'static str> {
        match content.len() {
            0 => return Err("content_empty"),
            1..=MAX_CONTENT_BYTES => {}
            _ => return Err("content_too_large"),
        }
        let channel = dm_channel(sender, recipient);
        let message = self.post(&channel, sender, content);
        self.send_to_player(recipient, "dm.message", &message);
        Ok(channel)
    }

    pub(super) fn socket_dm(&mut self, caller: &Caller, payload: &Value) -> Reply {
        let channel =
            self.deliver_dm(&caller.player, text_of(payload, "recipient_id")?, text_of(payload, "content")?)?;
        Ok(Some(("dm.sent", json!({"channel_id": channel}))))
    }

    pub(super) fn chat_route(&mut self, player: &str, method: &str, path: &[&str], body: &Value) -> Option<Answer> {
        Some(match (method, path) {
            ("POST", ["dm"]) => self.rest_dm(player, body),
            ("GET", ["dm", other, "history"]) => {
                let channel = dm_channel(player, other);
                Ok(json!({"messages": self.history(&channel), "channel_id": channel}))
            }
            ("GET", ["chat", channel, "history"]) => match self.check_channel(player, channel) {
                Ok(()) => Ok(json!({"messages": self.history(channel)})),
                Err(_) => Err(refuse(403, "forbidden")),
            },
            _ => return None,
        })
    }

    fn rest_dm(&mut self, player: &str, body: &Value) -> Answer {
        match self.deliver_dm(player, required(body, "recipient_id")?, required(body, "content")?) {
            Ok(channel) => Ok(json!({"success": true, "channel_id": channel})),
            Err("content_empty") => Err(refuse(400, "dm.content_empty")),
            Err(_) => Err(refuse(413, "dm.content_too_large")),
        }
    }

    fn history(&self, channel: &str) -> Value {
        self.chat.get(channel).into_iter().flatten().cloned().collect()
    }
}
