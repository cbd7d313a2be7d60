//! The upgrade to WebRTC, with the real stack on virtual time.

use tickwire::freelay::wire::FrameType;
use tickwire::freelay::{CloseReason, Config, Engine, Event, IceServer, MAX_DIRECT_BYTES, Route, Sending};

use crate::sim::*;

const OUT: Route = Route::Connection(DIALLED);
const BACK: Route = Route::Connection(ANSWERED);

/// A direct session with each kind of peer.
fn both_kinds() -> impl Iterator<Item = Sim> {
    [config(), godot()].into_iter().map(direct)
}

fn direct(other: Config) -> Sim {
    let mut sim = Sim::session([config(), other]);
    upgrade(&mut sim);
    sim.run(4.0);
    sim.broker.log.clear();
    sim
}

fn ask(sim: &mut Sim, client: usize) {
    sim.act(client, |engine, now| engine.upgrade_to_rtc(now, [DIALLED, ANSWERED][client]));
}

fn upgrade(sim: &mut Sim) {
    ask(sim, 0);
    sim.run(1.0);
    assert_eq!([sim.names(0), sim.names(1)], ["Upgraded"; 2]);
}

fn failure(sim: &mut Sim, client: usize) -> String {
    match &sim.events(client)[..] {
        [Event::UpgradeFailed(_, why)] => why.clone(),
        other => panic!("{other:?}"),
    }
}

#[test]
fn messages_go_direct_both_ways_and_the_broker_sees_none() {
    for mut sim in both_kinds() {
        sim.send(0, OUT, 0..2000, true);
        sim.send(1, BACK, 0..20, false);
        sim.act(1, |engine, now| engine.send(now, BACK, &[], false));
        sim.run(2.0);
        assert_eq!(sim.clients[1].messages, numbered(0..2000));
        assert_eq!(sim.clients[0].messages, [numbered(0..20), vec![vec![]]].concat());
        assert_eq!((sim.published("/s/").len(), sim.clients[0].engine.backlog().messages), (0, 0));
    }
}

#[test]
fn past_16000_bytes_a_bare_message_takes_the_relay_and_the_extension_splits_its_own() {
    for (mut sim, relayed) in
        both_kinds().zip([&[FrameType::UNRELIABLE][..], &[FrameType::RELIABLE, FrameType::UNRELIABLE]])
    {
        for (length, reliable) in
            [0, 1].into_iter().flat_map(|more| [true, false].map(|it| (MAX_DIRECT_BYTES + more, it)))
        {
            sim.act(0, |engine, now| engine.send(now, OUT, &vec![7; length], reliable));
            sim.run(1.0);
            assert_eq!(sim.clients[1].messages.pop().map(|message| message.len()), Some(length));
        }
        assert!(sim.frames_to(1).iter().map(|&(kind, _)| FrameType(kind)).eq(relayed.iter().copied()));
    }
}

#[test]
fn send_relay_takes_the_relay_and_with_the_extension_keeps_its_place() {
    for (mut sim, order) in both_kinds().zip([[0, 1, 2], [0, 2, 1]]) {
        for (number, how) in [Sending::Reliable, Sending::ReliableByRelay, Sending::Reliable].into_iter().enumerate() {
            sim.act(0, |engine, now| engine.send(now, OUT, &[number as u8], how));
        }
        sim.run(1.0);
        assert!(sim.clients[1].messages.concat() == order && !sim.frames_to(1).is_empty());
    }
}

#[test]
fn of_two_offers_at_once_the_smaller_id_wins() {
    let mut sim = Sim::session([config(), godot()]);
    (0..2).for_each(|client| ask(&mut sim, client));
    sim.run(1.0);
    assert_eq!(([sim.names(0), sim.names(1)], sim.udp.sockets.len()), (["Upgraded".into(), "Upgraded".into()], 2));
    let answered = [0, 1].map(|client| sim.frames_to(client).iter().any(|&(kind, _)| kind == FrameType::RTC_ANSWER.0));
    let first_is_smaller = sim.clients[0].id < sim.clients[1].id;
    assert_eq!(answered, [first_is_smaller, !first_is_smaller]);
}

