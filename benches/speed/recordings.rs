//! The ticks and poses of the real server's recordings in `../shared`.

use std::path::Path;

use data_encoding::HEXLOWER;
use serde_json::Value;
use tickwire::asobi::{Decoder, Inbound};
use tickwire_sandbox::asobi::wire::{downlink, opcode};

use crate::scene::{Packet, Scene};
use crate::support::script::CONN_ID;

pub fn scene(name: &str) -> Result<Scene, &'static str> {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../shared/recordings/asobi/{name}.jsonl"));
    let lines = std::fs::read_to_string(path).or(Err("needs ../shared"))?;
    let (mut decoder, mut ticks, mut newest) = (Decoder::default(), vec![Vec::new()], 0);
    for packet in lines.lines().filter_map(packet) {
        let inbound = match &packet {
            Packet::Text(text) => Some(decoder.text(text)),
            Packet::Binary(bytes) => Some(decoder.binary(bytes)),
            Packet::Datagram(_) => None,
        };
        match inbound {
            Some(Inbound::Tick(frame, _)) if frame.tick > newest => {
                newest = frame.tick;
                ticks.push(vec![packet]);
            }
            Some(Inbound::Tick(..)) | None => ticks.last_mut().expect("there is a first").push(packet),
            Some(_) => {}
        }
    }
    Ok(Scene { ticks, queues: false })
}

fn packet(line: &str) -> Option<Packet> {
    let line: Value = serde_json::from_str(line).expect("a recording is JSON");
    let data = line["data"].as_str().filter(|_| line["dir"] == "in")?;
    let bytes = || HEXLOWER.decode(data.as_bytes()).expect("binary data is hex");
    match line["via"].as_str()? {
        "ws-text" => Some(Packet::Text(data.to_owned())),
        "ws-binary" => Some(Packet::Binary(bytes())),
        // Addressed anew, to the credential that the measured session holds.
        "udp" if bytes()[2] == opcode::POSE => {
            Some(Packet::Datagram(downlink(opcode::POSE, CONN_ID, 0, &bytes()[16..])))
        }
        _ => None,
    }
}
