//! A player against the two WebRTC stacks that Godot games run on.

use std::process::{Command, Stdio};
use std::time::Instant;

use serde_json::json;
use tickwire::FreelayConfig;
use tickwire::freelay::{ConnectionId, Event, MAX_DIRECT_BYTES, PeerKind};
use tickwire_sandbox::broker::{Broker, Transport};

use crate::addon;
use crate::namespaces::{isolated, shell};
use crate::player::{APP, GIVE_UP, Host, Player};

fn echoes(stack: &str, role: &str) {
    // Neither stack offers loopback, and Chromium wants a default route. This interface leads nowhere.
    shell(
        "ip link add near type veth peer name far; ip address add 192.0.2.1/24 dev near
         ip link set near up; ip link set far up; ip route add default via 192.0.2.2",
    );
    let broker: Broker = Host::start(None);
    let mut config = FreelayConfig::new(APP, [broker.url(Transport::Tcp)]);
    (config.raw_payloads, config.settings.auto_accept_peers) = (true, true);
    let mut player = Player::new(config);
    player.expect("Joined");

    let mut node = Command::new("node");
    node.args([concat!(env!("CARGO_MANIFEST_DIR"), "/tests/freelay_webrtc/host.js"), stack, role]);
    let mut node = node.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let reports = addon::dial(&broker, player.client.view().me(), &mut node);
    let route = player.ready();
    assert_eq!(reports.recv_timeout(GIVE_UP).unwrap(), json!("started"));
    if role == "answer" {
        player.client.upgrade_to_rtc(ConnectionId(route.id())).unwrap();
    }
    assert_eq!(player.expect("Upgraded"), Event::Upgraded(ConnectionId(route.id()), false));
    assert_eq!(player.client.view().connections()[0].peer_kind, PeerKind::Godot);
    let mut channels = [0; 2].map(|_| reports.recv_timeout(GIVE_UP).unwrap());
    channels.sort_by_key(|channel| channel["label"].to_string());
    assert_eq!(channels.each_ref().map(|channel| &channel["label"]), ["fl-r", "fl-u"]);
    // node-datachannel cannot say how a channel that it did not open is set up.
    if stack == "chromium" {
        assert_eq!(
            channels.map(|it| [it["ordered"].clone(), it["maxRetransmits"].clone()]),
            [[json!(true), json!(null)], [json!(false), json!(0)]]
        );
    }

    // An echo comes back on its channel, with its first byte changed to that channel's last letter.
    for (reliable, letter) in [(true, b'r'), (false, b'u')] {
        for length in [1, MAX_DIRECT_BYTES] {
            let mut message: Vec<_> = (0..length).map(|index| index as u8).collect();
            player.client.send_bytes(route, &message, reliable).unwrap();
            message[0] = letter;
            let start = Instant::now();
            while !player.client.poll().unwrap().iter().any(|(_, payload)| payload.raw() == message) {
                assert!(player.client.wait(GIVE_UP.saturating_sub(start.elapsed())).unwrap(), "no echo of {length}");
            }
        }
    }
    // The checks that keep the path alive are answered for longer than it takes to give one up.
    let (since, heard) =
        (player.client.view().now(), |player: &Player| player.client.view().connections()[0].last_received);
    player.until(|player| (heard(player).saturating_sub(since)).as_secs() >= 3);
    assert_eq!(player.events, []);

    player.client.set_rtc_enabled(ConnectionId(route.id()), false).unwrap();
    assert_eq!(reports.recv_timeout(GIVE_UP).unwrap(), json!("closed"));
    node.kill().and_then(|()| node.wait()).unwrap();
}

#[test]
#[ignore = "needs namespaces and node-datachannel"]
fn node_datachannel_offers() {
    isolated(|| echoes("node-datachannel", "offer"));
}

#[test]
#[ignore = "needs namespaces and node-datachannel"]
fn node_datachannel_answers() {
    isolated(|| echoes("node-datachannel", "answer"));
}

#[test]
#[ignore = "needs namespaces and Chromium"]
fn chromium_offers() {
    isolated(|| echoes("chromium", "offer"));
}

#[test]
#[ignore = "needs namespaces and Chromium"]
fn chromium_answers() {
    isolated(|| echoes("chromium", "answer"));
}
