//! The client's promises to the game.

use std::net::TcpListener;
use std::time::Duration;

use tickwire::freelay::{ChannelId, ClientState, CloseReason, Event, MAX_CHANNELS, PeerId, Route};
use tickwire::value::{Payload, Value};
use tickwire::{ErrorKind, FreelayClient, FreelayConfig, SessionState};
use tickwire_sandbox::broker::{Broker, Transport::*};

use crate::player::{APP, GIVE_UP, Host, Player, int};

fn broker() -> Broker {
    Host::start(None)
}

#[test]
fn addresses_that_cannot_work_are_refused_by_cause() {
    let cases = [
        (vec![], "no default broker"),
        (vec!["localhost:1883"], "starts with mqtt://"),
        (vec!["mqtt://localhost", "https://localhost"], "entry 2"),
        (vec!["mqtt://ann:secret@localhost"], "set broker_username"),
    ];
    for (urls, cause) in cases {
        let error = FreelayClient::new(FreelayConfig::new(APP, urls)).err().unwrap();
        assert!(error.message.contains(cause) && !error.message.contains("secret"), "{error}");
    }
}

#[test]
fn a_certificate_that_is_not_trusted_is_named_and_never_bypassed() {
    let broker = broker();
    for transport in [Tls, SecureWebSocket] {
        let mut player = Player::new(FreelayConfig::new(APP, [broker.url(transport)]));
        for _ in 0..2 {
            assert!(
                matches!(player.expect("ConnectionFailed"), Event::ConnectionFailed(why) if why.contains("ca_pem"))
            );
        }
        assert_eq!(player.client.view().state(), ClientState::Connecting);
    }
}

#[test]
fn bad_calls_are_refused_at_once() {
    let Player { mut client, id, lobby, .. } = Player::new(broker().config(Tcp));
    let dialling = Route::Connection(client.connect_peer(PeerId([1; 16])).unwrap());
    let mut large = Payload::default();
    large.push_bytes(&[0; 65_536]);
    let cases = [
        (client.send(Route::Channel(lobby), large.root(), true), ErrorKind::Limit, "65426"),
        (client.send(dialling, int(1).root(), true), ErrorKind::InvalidState, "not ready"),
        (client.send(Route::Channel(ChannelId(99)), int(1).root(), true), ErrorKind::NotFound, "channel 99"),
        (client.send_bytes(Route::Channel(lobby), b"plain", true), ErrorKind::InvalidArgument, "raw_payloads"),
        (client.connect_peer(id).map(drop), ErrorKind::InvalidArgument, "own peer id"),
        ((0..MAX_CHANNELS).try_for_each(|n| client.join(&n.to_string()).map(drop)), ErrorKind::Limit, "64 channels"),
    ];
    for (result, kind, cause) in cases {
        assert!(result.as_ref().is_err_and(|error| error.kind == kind && error.message.contains(cause)), "{result:?}");
    }
    assert_eq!(format!(" {}\n", id.to_string().to_uppercase()).parse(), Ok(id));
    assert!("lobby".parse::<PeerId>().unwrap_err().message.contains("26 characters"));
}

#[test]
fn a_send_is_refused_once_too_much_waits_and_everything_taken_arrives() {
    let broker = broker();
    let [mut ann, mut bob] = Player::pair([Tcp; 2].map(|transport| broker.config(transport)));
    let ([to_bob, _], mut large) = (ann.dial(&mut bob), Payload::default());
    large.push_bytes(&[0; 60_000]);
    let hold = broker.hold();
    let sends = std::iter::repeat_with(|| ann.client.send(to_bob, large.root(), true));
    let (taken, refused) = sends.enumerate().find(|(_, sent)| sent.is_err()).unwrap();
    assert_eq!(refused.unwrap_err().kind, ErrorKind::RateLimited);
    drop(hold);
    assert!((270..=310).contains(&taken), "{taken}");
    bob.until(|bob| bob.events.len() == taken);
    assert!(bob.events.iter().all(|event| matches!(event, Event::Message(..))));
}

