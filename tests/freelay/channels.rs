//! Membership, presence and public messages.

use tickwire::freelay::wire::{ChannelKey, Envelope, EnvelopeType};
use tickwire::freelay::{CloseReason, Event, MAX_CHANNEL_BYTES, Route};

use crate::sim::*;

#[test]
fn peers_meet_talk_and_part() {
    let mut sim = Sim::lobby(&[config()]);
    let late = sim.add(config());
    sim.join(late);
    sim.run(1.0);
    assert_eq!((sim.names(0), sim.names(late)), ("PeerJoined".into(), "Opened Joined PeerJoined".into()));

    sim.say(late, 0..3);
    sim.act(late, |engine, now| engine.leave(now, LOBBY));
    sim.run(1.0);
    assert_eq!((&sim.clients[0].messages, &sim.clients[late].messages), (&numbered(0..3), &vec![]));
    assert_eq!((sim.names(0), sim.events(late)), ("PeerLeft".into(), vec![Event::Left(LOBBY, CloseReason::Left)]));
    assert_eq!(sim.broker.retained(&sim.topics.membership(ChannelKey::of("lobby"), sim.clients[late].id)), None);
}

#[test]
fn leaving_and_rejoining_in_one_frame_keeps_order_and_finds_the_members_again() {
    let mut sim = Sim::lobby(&[config(), config()]);
    sim.say(0, 0..50);
    sim.act(0, |engine, now| engine.leave(now, LOBBY));
    sim.join(0);
    sim.say(0, 50..60);
    sim.run(100.0);
    assert_eq!(sim.clients[1].messages, numbered(0..60));
    assert_eq!((sim.names(0), sim.names(1)), ("Left Joined PeerJoined".into(), "".into()));
}

#[test]
fn a_killed_peer_leaves_and_is_no_member_when_it_restarts_elsewhere() {
    let mut sim = Sim::lobby(&[config(), config()]);
    sim.kill(1);
    sim.run(1.0);
    assert_eq!(sim.names(0), "PeerLeft");
    let restarted = sim.add_as(1, 0, config());
    sim.run(1.0);
    assert_eq!(sim.names(0), "");
    sim.join(restarted);
    sim.run(1.0);
    assert_eq!(sim.names(0), "PeerJoined");
}

#[test]
fn a_member_whose_will_is_lost_goes_stale_after_90_seconds() {
    let mut sim = Sim::lobby(&[config(), config()]);
    sim.kill(1);
    sim.kill_broker();
    sim.reachable = [true; 2];
    sim.run(87.0);
    assert_eq!(sim.names(0), "Disconnected Reconnected");
    sim.run(2.0);
    assert_eq!(sim.names(0), "PeerLeft");
}

#[test]
fn the_will_of_an_earlier_connection_is_ignored_and_repaired() {
    let mut sim = Sim::lobby(&[config(), config()]);
    sim.clients[1].cut_off = true;
    sim.run(7.55);
    sim.clients[1].cut_off = false;
    sim.run(20.0);
    let topic = sim.topics.presence(sim.clients[1].id);
    assert!(sim.published(&topic).iter().any(|message| Envelope::parse(&message.payload).unwrap().stamp.seq == 0));
    assert_eq!(Envelope::parse(&sim.broker.retained(&topic).unwrap().payload).unwrap().body[0], 1);
    assert_eq!((sim.names(0), sim.names(1)), ("".into(), "Disconnected Reconnected".into()));
}

#[test]
fn overwritten_presence_changes_nothing_and_heals_once_a_second() {
    let mut sim = Sim::lobby(&[config(), config()]);
    let victim = sim.clients[1].id;
    for topic in [sim.topics.presence(victim), sim.topics.membership(ChannelKey::of("lobby"), victim)] {
        sim.broker.log.clear();
        for _ in 0..10 {
            sim.publish(&topic, b"", true);
            sim.run(0.1);
            sim.publish(&topic, b"junk", true);
            sim.run(0.1);
            sim.publish_as(&profile(9), &topic, EnvelopeType::Presence, 0, &[0; 9]);
            sim.run(0.1);
        }
        sim.run(2.0);
        assert_eq!(sim.published(&topic).len() - 30, 4);
    }
    let late = sim.add(config());
    sim.join(late);
    sim.run(1.0);
    assert_eq!((sim.names(0), sim.names(late)), ("PeerJoined".into(), "Opened Joined PeerJoined PeerJoined".into()));
}

#[test]
fn two_clients_with_one_identity_are_told_and_do_not_fight() {
    let mut sim = Sim::lobby(&[config()]);
    let twin = sim.add_as(0, 0, config());
    sim.join(twin);
    sim.run(600.0);
    assert_eq!((sim.names(0), sim.names(twin)), ("DuplicateIdentity".into(), "Opened Joined DuplicateIdentity".into()));
    assert!(sim.broker.log.len() <= 2 * 2 * 21, "{}", sim.broker.log.len());
}

#[test]
fn an_idle_hour_costs_only_the_refreshes() {
    let mut sim = Sim::lobby(&[config(), config()]);
    sim.broker.log.clear();
    sim.run(3600.0);
    assert_eq!(sim.broker.log.len(), 2 * 2 * 120);
    assert_eq!(sim.names(0), "");
}

#[test]
fn a_signed_message_from_a_non_member_is_delivered() {
    let mut sim = Sim::lobby(&[config()]);
    sim.publish_as(&profile(9), &sim.topics.messages(ChannelKey::of("lobby")), EnvelopeType::Data, 0, b"hi");
    sim.run(1.0);
    assert_eq!(sim.clients[0].messages, [b"hi"]);
}

#[test]
fn the_largest_message_arrives_and_a_larger_one_is_reported() {
    let mut sim = Sim::lobby(&[config(), config()]);
    for size in [0, MAX_CHANNEL_BYTES, MAX_CHANNEL_BYTES + 1] {
        sim.act(0, |engine, now| engine.send(now, Route::Channel(LOBBY), &vec![1; size], true));
    }
    sim.run(1.0);
    assert_eq!(sim.clients[1].messages.iter().map(Vec::len).collect::<Vec<_>>(), [0, MAX_CHANNEL_BYTES]);
    assert_eq!(sim.events(0), [Event::ReliableDropped(1)]);
}

#[test]
fn a_lobby_of_200_settles_within_5_seconds() {
    let mut sim = Sim::new();
    for _ in 0..200 {
        let client = sim.add(config());
        sim.join(client);
    }
    sim.run(5.0);
    for client in 0..200 {
        assert_eq!(sim.names(client), format!("Opened Joined{}", " PeerJoined".repeat(199)));
    }
}
