//! Private sessions, from the request to the rules for closing.

use tickwire::freelay::{CloseReason, Config, Engine, MAX_SESSION_BYTES, Route};

use crate::sim::*;

/// A request that client 1 has yet to answer.
fn requested(config: Config) -> Sim {
    let mut sim = Sim::new();
    let [caller, callee] = [0; 2].map(|_| sim.add(Config { auto_accept_peers: false, ..config.clone() }));
    sim.dial(caller, callee);
    sim.run(0.1);
    assert_eq!((sim.names(caller), sim.names(callee)), ("Opened".into(), "Opened ConnectionRequested".into()));
    sim
}

fn answer(sim: &mut Sim, answer: fn(&mut Engine, tickwire::freelay::Now, tickwire::freelay::ConnectionId)) {
    sim.act(1, |engine, now| answer(engine, now, ANSWERED));
    sim.run(0.1);
}

#[test]
fn an_accepted_session_carries_messages_both_ways_unreadably() {
    let mut sim = requested(config());
    answer(&mut sim, Engine::accept);
    assert_eq!([sim.names(0), sim.names(1)], ["Ready"; 2]);
    let secret = b"the treasure is here".repeat(4000)[..MAX_SESSION_BYTES].to_vec();
    sim.act(0, |engine, now| engine.send(now, Route::Connection(DIALLED), &secret, true));
    sim.send(1, Route::Connection(ANSWERED), 0..3, false);
    sim.run(0.1);
    assert_eq!((&sim.clients[0].messages, &sim.clients[1].messages), (&numbered(0..3), &vec![secret]));
    assert!(!sim.broker.log.iter().any(|message| message.payload.windows(8).any(|bytes| bytes == b"treasure")));
}

#[test]
fn a_rejection_reaches_the_caller_even_if_the_first_is_lost() {
    let mut sim = requested(config());
    sim.clients[0].deaf = true;
    answer(&mut sim, Engine::reject);
    sim.clients[0].deaf = false;
    sim.run(2.0);
    assert_eq!(sim.close_reason(0), Some(CloseReason::RejectedByPeer(1)));
    assert_eq!(sim.close_reason(1), Some(CloseReason::RejectedLocally));
    assert_eq!(sim.names(1), "ConnectionClosed");
}

#[test]
fn a_lost_welcome_is_repeated_byte_for_byte() {
    let mut sim = requested(config());
    sim.clients[0].deaf = true;
    answer(&mut sim, Engine::accept);
    sim.clients[0].deaf = false;
    sim.run(2.0);
    assert_eq!([sim.names(0), sim.names(1)], ["Ready"; 2]);
    let welcomes = sim.published(&sim.topics.inbox(sim.clients[0].id));
    assert!(welcomes.len() == 2 && welcomes[0] == welcomes[1]);
}

#[test]
fn an_unanswered_request_times_out_at_both_ends_after_four_hellos() {
    let mut sim = requested(config());
    sim.run(9.8);
    assert_eq!([sim.close_reason(0), sim.close_reason(1)], [None, None]);
    sim.run(0.2);
    answer(&mut sim, Engine::accept);
    assert_eq!([0, 1].map(|client| sim.close_reason(client).unwrap()), [const { CloseReason::HandshakeTimeout }; 2]);
    assert_eq!(sim.published("/inbox").len(), 4);
}

#[test]
fn a_longer_timeout_lets_players_accept_by_hand() {
    let mut sim = requested(Config { handshake_timeout: secs(120.0), ..config() });
    sim.run(100.0);
    answer(&mut sim, Engine::accept);
    sim.run(100.0);
    assert_eq!([sim.names(0), sim.names(1)], ["Ready"; 2]);
}

#[test]
fn dialling_each_other_at_once_gives_two_working_sessions() {
    let mut sim = Sim::lobby(&[config(), config()]);
    sim.dial(0, 1);
    sim.dial(1, 0);
    sim.run(100.0);
    assert_eq!([sim.names(0), sim.names(1)], ["ConnectionRequested Ready Ready"; 2]);
}

#[test]
fn fin_follows_the_messages_that_were_sent_before_it() {
    let mut sim = Sim::session([config(), config()]);
    sim.send(0, Route::Connection(DIALLED), 0..200, true);
    sim.act(0, |engine, now| engine.close_connection(now, DIALLED));
    sim.run(1.0);
    assert_eq!(sim.clients[1].messages, numbered(0..200));
    assert_eq!(sim.close_reason(0), Some(CloseReason::ClosedLocally));
    assert_eq!(sim.close_reason(1), Some(CloseReason::ClosedByPeer(0)));
}

#[test]
fn keepalives_hold_an_idle_session_open() {
    let mut sim = Sim::session([config(), config()]);
    sim.broker.log.clear();
    sim.run(3600.0);
    assert_eq!((sim.names(0), sim.names(1), sim.published("/s/").len()), ("".into(), "".into(), 2 * 240));
    let heard = sim.clients[0].engine.connections().next().unwrap().last_received;
    assert!(sim.time - heard < secs(15.0));
}

#[test]
fn a_session_survives_either_side_reconnecting_and_holds_its_messages_meanwhile() {
    for (lost, stays) in [(0, 1), (1, 0)] {
        let mut sim = Sim::session([config(), config()]);
        sim.kick(lost);
        sim.run(0.01);
        sim.clients[lost].cut_off = true;
        sim.send(0, Route::Connection(DIALLED), 0..100, true);
        sim.send(1, Route::Connection(ANSWERED), 0..100, true);
        sim.run(5.0);
        sim.clients[lost].cut_off = false;
        sim.run(100.0);
        assert_eq!(sim.names(lost).replace("ConnectionFailed ", ""), "Disconnected Interrupted Reconnected Resumed");
        assert_eq!(sim.names(stays), "Interrupted Resumed");
        assert!(sim.clients.iter().all(|client| client.messages == numbered(0..100)));
    }
}

#[test]
fn a_killed_peer_closes_the_session_after_20_seconds_with_no_shared_channel() {
    let mut sim = Sim::session([config(), config()]);
    sim.kill(1);
    sim.run(19.9);
    assert_eq!(sim.names(0), "Interrupted");
    sim.send(0, Route::Connection(DIALLED), 0..3, true);
    sim.run(0.2);
    assert_eq!((sim.close_reason(0), sim.reliable_dropped(0)), (Some(CloseReason::PeerOffline), 3));
}

#[test]
fn a_peer_that_is_online_but_silent_is_given_up_after_60_seconds() {
    let mut sim = Sim::session([config(), config()]);
    sim.kill(1);
    sim.run(1.0);
    sim.add_as(1, 0, config());
    sim.run(57.5);
    assert_eq!(sim.names(0), "Interrupted Resumed");
    sim.run(1.0);
    assert_eq!(sim.close_reason(0), Some(CloseReason::Silence));
}

#[test]
fn an_outage_of_15_seconds_closes_the_session_on_return() {
    let mut sim = Sim::session([config(), config()]);
    sim.kill_broker();
    sim.run(15.1);
    assert_eq!(sim.close_reason(0), None);
    sim.reachable = [true; 2];
    sim.run(9.0);
    assert_eq!([0, 1].map(|client| sim.close_reason(client).unwrap()), [const { CloseReason::BrokerOutage }; 2]);
}
