//! Players in worlds: joining, leaving, re-attaching, input and resyncs.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::schedule::Window;
use super::server::Timer;
use super::session::{Caller, Reply, text_of};
use super::world::{Member, Presence, World};
use super::{Server, SocketId};

const MAX_SEQ: u64 = (1 << 53) - 1;

#[derive(Clone, Copy)]
pub(super) enum Carrier {
    Socket,
    Udp,
}

/// An input waiting for the next tick.
pub(super) struct Input {
    pub caller: Caller,
    pub data: Value,
    pub seq: Option<u64>,
    pub carrier: Carrier,
}

#[derive(Default)]
pub(super) struct Lobby {
    pub worlds: BTreeMap<String, World>,
    /// Each player's world.
    pub placed: BTreeMap<String, String>,
    /// Each world's waiting inputs.
    pub inputs: BTreeMap<String, Vec<Input>>,
    joins: BTreeMap<String, Window>,
    resyncs: BTreeMap<String, Window>,
}

impl Lobby {
    pub fn world_of(&self, player: &str) -> Option<&World> {
        self.worlds.get(self.placed.get(player)?)
    }

    fn member_mut(&mut self, player: &str) -> Option<&mut Member> {
        self.worlds.get_mut(self.placed.get(player)?)?.members.get_mut(player)
    }

    /// The caller's world, if it was on this socket that they entered it.
    fn attached(&self, caller: &Caller) -> Option<&World> {
        let world = self.world_of(&caller.player)?;
        (world.members[&caller.player].presence == Presence::On(caller.socket)).then_some(world)
    }

    /// Takes a player out of their world, which ends if they were its last.
    fn remove(&mut self, player: &str) {
        let Some(id) = self.placed.remove(player) else { return };
        let Some(world) = self.worlds.get_mut(&id) else { return };
        world.members.remove(player);
        world.remove(player);
        if world.members.is_empty() && !world.mode.persistent {
            self.worlds.remove(&id);
            self.inputs.remove(&id);
        }
    }
}

impl Server {
    /// Starts a world and returns its id, or `None` if there is no such mode.
    pub fn create_world(&mut self, mode_name: &str) -> Option<String> {
        let mode = self.config.modes.get(mode_name)?.clone();
        let id = self.new_id();
        self.schedule_tick(mode.tick_period(), Timer::WorldTick { world: id.clone() });
        let world = World::new(id.clone(), mode_name, mode, self.unix_ms(), self.rng.fork());
        self.lobby.worlds.insert(id.clone(), world);
        Some(id)
    }

    pub(super) fn list_worlds(&self, filter: &Value) -> Value {
        let wanted = |world: &&World| {
            filter["mode"].as_str().is_none_or(|mode| mode == world.mode_name)
                && (filter["has_capacity"] != true || world.has_room())
        };
        let worlds: Vec<_> = self.lobby.worlds.values().filter(wanted).map(World::listing).collect();
        json!({"worlds": worlds})
    }

