//! What a test can see and do from inside the server.

use std::collections::BTreeMap;
use std::time::Duration;

use serde_json::{Map, Value, json};

use super::world::{Presence, World};
use super::zone::{Entity, set_field};
use super::{Config, Output, Server, SocketId, wire};

/// Entities by id, each with its fields.
pub type Truth = BTreeMap<String, Map<String, Value>>;

macro_rules! counters {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// Totals since the start. A restart keeps them.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct Counters {
            $($(#[$doc])* pub $name: u64,)*
        }

        impl Counters {
            /// An object with a number for each counter.
            pub fn to_json(&self) -> Value {
                [$((stringify!($name), self.$name),)*].into_iter().collect()
            }
        }
    };
}

counters! {
    /// REST requests, other than those under `/sandbox`.
    requests,
    /// Registrations, logins, guest sign-ins and upgrades that succeeded.
    sign_ins,
    /// Token pairs rotated.
    refreshes,
    /// Refreshes with a used or unknown token.
    refreshes_refused,
    /// WebSockets opened.
    sockets_opened,
    /// `session.connect` messages accepted.
    sessions,
    /// Sockets closed for silence.
    idle_closes,
    /// Socket messages handled.
    messages,
    /// Socket messages over the budget of 60 a second.
    rate_limited,
    /// WebSocket pings.
    ws_pings,
    /// Worlds entered.
    joins,
    /// Matches entered by `match.join` or `match.find_or_create`.
    match_joins,
    /// Joins over the budget of 10 a minute.
    joins_limited,
    /// Returns to a world within its grace period.
    reattachments,
    /// World inputs applied that came on the socket.
    ws_inputs,
    /// World inputs applied that came by UDP.
    udp_inputs,
    /// UDP inputs that the gateway had no room for.
    udp_inputs_dropped,
    /// Resyncs answered with a keyframe.
    resyncs_served,
    /// Resyncs over the budget, or for a zone that the player does not hear.
    resyncs_dropped,
    /// Datagram credentials issued.
    mints,
    /// Mints answered with `datagram_unavailable`.
    mints_refused,
    /// `asobi.datagram.close` calls.
    revocations,
    /// Credentials that died of age.
    credentials_expired,
    /// Authentic hellos, whether answered or not.
    hellos,
    /// Challenges confirmed.
    bindings,
    /// Bindings lost to the rebind limit.
    bindings_destroyed,
    /// Authentic UDP pings.
    udp_pings,
    /// Authentic byes.
    byes,
    /// Pose datagrams sent, before any loss.
    pose_datagrams,
    /// Datagrams that did not parse.
    udp_malformed,
    /// Datagrams for no live credential.
    udp_unknown_conn,
    /// Datagrams over a credential's 120 a second.
    udp_rate_limited,
    /// Datagrams with a wrong MAC.
    udp_bad_mac,
    /// Datagrams whose `cseq` did not rise.
    udp_stale_cseq,
    /// Confirms with a wrong challenge, or from a wrong address.
    udp_bad_challenge,
}

/// Something that a client sent, word for word.
#[derive(Clone, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum LogEntry {
    /// A REST request and the status that it got.
    Http { at: Duration, method: String, target: String, bearer: Option<String>, body: String, status: u16 },
    /// A text message.
    Socket { at: Duration, socket: SocketId, text: String },
}

impl LogEntry {
    pub(super) fn to_json(&self) -> Value {
        match self {
            Self::Http { at, method, target, bearer, body, status } => json!({
                "at_ms": at.as_millis() as u64, "method": method, "target": target, "bearer": bearer,
                "body": body, "status": status,
            }),
            Self::Socket { at, socket, text } => {
                json!({"at_ms": at.as_millis() as u64, "socket": socket.0, "text": text})
            }
        }
    }
}

impl Server {
    /// What the player should see once all that was sent has arrived: the entities of the zones
    /// they hear, as last broadcast, with numbers as their wire carries them.
    ///
    /// An entity is missing for the one tick between a crossing's remove and its add, so
    /// [`freeze`](Self::freeze) and let two ticks pass before comparing.
    pub fn truth(&self, player: &str) -> Truth {
        let mut truth = Truth::new();
        let Some(world) = self.lobby.world_of(player) else { return truth };
        let member = &world.members[player];
        let Presence::On(socket) = member.presence else { return truth };
        for zone in world.heard_from(member.centre).map(|zone| &world.zones[zone]) {
            let binary = self.sockets[&socket].binary && zone.is_binary();
            let carried = |(name, value): &(String, Value)| match name.as_str() {
                _ if binary => Some((name.clone(), wire::narrowed(value))),
                "id" | "op" => None,
                _ => Some((name.clone(), value.clone())),
            };
            for (id, row) in &zone.rows {
                // Of two zones that hold an entity, the one it is leaving has the older word.
                if let Some(sent) = &row.sent
                    && (row.live.is_some() || !truth.contains_key(id))
                {
                    truth.insert(id.clone(), sent.fields.iter().filter_map(carried).collect());
                }
            }
        }
        truth
    }

