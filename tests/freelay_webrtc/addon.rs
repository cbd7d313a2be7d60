//! The relay's half of a Godot peer: it dials a player, and passes WebRTC signalling to and from a process.

use std::io::{BufRead, BufReader, Write};
use std::process::Child;
use std::sync::mpsc::{Receiver, channel};
use std::thread;
use std::time::SystemTime;

use serde_json::{Value, json};
use tickwire::freelay::wire::{Envelope, EnvelopeType, FrameKey, FrameType, SessionId, SessionKeys, Stamp, Topics};
use tickwire::freelay::{Peer, Profile};

use crate::player::{APP, Host, Meddler};

/// Each line to or from `stack` is `{"type": a frame type, "body": its JSON}`. Gives the other lines that it prints.
pub fn dial(host: &impl Host, player: Peer, stack: &mut Child) -> Receiver<Value> {
    let (mut listener, mut speaker) = (Meddler::start(host), Meddler::start(host));
    let (profile, topics, session, secret) =
        (Profile::generate().unwrap(), Topics::new(APP), SessionId([5; 16]), [9; 32]);
    let stamp = Stamp { unix_ms: SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64, seq: 1 };
    let (mut hello, body) = (Vec::new(), [&session.0[..], &SessionKeys::public_key(&secret), &[0]].concat());
    Envelope::write(&mut hello, &profile, &topics.inbox(player.id), EnvelopeType::Hello, stamp, &body);
    speaker.publish(&topics.inbox(player.id), &hello, false);
    let (_, welcome) = listener.overhear(&topics.inbox(profile.peer_id()));
    let ephemeral = Envelope::parse(&welcome).unwrap().body[16..48].try_into().unwrap();
    let keys = SessionKeys::derive(&secret, ephemeral, [&profile.public_key(), &player.public_key], session).unwrap();
    let [there, here] = [player.id, profile.peer_id()].map(|receiver| topics.session(receiver, session));
    let (mut sealing, mut opening) =
        (FrameKey::new(&keys.from_initiator, &there), FrameKey::new(&keys.from_responder, &here));

    let (mut input, output) = (stack.stdin.take().unwrap(), BufReader::new(stack.stdout.take().unwrap()));
    thread::spawn(move || {
        loop {
            let mut plaintext = Vec::new();
            let (kind, _) = opening.open(&mut plaintext, &listener.overhear(&here).1).unwrap();
            if let Ok(body @ Value::Object(_)) = serde_json::from_slice(&plaintext) {
                writeln!(input, "{}", json!({"type": kind.0, "body": body})).unwrap();
            }
        }
    });
    let (reports, reported) = channel();
    let mut counters = 1..;
    let mut send = move |kind, body: &[u8]| {
        let mut frame = Vec::new();
        sealing.seal(&mut frame, kind, counters.next().unwrap(), body);
        speaker.publish(&there, &frame, false);
    };
    send(FrameType::CONFIRM, &[]);
    thread::spawn(move || {
        for line in output.lines().map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap()) {
            match line["type"].as_u64() {
                Some(kind) => send(FrameType(kind as u8), line["body"].to_string().as_bytes()),
                None => _ = reports.send(line),
            }
        }
    });
    reported
}
