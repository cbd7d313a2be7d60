//! Reaching a broker, losing it, and signing off.

use tickwire::freelay::wire::Envelope;
use tickwire::freelay::{ChannelId, CloseReason, Config, Engine, Event, Route};

use crate::sim::*;

#[test]
fn the_list_is_tried_in_order_and_every_failure_is_reported() {
    let mut sim = Sim::new();
    sim.reachable = [false, true];
    let client = sim.add(config());
    sim.run(0.1);
    assert_eq!((sim.names(client), &sim.clients[client].dials), ("ConnectionFailed Opened".into(), &vec![0, 1]));
}

#[test]
fn retries_back_off_and_never_end() {
    let mut sim = Sim::new();
    sim.broker.settings.unavailable = true;
    let client = sim.add(config());
    sim.run(600.0);
    let (events, dials) = (sim.events(client), sim.clients[client].dials.len());
    assert!(events.iter().all(|event| matches!(event, Event::ConnectionFailed(why) if why.contains("unavailable"))));
    assert!(events.len().abs_diff(dials) <= 1 && (150..320).contains(&dials), "{dials}");
    sim.broker.settings.unavailable = false;
    sim.run(9.0);
    assert_eq!(sim.events(client).last(), Some(&Event::Opened));
}

#[test]
fn a_packet_that_mqtt_forbids_ends_the_connection() {
    let (flagged_ping, long_ack, endless_suback) = ([0xd1, 0], [0x40, 3, 0, 1, 0], [0x90, 0xff, 0xff, 0x7f]);
    let (no_packet_id, qos_3) = ([0x32, 5, 0, 1, b't', 0, 0], [0x36, 5, 0, 1, b't', 0, 1]);
    for packet in [&flagged_ping[..], &long_ack, &endless_suback, &no_packet_id, &qos_3] {
        let mut sim = Sim::lobby(&[config()]);
        sim.act(0, |engine, now| engine.handle_link_bytes(now, packet));
        sim.run(1.0);
        assert_eq!(sim.names(0), "Disconnected Reconnected", "{packet:x?}");
    }
}

#[test]
fn a_refusal_is_final_only_when_every_broker_has_refused() {
    let mut sim = Sim::new();
    (sim.broker.settings.credentials, sim.reachable) = (Some(("ann".into(), "sésame".into())), [true, false]);
    let login = |password: &str| Config {
        broker_username: "ann".into(),
        broker_password: password.to_owned().into(),
        ..config()
    };
    let (right, wrong) = (sim.add(login("sésame")), sim.add(login("guess")));
    sim.join(wrong);
    sim.say(wrong, 0..2);
    sim.run(60.0);
    assert_eq!(sim.names(right), "Opened");
    assert!(!sim.names(wrong).contains("Closed"));
    assert_eq!(sim.clients[wrong].dials.iter().filter(|&&broker| broker == 0).count(), 1);

    sim.reachable = [true; 2];
    sim.run(60.0);
    let refusal = "second: bad credentials; check broker_username and broker_password";
    assert_eq!(
        sim.events(wrong)[2..],
        [Event::ReliableDropped(2), Event::Closed(CloseReason::Refused(refusal.into()))]
    );
    assert_eq!(sim.clients[wrong].engine.poll_timeout(), None);
}

#[test]
fn a_refused_subscription_ends_the_channel_or_the_client() {
    let mut sim = Sim::lobby(&[config()]);
    sim.broker.settings.forbidden = Some("/ch/".into());
    sim.act(0, |engine, now| engine.join(now, ChannelId(5), "vip"));
    sim.run(1.0);
    assert!(matches!(sim.events(0)[..], [Event::Left(ChannelId(5), CloseReason::Refused(_))]));
    sim.broker.settings.forbidden = Some("fl/".into());
    let client = sim.add(config());
    sim.run(1.0);
    assert_eq!(sim.names(client), "ConnectionFailed ConnectionFailed Closed");
}

