//! HTTP responses, the WebSocket upgrade and WebSocket frames, over loopback.

use std::io::Write;
use std::net::Shutdown;
use std::time::Duration;

use tickwire::net::{Address, Net, NetConfig, NetEvent};
use tungstenite::handshake::derive_accept_key;

use super::in_proportion;
use super::stub::{PATIENCE, Stub, TURN, eventually};
use super::tape::Tape;

/// Stands for the right `Sec-WebSocket-Accept`.
const ACCEPT: u8 = b'@';
const UPGRADED: &str =
    "HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: @\r\n\r\n";

#[derive(Debug, PartialEq)]
enum Heard {
    Opened,
    Pong,
    Message(Vec<u8>),
    Response(u16, Vec<u8>),
    Closed(Option<u16>, String),
    Failed,
}

/// However the bytes are cut, the client hears the same.
pub fn run(data: &[u8]) {
    let mut tape = Tape(data);
    let (stage, limit, piece) = (tape.below(3), tape.pick(&[16 << 20, 40]), 1 + tape.below(64));
    let bytes = [if stage == 2 { UPGRADED.as_bytes() } else { &[] }, tape.0].concat();
    let whole = hear(stage > 0, limit, &bytes, usize::MAX);
    assert_eq!(hear(stage > 0, limit, &bytes, piece.max(bytes.len() / 256)), whole);
    for (index, heard) in whole.iter().enumerate() {
        assert_eq!(is_last(heard), index + 1 == whole.len(), "{whole:?}");
        if let Heard::Message(bytes) | Heard::Response(_, bytes) = heard {
            assert!(bytes.len() <= limit.min(data.len()));
        }
    }
}

fn is_last(heard: &Heard) -> bool {
    matches!(heard, Heard::Response(..) | Heard::Closed(..) | Heard::Failed)
}

fn hear(is_websocket: bool, limit: usize, bytes: &[u8], piece: usize) -> Vec<Heard> {
    let (stub, mut heard) = (Stub::new(), Vec::new());
    let address = Address::parse(&stub.url()).unwrap();
    let mut net =
        Net::new(NetConfig { max_message_bytes: limit, connect_timeout: PATIENCE, ..NetConfig::default() }).unwrap();
    match is_websocket {
        true => net.open_websocket(&address, None),
        false => net.request(&address, "POST".parse().unwrap(), &[], &[]),
    };
    let (mut peer, request) = stub.accept(|| turn(&mut net, TURN, &mut heard));
    let mut bytes = bytes.to_vec();
    let key = request.lines().find_map(|line| line.strip_prefix("Sec-WebSocket-Key: "));
    if let Some((key, at)) = key.zip(bytes.iter().position(|&byte| byte == ACCEPT)) {
        bytes.splice(at..=at, derive_accept_key(key.as_bytes()).into_bytes());
    }
    in_proportion(&bytes, 128, 128 << 10, || {
        for piece in bytes.chunks(piece) {
            // The client may have hung up.
            _ = peer.write_all(piece);
            turn(&mut net, Duration::ZERO, &mut heard);
        }
        _ = peer.shutdown(Shutdown::Write);
        eventually(|| heard.iter().position(is_last).ok_or_else(|| turn(&mut net, TURN, &mut heard)).ok());
    });
    drop(peer);
    turn(&mut net, Duration::ZERO, &mut heard);
    heard
}

fn turn(net: &mut Net, wait: Duration, heard: &mut Vec<Heard>) {
    net.turn(Some(wait), |_, event| {
        heard.push(match event {
            NetEvent::Activity => return,
            NetEvent::Opened { .. } => Heard::Opened,
            NetEvent::Pong => Heard::Pong,
            NetEvent::Text(text) => Heard::Message(str::from_utf8(text.as_bytes()).unwrap().into()),
            NetEvent::Binary(bytes) => Heard::Message(bytes.into()),
            NetEvent::Response { status, body } => Heard::Response(status, body.into()),
            NetEvent::Closed { code, reason } => Heard::Closed(code, reason.into()),
            NetEvent::Failed(_) => Heard::Failed,
            NetEvent::Datagram(..) | NetEvent::Resolved(_) => unreachable!("no port or lookup was opened"),
        });
    });
}

pub fn seeds() -> Vec<Vec<u8>> {
    let responses: [&[u8]; 6] = [
        b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\nContent-Type: application/json\r\n\r\nhello",
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3;a=b\r\nabc\r\n10\r\n0123456789abcdef\r\n0\r\nA: b\r\n\r\n",
        b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 204 No Content\r\nConnection: close\r\n\r\n",
        b"HTTP/1.0 500 Oops\r\n\r\nuntil the end",
        b"HTTP/1.1 302 Found\r\nLocation: /a\r\nContent-Length: 1\r\n\r\na",
        b"HTTP/1.1 200 OK\r\nContent-Length: 16777216\r\n\r\na",
    ];
    let extras = UPGRADED.replace("OK\r\n", "OK\r\nSec-WebSocket-Extensions: \r\nSec-WebSocket-Protocol: mqtt\r\n");
    let hinted = format!("HTTP/1.1 103 Early Hints\r\n\r\n{UPGRADED}");
    let frames: [&[u8]; 4] = [
        b"\x81\x05hello\x82\x02\x00\xff\x89\x01p\x8a\x00\x88\x05\x03\xe8bye",
        b"\x01\x02a\xc3\x89\x00\x00\x00\x80\x02\xa9b\x88\x00",
        b"\x82\x7e\x00\x03abc\x82\x7f\x00\x00\x00\x00\x00\xff\xff\xffa",
        b"\x81\x81mask\x0c",
    ];
    let stages = [&responses[..], &[extras.as_bytes(), hinted.as_bytes(), responses[0]], &frames];
    let seeds =
        (0..).zip(stages).flat_map(|(stage, all)| all.iter().map(move |bytes| [&[stage, 0, 2], *bytes].concat()));
    seeds.collect()
}
