//! One binary frame of each shape, and one JSON message of each type.

use serde_json::{Map, Value as Json, json};
use tickwire::asobi::{Decoder, Event, Inbound, Settings};
use tickwire::value::Payload;
use tickwire::world::{FieldValue, Frame, FrameKind, Op, ZoneId};

use crate::support::script::Script;
use crate::support::to_json;
use crate::{files, parse, shared};

fn as_in_manifest(frame: &Frame) -> Json {
    let record = |record: &tickwire::world::Record| {
        let slot = frame.slot(record).unwrap();
        let op = format!("{:?}", record.op).to_lowercase();
        let mut described = json!({ "op": op, "slot": slot.index, "gen": slot.generation });
        let field = |(name, value): (_, FieldValue)| {
            let mut payload = Payload::default();
            value.push_to(&mut payload);
            (frame.names.name(name).to_owned(), to_json(payload.root()))
        };
        if record.op == Op::Add {
            described["id"] = frame.id(record).into();
        }
        if record.op != Op::Remove {
            described["fields"] = frame.fields(record).map(field).collect::<Map<_, _>>().into();
        }
        described
    };
    let ZoneId::Grid(x, y) = frame.zone else { panic!("no zone") };
    let (kind, seq, kf) = match frame.kind {
        FrameKind::Delta(seq) => ("sequenced", seq, false),
        FrameKind::Keyframe(seq) => ("sequenced", seq, true),
        _ => ("ungated", 0, false),
    };
    let records: Vec<_> = frame.records().iter().map(record).collect();
    json!({ "kind": kind, "frame_seq": seq, "kf": kf, "tick": frame.tick, "zone": [x, y], "records": records })
}

#[test]
#[ignore = "needs ../shared"]
fn every_binary_frame_decodes_to_its_manifest() {
    let manifest = parse(&std::fs::read_to_string(shared("fixtures/asobi/wire/manifest.json")).unwrap());
    assert_eq!(manifest.as_array().unwrap().len() + 1, files("fixtures/asobi/wire").len());
    let mut decoder = Decoder::default();
    for entry in manifest.as_array().unwrap() {
        let name = entry["name"].as_str().unwrap();
        let bytes = std::fs::read(shared(&format!("fixtures/asobi/wire/{name}.bin"))).unwrap();
        let Inbound::Tick(frame, _) = decoder.binary(&bytes) else { panic!("{name} was refused") };
        assert_eq!(as_in_manifest(frame), entry["frame"], "{name}");
    }
}

#[test]
#[ignore = "needs ../shared"]
fn every_message_gives_its_event() {
    for file in files("fixtures/asobi/messages") {
        let text = std::fs::read_to_string(shared(&format!("fixtures/asobi/messages/{file}"))).unwrap();
        let (message, mut script) = (parse(&text), Script::in_world(Settings::default()));
        let name = message["type"].as_str().unwrap();
        script.feed_text(&text);
        match name {
            "world.ack" => assert_eq!(script.events, [Event::Ack { tick: 42, seq: 412 }]),
            "world.tick" => {
                assert_eq!(
                    json!(script.mirror.entities),
                    json!({ "01j8x000000000000000000000": { "x": 120, "y": 80 } })
                );
                assert_eq!(script.batch.events.last(), Some(&Event::Tick(42)));
            }
            _ => {
                let [Event::Message(event)] = &script.events[..] else { panic!("{name} gave {:?}", script.events) };
                assert_eq!(event.name, name.replace("game.", "module."));
                assert_eq!(to_json(event.payload.root()), message["payload"], "{name}");
                assert_eq!(parse(str::from_utf8(event.payload.raw()).unwrap()), message["payload"], "{name}");
            }
        }
        if message.get("cid").is_some() {
            let request = script.call("socket.request", json!({ "type": "any" }));
            script.answer("any", name, message["payload"].clone());
            let reply = script.reply(request).unwrap();
            assert_eq!((reply.name.as_str(), reply.failure.is_some()), (name, name == "rpc.error"));
        }
    }
}
