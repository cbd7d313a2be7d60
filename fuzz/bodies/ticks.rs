//! Ticks on both wires, pose datagrams, the merge, smoothing and prediction.

use std::time::Duration;

use serde_json::{Value as Json, json};
use tickwire::asobi::{Decoder, Inbound, Input, InputKind, Settings, Source, Switch};
use tickwire::value::Payload;
use tickwire::world::{MotionSettings, SmoothedField};
use tickwire_sandbox::asobi::wire::{self, Frame, Op, Pose, PoseRecord, Record, opcode};

use super::game::{CONN_ID, Game};
use super::in_proportion;
use super::tape::{Tape, counted, random_tapes};

const IDS: [&str; 4] = ["me", "a", "b", "a longer id, with é"];

pub fn run(data: &[u8]) {
    let mut tape = Tape(data);
    if tape.below(4) == 3 { both_wires(tape) } else { anything(tape) }
}

/// Writes frames that are mostly in order.
#[derive(Default)]
struct Server {
    tick: u64,
    seqs: [u64; 3],
}

impl Server {
    /// In an `orderly` frame each id keeps one slot, and each value is one that both wires carry exactly.
    fn frame(&mut self, tape: &mut Tape, orderly: bool) -> Frame {
        let (zone, kind) = (tape.below(3), tape.below(16));
        let mut advance = |count: &mut u64, by| {
            *count = if kind % 8 == 7 { tape.number() } else { count.wrapping_add(by) };
            *count &= u64::MAX >> u32::from(orderly);
            *count
        };
        let (seq, tick) = (advance(&mut self.seqs[zone], 1), advance(&mut self.tick, kind as u64 % 2));
        let records = (0..tape.below(5)).map(|_| record(tape, orderly)).collect();
        Frame { zone: [zone as i32, 0], frame_seq: (kind != 14).then_some(seq), keyframe: kind < 3, tick, records }
    }

    fn pose(&self, tape: &mut Tape) -> Vec<Vec<u8>> {
        let tick = (self.tick as u32).wrapping_add(tape.number() as u32).wrapping_sub(2);
        let record = |_| PoseRecord {
            slot: tape.below(4) as u16,
            generation: 0,
            values: std::array::from_fn(|at| (at < 3 && tape.flag()).then(|| tape.number() as i16)),
        };
        let records = (0..3).map(record).collect();
        let pose = Pose { tick, bseq: tick, zone: [tape.below(3) as i16, 0], field_mask: 7, epoch: 0, records };
        wire::pose_datagrams(&pose, CONN_ID, 0)
    }
}

fn record(tape: &mut Tape, orderly: bool) -> Record {
    let (op, who) = (tape.pick(&[Op::Update, Op::Add, Op::Update, Op::Add, Op::Remove]), tape.below(4));
    let (slot, generation) = if !orderly && tape.rarely() { (tape.number(), tape.below(2)) } else { (who as u64, 0) };
    let mut fields: Vec<(String, Json)> = Vec::new();
    for _ in 0..tape.below(4) {
        let name = if orderly || !tape.rarely() { tape.pick(&["x", "y", "vx", "hp"]).into() } else { tape.word() };
        let value = tape.json(usize::from(!orderly && who == 3));
        fields.push((name, if orderly { wire::narrowed(&value) } else { value }));
    }
    Record { op, slot: slot as u16, generation: generation as u8, id: IDS[who].into(), fields }
}

/// The same frames give the same view on either wire, however often the game polls.
fn both_wires(mut tape: Tape) {
    let [mut text, mut binary] = [(); 2].map(|()| Game::playing(Settings::default()));
    let (mut server, mut left) = (Server::default(), 200);
    while let Some(step) = tape.step(&mut left) {
        let frame = server.frame(&mut tape, true);
        text.text(&wire::tick_json(&frame));
        binary.binary(&wire::tick_binary(&frame).unwrap());
        [&mut text, &mut binary].into_iter().for_each(|game| game.run(Duration::from_millis(step.into())));
        binary.poll();
        if step % 4 == 0 {
            text.poll();
            assert_eq!(text.watcher.entities, binary.watcher.entities);
        }
    }
}

