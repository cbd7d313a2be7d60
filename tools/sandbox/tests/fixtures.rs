//! The encoders against bytes that the real server wrote.

use std::path::PathBuf;

use data_encoding::HEXLOWER;
use serde_json::Value;
use tickwire_sandbox::asobi::wire::{self, Frame, Op, Pose, PoseRecord, Record};

fn shared(path: &str) -> Vec<u8> {
    let path = PathBuf::from(env!("CARGO_MANIFEST_DIR")).join("../../../shared").join(path);
    std::fs::read(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

fn recorded(name: &str, via: &str) -> Vec<String> {
    let file = shared(&format!("recordings/asobi/{name}.jsonl"));
    let lines = serde_json::Deserializer::from_slice(&file).into_iter::<Value>().map(Result::unwrap);
    let wanted = lines.filter(|line| line["dir"] == "in" && line["via"] == via);
    wanted.map(|line| line["data"].as_str().unwrap().into()).collect()
}

fn record(op: &Value, source: &Value, fields: &Value) -> Record {
    let fields = fields.as_object().into_iter().flatten();
    Record {
        op: match op.as_str().unwrap() {
            "a" | "add" => Op::Add,
            "u" | "update" => Op::Update,
            _ => Op::Remove,
        },
        slot: source["slot"].as_u64().unwrap_or(0) as u16,
        generation: source["gen"].as_u64().unwrap_or(0) as u8,
        id: source["id"].as_str().unwrap_or("").into(),
        fields: fields.map(|(name, value)| (name.clone(), value.clone())).collect(),
    }
}

fn frame(source: &Value, records: Vec<Record>) -> Frame {
    Frame {
        zone: [0, 1].map(|axis| source["zone"][axis].as_i64().unwrap() as i32),
        frame_seq: source["frame_seq"].as_u64().filter(|_| source["kind"] != "ungated"),
        keyframe: source["kf"] == true,
        tick: source["tick"].as_u64().unwrap(),
        records,
    }
}

#[test]
#[ignore = "needs ../shared"]
fn binary_ticks_equal_the_fixtures() {
    let manifest: Vec<Value> = serde_json::from_slice(&shared("fixtures/asobi/wire/manifest.json")).unwrap();
    assert!(!manifest.is_empty());
    for entry in manifest {
        let name = entry["name"].as_str().unwrap();
        let records = entry["frame"]["records"].as_array().unwrap().iter();
        let records = records.map(|source| record(&source["op"], source, &source["fields"])).collect();
        let ours = wire::tick_binary(&frame(&entry["frame"], records)).unwrap();
        assert_eq!(ours, shared(&format!("fixtures/asobi/wire/{name}.bin")), "{name}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn json_ticks_equal_the_recorded_ones() {
    let messages = recorded("a_world_json", "ws-text");
    let messages = messages.iter().map(|text| serde_json::from_str::<Value>(text).unwrap());
    let ticks: Vec<_> = messages.filter(|message| message["type"] == "world.tick").collect();
    assert!(ticks.len() > 100);
    for tick in ticks {
        let updates = tick["payload"]["updates"].as_array().unwrap().iter();
        let records = updates.map(|update| record(&update["op"], update, update)).collect();
        let ours = wire::tick_json(&frame(&tick["payload"], records));
        assert_eq!(serde_json::from_str::<Value>(&ours).unwrap(), tick);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn poses_equal_the_recorded_ones() {
    let datagrams = recorded("c_crowd_420", "udp");
    let datagrams = datagrams.iter().map(|hex| HEXLOWER.decode(hex.as_bytes()).unwrap());
    let poses: Vec<_> = datagrams.filter(|bytes| bytes[2] == wire::opcode::POSE).collect();
    assert!(poses.len() > 100);
    for bytes in poses {
        let short = |at: usize| u16::from_le_bytes([bytes[at], bytes[at + 1]]);
        let long = |at: usize| u32::from(short(at)) | u32::from(short(at + 2)) << 16;
        let mut pose = Pose {
            tick: long(16),
            bseq: long(20),
            zone: [short(24) as i16, short(26) as i16],
            field_mask: bytes[28],
            epoch: short(30),
            records: Vec::new(),
        };
        let mut at = 32;
        for _ in 0..bytes[29] {
            let (slot, generation, mask) = (short(at), bytes[at + 2], bytes[at + 3]);
            at += 4;
            let values = std::array::from_fn(|bit| {
                (mask >> bit & 1 == 1).then(|| {
                    at += 2;
                    short(at - 2) as i16
                })
            });
            pose.records.push(PoseRecord { slot, generation, values });
        }
        assert_eq!(wire::pose_datagrams(&pose, long(4), 0).concat(), bytes);
    }
}
