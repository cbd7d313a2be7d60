//! The matchmaker, and the small game that its matches play.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde_json::{Value, json};

use super::lobby::{Carrier, input_data};
use super::refusal::{Answer, for_reason, refuse};
use super::server::Timer;
use super::session::{Caller, Reply, text_of};
use super::{MatchMode, Server, SocketId};

const TICK_PERIOD: Duration = Duration::from_millis(100);
const TICKET_LIFETIME: Duration = Duration::from_secs(60);

struct Ticket {
    id: String,
    player: String,
    mode: String,
    properties: Value,
    submitted_at: u64,
}

#[derive(Default)]
struct Seat {
    socket: SocketId,
    x: f64,
    y: f64,
    score: u64,
    /// The players that this one has been sent an add for.
    known: BTreeSet<String>,
}

struct Match {
    id: String,
    mode_name: String,
    mode: MatchMode,
    ticks: u64,
    seats: BTreeMap<String, Seat>,
}

#[derive(Default)]
pub(super) struct Matches {
    tickets: Vec<Ticket>,
    live: BTreeMap<String, Match>,
}

impl Match {
    fn is_running(&self) -> bool {
        self.ticks > 0 || self.seats.len() >= self.mode.min_players
    }

    fn has_room(&self) -> bool {
        self.seats.len() < self.mode.max_players
    }

    fn listing(&self) -> Value {
        json!({
            "match_id": self.id, "mode": self.mode_name, "status": if self.is_running() { "running" } else { "waiting" },
            "player_count": self.seats.len(), "max_players": self.mode.max_players, "joinable": true,
        })
    }

    fn state(&self) -> Value {
        let shown = |(id, seat): (&String, &Seat)| (id.clone(), json!({"x": seat.x, "y": seat.y, "score": seat.score}));
        json!({"ticks": self.ticks, "players": self.seats.iter().map(shown).collect::<Value>()})
    }

    /// This tick's `match.state` for each socket.
    fn states(&mut self) -> Vec<(SocketId, Value)> {
        let state = self.state();
        let present: BTreeSet<String> = self.seats.keys().cloned().collect();
        let as_updates = |known: &BTreeSet<String>| {
            let changes = present.iter().map(|id| {
                let mut update = state["players"][id].clone();
                update["id"] = id.as_str().into();
                update["op"] = if known.contains(id) { "u" } else { "a" }.into();
                update
            });
            let removes = known.difference(&present).map(|id| json!({"op": "r", "id": id}));
            json!({"tick": state["ticks"], "updates": changes.chain(removes).collect::<Value>()})
        };
        let for_seat = |seat: &mut Seat| {
            let known = std::mem::replace(&mut seat.known, present.clone());
            (seat.socket, if self.mode.updates { as_updates(&known) } else { state.clone() })
        };
        self.seats.values_mut().map(for_seat).collect()
    }
}

impl Matches {
    fn of(&mut self, player: &str) -> Option<&mut Match> {
        self.live.values_mut().find(|game| game.seats.contains_key(player))
    }

    /// Gives up the seat held on this socket. An empty match ends.
    pub fn leave(&mut self, socket: SocketId) {
        self.live.retain(|_, game| {
            game.seats.retain(|_, seat| seat.socket != socket);
            !game.seats.is_empty()
        });
    }

    pub fn list(&self, mode: Option<&str>) -> Value {
        let wanted = self.live.values().filter(|game| mode.is_none_or(|mode| mode == game.mode_name));
        json!({"matches": wanted.map(Match::listing).collect::<Value>()})
    }

    fn ticket_index(&self, player: &str, id: &str) -> Result<usize, &'static str> {
        let index = self.tickets.iter().position(|ticket| ticket.id == id).ok_or("not_found")?;
        if self.tickets[index].player == player { Ok(index) } else { Err("not_owner") }
    }

    pub fn remove_ticket(&mut self, player: &str, id: &str) -> Result<Value, &'static str> {
        self.tickets.remove(self.ticket_index(player, id)?);
        Ok(json!({"success": true}))
    }
}

