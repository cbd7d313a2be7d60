//! Forged, altered, replayed and flooding publishes.

use proptest::prelude::*;
use tickwire::freelay::wire::{ChannelKey, EnvelopeType, SessionKeys};
use tickwire::freelay::{ChannelId, CloseReason, Config, Event, Route};
use tickwire_sandbox::broker::Message;

use crate::capped::capped;
use crate::sim::*;

fn hello(session: u8) -> Vec<u8> {
    [&[session; 16][..], &SessionKeys::public_key(&[9; 32]), &[0]].concat()
}

/// Publishes a message with each of its bytes changed in turn, then cut short and padded.
fn publish_altered(sim: &mut Sim, message: &Message) -> u64 {
    let original = &message.payload;
    for index in 0..original.len() {
        let mut altered = original.to_vec();
        altered[index] ^= 1;
        sim.publish(&message.topic, &altered, false);
    }
    sim.publish(&message.topic, &original[..original.len() - 1], false);
    sim.publish(&message.topic, &[original, &[0][..]].concat(), false);
    sim.run(1.0);
    original.len() as u64 + 2
}

#[test]
fn no_altered_envelope_or_frame_is_delivered_and_the_original_is_once() {
    let lobby = (Sim::lobby(&[config(), config()]), Route::Channel(LOBBY));
    for (mut sim, route) in [lobby, (Sim::session([config(), config()]), Route::Connection(DIALLED))] {
        sim.clients[1].deaf = true;
        sim.send(0, route, 0..1, false);
        sim.run(0.1);
        sim.clients[1].deaf = false;
        let original = sim.broker.log.last().unwrap().clone();
        let altered = publish_altered(&mut sim, &original);
        let stats = sim.clients[1].engine.stats();
        assert_eq!((sim.clients[1].messages.len(), stats.invalid + stats.stale), (0, altered));
        (0..3).for_each(|_| sim.broker.publish(original.clone()));
        sim.run(1.0);
        assert_eq!((&sim.clients[1].messages, sim.clients[1].engine.stats().replayed), (&numbered(0..1), 2));
    }
}

#[test]
fn replaying_everything_ever_published_changes_nothing() {
    let mut sim = Sim::lobby(&[config(), config(), config()]);
    sim.dial(0, 1);
    sim.run(1.0);
    sim.say(0, 0..5);
    sim.send(0, Route::Connection(DIALLED), 5..105, true);
    sim.kick(0);
    sim.kill(2);
    sim.run(5.0);
    sim.act(1, |engine, now| engine.leave(now, LOBBY));
    sim.join(1);
    sim.run(1.0);
    sim.events(1);
    for message in sim.broker.log.clone() {
        sim.broker.publish(message);
        sim.run(0.01);
    }
    assert_eq!((sim.names(1), &sim.clients[1].messages), ("".into(), &numbered(0..105)));
}

#[test]
fn a_message_does_not_verify_on_another_topic() {
    let mut sim = Sim::lobby(&[config(), config()]);
    sim.act(1, |engine, now| engine.join(now, ChannelId(5), "other"));
    sim.say(0, 0..1);
    sim.run(1.0);
    sim.publish(&sim.topics.messages(ChannelKey::of("other")), &sim.published("/msg")[0].payload, false);
    sim.run(1.0);
    assert_eq!((sim.clients[1].messages.len(), sim.clients[1].engine.stats().invalid), (1, 1));
}

#[test]
fn a_weak_key_whose_signature_fits_every_message_is_refused() {
    let mut sim = Sim::lobby(&[config()]);
    // With the identity point as the key and as R, and s = 0, a lax verifier accepts anything.
    let identity = std::array::from_fn::<u8, 32, _>(|index| (index == 0).into());
    let time = sim.unix_ms().to_be_bytes();
    let envelope = [&[1, 1][..], &identity, &[0, 0, 0, 1], &time, b"body", &identity, &[0; 32]].concat();
    sim.publish(&sim.topics.messages(ChannelKey::of("lobby")), &envelope, false);
    sim.run(1.0);
    assert_eq!((sim.clients[0].messages.len(), sim.clients[0].engine.stats().invalid), (0, 1));
}

#[test]
fn only_the_dialled_peer_can_answer() {
    let mut sim = Sim::lobby(&[config(), Config { auto_accept_peers: false, ..config() }]);
    sim.dial(0, 1);
    sim.run(0.1);
    let (body, inbox) = (sim.published("/inbox")[0].payload[46..95].to_vec(), sim.topics.inbox(sim.clients[0].id));
    for kind in [EnvelopeType::Welcome, EnvelopeType::Reject] {
        sim.publish_as(&profile(9), &inbox, kind, 0, &body);
    }
    sim.run(0.1);
    assert_eq!(sim.names(0), "");
    sim.publish_as(&profile(1), &inbox, EnvelopeType::Welcome, 0, &[&body[..16], &[0; 33]].concat());
    sim.run(0.1);
    assert_eq!(sim.close_reason(0), Some(CloseReason::HandshakeFailed));
}

