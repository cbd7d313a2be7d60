//! Peers whose system clocks disagree, or step.

use std::time::Duration;

use tickwire::freelay::wire::{ChannelKey, EnvelopeType};
use tickwire::freelay::{Config, Route};

use crate::sim::*;

const MINUTE: i64 = 60_000;
const HOUR: i64 = 60 * MINUTE;

/// A lobby that a peer with this skew joins, with the events of its own start cleared.
fn joined_by(skew_ms: i64, config: Config) -> Sim {
    let mut sim = Sim::lobby(std::slice::from_ref(&config));
    sim.add_as(1, skew_ms, config);
    sim.run(1.0);
    sim.join(1);
    sim.run(0.011);
    assert_eq!(sim.names(1), "Opened Joined");
    sim
}

#[test]
fn a_member_three_minutes_off_shows_at_once_and_stays() {
    for skew in [3 * MINUTE, -3 * MINUTE, 100_000, -100_000] {
        let mut sim = joined_by(skew, config());
        sim.run(1.0);
        assert_eq!([sim.names(0), sim.names(1)], ["PeerJoined"; 2], "{skew}");
        sim.run(600.0);
        assert_eq!([sim.names(0), sim.names(1)], [""; 2], "{skew}");
    }
}

#[test]
fn a_member_hours_off_shows_with_its_next_refresh_and_can_talk() {
    for skew in [10 * MINUTE, -10 * MINUTE, 6 * HOUR, -6 * HOUR] {
        let mut sim = joined_by(skew, config());
        sim.run(1.0);
        assert_eq!(sim.names(1), "", "{skew}");
        sim.run(29.0);
        assert_eq!([sim.names(0), sim.names(1)], ["PeerJoined"; 2], "{skew}");
        (0..2).for_each(|client| sim.say(client, 0..3));
        sim.run(600.0);
        assert!(sim.clients.iter().all(|client| client.messages == numbered(0..3) && client.events.is_empty()));
        sim.kill(1);
        sim.run(1.0);
        assert_eq!(sim.names(0), "PeerLeft");
    }
}

#[test]
fn skew_past_the_tolerance_is_never_learned() {
    for (skew, max_clock_skew) in [(7 * HOUR, Duration::from_hours(6)), (-10 * MINUTE, Duration::ZERO)] {
        let mut sim = joined_by(skew, Config { max_clock_skew, ..config() });
        sim.run(100.0);
        sim.say(1, 0..3);
        sim.run(1.0);
        assert_eq!((sim.names(0), sim.clients[0].messages.len()), ("".into(), 0));
    }
}

#[test]
fn a_skewed_stranger_is_accepted_on_its_first_retransmit_and_survives_a_reconnect() {
    for skew in [3 * MINUTE, 5 * HOUR, -5 * HOUR] {
        let mut sim = Sim::new();
        let (caller, callee) = (sim.add_as(0, skew, config()), sim.add(config()));
        sim.run(1.0);
        sim.dial(caller, callee);
        sim.run(1.9);
        assert_eq!(sim.names(callee), "Opened");
        sim.run(0.3);
        assert_eq!((sim.names(caller), sim.names(callee)), ("Opened Ready".into(), "ConnectionRequested Ready".into()));
        sim.kick(caller);
        sim.run(0.1);
        sim.send(caller, Route::Connection(DIALLED), 0..3, true);
        sim.run(2.0);
        assert_eq!((sim.names(callee), &sim.clients[callee].messages), ("Interrupted Resumed".into(), &numbered(0..3)));
    }
}

#[test]
fn a_clock_that_steps_back_loses_nothing() {
    let mut sim = Sim::lobby(&[config(), config()]);
    sim.say(0, 0..1);
    sim.clients[0].skew_ms = -HOUR;
    for number in 1..5 {
        sim.say(0, number..number + 1);
        sim.run(100.0);
    }
    assert_eq!((sim.names(1), &sim.clients[1].messages), ("".into(), &numbered(0..5)));
}

#[test]
fn a_clock_that_steps_forward_keeps_its_members() {
    let mut sim = Sim::lobby(&[config(), config()]);
    sim.run(40.0);
    sim.clients[0].skew_ms = HOUR;
    sim.run(200.0);
    (0..2).for_each(|client| sim.say(client, 0..3));
    sim.run(1.0);
    assert!(sim.clients.iter().all(|client| client.messages == numbered(0..3) && client.events.is_empty()));
}

#[test]
fn old_messages_that_do_not_advance_with_the_local_clock_teach_no_offset() {
    let mut sim = Sim::lobby(&[config()]);
    let topic = sim.topics.messages(ChannelKey::of("lobby"));
    for step in 0..10 {
        sim.publish_as(&profile(9), &topic, EnvelopeType::Data, -HOUR + step * 5000, b"old");
    }
    sim.run(1.0);
    assert_eq!((sim.clients[0].messages.len(), sim.clients[0].engine.stats().stale), (0, 10));
}

#[test]
fn a_newcomer_that_has_seen_the_sender_refuses_a_well_paced_replay() {
    let mut sim = Sim::lobby(&[config()]);
    for number in 0..3 {
        sim.say(0, number..number + 1);
        sim.run(1.0);
    }
    sim.run(600.0);
    let newcomer = sim.add(config());
    sim.join(newcomer);
    sim.run(1.0);
    for message in sim.published("/msg") {
        sim.broker.publish(message);
        sim.run(1.0);
    }
    assert_eq!((sim.clients[newcomer].messages.len(), sim.clients[newcomer].engine.stats().stale), (0, 3));
}