fn anything(mut tape: Tape) {
    let mut game = Game::playing(Settings { datagram: true, ..Settings::default() });
    let (mut server, mut left) = (Server::default(), 400);
    while let Some(step) = tape.step(&mut left) {
        match step % 32 {
            0 => raw(&mut game, tape.bytes(), true),
            1 => raw(&mut game, tape.bytes(), false),
            2 => game.input(game.udp, Input::Datagram(tape.bytes())),
            3..15 => {
                let frame = server.frame(&mut tape, false);
                match wire::tick_binary(&frame).filter(|_| step % 32 > 5) {
                    Some(bytes) => game.binary(&bytes),
                    None => game.text(&wire::tick_json(&frame)),
                }
                game.run(Duration::from_millis(u64::from(step / 32) * 15));
            }
            15..19 => server.pose(&mut tape).iter().for_each(|pose| game.input(game.udp, Input::Datagram(pose))),
            19..24 => game.poll(),
            24 => game.run(Duration::from_millis(tape.pick(&[1, 16, 50, 100, 250, 1_000, 5_000]))),
            25 | 26 => _ = game.session.set_motion(game.now, motion(&mut tape)),
            27 => game.session.set(game.now, Switch::RawTicks, tape.flag()),
            28 => {
                _ = game.session.send_input(game.now, InputKind::World(None), Payload::default().root());
                _ = game.batch.set_predicted(&[tape.float(), tape.float()], tape.flag());
            }
            29 => {
                let ack = json!({ "tick": server.tick.wrapping_sub(tape.number()), "seq": tape.number() });
                game.text(&json!({ "type": "world.ack", "payload": ack }).to_string());
            }
            30 => {
                let mut tick: Json = serde_json::from_str(&wire::tick_json(&server.frame(&mut tape, false))).unwrap();
                game.text(&json!({ "type": "match.state", "payload": tick["payload"].take() }).to_string());
            }
            _ => {
                let name = tape.pick(&["world.left", "world.joined", "world.finished", "match.left", "match.joined"]);
                game.text(&json!({ "type": name, "payload": { "grid_size": 3 } }).to_string());
            }
        }
    }
    game.finish();
}

/// A message that the decoder refuses changes nothing.
fn raw(game: &mut Game, bytes: &[u8], is_binary: bool) {
    let (text, mut is_malformed) = (String::from_utf8_lossy(bytes), false);
    in_proportion(bytes, 256, 16 << 10, || {
        let mut decoder = Decoder::default();
        let inbound = if is_binary { decoder.binary(bytes) } else { decoder.text(&text) };
        is_malformed = matches!(inbound, Inbound::Malformed(_));
    });
    assert_eq!(tick_in(&text, false), tick_in(&text, true), "a JSON tick reads the same with and without nodes");
    game.poll();
    let before = game.watcher.entities.clone();
    if is_binary {
        game.binary(bytes)
    } else {
        game.text(&text)
    }
    game.poll();
    assert!(!is_malformed || game.watcher.entities == before);
}

fn tick_in(text: &str, makes_tick_nodes: bool) -> Option<String> {
    let mut decoder = Decoder::default();
    decoder.makes_tick_nodes = makes_tick_nodes;
    let Inbound::Tick(frame, Source::Text(raw, _)) = decoder.text(text) else { return None };
    let fields = |record| frame.fields(record).map(|(name, value)| (frame.names.name(name), value)).collect::<Vec<_>>();
    let records: Vec<_> = frame.records().iter().map(|record| (record.op, frame.id(record), fields(record))).collect();
    Some(format!("{:?}", (frame.zone, frame.kind, frame.tick, records, raw)))
}

pub fn motion(tape: &mut Tape) -> Option<MotionSettings> {
    let mut settings = MotionSettings { predict: tape.flag(), interpolate: !tape.rarely(), ..Default::default() };
    if tape.rarely() {
        settings.fields[1] = SmoothedField { name: tape.word(), velocity: tape.word(), turn: tape.float() };
        [settings.min_delay, settings.max_delay, settings.max_extrapolation, settings.fade] =
            [(); 4].map(|()| Duration::from_millis((tape.number() as u32).into()));
        settings.teleport_distance = tape.float();
    }
    (!tape.rarely()).then_some(settings)
}

pub fn seeds() -> Vec<Vec<u8>> {
    let mut seeds: Vec<_> = random_tapes(24, 600).collect();
    for noise in random_tapes(8, 400) {
        let (mut tape, mut server, mut seed) = (Tape(&noise), Server::default(), vec![0]);
        for _ in 0..3 {
            let frame = server.frame(&mut tape, false);
            seed.extend(match wire::tick_binary(&frame).filter(|_| noise[0] % 2 == 0) {
                Some(bytes) => counted(0, bytes),
                None => counted(1, wire::tick_json(&frame)),
            });
        }
        seed.extend(counted(2, &server.pose(&mut tape)[0]));
        seed.extend(counted(2, wire::downlink(opcode::PONG, CONN_ID, 0, &[0; 16])));
        seeds.push(seed);
    }
    let state =
        r#"{"type":"match.state","cid":"1","payload":{"tick":1,"updates":[{"op":"u","id":7,"x":[1e2,"\u00e9"]}]}}"#;
    seeds.push([vec![0], counted(1, state)].concat());
    seeds
}