impl Server {
    pub(super) fn add_ticket(&mut self, player: &str, request: &Value) -> Result<Value, &'static str> {
        let mode = request["mode"].as_str().unwrap_or("default");
        let needed = self.config.match_modes.get(mode).ok_or("unknown_mode")?.min_players;
        let queued = self.matches.tickets.iter().find(|ticket| ticket.player == player && ticket.mode == mode);
        let queued = queued.map(|ticket| ticket.id.clone());
        let already_queued = queued.is_some();
        let id = queued.unwrap_or_else(|| {
            let (id, submitted_at) = (self.new_id(), self.unix_ms());
            let properties = request.get("properties").cloned().unwrap_or(json!({}));
            let ticket = Ticket { id: id.clone(), player: player.into(), mode: mode.into(), properties, submitted_at };
            self.matches.tickets.push(ticket);
            self.timers.add(self.now + TICK_PERIOD, Timer::Matchmake { mode: mode.into() });
            self.timers.add(self.now + TICKET_LIFETIME, Timer::ExpireTicket { ticket: id.clone() });
            id
        });
        Ok(json!({"ticket_id": id, "status": "pending", "players_needed": needed, "already_queued": already_queued}))
    }

    pub(super) fn expire_ticket(&mut self, id: &str) {
        let expired = self.matches.tickets.extract_if(.., |ticket| ticket.id == id).next();
        if let Some(ticket) = expired {
            self.send_to_player(&ticket.player, "match.matchmaker_expired", &json!({"ticket_id": id}));
        }
    }

    pub(super) fn matchmake(&mut self, mode_name: &str) {
        let Some(needed) = self.config.match_modes.get(mode_name).map(|mode| mode.min_players) else { return };
        let waiting = self.matches.tickets.iter().filter(|ticket| ticket.mode == mode_name);
        let players: Vec<String> = waiting.take(needed).map(|ticket| ticket.player.clone()).collect();
        if players.len() < needed {
            return;
        }
        let Ok(id) = self.create_match(mode_name) else { return };
        self.matches.tickets.retain(|ticket| !players.contains(&ticket.player));
        for player in &players {
            // A player who queued over REST, or has since gone, has no socket to play on.
            if let Some(socket) = self.sockets_of(player).pop() {
                self.seat(&id, player, socket);
                self.send(socket, "match.matched", &json!({"match_id": id, "players": players}));
            }
        }
    }

    fn create_match(&mut self, mode_name: &str) -> Result<String, &'static str> {
        let mode = self.config.match_modes.get(mode_name).ok_or("not_found")?.clone();
        let id = self.new_id();
        let game = Match { id: id.clone(), mode_name: mode_name.into(), mode, ticks: 0, seats: BTreeMap::new() };
        self.matches.live.insert(id.clone(), game);
        self.schedule_tick(TICK_PERIOD, Timer::MatchTick { id: id.clone() });
        Ok(id)
    }

    /// Seats a player, taking them out of any other match.
    fn seat(&mut self, id: &str, player: &str, socket: SocketId) {
        let seat = self.matches.of(player).and_then(|game| game.seats.remove(player).filter(|_| game.id == id));
        if let Some(game) = self.matches.live.get_mut(id) {
            let seat = Seat { socket, known: BTreeSet::new(), ..seat.unwrap_or_default() };
            game.seats.insert(player.into(), seat);
        }
    }

    pub(super) fn join_match(&mut self, caller: &Caller, kind: &str, payload: &Value) -> Reply {
        let admits = |game: &Match| game.has_room() || game.seats.contains_key(&caller.player);
        let found = if kind == "match.join" {
            let game = self.matches.live.get(text_of(payload, "match_id")?).ok_or("match_not_found")?;
            Some(Some(game).filter(|game| admits(game)).ok_or("match_full")?)
        } else {
            let mode = text_of(payload, "mode")?;
            self.matches.live.values().find(|game| game.mode_name == mode && admits(game))
        };
        let found = found.map(|game| game.id.clone());
        self.spend_join(&caller.player)?;
        let id = found.map_or_else(|| self.create_match(text_of(payload, "mode")?), Ok)?;
        self.seat(&id, &caller.player, caller.socket);
        self.counters.match_joins += 1;
        let game = &self.matches.live[&id];
        let mut info = game.listing();
        info["players"] = game.seats.keys().cloned().collect();
        info["listed"] = true.into();
        Ok(Some(("match.joined", info)))
    }

    pub(super) fn match_input(&mut self, caller: &Caller, payload: &Value) -> Reply {
        let input = input_data(payload)?;
        let Some(game) = self.matches.of(&caller.player) else {
            if !self.lobby.placed.contains_key(&caller.player) {
                return Err("not_in_match");
            }
            return self.queue_input(caller.socket, input, &Value::Null, Carrier::Socket);
        };
        let everyone: Vec<_> = game.seats.values().map(|seat| seat.socket).collect();
        let Some(seat) = game.seats.get_mut(&caller.player) else { return Ok(None) };
        seat.x += input["dx"].as_f64().unwrap_or(0.0);
        seat.y += input["dy"].as_f64().unwrap_or(0.0);
        if input["fire"] == true {
            seat.score += 1;
            let ammo = 10u64.saturating_sub(seat.score);
            self.send_twins(caller.socket, "message", json!({"message": {"ammo": ammo}}));
            everyone.into_iter().for_each(|id| self.send(id, "match.hit", &json!({"by": caller.player})));
        }
        Ok(None)
    }

    /// There are no votes, so the only question is which refusal fits.
    pub(super) fn refuse_vote(&mut self, player: &str) -> Reply {
        let playing = self.matches.of(player).is_some() || self.lobby.placed.contains_key(player);
        Err(if playing { "vote_not_found" } else { "not_in_match" })
    }

    pub(super) fn tick_match(&mut self, id: String) {
        let Some(mut game) = self.matches.live.remove(&id).filter(|game| !game.seats.is_empty()) else { return };
        if game.is_running() {
            game.ticks += 1;
            for (socket, state) in game.states() {
                self.send(socket, "match.state", &state);
            }
        }
        if game.mode.ticks.is_some_and(|last| game.ticks >= last) {
            let finished = json!({"match_id": id, "result": game.state()});
            let sockets = game.seats.values().map(|seat| seat.socket);
            return sockets.for_each(|socket| self.send(socket, "match.finished", &finished));
        }
        self.matches.live.insert(id.clone(), game);
        self.schedule_tick(TICK_PERIOD, Timer::MatchTick { id });
    }

    pub(super) fn matchmaker_route(
        &mut self,
        player: &str,
        method: &str,
        path: &[&str],
        body: &Value,
    ) -> Option<Answer> {
        let result = match (method, path) {
            ("POST", []) => self.add_ticket(player, body),
            ("DELETE", [id]) => self.matches.remove_ticket(player, id),
            ("GET", [id]) => self.matches.ticket_index(player, id).map(|index| {
                let Ticket { mode, properties, submitted_at, .. } = &self.matches.tickets[index];
                json!({"id": id, "status": "pending", "mode": mode, "properties": properties, "submitted_at": submitted_at})
            }),
            _ => return None,
        };
        Some(result.map_err(|reason| match reason {
            "not_found" => refuse(404, "matchmaker.ticket_not_found"),
            _ => for_reason(reason),
        }))
    }
}
