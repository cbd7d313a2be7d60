//! Calls on a `tickwire_asobi` and a `tickwire_json`.

use std::collections::BTreeSet;
use std::mem::zeroed;
use std::ptr::{null, null_mut};

use serde_json::{Value as Json, json};
use tickwire::asobi::OPERATIONS;
use tickwire::ffi::*;
use tickwire::value::Payload;
use tickwire_sandbox::asobi::{Config, Mode, Sandbox};

use super::super::tape::Tape;
use super::loans::Loans;
use super::{Arguments, check, link_conditions, out, sized};

const PLAYING: [(&str, &str); 3] = [
    ("auth.register", r#"{"username":"player_one","password":"secret12345"}"#),
    ("connect", ""),
    ("world.create", r#"{"mode":"w"}"#),
];

struct Caller {
    client: *mut tickwire_asobi,
    loans: Loans,
    ended: BTreeSet<u32>,
    last_request: u32,
}

fn as_json(payload: &Payload) -> Vec<u8> {
    payload.raw().into()
}

pub unsafe fn run(tape: &mut Tape) {
    let mode = Mode { entities: 3, tick_rate: 200, ..Mode::arena() };
    let sandbox = Sandbox::start(Config::default().with_mode("w", mode)).unwrap();
    let (url, mut config) = (sandbox.url(), unsafe { sized::<tickwire_asobi_config>() });
    config.url = url.as_str().into();
    [config.datagram, config.binary_wire, config.udp_input, config.raw_ticks] = [(); 4].map(|()| tape.flag());
    let groups_updates = tape.flag();
    config.no_thread = !tape.rarely();
    if tape.rarely() {
        [config.request_timeout_ms, config.max_message_bytes, config.max_queued_bytes] =
            [(); 3].map(|()| tape.number() as u32);
        [config.crossing_wait_ms, config.reconnect_attempts] = [(); 2].map(|()| tape.number() as i32);
    }
    let mut caller = Caller { client: null_mut(), loans: Loans::default(), ended: BTreeSet::new(), last_request: 0 };
    unsafe {
        assert_eq!(tickwire_asobi_create(&raw const config, &raw mut caller.client, null_mut(), 0), 0);
        tickwire_asobi_group_updates(caller.client, groups_updates);
        for (operation, arguments) in &PLAYING[..tape.pick(&[3, 3, 3, 2, 0])] {
            let (client, request) = (caller.client, &raw mut caller.last_request);
            let arguments = tickwire_payload { raw: (*arguments).into(), ..zeroed() };
            match *operation {
                "connect" => tickwire_asobi_connect(client, request),
                name => tickwire_asobi_call(client, name.as_ptr().cast(), name.len(), &raw const arguments, request),
            };
            caller.wait(caller.last_request, 0);
        }
        let mut left = 200;
        while let Some(step) = tape.step(&mut left) {
            let code = match step % 8 {
                0 | 1 => caller.poll(),
                2 | 3 => caller.read(tape),
                4 => disturb(&sandbox, tape),
                _ => caller.act(tape),
            };
            check(code, tickwire_asobi_last_error(caller.client));
        }
        caller.loans.end();
        tickwire_asobi_destroy(caller.client);
    }
}

fn disturb(sandbox: &Sandbox, tape: &mut Tape) -> i32 {
    let (entity, switch) = (json!({ "id": tape.word(), "fields": tape.object(2) }), tape.flag());
    let switches = match tape.below(16) {
        0 => json!({ tape.pick(&["drop_sockets", "expire_tokens", "revoke_tokens", "block_udp", "restart"]): switch }),
        _ => json!({ tape.pick(&["spawn_entity", "set_entity", "remove_entity"]): entity }),
    };
    sandbox.with_server(|server, _| _ = server.set(&switches));
    0
}

impl Caller {
    unsafe fn poll(&mut self) -> i32 {
        unsafe {
            self.loans.end();
            let mut batch = zeroed();
            let code = tickwire_asobi_poll(self.client, &raw mut batch);
            for result in self.loans.batch(&batch).iter().filter(|event| event.kind as u32 == 1) {
                assert!(self.ended.insert(result.id), "a second result");
            }
            code
        }
    }

    unsafe fn wait(&mut self, request: u32, timeout_ms: u32) -> i32 {
        let mut result = null();
        let code = unsafe { tickwire_asobi_wait(self.client, request, timeout_ms, &raw mut result) };
        if let Some(result) = unsafe { result.as_ref() } {
            assert!(code == 0 && result.id == request && self.ended.insert(request), "a second result");
            unsafe { self.loans.event(result) };
        }
        code
    }

    /// A call that changes something.
    unsafe fn act(&mut self, tape: &mut Tape) -> i32 {
        let (client, mut given) = (self.client, Arguments::default());
        let (object, request) = (Json::from(tape.object(2)).to_string(), out(tape, &mut self.last_request));
        let operation = tape.pick(OPERATIONS);
        let name = given.text(tape, operation.name);
        unsafe {
            match tape.below(20) {
                0..3 => {
                    let arguments = Json::from_iter(operation.params().map(|(name, _)| (name, tape.word())));
                    let arguments = tape.spoil(arguments).to_string();
                    tickwire_asobi_call(client, name.ptr, name.len, given.payload(tape, &arguments, as_json), request)
                }
                3 => {
                    let pair = |(name, _)| tickwire_text_argument {
                        name: given.text(tape, name),
                        value: given.text(tape, "w"),
                    };
                    let pairs: Vec<_> = operation.params().map(pair).collect();
                    tickwire_asobi_call_text(client, name.ptr, name.len, pairs.as_ptr(), pairs.len(), request)
                }
                4 if tape.rarely() => tickwire_asobi_disconnect(client),
                4 => tickwire_asobi_connect(client, request),
                5..8 => self.wait(self.last_request.wrapping_sub(tape.number() as u32 / 4), 1 + tape.below(4) as u32),
                8 | 9 => {
                    let input = tape.pick(&[r#"{"kind":"move","dx":1}"#, &object]);
                    let input = given.payload(tape, input, as_json);
                    tickwire_asobi_send_world_input(
                        client,
                        input,
                        tape.number().cast_signed().wrapping_sub(6),
                        out(tape, &mut 0),
                    )
                }
                10 => tickwire_asobi_send_match_input(client, given.payload(tape, &object, as_json)),
                11 => tickwire_asobi_set(client, tape.number() as u32, tape.flag()),
                12 if tape.rarely() => {
                    let [access, refresh, player_id] = ["a", "r", ""].map(|usual| given.text(tape, usual));
                    tickwire_asobi_set_tokens(client, out(tape, &mut tickwire_tokens { access, refresh, player_id }))
                }
                12 => tickwire_asobi_set_log_level(client, tape.number() as u32),
                13 if tape.flag() => tickwire_asobi_simulate_link(client, &link_conditions(tape)),
                13 => tickwire_asobi_simulate_link(client, null()),
                14 if tape.flag() => tickwire_asobi_set_motion(client, null()),
                14..17 => tickwire_asobi_set_motion(client, &motion(tape, &mut given, &mut Vec::new())),
                17 | 18 => {
                    let values: Vec<_> = (0..tape.pick(&[2, 2, 0, 9])).map(|_| tape.float()).collect();
                    tickwire_asobi_set_predicted(client, values.as_ptr(), values.len(), tape.flag())
                }
                _ => json_calls(tape, &object),
            }
        }
    }

    /// A call that lends something.
    unsafe fn read(&mut self, tape: &mut Tape) -> i32 {
        let (client, loans, mut given) = (self.client, &mut self.loans, Arguments::default());
        let (handle, usual) = (tape.number() as u32, tape.pick(&["x", "n1", "a", "never"]));
        let (name, mut count) = (given.text(tape, usual), 0);
        unsafe {
            let (mut entity, mut field): (tickwire_entity, tickwire_field) = zeroed();
            let (mut smoothed, mut tokens): (tickwire_smoothed, tickwire_tokens) = zeroed();
            let (mut handles, mut values, mut room) = (null(), null(), vec![0.0; tape.below(4)]);
            let (mut updates, mut update_count) = (null(), 0);
            let code = match tape.below(12) {
                0 => tickwire_asobi_handles(client, &raw mut handles, out(tape, &mut count)),
                1 => tickwire_asobi_column(client, name.ptr, name.len, &raw mut values, out(tape, &mut count)),
                2 => tickwire_asobi_entity(client, handle, out(tape, &mut entity)),
                3 => tickwire_asobi_find_entity(client, name.ptr, name.len, out(tape, &mut entity)),
                4 => tickwire_asobi_entity_field(client, handle, name.ptr, name.len, out(tape, &mut field)),
                5 => tickwire_asobi_smoothed(client, out(tape, &mut smoothed)),
                6 => tickwire_asobi_smoothed_entity(client, handle, room.as_mut_ptr(), room.len()),
                7 => tickwire_asobi_tokens(client, out(tape, &mut tokens)),
                8 => tickwire_asobi_get_status(client, out(tape, &mut sized())),
                9 => tickwire_asobi_get_stats(client, out(tape, &mut sized())),
                10 => tickwire_asobi_updates(client, &raw mut updates, out(tape, &mut update_count)),
                _ => tickwire_asobi_get_clock(client, out(tape, &mut zeroed())),
            };
            _ = if values.is_null() { loans.array(handles, count).len() } else { loans.array(values, count).len() };
            _ = [entity.id, tokens.access, tokens.refresh, tokens.player_id].map(|text| loans.text(text));
            loans.array(updates, update_count);
            loans.fields(entity.fields, entity.field_count);
            loans.field(&field);
            loans.array(smoothed.handles, smoothed.entity_count);
            // A prediction changes these at once, so they are only read.
            Loans::default().array(smoothed.values, smoothed.entity_count * smoothed.field_count);
            code
        }
    }
}

fn motion(tape: &mut Tape, given: &mut Arguments, fields: &mut Vec<tickwire_smoothed_field>) -> tickwire_motion_config {
    let mut config = unsafe { sized::<tickwire_motion_config>() };
    (config.predict, config.no_interpolation) = (tape.flag(), tape.rarely());
    if tape.flag() {
        for usual in ["x", "y", "vx", "a", "b", "c", "d", "e", "f"].into_iter().take(tape.below(10)) {
            let (name, velocity) = (given.text(tape, usual), given.text(tape, "vx"));
            fields.push(tickwire_smoothed_field { name, velocity, turn: tape.float() });
        }
        (config.fields, config.field_count, config.teleport_distance) = (fields.as_ptr(), fields.len(), tape.float());
        [config.min_delay_ms, config.max_delay_ms] = [(); 2].map(|()| tape.number() as u32);
        [config.max_extrapolation_ms, config.fade_ms] = [(); 2].map(|()| tape.number() as i32);
    }
    config
}

unsafe fn json_calls(tape: &mut Tape, object: &str) -> i32 {
    let (mut json, mut given, mut loans) = (null_mut(), Arguments::default(), Loans::default());
    unsafe {
        assert_eq!(tickwire_json_create(&raw mut json), 0);
        let (source, mut value, mut encoded) = (given.text(tape, object), zeroed(), zeroed());
        let code = tickwire_json_decode(json, source.ptr, source.len, &raw mut value);
        // What the handle has lent may be its next argument.
        let next = match check(code, tickwire_json_last_error(json)) && tape.flag() {
            true => &raw const value,
            false => given.payload(tape, object, as_json),
        };
        loans.payload(&raw const value);
        loans.end();
        if check(tickwire_json_encode(json, next, &raw mut encoded), tickwire_json_last_error(json)) {
            assert_eq!(tickwire_json_decode(json, encoded.ptr, encoded.len, &raw mut value), 0);
        }
        tickwire_json_destroy(json);
    }
    0
}
