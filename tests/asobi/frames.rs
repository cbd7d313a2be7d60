//! Short ways to write frames and poses for zone (0, 0) and its neighbours.

use serde_json::Value as Json;
use tickwire_sandbox::asobi::wire::{self, Frame, Op, Pose, PoseRecord, Record};

use crate::support::script::{CONN_ID, Script};

pub fn record(op: Op, slot: u16, id: &str, fields: Json) -> Record {
    let fields = fields.as_object().into_iter().flatten().map(|(name, value)| (name.clone(), value.clone()));
    Record { op, slot, generation: 0, id: id.into(), fields: fields.collect() }
}

pub fn add(slot: u16, id: &str, fields: Json) -> Record {
    record(Op::Add, slot, id, fields)
}

pub fn update(slot: u16, id: &str, fields: Json) -> Record {
    record(Op::Update, slot, id, fields)
}

pub fn remove(slot: u16, id: &str) -> Record {
    record(Op::Remove, slot, id, Json::Null)
}

pub fn delta(zone: i32, seq: u64, tick: u64, records: impl Into<Vec<Record>>) -> Frame {
    Frame { zone: [zone, 0], frame_seq: Some(seq), keyframe: false, tick, records: records.into() }
}

pub fn keyframe(zone: i32, seq: u64, records: impl Into<Vec<Record>>) -> Frame {
    Frame { keyframe: true, ..delta(zone, seq, 0, records) }
}

pub fn leave(zone: i32) -> Frame {
    Frame { frame_seq: None, ..delta(zone, 0, 0, []) }
}

/// A pose with only x, for slot 0 of zone (0, 0).
pub fn pose(tick: u32, x: i16, epoch: u16, path_tag: u64) -> Vec<u8> {
    let records = vec![PoseRecord { slot: 0, generation: 0, values: std::array::from_fn(|at| (at == 0).then_some(x)) }];
    wire::pose_datagrams(&Pose { tick, bseq: tick, zone: [0, 0], field_mask: 3, epoch, records }, CONN_ID, path_tag)
        .remove(0)
}

impl Script {
    pub fn send_binary(&mut self, frame: Frame) {
        self.feed_binary(&wire::tick_binary(&frame).unwrap());
    }

    pub fn send_json(&mut self, frame: Frame) {
        self.feed_text(&wire::tick_json(&frame));
    }

    pub fn send_unpolled(&mut self, frame: Frame) {
        let socket = self.socket.unwrap();
        self.binary(socket, &wire::tick_binary(&frame).unwrap());
    }

    pub fn ids(&self) -> Vec<&str> {
        self.mirror.entities.keys().map(String::as_str).collect()
    }
}