#[test]
fn a_game_that_stops_polling_stays_connected_and_is_told_what_it_missed() {
    let broker = broker();
    let away = FreelayConfig { max_queued_bytes: 10_000, ..broker.config(Tcp) };
    let [mut ann, mut bob] = Player::pair([broker.config(Tcp), away]);
    ann.say(0..400);
    ann.client.poll().unwrap();
    // Bob answers without polling, and only after he has read all that came before.
    ann.until(|ann| ann.client.view().backlog().messages == 0);
    ann.client.connect_peer(bob.id).unwrap();
    ann.ready();
    assert!(bob.client.view().connections().is_empty());
    let Event::MessagesDropped(dropped) = bob.expect("MessagesDropped") else { unreachable!() };
    assert!(dropped > 300);
    bob.expect_numbers(0..400 - dropped as i64);
    assert_eq!(bob.client.view().connections().len(), 1);
}

#[test]
fn a_game_that_stops_polling_misses_nothing_from_a_tickwire_peer() {
    let broker = broker();
    let away = FreelayConfig { max_queued_bytes: 10_000, ..broker.config(Tcp) };
    let [mut ann, mut bob] = Player::pair([broker.config(Tcp), away]);
    let [to_bob, _] = ann.dial(&mut bob);
    let unacknowledged = |ann: &Player| ann.client.view().connections()[0].unacknowledged.messages;
    ann.send(to_bob, 0..400);
    ann.until(|ann| unacknowledged(ann) < 400);
    let refused = (400..).find(|&number| ann.client.send(to_bob, int(number).root(), true).is_err()).unwrap();
    assert!((16_384..=16_784).contains(&refused), "{refused}");
    // One stalled peer holds nothing else up.
    ann.client.send(Route::Channel(ann.lobby), Payload::from_json("true").unwrap().root(), false).unwrap();
    bob.expect_numbers(0..refused);
}

#[test]
fn a_message_that_waits_for_a_poll_is_muted_and_counted_too() {
    let broker = broker();
    let [mut ann, mut bob] = Player::pair([Tcp; 2].map(|transport| broker.config(transport)));
    ann.say(0..1);
    assert!(bob.client.wait(GIVE_UP).unwrap());
    bob.client.set_muted(ann.id, true).unwrap();
    bob.until(|bob| bob.client.view().stats().dropped_muted == 1);
    assert!(bob.numbers.is_empty());
}

#[test]
fn requests_are_answered_by_hand_and_the_view_follows() {
    let broker = broker();
    let mut config = broker.config(WebSocket);
    config.settings.auto_accept_peers = false;
    let [mut ann, mut bob] = Player::pair([config.clone(), config]);
    assert_eq!(bob.client.view().channel(bob.lobby).unwrap().peers, [ann.client.view().me()]);
    assert_eq!(bob.client.join("lobby"), Ok(bob.lobby));
    for accept in [false, true] {
        let dialled = ann.client.connect_peer(bob.id).unwrap();
        assert_eq!(ann.client.connect_peer(bob.id), Ok(dialled));
        let Event::ConnectionRequested(request, _) = bob.expect("ConnectionRequested") else { unreachable!() };
        assert_eq!(bob.client.view().connection_with(ann.id).unwrap().state, SessionState::Requested);
        if accept {
            bob.client.accept(request).unwrap();
        } else {
            bob.client.reject(request).unwrap();
            let closed = Event::ConnectionClosed(dialled, bob.id, CloseReason::RejectedByPeer(1));
            assert_eq!(ann.expect("ConnectionClosed"), closed);
            assert_eq!(bob.client.accept(request).unwrap_err().kind, ErrorKind::NotFound);
        }
    }
    let (to_bob, _) = (ann.ready(), bob.ready());
    let heard = |bob: &Player| bob.client.view().connections()[0].last_received;
    let before = heard(&bob);
    ann.send(to_bob, 0..1);
    bob.expect_numbers(0..1);
    assert!(Duration::ZERO < before && before < heard(&bob) && heard(&bob) <= bob.client.view().now());

    bob.client.set_muted(ann.id, true).unwrap();
    bob.say(0..1);
    ann.expect_numbers(0..1);
    ann.say(0..5);
    bob.until(|bob| bob.client.view().stats().dropped_muted == 5);
    bob.client.set_peer_meta(ann.id, int(3).root());
    assert_eq!((bob.numbers.len(), bob.client.view().peer_meta(ann.id)), (0, Some(&int(3))));
    bob.client.set_peer_meta(ann.id, Value::ABSENT);
    assert_eq!(bob.client.view().peer_meta(ann.id), None);
}

