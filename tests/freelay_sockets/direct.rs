//! The upgrade to WebRTC, on loopback.

use std::net::UdpSocket;
use std::time::Duration;

use tickwire::freelay::{CloseReason, ConnectionId, Event, IceServer, PeerKind, Route, Transport};
use tickwire::value::Payload;
use tickwire::{FreelayConfig, LinkConditions};
use tickwire_sandbox::broker::{Broker, Transport::Tcp};

use crate::player::{Host, Player};

/// Two players, of whom the first has asked for the upgrade, and each one's route.
fn asked(configs: [FreelayConfig; 2]) -> ([Player; 2], [Route; 2]) {
    let [mut ann, mut bob] = Player::pair(configs);
    let routes = ann.dial(&mut bob);
    ann.client.upgrade_to_rtc(ConnectionId(routes[0].id())).unwrap();
    ([ann, bob], routes)
}

fn direct(broker: &Broker) -> ([Player; 2], [Route; 2]) {
    let (mut players, routes) = asked([Tcp; 2].map(|transport| broker.config(transport)));
    players.iter_mut().for_each(|player| _ = player.expect("Upgraded"));
    (players, routes)
}

#[test]
fn a_direct_session_carries_a_long_message_and_closes_without_its_broker() {
    let mut broker: Broker = Host::start(None);
    let ([mut ann, mut bob], [to_bob, _]) = direct(&broker);
    let connection = &bob.client.view().connections()[0];
    assert_eq!((connection.transport, connection.peer_kind), (Transport::Rtc, PeerKind::Tickwire));
    Host::kill(&mut broker);
    ann.expect("Disconnected");

    let mut long = Payload::default();
    long.push_bytes(&(0..1_000_000u32).map(|index| (index % 251) as u8).collect::<Vec<_>>());
    ann.client.send(to_bob, long.root(), true).unwrap();
    bob.expect("Message");
    assert!(bob.client.events().iter().any(|(_, payload)| payload.root().as_bytes() == long.root().as_bytes()));
    assert!(bob.client.view().stats().webrtc.bytes_received > 1_000_000);

    ann.send(to_bob, 0..100);
    ann.client.close_connection(ConnectionId(to_bob.id())).unwrap();
    assert!(matches!(bob.expect("ConnectionClosed"), Event::ConnectionClosed(.., CloseReason::ClosedByPeer(0))));
    bob.expect_numbers(0..100);
}

#[test]
fn the_link_simulator_can_kill_the_path_and_the_session_comes_back_to_it() {
    let broker: Broker = Host::start(None);
    let ([mut ann, mut bob], [to_bob, _]) = direct(&broker);
    ann.client.simulate_link(LinkConditions { outage: Duration::from_secs(60), ..LinkConditions::default() }).unwrap();
    ann.send(to_bob, 0..100);
    bob.expect("FellBack");
    ann.client.simulate_link(LinkConditions::default()).unwrap();
    bob.expect("Upgraded");
    bob.expect_numbers(0..100);
}

#[test]
fn dropping_a_direct_client_sends_its_last_words() {
    let broker: Broker = Host::start(None);
    let ([mut ann, mut bob], [to_bob, _]) = direct(&broker);
    ann.send(to_bob, 0..100);
    drop(ann);
    assert!(matches!(bob.expect("ConnectionClosed"), Event::ConnectionClosed(.., CloseReason::ClosedByPeer(4))));
    bob.expect_numbers(0..100);
}

#[test]
fn a_named_server_is_asked_and_one_that_is_silent_delays_nothing() {
    let (broker, stun): (Broker, _) = (Host::start(None), UdpSocket::bind("127.0.0.1:0").unwrap());
    let mut config = FreelayConfig { no_thread: true, ..broker.config(Tcp) };
    config.settings.ice_servers = [IceServer::new(&format!("stun:{}", stun.local_addr().unwrap()))].into();
    let (mut bob, mut ann) = (Player::new(broker.config(Tcp)), Player::new(config));
    bob.expect("Joined");
    let connection = ann.client.connect_peer(bob.id).unwrap();
    ann.client.upgrade_to_rtc(connection).unwrap();
    assert_eq!(ann.expect("Upgraded"), Event::Upgraded(connection, false));
    ann.until(|_| stun.set_nonblocking(true).and_then(|()| stun.peek(&mut [0; 64])).is_ok());
    let mut request = [0; 64];
    stun.recv(&mut request).unwrap();
    assert_eq!(request[..8], [0, 1, 0, 0, 0x21, 0x12, 0xa4, 0x42], "a binding request");
}

#[test]
fn a_local_address_that_is_not_this_machines_is_named() {
    let broker: Broker = Host::start(None);
    let mut config = broker.config(Tcp);
    config.settings.rtc_local_address = Some([192, 0, 2, 1].into());
    let ([mut ann, mut bob], [to_bob, _]) = asked([config, broker.config(Tcp)]);
    assert!(matches!(ann.expect("UpgradeFailed"), Event::UpgradeFailed(_, why) if why.contains("rtc_local_address")));
    ann.send(to_bob, 0..3);
    bob.expect_numbers(0..3);
}