    /// The ids of the players who have a session.
    pub fn players(&self) -> Vec<String> {
        self.sockets.values().filter_map(|socket| socket.player.clone()).collect()
    }

    /// The ids of the running worlds.
    pub fn worlds(&self) -> Vec<String> {
        self.lobby.worlds.keys().cloned().collect()
    }

    /// The id of the player's world.
    pub fn world_of(&self, player: &str) -> Option<String> {
        self.lobby.placed.get(player).cloned()
    }

    /// Adds an entity, or replaces one whole, as of the next tick. `fields` is an object, whose
    /// `x` and `y` decide the zone. The entity stays where it is put.
    pub fn spawn_entity(&mut self, world: &str, id: &str, fields: Value) -> Result<(), String> {
        let fields = object(fields)?.into_iter().collect();
        self.world_mut(world)?.spawn(id, Entity { fields, wanders: false });
        Ok(())
    }

    /// Sets some of an entity's fields, as of the next tick. A new position may make it cross.
    pub fn set_entity(&mut self, world: &str, id: &str, fields: Value) -> Result<(), String> {
        let current = self.world_mut(world)?.fields_mut(id).ok_or_else(|| no_entity(id))?;
        for (name, value) in object(fields)? {
            set_field(current, &name, value);
        }
        Ok(())
    }

    /// Removes an entity, as of the next tick.
    pub fn remove_entity(&mut self, world: &str, id: &str) -> Result<(), String> {
        self.world_mut(world)?.remove(id).map(drop).ok_or_else(|| no_entity(id))
    }

    /// Stops all motion. Ticks go on, and inputs are acknowledged but move nobody.
    pub fn freeze(&mut self) {
        self.frozen = true;
    }

    /// Lets motion resume.
    pub fn unfreeze(&mut self) {
        self.frozen = false;
    }

    /// Ends every access token. Refresh tokens and open sessions go on working.
    pub fn expire_tokens(&mut self) {
        self.accounts.access_tokens.clear();
    }

    /// Ends every access and refresh token, so that players must sign in again.
    pub fn revoke_tokens(&mut self) {
        self.accounts.revoke_all(None);
    }

    /// Sends any text to a player. False if they have no session.
    pub fn push_text(&mut self, player: &str, text: &str) -> bool {
        self.push(player, |id| Output::Text(id, text.into()))
    }

    /// Sends any binary message to a player. False if they have no session.
    pub fn push_binary(&mut self, player: &str, bytes: &[u8]) -> bool {
        self.push(player, |id| Output::Binary(id, bytes.into()))
    }

    /// The totals so far.
    pub fn counters(&self) -> Counters {
        self.counters
    }

    /// What clients have sent since the last call, while [`Config::log`] was on.
    pub fn take_log(&mut self) -> Vec<LogEntry> {
        std::mem::take(&mut self.log)
    }

    /// The settings. A changed mode applies to new worlds, and must pass [`Config::check`];
    /// the switches are behind [`switches_mut`](Self::switches_mut).
    pub fn config_mut(&mut self) -> &mut Config {
        &mut self.config
    }

    fn push(&mut self, player: &str, output: impl Fn(SocketId) -> Output) -> bool {
        let sockets = self.sockets_of(player);
        sockets.iter().for_each(|&id| self.emit(output(id)));
        !sockets.is_empty()
    }

    fn world_mut(&mut self, id: &str) -> Result<&mut World, String> {
        self.lobby.worlds.get_mut(id).ok_or_else(|| format!("there is no world {id:?}"))
    }
}

fn object(fields: Value) -> Result<Map<String, Value>, String> {
    match fields {
        Value::Object(fields) => Ok(fields),
        other => Err(format!("an entity's fields must be an object, not {other}")),
    }
}

fn no_entity(id: &str) -> String {
    format!("there is no entity {id:?}")
}
