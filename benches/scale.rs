//! Time and memory at a usual size and at ten times that, for docs/limits.md.

#[path = "../tests/support/mod.rs"]
mod support;

#[allow(dead_code, reason = "the Freelay suite uses the rest")]
#[path = "../tests/freelay/sim.rs"]
mod sim;

use std::time::Duration;

use cpu_time::ThreadTime;
use serde_json::{Value as Json, json};
use support::game::Game;
use support::script::Script;
use tickwire::asobi::Settings;
use tickwire::freelay::Route;
use tickwire::value::Payload;
use tickwire_sandbox::asobi::wire::{self, Frame, Op, Record};

/// Prepares the input of one size, and gives the work to measure.
type Case = fn(usize) -> Box<dyn FnMut()>;

const CASES: [(&str, usize, Case); 10] = [
    ("entities, 20 binary ticks", 400, |size| ticks(1, size, 6, true)),
    ("entities, 20 JSON ticks", 400, |size| ticks(1, size, 6, false)),
    ("zones of 40 entities, 20 binary ticks", 9, |size| ticks(size, 40, 6, true)),
    ("fields on 100 entities, 20 JSON ticks", 20, |size| ticks(1, 100, size, false)),
    ("objects in one JSON message", 1_000, |size| messages(1, document(size))),
    ("messages that wait for one poll", 1_000, |size| messages(size, document(1))),
    ("pending REST requests, each then answered", 20, requests),
    ("objects in one Variant", 100, variant),
    ("reliable messages in one Freelay burst", 500, burst),
    ("Freelay members, for one client to meet", 16, members),
];

fn poll(game: &mut Game) {
    game.session.poll_batch(game.now, &mut game.batch);
}

fn ticks(zones: usize, entities: usize, fields: usize, is_binary: bool) -> Box<dyn FnMut()> {
    let frame = |tick: u64, zone: usize| {
        let record = |slot| Record {
            op: if tick == 1 { Op::Add } else { Op::Update },
            slot: slot as u16,
            generation: 0,
            id: format!("{zone}-{slot}"),
            fields: (0..fields).map(|name| (format!("f{name}"), (tick as f64 / 2.0).into())).collect(),
        };
        let (zone, records) = ([zone as i32, 0], (0..entities).map(record).collect());
        let frame = Frame { zone, frame_seq: Some(tick), keyframe: tick == 1, tick, records };
        wire::tick_binary(&frame).filter(|_| is_binary).ok_or_else(|| wire::tick_json(&frame))
    };
    let ticks: Vec<Vec<_>> = (1..=20).map(|tick| (0..zones).map(|zone| frame(tick, zone)).collect()).collect();
    let mut game = Script::in_world(Settings::default());
    let socket = game.socket.unwrap();
    Box::new(move || {
        for tick in &ticks {
            for frame in tick {
                match frame {
                    Ok(bytes) => game.binary(socket, bytes),
                    Err(text) => game.text(socket, text),
                }
            }
            poll(&mut game);
        }
        assert_eq!(game.batch.view.handles().len(), zones * entities);
    })
}

fn document(objects: usize) -> Json {
    (0..objects).map(|number| (number.to_string(), json!({ "name": "player", "score": number }))).collect()
}

fn messages(count: usize, payload: Json) -> Box<dyn FnMut()> {
    let mut game = Script::in_world(Settings::default());
    let (socket, text) = (game.socket.unwrap(), json!({ "type": "world.news", "payload": payload }).to_string());
    Box::new(move || {
        (0..count).for_each(|_| game.text(socket, &text));
        poll(&mut game);
        assert_eq!(game.batch.events.len(), count);
    })
}

fn requests(count: usize) -> Box<dyn FnMut()> {
    let mut game = Script::signed_in(Settings::default());
    Box::new(move || {
        (0..count).for_each(|_| _ = game.call("saves.list", json!({})));
        game.flush();
        std::mem::take(&mut game.requests).into_iter().for_each(|(link, _)| game.respond(link, 200, "{}"));
        poll(&mut game);
        assert_eq!(game.batch.events.len(), count);
    })
}

fn variant(objects: usize) -> Box<dyn FnMut()> {
    let bytes = support::payload(&document(objects)).root().to_variant().unwrap();
    Box::new(move || assert_eq!(Payload::from_variant(&bytes).unwrap().root().entries().count(), objects))
}

fn burst(count: usize) -> Box<dyn FnMut()> {
    let mut sim = sim::Sim::session([sim::config(), sim::config()]);
    sim.broker.settings.record = false;
    Box::new(move || {
        sim.send(0, Route::Connection(sim::DIALLED), 0..count as u32, true);
        sim.run(10.0);
        assert_eq!(sim.clients[1].messages.len(), count);
    })
}

fn members(count: usize) -> Box<dyn FnMut()> {
    use tickwire::freelay::wire::{ChannelKey, EnvelopeType};
    let mut sim = sim::Sim::new();
    for member in (1..=count).map(sim::profile) {
        let id = member.peer_id();
        for topic in [sim.topics.presence(id), sim.topics.membership(ChannelKey::of("lobby"), id)] {
            sim.publish_as(&member, &topic, EnvelopeType::Presence, 0, &[1; 9]);
        }
    }
    Box::new(move || {
        sim.add(sim::config());
        sim.join(0);
        sim.run(2.0);
        assert_eq!(sim.names(0).matches("PeerJoined").count(), count);
    })
}

/// The best CPU time of several rounds, and the most memory held beyond the input.
fn measure(case: Case, size: usize) -> (Duration, u64) {
    let round = |_| {
        let (mut work, start) = (case(size), ThreadTime::now());
        let held = allocation_counter::measure(&mut work).bytes_max;
        (start.elapsed(), held)
    };
    (0..9).map(round).min().unwrap()
}

fn main() {
    println!("| what grows | usual | µs | KiB | time at ten times | memory at ten times |\n|{}", " --- |".repeat(6));
    let part = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).unwrap_or_default();
    for (name, size, case) in CASES.into_iter().filter(|(name, ..)| name.contains(&part)) {
        let [(time, held), (more_time, more_held)] = [size, 10 * size].map(|size| measure(case, size));
        let (slower, larger) = (more_time.div_duration_f64(time), more_held as f64 / held as f64);
        println!("| {name} | {size} | {} | {} | {slower:.1}× | {larger:.1}× |", time.as_micros(), held >> 10);
    }
}
