//! Input: its numbers, its budget and its carrier.

use serde_json::json;
use tickwire::ErrorKind;
use tickwire::asobi::{Event, Settings};
use tickwire_sandbox::asobi::Config;

use crate::support::sim::Sim;
use crate::support::*;

fn step(sim: &mut Sim) -> tickwire::Result<u64> {
    sim.send_input(json!({ "kind": "move", "dx": 0.25, "dy": 0 }))
}

fn last_ack(sim: &Sim) -> Option<u64> {
    sim.events.iter().rev().find_map(|event| if let Event::Ack { seq, .. } = event { Some(*seq) } else { None })
}

fn carriers(sim: &Sim) -> Vec<bool> {
    sim.events
        .iter()
        .filter_map(|event| if let Event::InputCarrier { udp, .. } = event { Some(*udp) } else { None })
        .collect()
}

fn on_udp() -> Sim {
    Sim::playing(Settings { udp_input: true, ..with_plane() }, Config::default(), "idle")
}

fn step_every(sim: &mut Sim, period: u64, count: usize) {
    for _ in 0..count {
        step(sim).unwrap();
        sim.run(ms(period));
    }
    sim.run(secs(2));
}

#[test]
fn seq_keeps_rising_across_worlds_and_goes_by_websocket_by_default() {
    let mut sim = Sim::playing(with_plane(), Config::default(), "idle");
    step_every(&mut sim, 50, 3);
    sim.expect("world.leave", json!({}));
    assert_eq!(step(&mut sim).unwrap_err().message, "the player is in no world");
    sim.expect("world.create", json!({ "mode": "idle" }));
    step_every(&mut sim, 50, 1);
    let counters = sim.server.counters();
    assert_eq!((last_ack(&sim), counters.ws_inputs, counters.udp_inputs), (Some(4), 4, 0));
}

#[test]
fn other_messages_come_first_and_excess_input_is_refused_and_counted() {
    let mut sim = Sim::playing(Settings::default(), Config::default(), "idle");
    let requests: Vec<_> = (0..150).map(|_| sim.call("session.heartbeat", json!({}))).collect();
    let (mut sent, mut refused) = (0, 0);
    for _ in 0..1_200 {
        match step(&mut sim) {
            Ok(_) => sent += 1,
            Err(error) if error.kind == ErrorKind::RateLimited => refused += 1,
            Err(error) => panic!("{error}"),
        }
        sim.run(ms(8));
    }
    sim.run(secs(1));
    assert!(requests.into_iter().all(|request| sim.outcome(request) == "ok"));
    assert!(sim.send_times.windows(59).all(|window| window[58] - window[0] > secs(1)));
    let counted = sim.events.iter().map(|event| if let Event::InputsRefused(count) = event { *count } else { 0 });
    assert_eq!((counted.sum::<u64>(), last_ack(&sim)), (refused, Some(sent)));
    assert_eq!((sim.server.counters().ws_inputs, sim.server.counters().rate_limited), (sent, 0));
    assert!(sent > 400 && refused > 400);
}

#[test]
fn udp_input_goes_once_and_through_renewals() {
    let mut sim = on_udp();
    step_every(&mut sim, 125, 800);
    let counters = sim.server.counters();
    assert_eq!((counters.udp_inputs, counters.ws_inputs, last_ack(&sim)), (800, 0, Some(800)));
    assert_eq!(carriers(&sim), [true]);
}

#[test]
fn udp_input_returns_to_the_websocket_before_the_gateway_would_drop_it() {
    let mut sim = on_udp();
    step_every(&mut sim, 33, 100);
    let counters = sim.server.counters();
    assert_eq!((counters.udp_inputs + counters.ws_inputs, counters.udp_inputs_dropped), (100, 0));
    assert_eq!(carriers(&sim), [true, false]);
}

#[test]
fn udp_input_returns_to_the_websocket_when_acks_stop() {
    let mut sim = on_udp();
    sim.set(json!({ "block_udp_up": true }));
    step_every(&mut sim, 200, 10);
    assert_eq!((carriers(&sim), last_ack(&sim)), (vec![true, false], Some(10)));
}

#[test]
fn an_input_too_long_for_a_datagram_goes_by_websocket() {
    let mut sim = on_udp();
    sim.send_input(json!({ "kind": "say", "message": "x".repeat(1_100) })).unwrap();
    sim.run(ms(200));
    assert_eq!((sim.server.counters().ws_inputs, sim.messages("module.message").len()), (1, 1));
}

#[test]
fn what_the_server_would_drop_is_refused() {
    let mut sim = Sim::playing(Settings::default(), Config::default(), "idle");
    assert_eq!(sim.send_input(json!([1])).unwrap_err().message, "an input must be an object");
    assert_eq!(sim.send_input(json!({ "a": "x".repeat(70_000) })).unwrap_err().kind, ErrorKind::Limit);
    let chat = |len| json!({ "channel_id": "global:lobby", "content": "x".repeat(len) });
    assert!(sim.try_call("chat.send", chat(2_001)).unwrap_err().message.contains("2,000 bytes"));
    sim.expect("chat.join", json!({ "channel_id": "global:lobby" }));
    sim.expect("chat.send", chat(2_000));
    assert_eq!((sim.messages("chat.message").len(), step(&mut sim)), (1, Ok(1)));
}
