//! What must hold on any broker.

use tickwire::freelay::wire::{ChannelKey, Topics};
use tickwire::freelay::{CloseReason, Event, MAX_CHANNEL_BYTES, Route};
use tickwire::value::Payload;
use tickwire_sandbox::broker::Transport::{self, SecureWebSocket, Tcp, Tls, WebSocket};

use crate::player::{APP, Host, Meddler, Player, Puppet};

/// Makes a test of each scenario for one kind of broker, with these attributes.
macro_rules! all {
    ($host:ty, $(#[$attribute:meta])?) => {
        scenarios::all!($host, [$(#[$attribute])?], peers_meet_talk_and_sign_off_over_every_transport
            a_killed_broker_is_waited_for_over_every_transport ten_thousand_sends_on_a_channel_arrive_in_order
            ten_thousand_sends_on_a_connection_arrive_in_order a_peer_hours_off_plays_until_it_is_killed
            overwritten_presence_heals altered_replayed_and_oversized_publishes_reach_nobody
            bad_credentials_are_final_and_a_dead_broker_is_passed_over a_lobby_of_200_settles
            no_reliable_message_is_lost_while_the_broker_is_killed_again_and_again);
    };
    ($host:ty, $attributes:tt, $($name:ident)*) => { $(scenarios::all!($host, $attributes; $name);)* };
    ($host:ty, [$($attribute:tt)*]; $name:ident) => {
        #[test]
        $($attribute)*
        fn $name() {
            scenarios::$name::<$host>();
        }
    };
}

pub(crate) use all;

pub fn peers_meet_talk_and_sign_off_over_every_transport<H: Host>() {
    let host = H::start(None);
    for transport in Transport::ALL {
        let [mut ann, mut bob] = Player::pair([transport; 2].map(|transport| host.config(transport)));
        let mut largest = Payload::default();
        largest.push_bytes(&vec![7; MAX_CHANNEL_BYTES / 4 * 4 - 8]);
        ann.client.send(Route::Channel(ann.lobby), largest.root(), true).unwrap();
        ann.say(0..50);
        bob.expect_numbers(0..50);
        bob.expect("Message");

        let [to_bob, to_ann] = ann.dial(&mut bob);
        bob.send(to_ann, 0..50);
        ann.expect_numbers(0..50);
        ann.send(to_bob, 0..50);
        ann.client.close().unwrap();
        assert_eq!(ann.expect("Closed"), Event::Closed(CloseReason::ClosedLocally));
        assert!(matches!(bob.expect("ConnectionClosed"), Event::ConnectionClosed(.., CloseReason::ClosedByPeer(4))));
        bob.expect_numbers(0..50);
        bob.until(|bob| bob.client.view().channels()[0].peers.is_empty());
    }
}

pub fn a_killed_broker_is_waited_for_over_every_transport<H: Host>() {
    let mut host = H::start(None);
    for transports in [[Tcp, SecureWebSocket], [WebSocket, Tls]] {
        let [mut ann, mut bob] = Player::pair(transports.map(|transport| host.config(transport)));
        let [to_bob, to_ann] = ann.dial(&mut bob);
        host.kill();
        for (player, route) in [(&mut ann, to_bob), (&mut bob, to_ann)] {
            player.expect("Interrupted");
            player.send(route, 0..100);
            player.expect("ConnectionFailed");
        }
        host.restart();
        for player in [&mut ann, &mut bob] {
            player.expect("Reconnected");
            player.expect("Resumed");
            player.expect_numbers(0..100);
        }
        ann.say(0..3);
        bob.expect_numbers(0..3);
        assert_eq!(bob.events, []);
    }
}

pub fn no_reliable_message_is_lost_while_the_broker_is_killed_again_and_again<H: Host>() {
    const ROUNDS: i64 = 6;
    const EACH: i64 = 600;
    let mut host = H::start(None);
    let mut players = Player::pair([WebSocket, Tls].map(|transport| host.config(transport)));
    let [ann, bob] = &mut players;
    let routes = ann.dial(bob);
    let connection = ann.client.view().connections()[0].id;
    for round in 0..ROUNDS {
        // In every other round the transport changes too, with messages on their way.
        let goes_direct = cfg!(feature = "webrtc") && round % 2 == 1;
        players[0].client.set_rtc_enabled(connection, goes_direct).unwrap();
        if goes_direct {
            players[0].client.upgrade_to_rtc(connection).unwrap();
            players[0].expect("Upgraded");
        }
        for number in round * EACH..(round + 1) * EACH {
            players.iter_mut().zip(routes).for_each(|(player, route)| player.send(route, number..number + 1));
            if number % EACH == EACH / 2 {
                host.restart();
            } else if number % EACH == EACH - 20 {
                players[0].client.set_rtc_enabled(connection, false).unwrap();
            }
        }
        players.iter_mut().for_each(|player| _ = player.expect("Reconnected"));
    }
    for player in &mut players {
        player.expect_numbers(0..ROUNDS * EACH);
        player.until(|player| player.client.view().connections()[0].unacknowledged.messages == 0);
        assert_eq!((player.client.view().stats().dropped_reliable, &player.numbers), (0, &vec![]));
    }
}

pub fn ten_thousand_sends_on_a_channel_arrive_in_order<H: Host>() {
    let host = H::start(None);
    let [mut ann, mut bob] = Player::pair([WebSocket, Tcp].map(|transport| host.config(transport)));
    ann.say(0..10_000);
    bob.expect_numbers(0..10_000);
}

pub fn ten_thousand_sends_on_a_connection_arrive_in_order<H: Host>() {
    let host = H::start(None);
    let [mut ann, mut bob] = Player::pair([Tcp, SecureWebSocket].map(|transport| host.config(transport)));
    let [to_bob, _] = ann.dial(&mut bob);
    ann.send(to_bob, 0..10_000);
    bob.expect_numbers(0..10_000);
}

pub fn a_peer_hours_off_plays_until_it_is_killed<H: Host>() {
    let host = H::start(None);
    let mut ann = Player::new(host.config(WebSocket));
    ann.expect("Joined");
    for hours in [5, -5] {
        let puppet = Puppet::start(&host, hours * 3_600_000, ann.id);
        ann.ready();
        ann.expect_numbers(7..8);
        ann.until(|ann| ann.client.view().channels()[0].peers.len() == 1);
        puppet.kill();
        ann.expect("PeerLeft");
        ann.expect("Interrupted");
    }
}

pub fn overwritten_presence_heals<H: Host>() {
    let host = H::start(None);
    let [mut ann, mut bob] = Player::pair([Tls, WebSocket].map(|transport| host.config(transport)));
    let (mut meddler, topics) = (Meddler::start(&host), Topics::new(APP));
    for (topic, junk) in [(topics.presence(ann.id), ""), (topics.membership(ChannelKey::of("lobby"), ann.id), "junk")] {
        meddler.publish(&topic, junk.as_bytes(), true);
        while meddler.overhear(&topic).1 != junk.as_bytes() {}
        assert_eq!(meddler.overhear(&topic).1.len(), 119);
    }
    let mut late = Player::new(host.config(Tcp));
    late.until(|late| late.client.view().channels()[0].peers.len() == 2);
    ann.say(0..1);
    bob.expect_numbers(0..1);
    assert!(bob.events.iter().all(|event| matches!(event, Event::PeerJoined(..))), "{:?}", bob.events);
}

pub fn altered_replayed_and_oversized_publishes_reach_nobody<H: Host>() {
    let host = H::start(None);
    let [mut ann, mut bob] = Player::pair([Tcp, WebSocket].map(|transport| host.config(transport)));
    let [to_bob, _] = ann.dial(&mut bob);
    let mut meddler = Meddler::start(&host);
    for (round, route, part) in [(1, Route::Channel(ann.lobby), "/msg".into()), (2, to_bob, format!("{}/s/", bob.id))] {
        ann.send(route, 0..1);
        let (topic, original) = meddler.overhear(&part);
        let mut altered = original.clone();
        altered[original.len() / 2 + 8] ^= 1;
        for payload in [&original, &altered, &vec![0; 270_000]] {
            meddler.publish(&topic, payload, false);
        }
        bob.until(|bob| bob.client.view().stats().dropped_oversized == round);
        ann.send(route, 1..2);
        bob.expect_numbers(0..2);
        let stats = bob.client.view().stats();
        assert_eq!((stats.dropped_replayed, stats.dropped_invalid, &bob.events), (round, round, &vec![]));
    }
}

pub fn bad_credentials_are_final_and_a_dead_broker_is_passed_over<H: Host>() {
    let (host, mut dead) = (H::start(Some(("ann", "open sésame"))), H::start(None));
    dead.kill();
    let login = |transport, password: &str| {
        let mut config = host.config(transport);
        (config.settings.broker_username, config.settings.broker_password) = ("ann".into(), password.to_owned().into());
        config
    };
    for transport in Transport::ALL {
        let closed = Player::new(login(transport, "guess")).expect("Closed");
        let Event::Closed(CloseReason::Refused(reason)) = closed else { panic!("{closed:?}") };
        assert!(reason.contains("broker_password") && !reason.contains("guess"), "{reason}");

        let mut config = login(transport, "open sésame");
        config.broker_urls.insert(0, dead.url(transport));
        let mut ann = Player::new(config);
        ann.expect("ConnectionFailed");
        ann.expect("Opened");
    }
}

pub fn a_lobby_of_200_settles<H: Host>() {
    let host = H::start(None);
    let mut players: Vec<_> = (0..200).map(|_| Player::new(host.config(Tcp))).collect();
    for player in &mut players {
        player.until(|player| player.client.view().channels()[0].peers.len() == 199);
    }
}
