//! Two players, each behind a router of their own, with Mosquitto and coturn on the network between.

use std::net::UdpSocket;
use std::time::{Duration, Instant};

use tickwire::FreelayConfig;
use tickwire::freelay::{ConnectionId, Event, IceServer};

use crate::namespaces::{isolated, shell, within};
use crate::player::{APP, GIVE_UP, Player};

const SERVER: &str = "198.51.100.1";
const PASSWORD: &str = "open-sesame";

/// A router's rule for what leaves the home.
const OPEN: &str = "masquerade";
const SYMMETRIC: &str = "masquerade fully-random";
const NO_UDP: &str = "meta l4proto udp drop; masquerade";

fn start_servers() {
    shell(&format!(
        "ip address add {SERVER}/32 dev lo
         echo 1 >/proc/sys/net/ipv4/ip_forward
         printf 'user root\nallow_anonymous true\nlistener 1883 {SERVER}\n' >/run/mosquitto.conf
         mosquitto -c /run/mosquitto.conf >/dev/null 2>&1 &
         turnserver -n --listening-ip {SERVER} --relay-ip {SERVER} --no-tcp --no-tls --no-dtls --no-cli --relay-threads 1 \
             --lt-cred-mech --realm test --user player:{PASSWORD} --db /run/turn.db --pidfile /run/turn.pid \
             --log-file stdout >/dev/null 2>&1 &"
    ));
    let (socket, start) = (UdpSocket::bind((SERVER, 0)).unwrap(), Instant::now());
    let binding_request = [&[0, 1, 0, 0, 0x21, 0x12, 0xa4, 0x42][..], &[7; 12]].concat();
    socket.set_read_timeout(Some(Duration::from_millis(100))).unwrap();
    while socket.send_to(&binding_request, (SERVER, 3478)).and_then(|_| socket.recv(&mut [0; 512])).is_err() {
        assert!(start.elapsed() < GIVE_UP, "coturn did not start");
    }
}

fn build_home(n: usize, rule: &str) {
    shell(&format!(
        "ip netns add router{n}; ip netns add home{n}
         ip link add line{n} type veth peer name wan netns router{n}
         ip -n router{n} link add lan type veth peer name eth0 netns home{n}
         up() {{ ip $1 address add $3 dev $2; ip $1 link set $2 up; }}
         up '' line{n} 203.0.113.{n}1/30
         up '-n router{n}' wan 203.0.113.{n}2/30
         up '-n router{n}' lan 10.0.{n}.1/24
         up '-n home{n}' eth0 10.0.{n}.2/24
         ip -n router{n} route add default via 203.0.113.{n}1
         ip -n home{n} route add default via 10.0.{n}.1
         ip netns exec router{n} sh -c 'echo 1 >/proc/sys/net/ipv4/ip_forward'
         ip netns exec router{n} nft 'table ip router {{
             chain leaving {{ type nat hook postrouting priority srcnat; oifname wan jump policed; }}
             chain policed {{ {rule}; }}
             chain unasked {{ type filter hook input priority filter; iifname wan drop; }}
         }}'"
    ));
}

/// Gives how each player's upgrade ended, once messages have gone both ways after it.
fn upgrade(rules: [&str; 2], password: &str) -> [Event; 2] {
    start_servers();
    let mut config = FreelayConfig::new(APP, [format!("mqtt://{SERVER}")]);
    let (username, credential) = ("player".into(), password.to_owned().into());
    let turn = IceServer { url: format!("turn:{SERVER}"), username, credential };
    config.settings.ice_servers = [IceServer::new(&format!("stun:{SERVER}")), turn].into();
    config.settings.auto_accept_peers = true;
    let mut players = [2, 4].map(|n| {
        build_home(n, rules[n / 4]);
        within(&format!("home{n}"), || Player::new(config.clone()))
    });
    players.iter_mut().for_each(|player| _ = player.expect("PeerJoined"));
    let [ann, bob] = &mut players;
    let routes = ann.dial(bob);
    ann.client.upgrade_to_rtc(ConnectionId(routes[0].id())).unwrap();
    let outcomes = players.each_mut().map(|player| {
        let is_outcome = |event: &Event| matches!(event, Event::Upgraded(..) | Event::UpgradeFailed(..));
        player.until(|player| player.events.iter().any(is_outcome));
        player.events.drain(..).find(is_outcome).unwrap()
    });
    players.iter_mut().zip(routes).for_each(|(player, route)| player.send(route, 0..2000));
    for player in &mut players {
        player.expect_numbers(0..2000);
        assert_eq!(player.events, [], "the transport stays as it is");
    }
    outcomes
}

fn assert_failed(outcome: &Event, cause: &str) {
    assert!(matches!(outcome, Event::UpgradeFailed(_, why) if why.contains(cause)), "{outcome:?}");
}

#[test]
#[ignore = "needs namespaces and coturn"]
fn open_nats_go_peer_to_peer() {
    isolated(|| {
        let outcomes = upgrade([OPEN, OPEN], PASSWORD);
        assert!(matches!(outcomes, [Event::Upgraded(_, false), Event::Upgraded(_, false)]), "{outcomes:?}");
    });
}

#[test]
#[ignore = "needs namespaces and coturn"]
fn symmetric_nats_go_through_turn() {
    isolated(|| {
        let outcomes = upgrade([SYMMETRIC, SYMMETRIC], PASSWORD);
        assert!(matches!(outcomes, [Event::Upgraded(_, true), Event::Upgraded(_, true)]), "{outcomes:?}");
    });
}

#[test]
#[ignore = "needs namespaces and coturn"]
fn a_wrong_turn_password_is_named() {
    isolated(|| upgrade([SYMMETRIC, SYMMETRIC], "guess").iter().for_each(|it| assert_failed(it, "check username")));
}

#[test]
#[ignore = "needs namespaces and coturn"]
fn blocked_udp_stays_on_the_relay() {
    isolated(|| {
        let [blocked, other] = upgrade([NO_UDP, OPEN], PASSWORD);
        assert_failed(&blocked, "did not answer, so UDP may be blocked");
        assert_failed(&other, "the peer's UDP may be blocked");
    });
}