#[test]
fn a_dead_path_is_left_within_3_seconds_and_taken_again_when_it_lives() {
    for (blocked, idle) in [(vec![0, 1], 0.0), (vec![0, 1], 0.39), (vec![0], 0.1), (vec![1], 0.25)] {
        let mut sim = direct(config());
        sim.run(idle);
        sim.udp.blocked = blocked;
        sim.send(0, OUT, 0..10, true);
        sim.send(1, BACK, 0..10, true);
        sim.run(3.0);
        assert_eq!([sim.names(0), sim.names(1)], ["FellBack"; 2]);
        assert!(sim.clients.iter().all(|client| client.messages == numbered(0..10)));
        sim.run(200.0);
        sim.udp.blocked.clear();
        sim.run(62.0);
        assert_eq!([sim.names(0), sim.names(1)], ["UpgradeFailed Upgraded"; 2]);
    }
}

#[test]
fn what_a_dead_path_swallowed_for_a_godot_peer_is_counted() {
    let mut sim = direct(godot());
    sim.send(0, OUT, 0..5, true);
    sim.run(1.0);
    sim.udp.blocked = vec![0, 1];
    sim.send(0, OUT, 100..103, true);
    sim.run(3.0);
    sim.send(0, OUT, 5..10, true);
    sim.run(1.0);
    assert_eq!((sim.reliable_dropped(0), &sim.clients[1].messages), (3, &numbered(0..10)));
}

#[test]
fn lost_unreliable_messages_are_not_sent_again_and_do_not_clog_the_link() {
    let mut sim = direct(config());
    sim.udp.loss = 0.1;
    for _ in 0..4000 {
        sim.act(0, |engine, now| engine.send(now, OUT, &[7; 1000], false));
        sim.run(1.0 / 60.0);
    }
    let arrived = sim.clients[1].messages.len();
    assert!((3400..3800).contains(&arrived), "{arrived}");
    assert_eq!(sim.names(0), "");
}

#[test]
fn a_direct_session_outlives_the_broker() {
    for mut sim in both_kinds() {
        sim.kill_broker();
        sim.run(100.0);
        sim.send(0, OUT, 0..10, true);
        sim.run(1.0);
        assert_eq!(sim.clients[1].messages, numbered(0..10));
        sim.reachable = [true; 2];
        sim.run(30.0);
        sim.udp.blocked = vec![0, 1];
        sim.run(4.0);
        sim.send(0, OUT, 10..20, true);
        sim.run(1.0);
        assert_eq!(sim.names(0).replace("ConnectionFailed ", ""), "Disconnected Reconnected FellBack");
        assert_eq!(sim.clients[1].messages, numbered(0..20));
    }
}

#[test]
fn with_neither_way_left_the_usual_clocks_start() {
    let mut sim = direct(config());
    sim.kick(1);
    sim.run(0.01);
    sim.clients[1].cut_off = true;
    sim.run(100.0);
    sim.kill(1);
    sim.run(21.0);
    assert_eq!(sim.names(0), "FellBack Interrupted");
    sim.run(2.0);
    assert_eq!(sim.close_reason(0), Some(CloseReason::PeerOffline));
}

#[test]
fn fin_follows_what_was_sent_and_the_link_stays_2_seconds() {
    for mut sim in both_kinds() {
        sim.act(0, |engine, now| (0..100).for_each(|_| engine.send(now, OUT, &[7; 5000], true)));
        sim.act(0, |engine, now| engine.close_connection(now, DIALLED));
        sim.run(1.9);
        assert_eq!((sim.clients[1].messages.len(), sim.close_reason(1)), (100, Some(CloseReason::ClosedByPeer(0))));
        assert_eq!([sim.names(0), sim.names(1)], ["FellBack ConnectionClosed"; 2]);
        assert_eq!(sim.udp.sockets.len(), 1);
        sim.run(2.0);
        assert_eq!(sim.udp.sockets.len(), 0);
    }
}

