//! The Asobi session: tokens, requests, reconnects, rejoins and the plane's life, against a server that says anything.

use std::time::Duration;

use serde_json::{Value as Json, json};
use tickwire::asobi::{
    Decoder, Event, Failure, Input, InputKind, OPERATIONS, Operation, RequestId, Settings, Switch, Tokens,
};
use tickwire::value::Payload;
use tickwire::{ErrorKind, LogLevel};
use tickwire_sandbox::asobi::wire::{self, Frame, Op, Pose, PoseRecord, Record, downlink, opcode};

use super::game::{CONN_ID, Game, mint};
use super::tape::{Tape, random_tapes};

const LIVELY: [&str; 12] = [
    "auth.login",
    "auth.refresh",
    "auth.logout",
    "auth.upgrade_guest",
    "players.erase_self",
    "saves.list",
    "rpc.call",
    "world.join",
    "world.leave",
    "match.join",
    "chat.join",
    "chat.send",
];
const PUSHED: [&str; 18] = [
    "world.joined",
    "world.left",
    "world.finished",
    "world.ack",
    "match.joined",
    "match.matched",
    "match.left",
    "match.finished",
    "match.state",
    "matchmaker.queued",
    "chat.joined",
    "chat.left",
    "game.message",
    "module.message",
    "module.error",
    "session.connected",
    "error",
    "rpc.error",
];

pub fn run(data: &[u8]) {
    let mut tape = Tape(data);
    let settings = Settings {
        datagram: !tape.rarely(),
        udp_input: tape.flag(),
        raw_ticks: tape.flag(),
        reconnect_attempts: tape.pick(&[25, 25, 2, 0]),
        max_queued_bytes: tape.pick(&[32 << 20, 500]),
        ..Settings::default()
    };
    let mut game = if tape.flag() { Game::playing(settings) } else { Game::new(settings) };
    game.session.set_log_level(tape.pick(&[LogLevel::Off, LogLevel::Trace]));
    // No input can hold this, so it is in the log only if a token is.
    let token = format!("token-{}", data.iter().fold(1_u64, |sum, &byte| sum.wrapping_mul(257) ^ u64::from(byte)));
    let (mut left, mut tick) = (400, 0);
    while let Some(step) = tape.step(&mut left) {
        match step % 32 {
            0..10 => play(&mut game, &mut tape, &token),
            10..24 => serve(&mut game, &mut tape, &token),
            24..27 => tick = move_entity(&mut game, &mut tape, tick),
            27..30 => game.run(Duration::from_millis(tape.pick(&[0, 50, 250, 600, 1_000, 2_000, 5_000, 45_000]))),
            _ => {
                game.poll();
                let leaks = |event: &&Event| matches!(event, Event::Log(line) if format!("{line:?}").contains(&token));
                assert_eq!(game.batch.events.iter().find(leaks), None);
            }
        }
        game.flush();
    }
    game.finish();
}

fn payload(value: Json) -> Payload {
    Payload::from_json(&value.to_string()).unwrap()
}

/// One of the game's calls.
fn play(game: &mut Game, tape: &mut Tape, token: &str) {
    let (session, now) = (&mut game.session, game.now);
    match tape.below(16) {
        0..6 => {
            let name = if tape.rarely() { tape.pick(OPERATIONS).name } else { tape.pick(&LIVELY) };
            let operation = Operation::named(name).unwrap();
            let argument = |(name, _)| match name {
                "method" => (name, "POST".into()),
                "path" => (name, format!("/{}", tape.word())),
                _ => (name, tape.word()),
            };
            let arguments = operation.params().map(argument).collect();
            let arguments = payload(tape.spoil(arguments));
            for _ in 0..if tape.byte() == 0xff { 70 } else { 1 } {
                let request = game.session.call(now, name, arguments.root());
                game.started(request);
            }
        }
        6..9 => {
            let request = session.connect(now);
            game.started(request);
        }
        9 if tape.flag() => session.disconnect(now),
        9 => _ = session.set_motion(now, super::ticks::motion(tape)),
        10 => {
            let [access, refresh] = [(); 2].map(|()| if tape.rarely() { "" } else { token });
            session.set_tokens(now, Tokens::new(access, refresh, tape.pick(&["me", "me", "", "you"])).unwrap());
        }
        11 => {
            let switch = tape.pick(&[Switch::BinaryWire, Switch::Datagram, Switch::UdpInput, Switch::RawTicks]);
            session.set(now, switch, tape.flag());
        }
        12 => {
            let request = tape.among(&Vec::from_iter(game.pending.iter().copied()));
            if request.is_some_and(|request| session.take_reply(RequestId(request)).unwrap().is_some()) {
                game.pending.retain(|&other| Some(other) != request);
            }
        }
        _ => {
            let seq = tape.rarely().then(|| tape.number());
            let (kind, input) = (tape.pick(&[InputKind::World(seq), InputKind::Match]), tape.object(1));
            let input = payload(input.into());
            (0..tape.pick(&[1, 1, 14, 70])).for_each(|_| _ = session.send_input(now, kind, input.root()));
        }
    }
}

