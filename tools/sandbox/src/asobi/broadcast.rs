//! A world's tick as its players hear it: frames, poses and acks.

use std::collections::BTreeMap;

use serde_json::json;

use super::lobby::{Carrier, Input};
use super::server::Timer;
use super::wire::{self, Frame, Pose, Record};
use super::world::{Presence, World};
use super::zone::Zone;
use super::{Gateway, Output, Server, SocketId};

impl Server {
    pub(super) fn tick_world(&mut self, id: String) {
        let mut acks = BTreeMap::new();
        for input in self.lobby.inputs.remove(&id).unwrap_or_default() {
            self.apply_input(&id, input, &mut acks);
        }
        let Some(world) = self.lobby.worlds.get_mut(&id) else { return };
        world.step(self.frozen);
        self.follow_players(&id);
        // Taken out, so that sending can borrow the rest of the server.
        let Some((key, mut world)) = self.lobby.worlds.remove_entry(&id) else { return };
        for zone in 0..world.zones.len() {
            self.broadcast(&mut world, zone);
        }
        for (socket, seq) in acks {
            self.send(socket, "world.ack", &json!({"tick": world.tick, "seq": seq}));
        }
        self.schedule_tick(world.mode.tick_period(), Timer::WorldTick { world: id });
        self.lobby.worlds.insert(key, world);
    }

    fn apply_input(&mut self, world: &str, input: Input, acks: &mut BTreeMap<SocketId, u64>) {
        let Input { caller, data, seq, carrier } = input;
        let Some(socket) = self.sockets.get_mut(&caller.socket) else { return };
        match seq {
            Some(seq) if socket.acked < Some(seq) => {
                socket.acked = Some(seq);
                acks.insert(caller.socket, seq);
            }
            Some(_) if !self.config.faults.double_input => return,
            _ => {}
        }
        match carrier {
            Carrier::Socket => self.counters.ws_inputs += 1,
            Carrier::Udp => self.counters.udp_inputs += 1,
        }
        match (data["kind"].as_str(), self.lobby.worlds.get_mut(world)) {
            (Some("move"), Some(world)) if !self.frozen => world.move_player(&caller.player, &data),
            (Some("say"), _) => self.send_twins(caller.socket, "message", json!({"message": data["message"]})),
            (Some("fail"), _) => {
                let error = json!({"callback": "handle_input", "script": "world.lua", "message": "asked to fail"});
                self.send_twins(caller.socket, "error", error);
            }
            _ => {}
        }
    }

    /// Moves each player's hearing to where their entity now is.
    fn follow_players(&mut self, id: &str) {
        let Some(world) = self.lobby.worlds.get(id) else { return };
        let moved = world.members.iter().filter_map(|(player, member)| {
            let home = world.home_of(player).filter(|&home| home != member.centre)?;
            Some((player.clone(), home))
        });
        for (player, centre) in moved.collect::<Vec<_>>() {
            let member = self.lobby.worlds.get_mut(id).and_then(|world| world.members.get_mut(&player));
            let Some(member) = member else { continue };
            let old = Some(std::mem::replace(&mut member.centre, centre));
            if let Presence::On(socket) = member.presence {
                self.send_leave_frames(id, socket, old, Some(centre));
                self.send_keyframes(id, socket, old, centre);
            }
        }
    }

    /// The zones heard from one centre and not from another.
    fn heard_only_from(&self, world: &str, centre: Option<usize>, other: Option<usize>) -> Vec<usize> {
        let world = &self.lobby.worlds[world];
        let heard = centre.into_iter().flat_map(|centre| world.heard_from(centre));
        heard.filter(|&zone| other.is_none_or(|other| !world.hears(other, zone))).collect()
    }

    pub(super) fn send_keyframes(&mut self, world: &str, socket: SocketId, old: Option<usize>, centre: usize) {
        for zone in self.heard_only_from(world, Some(centre), old) {
            self.send_private(world, zone, socket, |zone| Some(zone.keyframe(0)));
        }
    }