#[test]
fn no_address_is_gathered_before_the_session_is_accepted_and_no_server_unless_it_is_named() {
    let mut sim = Sim::lobby(&[config(), Config { auto_accept_peers: false, ..config() }]);
    sim.dial(0, 1);
    ask(&mut sim, 0);
    sim.run(5.0);
    ask(&mut sim, 1);
    sim.run(1.0);
    assert_eq!((sim.udp.opened, sim.published("/s/").len()), (0, 0));
    sim.act(1, |engine, now| engine.accept(now, ANSWERED));
    sim.run(1.0);
    assert_eq!((sim.names(0), sim.udp.lookups.len()), ("Ready Upgraded".into(), 0));
}

#[test]
fn a_peer_with_webrtc_off_opens_no_socket_and_the_failure_says_so() {
    for (other, cause, offers) in [(config(), "turned off", 1..2), (godot(), "did not answer", 2..10)] {
        let mut sim = Sim::session([config(), Config { rtc_enabled: false, ..other }]);
        ask(&mut sim, 0);
        sim.run(120.0);
        sim.send(0, OUT, 0..3, true);
        sim.run(1.0);
        assert!(failure(&mut sim, 0).contains(cause) && offers.contains(&sim.udp.opened));
        assert_eq!((sim.names(1), &sim.clients[1].messages), ("".into(), &numbered(0..3)));
        assert!(sim.frames_to(0).iter().all(|&(kind, _)| !(0x10..0x20).contains(&kind)));
    }
}

#[test]
fn turning_webrtc_off_and_on_moves_the_session() {
    let mut sim = direct(config());
    sim.act(1, |engine, now| engine.set_rtc_enabled(now, ANSWERED, false));
    sim.run(60.0);
    assert_eq!((sim.names(0), sim.names(1)), ("FellBack UpgradeFailed".into(), "FellBack".into()));
    sim.act(1, |engine, now| engine.set_rtc_enabled(now, ANSWERED, true));
    upgrade(&mut sim);
}

#[test]
fn a_failure_names_the_setting_or_the_server_at_fault() {
    let ice_servers = [IceServer::new("stun:client.invalid")].into();
    let mut sim = Sim::session([Config { ice_servers, ..config() }, config()]);
    sim.clients[0].engine.set_ice_servers(DIALLED, [IceServer::new(" STUN://Own.invalid:19302/ ")].into());
    sim.udp.blocked = vec![0, 1];
    ask(&mut sim, 0);
    sim.run(15.5);
    assert!(failure(&mut sim, 0).ends_with("the STUN server own.invalid, port 19302: no such host"));
    assert!(failure(&mut sim, 1).contains("ice_servers"));
    assert_eq!(sim.udp.lookups, ["own.invalid"]);
}

#[test]
fn servers_are_read_as_providers_list_them_or_refused_by_cause() {
    let check = |urls: &[&str], username: &str| {
        let server = |url: &&str| IceServer {
            username: username.into(),
            credential: String::from("secret").into(),
            ..IceServer::new(url)
        };
        let config = Config { ice_servers: urls.iter().map(server).collect(), ..config() };
        Engine::new(config, profile(0), vec!["broker".into()], Box::new(|_| {})).err().map(|error| error.message)
    };
    let listed = [
        "stun:a.invalid:3478?transport=udp",
        "stun:[::1]",
        "turn:a.invalid:80",
        "turn:a.invalid:80?transport=tcp",
        "turns:a.invalid:443",
    ];
    assert_eq!(check(&listed, "ann"), None);
    for (urls, username, cause) in [
        (&["a.invalid:3478"][..], "", "not stun:host"),
        (&["stun:"], "", "not stun:host"),
        (&["stun:a.invalid", "https://a.invalid"], "", "entry 2"),
        (&["turn:a.invalid"], "", "needs a username"),
        (&["turn:ann:secret@a.invalid"], "", "give them as username"),
        (&["stun:a.invalid", "turns:a.invalid"], "ann", "UDP only"),
        (&["stun:a.invalid"; 17], "", "the most is 16"),
    ] {
        let message = check(urls, username).unwrap();
        assert!(message.contains(cause) && message.contains("ice_servers") && !message.contains("secret"), "{message}");
    }
}
