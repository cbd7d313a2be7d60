//! The statistics, the log and the link simulator.

use std::time::Duration;

use tickwire::freelay::{Event, Route};
use tickwire::value::Payload;
use tickwire::{LinkConditions, LogLevel};
use tickwire_sandbox::broker::{Broker, Transport};

use crate::player::{Host, Player};

#[test]
fn a_bad_link_shows_in_the_statistics_and_loses_no_message() {
    let broker = <Broker as Host>::start(None);
    let [mut alice, mut bob] = Player::pair([broker.config(Transport::Tcp), broker.config(Transport::Tcp)]);
    let (before, time) = (alice.client.view().stats().socket, Duration::from_millis(10));
    let bad = LinkConditions { delay: time, jitter: time, stall: time, loss: 0.5, ..LinkConditions::default() };
    alice.client.simulate_link(bad).unwrap();
    for number in 0..10 {
        alice.say(number..number + 1);
        bob.expect_numbers(number..number + 1);
    }
    alice.until(|alice| alice.client.view().stats().simulator_losses > 0);
    let stats = alice.client.view().stats();
    assert!(stats.socket.messages_sent >= before.messages_sent + 10 && stats.socket.bytes_sent > before.bytes_sent);
    assert!(stats.round_trip_us > 0 && stats.socket.bytes_received > 0 && stats.http.messages_sent == 0);
    assert!(!alice.events.iter().any(|event| matches!(event, Event::Log(_))));
}

#[test]
fn the_most_verbose_log_has_no_password_room_or_message() {
    let mut broker = <Broker as Host>::start(Some(("player", "hush-password")));
    let mut players = [(); 2].map(|()| {
        let mut config = broker.config(Transport::Tcp);
        (config.settings.broker_username, config.settings.broker_password) =
            ("player".into(), "hush-password".to_owned().into());
        let mut player = Player::new(config);
        player.client.set_log_level(LogLevel::Trace);
        player.client.join("hush-room").unwrap();
        player
    });
    let has = |player: &Player, words: &str| {
        player.events.iter().any(|event| matches!(event, Event::Log(line) if line.text.contains(words)))
    };
    players.iter_mut().for_each(|player| player.until(|player| has(player, "joined channel 1")));
    let [alice, bob] = &mut players;
    alice.client.send(Route::Channel(alice.lobby), Payload::from_json("\"hush-chat\"").unwrap().root(), true).unwrap();
    bob.until(|bob| has(bob, "bytes from peer"));
    Host::kill(&mut broker);
    bob.until(|bob| has(bob, "the broker was lost") && has(bob, "no broker was reached"));
    assert!(!has(bob, "hush") && !has(alice, "hush") && bob.client.view().stats().reconnects >= 2);
}
