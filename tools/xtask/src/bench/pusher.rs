//! Has the sandbox send messages to every player, 20 times a second.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Map, Value, json};

use crate::shell::root;

const ENTITIES: usize = 400;
/// A made-up world starts over with a keyframe after this many ticks.
const CYCLE: usize = 20;

/// The messages of each tick.
pub type Ticks = Vec<Vec<Value>>;

/// The traffic that has this name, if any has.
pub fn traffic(name: &str) -> Option<Ticks> {
    let player = |number: u32| {
        let (x, y) = (f64::from(number).sin() * 150.0, f64::from(number).cos() * 150.0);
        (format!("player-{number}"), json!({ "x": x, "y": y, "hp": 100, "name": "somebody", "items": [1, 2, 3] }))
    };
    let always = |payload: Value| Some(vec![vec![json!({ "type": name, "payload": payload })]]);
    match name {
        "match.state" => always(json!({ "tick": 1, "players": (0..400).map(player).collect::<Map<_, _>>() })),
        "world.terrain" => always(json!({ "coords": [0, 0], "data": "VGlsZXM+".repeat(8 << 10) })),
        "wide" => Some((0..CYCLE).map(|tick| vec![made_up(tick, 0, true)]).collect()),
        "spawning" => Some((0..CYCLE).map(|tick| vec![made_up(tick, ENTITIES / 4, false)]).collect()),
        "recorded" => recorded(),
        _ => None,
    }
}

/// The entities alive at a tick are a window of numbers, which slides by `replaced`.
fn made_up(tick: usize, replaced: usize, is_wide: bool) -> Value {
    let first = tick * replaced;
    let update = |number: usize| {
        let id = format!("n{number}");
        if number < first {
            return json!({ "op": "r", "id": id });
        }
        let op = if tick == 0 || number + replaced >= first + ENTITIES { "a" } else { "u" };
        let mut update = json!({ "op": op, "id": id, "x": (number + tick) as f64 + 0.5, "y": tick as f64 + 0.25 });
        if is_wide {
            (0..16).for_each(|stat| update[format!("stat_{stat}")] = json!(number + tick * stat + tick));
            (0..6).for_each(|line| update[format!("line_{line}")] = json!(format!("state {} of many", tick + line)));
        }
        update
    };
    let updates: Vec<_> = (first.saturating_sub(replaced)..first + ENTITIES).map(update).collect();
    let payload = json!({ "zone": [0, 0], "frame_seq": tick, "kf": tick == 0, "tick": tick + 1, "updates": updates });
    json!({ "type": "world.tick", "payload": payload })
}

/// The real server's ticks in a world of nine zones.
fn recorded() -> Option<Ticks> {
    let lines = std::fs::read_to_string(root().join("../shared/recordings/asobi/a_world_json.jsonl")).ok()?;
    let message = |line| serde_json::from_str(serde_json::from_str::<Value>(line).ok()?["data"].as_str()?).ok();
    let ticks: Vec<Value> = lines.lines().filter_map(message).filter(|it: &Value| it["type"] == "world.tick").collect();
    Some(ticks.chunk_by(|a, b| a["payload"]["tick"] == b["payload"]["tick"]).map(<[_]>::to_vec).collect())
}

/// Goes round and round until the sandbox at this URL ends.
pub fn start(url: &str, ticks: &Ticks) {
    let request = |message| {
        let body = json!({ "push": { "message": message } }).to_string();
        let head = "POST /sandbox/set HTTP/1.1\r\nhost: localhost\r\nconnection: close";
        format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len())
    };
    let requests: Vec<Vec<_>> = ticks.iter().map(|messages| messages.iter().map(request).collect()).collect();
    let address = url.trim_start_matches("http://").to_owned();
    thread::spawn(move || {
        let start = Instant::now();
        (1..).zip(requests.iter().cycle()).try_for_each(|(count, requests)| {
            for request in requests {
                let mut socket = TcpStream::connect(&address)?;
                socket.write_all(request.as_bytes())?;
                _ = socket.read(&mut [0; 1024])?;
            }
            thread::sleep((Duration::from_millis(50) * count).saturating_sub(start.elapsed()));
            std::io::Result::Ok(())
        })
    });
}