#[test]
fn an_oversized_publish_is_skipped_without_losing_the_connection() {
    let mut sim = Sim::lobby(&[config(), config()]);
    let topic = sim.topics.messages(ChannelKey::of("lobby")).to_string();
    for size in [65_537, 270_000, 3 << 20] {
        sim.broker.publish(Message { topic: topic.clone(), payload: vec![1; size].into(), qos: 1, retain: false });
    }
    sim.say(0, 0..30);
    sim.run(1.0);
    assert_eq!((sim.names(1), &sim.clients[1].messages), ("".into(), &numbered(0..30)));
    assert_eq!(sim.clients[1].engine.stats().oversized, 3);
}

#[test]
fn unanswered_requests_are_bounded_and_expire() {
    capped(2, || {
        let mut sim = Sim::lobby(&[Config { auto_accept_peers: false, ..config() }]);
        let inbox = sim.topics.inbox(sim.clients[0].id);
        (0..100).for_each(|n| sim.publish_as(&profile(100 + n), &inbox, EnvelopeType::Hello, 0, &hello(n as u8)));
        sim.run(1.0);
        assert_eq!(sim.names(0), ["ConnectionRequested"; 64].join(" "));
        let rate_limited = sim.published("/inbox").into_iter().filter(|it| it.payload[1] == 5 && it.payload[62] == 2);
        assert_eq!(rate_limited.count(), 36);
        sim.run(10.0);
        assert_eq!(sim.names(0), ["ConnectionClosed"; 64].join(" "));
    });
}

#[test]
fn one_peer_gets_eight_connections() {
    capped(2, || {
        let mut sim = Sim::lobby(&[Config { auto_accept_peers: false, ..config() }]);
        let inbox = sim.topics.inbox(sim.clients[0].id);
        (0..20).for_each(|n| sim.publish_as(&profile(100), &inbox, EnvelopeType::Hello, n.into(), &hello(n)));
        sim.run(1.0);
        assert_eq!(sim.names(0), ["ConnectionRequested"; 8].join(" "));
    });
}

#[test]
fn a_crowd_of_identities_neither_lets_a_replay_in_nor_keeps_players_out() {
    capped(16, || {
        let mut sim = Sim::lobby(&[config(), config()]);
        let topic = sim.topics.messages(ChannelKey::of("lobby"));
        sim.publish_as(&profile(9), &topic, EnvelopeType::Data, 0, b"once");
        let once = sim.broker.log.last().unwrap().clone();
        sim.run(2.0);
        (0..4200).for_each(|n| sim.publish_as(&profile(100 + n), &topic, EnvelopeType::Data, 0, b"crowd"));
        sim.run(2.0);
        assert!(sim.clients[0].engine.stats().crowded_out > 0);
        sim.clients[0].messages.clear();
        sim.broker.publish(once);
        sim.publish_as(&profile(8), &topic, EnvelopeType::Data, 0, &0u32.to_le_bytes());
        sim.say(1, 1..2);
        sim.run(1.0);
        assert_eq!(sim.clients[0].messages, numbered(0..2));
    });
}

#[test]
fn the_members_of_a_channel_are_bounded() {
    capped(8, || {
        let mut sim = Sim::lobby(&[config()]);
        for fake in (0..1100).map(|n| profile(100 + n)) {
            let id = fake.peer_id();
            for topic in [sim.topics.presence(id), sim.topics.membership(ChannelKey::of("lobby"), id)] {
                sim.publish_as(&fake, &topic, EnvelopeType::Presence, 0, &[1; 9]);
            }
        }
        sim.run(5.0);
        let joined = sim.events(0).iter().filter(|event| matches!(event, Event::PeerJoined(..))).count();
        assert!((1000..=1024).contains(&joined), "{joined}");
    });
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn no_bytes_from_the_broker_and_no_signed_body_cause_a_panic(
        bytes in prop::collection::vec(prop_oneof![any::<u8>(), 0..4u8, Just(0x30), Just(0x32), Just(0x90)], 0..64),
        skew_ms in prop_oneof![Just(0), -(1i64 << 62)..1 << 62],
    ) {
        let mut sim = Sim::lobby(&[config()]);
        let (lobby, stranger) = (ChannelKey::of("lobby"), profile(9));
        let topics = [sim.topics.inbox(sim.clients[0].id), sim.topics.membership(lobby, stranger.peer_id())];
        for (step, kind) in (0..).zip([EnvelopeType::Presence, EnvelopeType::Hello, EnvelopeType::Reject]) {
            topics.iter().for_each(|topic| sim.publish_as(&stranger, topic, kind, skew_ms + step, &bytes));
        }
        sim.run(1.0);
        sim.act(0, |engine, now| engine.handle_link_bytes(now, &bytes));
        sim.run(30.0);
        prop_assert!(sim.clients[0].messages.is_empty() && !sim.clients[0].engine.is_closed());
    }
}