#[test]
fn a_dead_socket_is_noticed_within_10_seconds() {
    for idle in [0.0, 1.0, 2.5, 3.9] {
        let mut sim = Sim::lobby(&[config()]);
        sim.run(idle);
        (sim.clients[0].cut_off, sim.clients[0].skew_ms) = (true, 3_600_000);
        sim.run(10.0);
        assert!(sim.names(0).starts_with("Disconnected"));
    }
}

#[test]
fn a_server_that_never_answers_is_given_up() {
    let mut sim = Sim::new();
    let client = sim.add(config());
    sim.clients[client].deaf = true;
    sim.run(10.1);
    assert!(matches!(&sim.events(client)[..], [Event::ConnectionFailed(why)] if why.contains("no MQTT broker")));
}

#[test]
fn after_a_broker_restart_everyone_is_back_on_the_same_broker_with_nothing_lost() {
    let mut sim = Sim::session([config(), config()]);
    (0..2).for_each(|client| sim.join(client));
    sim.run(11.0);
    sim.events(0);
    sim.send(0, Route::Connection(DIALLED), 0..30, true);
    sim.kill_broker();
    sim.run(0.5);
    sim.send(0, Route::Connection(DIALLED), 30..60, true);
    sim.reachable = [true; 2];
    sim.run(5.0);
    sim.say(0, 60..61);
    sim.run(200.0);
    assert_eq!(sim.names(0).replace("ConnectionFailed ", ""), "Disconnected Interrupted Reconnected Resumed");
    assert_eq!(sim.clients[1].messages, numbered(0..61));
    assert!(sim.clients.iter().all(|client| !client.dials.contains(&1)));
}

#[test]
fn closing_sends_the_backlog_then_signs_off_with_no_will() {
    let mut sim = Sim::lobby(&[config(), config()]);
    sim.dial(0, 1);
    sim.run(1.0);
    (0..2).for_each(|client| drop(sim.events(client)));
    sim.send(0, Route::Connection(DIALLED), 0..100, true);
    sim.act(0, |engine, now| engine.close(now, secs(5.0)));
    sim.run(30.0);
    assert_eq!(sim.close_reason(1), Some(CloseReason::ClosedByPeer(4)));
    assert_eq!((sim.names(0), &sim.clients[1].messages), ("Left ConnectionClosed Closed".into(), &numbered(0..100)));
    assert_eq!(sim.names(1), "PeerLeft ConnectionClosed");
    let last = sim.broker.retained(&sim.topics.presence(sim.clients[0].id)).unwrap();
    assert!(Envelope::parse(&last.payload).is_some_and(|offline| offline.body[0] == 0 && offline.stamp.seq > 0));
}

#[test]
fn a_backlog_that_outlasts_the_grace_is_reported() {
    let mut sim = Sim::lobby(&[config(), config()]);
    sim.say(0, 0..5000);
    sim.act(0, |engine, now| engine.close(now, secs(1.0)));
    sim.run(2.0);
    let (arrived, dropped) = (sim.clients[1].messages.len() as u64, sim.reliable_dropped(0));
    assert!(arrived > 1000 && (5000..=5500).contains(&(arrived + dropped)), "{arrived} {dropped}");
    assert_eq!(sim.names(1), "PeerLeft");
}

#[test]
fn a_client_can_close_and_open_again_in_one_frame() {
    let mut sim = Sim::lobby(&[config(), config()]);
    sim.act(0, |engine, now| {
        engine.close(now, secs(5.0));
        engine.open(now);
        engine.join(now, LOBBY, "lobby");
    });
    sim.run(100.0);
    assert_eq!(sim.names(0), "Left Closed Opened Joined PeerJoined");
    assert_eq!(sim.names(1), "PeerLeft PeerJoined");
}

#[test]
fn bad_settings_are_refused_by_name() {
    let cases = [
        (Config::default(), "app_id"),
        (Config { reliable_qos: 2, ..config() }, "reliable_qos"),
        (Config { broker_password: String::from("secret").into(), ..config() }, "broker_username"),
        (config(), "broker_urls"),
    ];
    for (config, name) in cases {
        let error = Engine::new(config, profile(0), Vec::new(), Box::new(|_| {})).err().unwrap();
        assert!(error.message.contains(name), "{error}");
    }
}
