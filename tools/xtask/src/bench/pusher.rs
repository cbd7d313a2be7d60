//! Has the sandbox send one message to every player, 20 times a second.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Map, Value, json};

/// The payload of a large message of this type, if it is one that the benchmarks use.
fn payload(name: &str) -> Option<Value> {
    let player = |number: u32| {
        let (x, y) = (f64::from(number).sin() * 150.0, f64::from(number).cos() * 150.0);
        (format!("player-{number}"), json!({ "x": x, "y": y, "hp": 100, "name": "somebody", "items": [1, 2, 3] }))
    };
    match name {
        "match.state" => Some(json!({ "tick": 1, "players": (0..400).map(player).collect::<Map<_, _>>() })),
        "world.terrain" => Some(json!({ "coords": [0, 0], "data": "VGlsZXM+".repeat(8 << 10) })),
        _ => None,
    }
}

/// Goes on until the sandbox at this port ends. It does nothing for a name that is no message's.
pub fn start(port: u16, name: &str) {
    let Some(payload) = payload(name) else { return };
    let body = json!({ "push": { "message": { "type": name, "payload": payload } } }).to_string();
    let head = "POST /sandbox/set HTTP/1.1\r\nhost: localhost\r\nconnection: close";
    let request = format!("{head}\r\ncontent-length: {}\r\n\r\n{body}", body.len());
    thread::spawn(move || {
        let start = Instant::now();
        (1..).try_for_each(|count| {
            let mut socket = TcpStream::connect(("127.0.0.1", port))?;
            socket.write_all(request.as_bytes())?;
            _ = socket.read(&mut [0; 1024])?;
            thread::sleep((Duration::from_millis(50) * count).saturating_sub(start.elapsed()));
            std::io::Result::Ok(())
        })
    });
}