#[test]
fn raw_payloads_pass_untouched_and_a_peer_that_expects_variants_is_told() {
    let broker = broker();
    let raw = || FreelayConfig { raw_payloads: true, ..broker.config(Tcp) };
    let ([mut ann, mut bob], mut cat) = (Player::pair([raw(), raw()]), Player::new(broker.config(Tcp)));
    cat.expect("Joined");
    ann.client.send_bytes(Route::Channel(ann.lobby), b"\xff\0raw", true).unwrap();
    for (player, name, bytes) in [(&mut bob, "Message", Some(&b"\xff\0raw"[..])), (&mut cat, "Undecodable", None)] {
        player.expect(name);
        let (_, payload) = player.client.events().iter().find(|(_, payload)| !payload.raw().is_empty()).unwrap();
        assert_eq!((payload.raw(), payload.root().as_bytes()), (&b"\xff\0raw"[..], bytes));
    }
}

#[test]
fn dropping_a_client_sends_its_last_words_and_signs_off() {
    let broker = broker();
    for transport in [Tcp, SecureWebSocket] {
        let [mut ann, mut bob] = Player::pair([broker.config(transport), broker.config(Tcp)]);
        let [to_bob, _] = ann.dial(&mut bob);
        ann.send(to_bob, 0..100);
        drop(ann);
        assert!(matches!(bob.expect("ConnectionClosed"), Event::ConnectionClosed(.., CloseReason::ClosedByPeer(4))));
        bob.expect_numbers(0..100);
    }
}

#[test]
fn calls_return_while_a_server_stalls() {
    let stalled = TcpListener::bind("127.0.0.1:0").unwrap();
    for transport in [Tcp, Tls, WebSocket] {
        let mut player = Player::new(FreelayConfig::new(APP, [transport.url(stalled.local_addr().unwrap().port())]));
        let _held = stalled.accept().unwrap();
        player.say(0..3);
        assert_eq!(player.client.poll().unwrap().len(), 0);
        player.client.close().unwrap();
        assert_eq!(player.expect("ReliableDropped"), Event::ReliableDropped(3));
        player.expect("Closed");
    }
}

#[test]
fn without_a_thread_a_steady_frame_allocates_nothing() {
    let broker = broker();
    let mut bob = Player::new(broker.config(Tcp));
    let mut ann = Player::new(FreelayConfig { no_thread: true, ..broker.config(Tcp) });
    ann.expect("PeerJoined");
    let [to_bob, to_ann] = ann.dial(&mut bob);
    let state = Payload::from_json(r#"{"name":"ann","pos":[1.5,2.5]}"#).unwrap();
    let mut frame = |count: usize| {
        for _ in 0..count {
            for (player, private) in [(&mut ann, to_bob), (&mut bob, to_ann)] {
                player.client.send(private, state.root(), false).unwrap();
                player.client.send(Route::Channel(player.lobby), state.root(), true).unwrap();
            }
        }
        for player in [&mut ann, &mut bob] {
            let mut received = 0;
            while received < 2 * count {
                assert!(player.client.wait(GIVE_UP).unwrap());
                received += player.client.poll().unwrap().len();
            }
        }
    };
    (0..20).for_each(|_| frame(8));
    // A buffer may still grow when the timing gives it a larger batch than before, but not in every run of frames.
    let allocations = (0..10).map(|_| allocation_counter::measure(|| (0..20).for_each(|_| frame(1))).count_total);
    assert_eq!(allocations.min(), Some(0));
}