/// One thing from the server or the network.
fn serve(game: &mut Game, tape: &mut Tape, token: &str) {
    let body = |tape: &mut Tape| {
        let (code, number) = (tape.word(), tape.number());
        tape.spoil(json!({
            "access_token": format!("{token}{number}"), "refresh_token": token, "player_id": "me", "wire": "binary",
            "world_id": "w", "match_id": "m", "channel_id": code, "tick": number, "seq": number, "ts": number,
            "reason": code, "error": { "code": code, "message": "no", "details": {} }, "result": mint(),
        }))
    };
    match tape.below(16) {
        0..6 => {
            let index = tape.below(game.asked.len());
            let usual = match game.asked.get(index).and_then(|asked| asked["type"].as_str()) {
                Some("session.connect") => "session.connected",
                Some("world.join") => "world.joined",
                Some("world.leave") => "world.left",
                Some("match.join") => "match.joined",
                Some("chat.join") => "chat.joined",
                _ => "rpc.ok",
            };
            let any = tape.pick(&PUSHED);
            game.answer(index, tape.pick(&[usual, usual, usual, usual, "error", any]), body(tape));
        }
        6..9 => {
            let link = tape.among(&game.http);
            game.http.retain(|&open| Some(open) != link);
            let status = tape.pick(&[200, 200, 200, 401, 401, 204, 302, 429, 500, 503]);
            let bytes = if tape.rarely() { tape.bytes().to_vec() } else { body(tape).to_string().into_bytes() };
            game.input(link, Input::Response { status, body: Decoder::body(&bytes) });
        }
        9 | 10 => game.text(&json!({ "type": tape.pick(&PUSHED), "payload": body(tape) }).to_string()),
        11 | 12 => game.input(tape.pick(&[game.socket, game.udp]), Input::Opened { addresses: tape.below(3) }),
        13 => {
            let http = tape.among(&game.http);
            let (link, failure) =
                (tape.pick(&[game.socket, game.udp, http]), Failure::local(ErrorKind::Network, "lost"));
            game.answers_pings = !tape.rarely();
            game.input(link, Input::Lost { failure, may_have_been_sent: tape.flag() });
        }
        _ => {
            let (opcode, len) = tape.pick(&[(opcode::HELLO_OK, 8), (opcode::PONG, 16)]);
            let body = [tape.number().to_le_bytes(); 2].concat();
            game.input(game.udp, Input::Datagram(&downlink(opcode, CONN_ID, tape.below(2) as u64, &body[..len])));
        }
    }
}

/// A few ticks of the player's own entity, with or without their poses. Gives the last.
fn move_entity(game: &mut Game, tape: &mut Tape, after: u32) -> u32 {
    let (first, last, posed) = (after + 1 + u32::from(tape.rarely()), after + 2 + tape.below(5) as u32, tape.flag());
    for tick in first..=last {
        let keyframe = tick == first && tape.flag();
        let (op, fields) = (if keyframe { Op::Add } else { Op::Update }, vec![("x".into(), tick.into())]);
        let records = vec![Record { op, slot: 0, generation: 0, id: "me".into(), fields }];
        let frame = Frame { zone: [0, 0], frame_seq: Some(tick.into()), keyframe, tick: tick.into(), records };
        game.binary(&wire::tick_binary(&frame).unwrap());
        let pose = Pose { tick, bseq: tick, records: vec![PoseRecord::default(); posed.into()], ..Pose::default() };
        wire::pose_datagrams(&pose, CONN_ID, 0).iter().for_each(|pose| game.input(game.udp, Input::Datagram(pose)));
        game.run(Duration::from_millis(500));
    }
    last
}

pub fn seeds() -> Vec<Vec<u8>> {
    random_tapes(48, 500).collect()
}