    /// Spends one of the player's ten joins a minute, which worlds and matches share.
    pub(super) fn spend_join(&mut self, player: &str) -> Result<(), &'static str> {
        if self.lobby.joins.entry(player.into()).or_default().allow(self.now, 10, 60) {
            return Ok(());
        }
        self.counters.joins_limited += 1;
        Err("join_rate_limited")
    }

    fn choose_world(&mut self, player: &str, kind: &str, payload: &Value) -> Result<String, &'static str> {
        let chosen = if kind == "world.join" {
            let world = self.lobby.worlds.get(text_of(payload, "world_id")?);
            Some(world.ok_or("world_not_found")?)
        } else {
            let mode = text_of(payload, "mode")?;
            let with_room = self.lobby.worlds.values().filter(|world| world.has_room());
            let mut candidates = self.lobby.world_of(player).into_iter().chain(with_room);
            candidates.find(|world| kind == "world.find_or_create" && world.mode_name == mode)
        };
        let chosen = chosen.map(|world| world.id.clone());
        self.spend_join(player)?;
        match (chosen, self.lobby.placed.get(player)) {
            (Some(id), Some(current)) if id == *current => Ok(id),
            (_, Some(_)) => Err("already_in_world"),
            (Some(id), None) if self.lobby.worlds[&id].has_room() => Ok(id),
            (Some(_), None) => Err("world_full"),
            (None, None) => self.create_world(text_of(payload, "mode")?).ok_or("not_found"),
        }
    }

    pub(super) fn join_world(&mut self, caller: &Caller, kind: &str, message: &Value) {
        let id = match self.choose_world(&caller.player, kind, &message["payload"]) {
            Ok(id) => id,
            Err(reason) => return self.reply(caller.socket, message, Err(reason)),
        };
        let old_centre = self.lobby.attached(caller).map(|world| world.members[&caller.player].centre);
        let Some(world) = self.lobby.worlds.get_mut(&id) else { return };
        let centre = world.spawn_player(&caller.player);
        let presence = Presence::On(caller.socket);
        world.members.insert(caller.player.clone(), Member { presence, centre });
        let mut info = world.listing();
        info["players"] = world.members.keys().cloned().collect();
        info["listed"] = true.into();
        info["quick_play"] = true.into();
        self.lobby.placed.insert(caller.player.clone(), id.clone());
        self.counters.joins += 1;
        self.reply(caller.socket, message, Ok(Some(("world.joined", info))));
        self.send_leave_frames(&id, caller.socket, old_centre, Some(centre));
        self.send_keyframes(&id, caller.socket, None, centre);
    }

    pub(super) fn leave_world(&mut self, caller: &Caller, message: &Value) {
        self.reply(caller.socket, message, Ok(Some(("world.left", json!({"success": true})))));
        if let Some(world) = self.lobby.attached(caller) {
            let (id, centre) = (world.id.clone(), world.members[&caller.player].centre);
            self.send_leave_frames(&id, caller.socket, Some(centre), None);
            self.lobby.remove(&caller.player);
        }
    }

    pub(super) fn detach(&mut self, caller: &Caller) {
        let Some(grace) = self.lobby.attached(caller).map(|world| world.mode.grace) else { return };
        if grace.is_zero() {
            self.lobby.remove(&caller.player);
        } else if let Some(member) = self.lobby.member_mut(&caller.player) {
            member.presence = Presence::AwayUntil(self.now + grace);
            self.timers.add(self.now + grace, Timer::GraceOver { player: caller.player.clone() });
        }
    }

    pub(super) fn end_grace(&mut self, player: &str) {
        let expired = Presence::AwayUntil(self.now);
        if self.lobby.member_mut(player).is_some_and(|member| member.presence == expired) {
            self.lobby.remove(player);
        }
    }

    pub(super) fn reattach(&mut self, caller: &Caller) {
        if let Some(member) = self.lobby.member_mut(&caller.player)
            && let Presence::AwayUntil(_) = member.presence
        {
            member.presence = Presence::On(caller.socket);
            let (centre, id) = (member.centre, self.lobby.placed[&caller.player].clone());
            self.counters.reattachments += 1;
            self.send_keyframes(&id, caller.socket, None, centre);
        }
    }

    /// Keeps an input for the next tick. One from a player in no world is ignored.
    pub(super) fn queue_input(&mut self, socket: SocketId, data: &Value, seq: &Value, carrier: Carrier) -> Reply {
        let player = self.sockets.get(&socket).and_then(|socket| socket.player.clone());
        if let Some(caller) = player.map(|player| Caller { socket, player })
            && let Some(world) = self.lobby.attached(&caller)
        {
            let data = input_data(data)?.clone();
            let seq = seq.as_u64().filter(|&seq| seq <= MAX_SEQ);
            let waiting = self.lobby.inputs.entry(world.id.clone()).or_default();
            waiting.push(Input { caller, data, seq, carrier });
        }
        Ok(None)
    }

    pub(super) fn resync(&mut self, caller: &Caller, payload: &Value) -> Reply {
        let target = self.lobby.attached(caller).map(|world| {
            let mut heard = world.heard_from(world.members[&caller.player].centre);
            (world.id.clone(), heard.find(|&zone| payload["zone"] == json!(world.zones[zone].coords)))
        });
        let budget = self.lobby.resyncs.entry(caller.player.clone()).or_default();
        match target.filter(|_| budget.allow(self.now, 2, 10)) {
            Some((world, Some(zone))) => {
                self.counters.resyncs_served += 1;
                self.send_private(&world, zone, caller.socket, |zone| Some(zone.keyframe(0)));
            }
            _ => self.counters.resyncs_dropped += 1,
        }
        Ok(None)
    }
}

/// An input's object. Older clients wrap it as the only field, `data`.
pub(super) fn input_data(payload: &Value) -> Result<&Value, &'static str> {
    let fields = payload.as_object().ok_or("invalid_payload")?;
    let wrapped = fields.get("data").filter(|inner| inner.is_object() && fields.len() == 1);
    Ok(wrapped.unwrap_or(payload))
}
