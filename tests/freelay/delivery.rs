//! The extension between two Tickwire peers, on the relay.

use tickwire::freelay::wire::FrameType;
use tickwire::freelay::{CloseReason, Config, ConnectionId, Event, MAX_DELIVERED_BYTES, PeerKind, RateLimit, Route};

use crate::capped::capped;
use crate::sim::*;

const OUT: Route = Route::Connection(DIALLED);
const BACK: Route = Route::Connection(ANSWERED);

fn pair() -> Sim {
    Sim::session([config(), config()])
}

fn kinds(sim: &Sim) -> [PeerKind; 2] {
    [0, 1].map(|client| sim.clients[client].engine.connections().next().unwrap().peer_kind)
}

fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(length as u64).fill(&mut bytes);
    bytes
}

#[test]
fn both_ends_know_their_peer_as_soon_as_they_are_ready() {
    let mut sim = Sim::lobby(&[config(), config()]);
    sim.dial(0, 1);
    for client in [0, 1] {
        while sim.clients[client].engine.connections().count() == 0 {
            sim.run(0.001);
        }
        assert_eq!(sim.clients[client].engine.connections().next().unwrap().peer_kind, PeerKind::Tickwire);
    }
}

#[test]
fn a_godot_peer_gets_nothing_new_but_a_few_announcements() {
    for (tickwire, announcements) in [(0, 0), (1, 3)] {
        let types = |configs| {
            let mut sim = Sim::session(configs);
            sim.send(0, OUT, 0..30, true);
            sim.send(1, BACK, 0..30, true);
            sim.run(10.0);
            assert!(kinds(&sim) == [PeerKind::Godot; 2] && sim.clients.iter().all(|it| it.messages == numbered(0..30)));
            sim.act(1, |engine, now| engine.close_connection(now, ANSWERED));
            sim.run(1.0);
            [0, 1].into_iter().flat_map(|client| sim.frames_to(client)).map(|(kind, _)| kind).collect::<Vec<_>>()
        };
        let mixed = types([0, 1].map(|client| if client == tickwire { config() } else { godot() }));
        let (new, old): (Vec<_>, Vec<_>) = mixed.into_iter().partition(|&kind| kind == FrameType::ANNOUNCE.0);
        assert_eq!((new.len(), old), (announcements, types([godot(), godot()])));
    }
}

#[test]
fn a_lost_announcement_is_made_good() {
    let mut sim = Sim::lobby(&[config(), config()]);
    sim.frame_loss = 1.0;
    sim.dial(0, 1);
    sim.run(0.021);
    sim.frame_loss = 0.0;
    assert_eq!(sim.clients[0].engine.connections().next().unwrap().peer_kind, PeerKind::Godot);
    sim.send(0, OUT, 0..50, true);
    sim.run(0.03);
    sim.send(0, OUT, 50..100, true);
    sim.run(1.0);
    assert_eq!((kinds(&sim), &sim.clients[1].messages), ([PeerKind::Tickwire; 2], &numbered(0..100)));
}

#[test]
fn what_the_broker_took_and_lost_is_sent_again_under_new_counters() {
    for (configs, arrived) in [([config(), config()], 0..30), ([config(), godot()], 0..0)] {
        let mut sim = Sim::session(configs);
        sim.clients[1].deaf = true;
        sim.send(0, OUT, 0..30, true);
        sim.run(0.5);
        sim.kill_broker();
        (sim.clients[1].deaf, sim.reachable) = (false, [true; 2]);
        sim.run(10.0);
        assert_eq!(sim.clients[1].messages, numbered(arrived));
        assert!(sim.frames_to(1).is_sorted_by(|(_, earlier), (_, later)| earlier < later));
    }
}

#[test]
fn the_offline_buffer_and_the_limiter_drop_nothing() {
    let outbound_limit = RateLimit { max_publishes_per_sec: 2, max_bytes_per_sec: 0 };
    let tight = Config { offline_buffer_size: 1, max_queued_reliable: 1, outbound_limit, ..config() };
    let mut sim = Sim::session([tight, config()]);
    for frame in 0..600 {
        if frame == 100 {
            sim.kick(0);
        }
        sim.send(0, OUT, frame..frame + 1, true);
        sim.run(1.0 / 60.0);
    }
    sim.run(2.0);
    assert_eq!((sim.reliable_dropped(0), &sim.clients[1].messages), (0, &numbered(0..600)));
}

#[test]
fn messages_of_every_awkward_length_survive_loss() {
    let lengths = [0, 1, 1019, 1020, 1021, 15_974, 15_975, 15_976, 0, 31_954, 65_510, 65_511, 3, 600_000, 0];
    let (mut sim, messages) = (pair(), lengths.map(noise));
    sim.frame_loss = 0.1;
    sim.act(0, |engine, now| messages.iter().for_each(|message| engine.send(now, OUT, message, true)));
    sim.run(50.0);
    assert!(sim.clients[1].messages == messages && sim.clients[1].engine.stats().invalid > 0);
}

