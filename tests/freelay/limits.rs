//! Bursts, the offline buffer, rate limits and muting.

use tickwire::freelay::{Config, Event, RateLimit, Route};

use crate::sim::*;

fn per_second(max_publishes_per_sec: u32, max_bytes_per_sec: u32) -> RateLimit {
    RateLimit { max_publishes_per_sec, max_bytes_per_sec }
}

#[test]
fn ten_thousand_reliable_sends_in_one_frame_arrive_in_order() {
    let lobby = (Sim::lobby(&[config(), config()]), Route::Channel(LOBBY));
    for (mut sim, route) in [
        lobby,
        (Sim::session([config(), godot()]), Route::Connection(DIALLED)),
        (Sim::session([config(), config()]), Route::Connection(DIALLED)),
    ] {
        sim.send(0, route, 0..10_000, true);
        sim.send(0, route, 10_000..10_001, false);
        sim.run(11.0);
        assert_eq!((sim.names(0), &sim.clients[1].messages), ("".into(), &numbered(0..10_001)));
    }
}

#[test]
fn mixed_sends_keep_their_order_and_their_qos() {
    let mut sim = Sim::lobby(&[config(), config()]);
    (0..200).for_each(|number| sim.send(0, Route::Channel(LOBBY), number..number + 1, number % 4 != 0));
    sim.run(2.0);
    assert_eq!(sim.clients[1].messages, numbered(0..200));
    assert!(sim.published("/msg").iter().enumerate().all(|(index, message)| (message.qos == 0) == (index % 4 == 0)));
}

#[test]
fn a_burst_on_a_channel_does_not_hold_up_a_session() {
    let mut sim = Sim::session([config(), config()]);
    sim.join(0);
    sim.say(0, 100..5000);
    sim.run(1.0);
    sim.send(0, Route::Connection(DIALLED), 0..1, true);
    sim.run(0.02);
    assert_eq!(sim.clients[1].messages, numbered(0..1));
}

#[test]
fn the_offline_buffer_keeps_the_newest_and_counts_the_rest() {
    let mut sim = Sim::lobby(&[Config { offline_buffer_size: 10, ..config() }, config()]);
    sim.kick(0);
    sim.run(0.01);
    sim.clients[0].cut_off = true;
    sim.say(0, 0..25);
    sim.send(0, Route::Channel(LOBBY), 99..100, false);
    assert_eq!(sim.events(0)[1..], [Event::ReliableDropped(15), Event::UnreliableDropped(1)]);
    sim.run(300.0);
    sim.clients[0].cut_off = false;
    sim.run(20.0);
    assert_eq!(sim.clients[1].messages, numbered(15..25));
}

#[test]
fn what_the_broker_did_not_acknowledge_is_resent_and_arrives_once() {
    for broker_got_it in [false, true] {
        let mut sim = Sim::lobby(&[config(), config()]);
        (sim.clients[0].cut_off, sim.clients[0].deaf) = (!broker_got_it, true);
        sim.say(0, 0..50);
        sim.run(12.0);
        (sim.clients[0].cut_off, sim.clients[0].deaf) = (false, false);
        sim.run(20.0);
        assert_eq!((sim.reliable_dropped(0), &sim.clients[1].messages), (0, &numbered(0..50)));
    }
}

#[test]
fn a_resend_that_receivers_would_find_too_old_is_reported() {
    let mut sim = Sim::lobby(&[config(), config()]);
    sim.clients[0].cut_off = true;
    sim.say(0, 0..25);
    sim.run(130.0);
    sim.clients[0].cut_off = false;
    sim.run(20.0);
    assert_eq!((sim.reliable_dropped(0), &sim.clients[1].messages), (20, &numbered(20..25)));
}

#[test]
fn reliable_qos_0_asks_for_no_acknowledgement() {
    let mut sim = Sim::lobby(&[Config { reliable_qos: 0, ..config() }, config()]);
    sim.say(0, 0..100);
    sim.run(0.02);
    assert_eq!(sim.clients[1].messages, numbered(0..100));
    assert!(sim.published("/msg").iter().all(|message| message.qos == 0));
}

#[test]
fn the_outbound_limit_paces_reliable_messages_and_keeps_the_newest_unreliable_behind_them() {
    for limit in [per_second(10, 0), per_second(0, 10 * 114)] {
        let mut sim = Sim::lobby(&[Config { outbound_limit: limit, ..config() }, config()]);
        sim.say(0, 0..30);
        sim.send(0, Route::Channel(LOBBY), 26..31, false);
        assert_eq!(sim.events(0), [Event::OutboundThrottled(20), Event::UnreliableDropped(4)]);
        sim.run(1.05);
        assert_eq!(sim.clients[1].messages, numbered(0..20));
        sim.run(2.0);
        assert_eq!(sim.clients[1].messages, numbered(0..31));
    }
}

#[test]
fn the_limiter_drops_the_oldest_past_its_queue_and_never_control() {
    let limited = Config { outbound_limit: per_second(1, 0), max_queued_reliable: 200, ..config() };
    let mut sim = Sim::lobby(&[limited, config()]);
    sim.run(2.0);
    sim.say(0, 0..251);
    sim.run(250.0);
    assert_eq!(sim.clients[1].messages, [numbered(0..1), numbered(51..251)].concat());
    assert_eq!((sim.reliable_dropped(0), sim.names(1)), (50, "".into()));
}

#[test]
fn a_message_larger_than_the_byte_budget_still_goes() {
    let mut sim = Sim::lobby(&[Config { outbound_limit: per_second(0, 1000), ..config() }, config()]);
    sim.act(0, |engine, now| engine.send(now, Route::Channel(LOBBY), &[0; 5000], true));
    sim.run(1.0);
    assert_eq!(sim.clients[1].messages.len(), 1);
}

#[test]
fn the_inbound_limit_is_for_each_sender() {
    let guarded = || Config { inbound_limit_per_peer: per_second(5, 0), ..config() };
    let mut sim = Sim::lobby(&[guarded(), config(), config()]);
    sim.say(1, 0..20);
    sim.say(2, 5..7);
    sim.run(1.0);
    assert_eq!((&sim.clients[0].messages, sim.clients[0].engine.stats().rate_limited), (&numbered(0..7), 15));

    let mut sim = Sim::session([godot(), guarded()]);
    sim.send(0, Route::Connection(DIALLED), 0..20, true);
    sim.run(1.0);
    assert_eq!(sim.clients[1].messages, numbered(0..5));
}

#[test]
fn a_muted_peer_stays_a_member_but_is_not_heard() {
    let mut sim = Sim::session([config(), config()]);
    let loud = sim.clients[0].id;
    sim.clients[1].engine.set_muted(loud, true);
    (0..2).for_each(|client| sim.join(client));
    sim.run(1.0);
    sim.say(0, 10..12);
    sim.send(0, Route::Connection(DIALLED), 12..14, true);
    sim.act(0, |engine, now| engine.connect(now, tickwire::freelay::ConnectionId(5), profile(1).peer_id()));
    sim.run(100.0);
    sim.clients[1].engine.set_muted(loud, false);
    sim.say(0, 0..1);
    sim.send(0, Route::Connection(DIALLED), 1..2, true);
    sim.run(1.0);
    assert_eq!((sim.names(1), &sim.clients[1].messages), ("Joined PeerJoined".into(), &numbered(0..2)));
}