    pub(super) fn send_leave_frames(
        &mut self,
        world: &str,
        socket: SocketId,
        old: Option<usize>,
        centre: Option<usize>,
    ) {
        for zone in self.heard_only_from(world, old, centre) {
            self.send_private(world, zone, socket, Zone::leave_frame);
        }
    }

    /// Sends a frame that is for one listener only.
    pub(super) fn send_private(
        &mut self,
        world: &str,
        zone: usize,
        socket: SocketId,
        make: fn(&Zone) -> Option<Frame>,
    ) {
        let Some(world) = self.lobby.worlds.get_mut(world) else { return };
        let zone = &mut world.zones[zone];
        let Some(frame) = make(zone) else { return };
        let bytes = self.sockets[&socket].binary.then(|| zone.encode_private(&frame));
        self.emit(match bytes.flatten() {
            Some(bytes) => Output::Binary(socket, bytes),
            None => Output::Text(socket, wire::tick_json(&frame)),
        });
    }

    fn broadcast(&mut self, world: &mut World, index: usize) {
        let delta = world.zones[index].delta(world.tick);
        if delta.is_none() && self.config.faults.quiet_when_still {
            return;
        }
        let listeners = world.members.values().filter_map(|member| match member.presence {
            Presence::On(id) if world.hears(member.centre, index) => Some(id),
            _ => None,
        });
        let (binary, mut text): (Vec<_>, Vec<_>) = listeners.partition(|id| self.sockets[id].binary);
        let zone = &mut world.zones[index];
        let was_binary = zone.is_binary();
        let bytes = delta.as_ref().filter(|_| !binary.is_empty()).and_then(|delta| zone.encode_delta(self.now, delta));
        if was_binary && zone.is_binary() {
            let changes = delta.as_ref().map_or(&[][..], |delta| &delta.records);
            self.broadcast_poses(zone, world.tick, world.mode.lua, changes, &binary);
        }
        let Some(delta) = delta else { return };
        if self.network.switches.lose_frames > 0 && !(binary.is_empty() && text.is_empty()) {
            self.network.switches.lose_frames -= 1;
            return;
        }
        match bytes {
            Some(bytes) => binary.into_iter().for_each(|id| self.emit(Output::Binary(id, bytes.clone()))),
            None => text.extend(binary),
        }
        if !text.is_empty() {
            let json = wire::tick_json(&delta);
            text.into_iter().for_each(|id| self.emit(Output::Text(id, json.clone())));
        }
    }

    fn broadcast_poses(&mut self, zone: &mut Zone, tick: u64, lua: bool, changes: &[Record], listeners: &[SocketId]) {
        let targets: Vec<u32> = listeners.iter().filter_map(|&id| self.credentials.pose_target(id)).collect();
        if targets.is_empty() || self.config.gateway == Gateway::EmptyFields {
            return;
        }
        let faults = self.config.faults;
        let hidden = |name: &str| lua && faults.lua_drops_position && matches!(name, "x" | "y");
        let fields = self.config.pose_fields.iter().take(8);
        let manifest: Vec<_> =
            fields.map(|(name, scale)| (!hidden(name)).then_some((name.as_str(), f64::from(*scale)))).collect();
        let bodies = wire::pose_bodies(&Pose {
            tick: tick as u32,
            bseq: zone.pose_seq,
            zone: zone.coords.map(|axis| axis as i16),
            field_mask: ((1u16 << manifest.len()) - 1) as u8,
            epoch: if faults.zero_epoch { 0 } else { self.credentials.epoch },
            records: zone.poses(tick, changes, &manifest),
        });
        zone.pose_seq = zone.pose_seq.wrapping_add(bodies.len() as u32);
        for conn_id in targets {
            self.schedule_poses(conn_id, &bodies);
        }
    }
}