#[test]
fn the_largest_messages_take_turns_at_the_memory_and_small_ones_do_not_wait() {
    capped(64, || {
        let mut sim =
            Sim::lobby(&[Config { max_rejoin_bytes: MAX_DELIVERED_BYTES, ..config() }, config(), config(), config()]);
        sim.broker.settings.record = false;
        (1..4).for_each(|client| sim.dial(client, 0));
        sim.run(1.0);
        let messages = [noise(MAX_DELIVERED_BYTES), noise(100_000), noise(60_000)];
        sim.act(1, |engine, now| engine.send(now, OUT, &vec![0; MAX_DELIVERED_BYTES + 1], true));
        for (client, message) in (1..).zip(&messages) {
            sim.act(client, |engine, now| engine.send(now, OUT, message, true));
        }
        for _ in 0..1000 {
            sim.run(0.01);
            assert!(sim.clients[0].engine.rejoining() <= MAX_DELIVERED_BYTES);
        }
        assert!(sim.clients[0].messages.iter().eq([2, 0, 1].map(|index| &messages[index])));
        assert_eq!((sim.clients[0].engine.rejoining(), sim.reliable_dropped(1)), (0, 1));
    });
}

#[test]
fn a_receiver_that_is_behind_or_limited_makes_the_sender_wait() {
    let mut sim = pair();
    sim.clients[1].engine.set_queue_full(true);
    sim.send(0, OUT, 0..5000, true);
    sim.run(120.0);
    assert_eq!((sim.clients[1].messages.len(), sim.names(0)), (0, "".into()));
    sim.clients[1].engine.set_queue_full(false);
    sim.run(1.0);
    assert_eq!(sim.clients[1].messages, numbered(0..5000));

    let inbound_limit_per_peer = RateLimit { max_publishes_per_sec: 5, max_bytes_per_sec: 0 };
    let mut sim = Sim::session([config(), Config { inbound_limit_per_peer, ..config() }]);
    sim.send(0, OUT, 0..20, true);
    sim.run(1.1);
    assert_eq!(sim.clients[1].messages, numbered(0..10));
    sim.run(3.0);
    assert_eq!(sim.clients[1].messages, numbered(0..20));
}

#[test]
fn closing_waits_for_the_acknowledgements_through_a_broker_restart() {
    let mut sim = pair();
    sim.send(0, OUT, 0..100, true);
    sim.act(0, |engine, now| engine.close_connection(now, DIALLED));
    sim.kill_broker();
    sim.run(3.0);
    sim.reachable = [true; 2];
    sim.run(6.0);
    assert_eq!((sim.reliable_dropped(0), &sim.clients[1].messages), (0, &numbered(0..100)));
    assert_eq!(
        [0, 1].map(|client| sim.close_reason(client).unwrap()),
        [CloseReason::ClosedLocally, CloseReason::ClosedByPeer(0)]
    );
}

#[test]
fn a_session_that_ends_says_exactly_how_many_were_not_acknowledged() {
    let last_two = |sim: &mut Sim, client| sim.events(client).into_iter().rev().take(2).rev().collect::<Vec<_>>();
    let ending =
        |id: ConnectionId, count, peer, why| [Event::Unacknowledged(id, count), Event::ConnectionClosed(id, peer, why)];

    let mut sim = pair();
    sim.send(0, OUT, 0..10, true);
    sim.run(1.0);
    sim.kill(1);
    sim.send(0, OUT, 10..17, true);
    sim.run(21.0);
    assert_eq!(last_two(&mut sim, 0), ending(DIALLED, 7, sim.clients[1].id, CloseReason::PeerOffline));

    // The receipt for the first ten goes with the FIN.
    let mut sim = pair();
    sim.send(0, OUT, 0..10, true);
    sim.run(0.05);
    sim.act(1, |engine, now| engine.close_connection(now, ANSWERED));
    sim.send(0, OUT, 10..14, true);
    sim.run(1.0);
    assert_eq!(last_two(&mut sim, 0), ending(DIALLED, 4, sim.clients[1].id, CloseReason::ClosedByPeer(0)));

    // A game that has closed will not read what comes, so that is not acknowledged.
    let mut sim = pair();
    for (client, id, count) in [(0, DIALLED, 2), (1, ANSWERED, 3)] {
        sim.send(client, Route::Connection(id), 0..count, true);
        sim.act(client, |engine, now| engine.close_connection(now, id));
    }
    sim.run(1.0);
    assert_eq!(last_two(&mut sim, 0), ending(DIALLED, 2, sim.clients[1].id, CloseReason::ClosedLocally));
    assert_eq!(last_two(&mut sim, 1), ending(ANSWERED, 3, sim.clients[0].id, CloseReason::ClosedLocally));
    assert!(sim.clients.iter().all(|client| client.messages.is_empty()));
}
