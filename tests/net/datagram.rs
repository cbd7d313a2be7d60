use std::net::{SocketAddr, UdpSocket};
use std::time::Duration;

use tickwire::net::{LinkId, NetErrorKind};

use crate::support::*;

fn bind(host: &str) -> (UdpSocket, SocketAddr) {
    let socket = UdpSocket::bind((host, 0)).unwrap();
    socket.set_read_timeout(Some(GIVE_UP)).unwrap();
    let address = socket.local_addr().unwrap();
    (socket, address)
}

/// Sends a datagram to `server` and back, and returns the client's address.
fn round_trip(client: &mut Client, link: LinkId, server: &UdpSocket, datagram: &[u8]) -> SocketAddr {
    client.net.send_binary(link, datagram);
    client.turn(Duration::ZERO);
    let mut buffer = vec![0; 1 << 16];
    let (count, sender) = server.recv_from(&mut buffer).unwrap();
    server.send_to(&buffer[..count], sender).unwrap();
    assert!(client.next(link) == Seen::Binary(datagram.into()));
    sender
}

/// A client and its link, a server that has heard from it, and the address that it heard.
fn acquainted() -> (Client, LinkId, UdpSocket, SocketAddr) {
    let (server, endpoint) = bind("127.0.0.1");
    let mut client = Client::new();
    let link = client.open(|net| net.open_datagram(&endpoint.to_string()));
    let sender = round_trip(&mut client, link, &server, b"hello");
    (client, link, server, sender)
}

#[test]
fn datagrams_arrive_whole_over_both_families() {
    let mut client = Client::new();
    for host in ["127.0.0.1", "::1"] {
        let (server, endpoint) = bind(host);
        let link = client.open(|net| net.open_datagram(&format!(" {endpoint} ")));
        let largest = if cfg!(target_os = "linux") { 65_507 } else { 9000 };
        for size in [0, 1, 1200, largest] {
            round_trip(&mut client, link, &server, &pattern(size));
        }
        client.net.send_binary(link, &pattern(65_508));
        client.expect_failure(link, NetErrorKind::TooLarge, "65507");
    }
}

#[test]
fn a_bad_endpoint_fails_in_the_next_turn() {
    let mut client = Client::new();
    for (endpoint, words) in [("localhost", "port"), (":1", "no host"), ("::1:7777", "brackets")] {
        let link = client.net.open_datagram(endpoint);
        client.turn(Duration::ZERO);
        assert_eq!(client.seen.len(), 1);
        client.expect_failure(link, NetErrorKind::Address, words);
    }
}

#[test]
fn datagrams_sent_before_opening_keep_their_bounds_and_order() {
    let (server, endpoint) = bind("127.0.0.1");
    let mut client = Client::new();
    let link = client.net.open_datagram(&endpoint.to_string());
    (1..4).for_each(|size| client.net.send_binary(link, &pattern(size)));
    assert_eq!((client.net.unsent_bytes(link), client.next(link)), (6, Seen::Opened));
    assert_eq!([(); 3].map(|()| server.recv(&mut [0; 16]).unwrap()), [1, 2, 3]);
}

#[test]
fn refusals_between_good_datagrams_lose_none() {
    let (mut client, link, server, sender) = acquainted();
    server.connect(sender).unwrap();
    for round in 0..20 {
        server.send(&[round]).unwrap();
        // Connected to itself, the server's port refuses everyone else.
        server.connect(server.local_addr().unwrap()).unwrap();
        // The first refusal meets the second send, and the second one meets a receive.
        client.net.send_binary(link, b"refused");
        client.net.send_binary(link, b"refused");
        client.turn(Duration::ZERO);
        server.connect(sender).unwrap();
        assert_eq!(client.next(link), Seen::Binary(vec![round]));
        client.net.send_binary(link, b"good");
        client.turn(Duration::ZERO);
        while server.recv(&mut [0; 16]).unwrap() != b"good".len() {}
    }
}

#[test]
fn the_next_address_is_tried_on_request_and_the_list_wraps() {
    let ((six, six_address), (four, four_address)) = (bind("::1"), bind("127.0.0.1"));
    let mut client = Client::resolving(vec![six_address, four_address]);
    let link = client.open(|net| net.open_datagram("localhost:7777"));
    for server in [&six, &four, &six] {
        round_trip(&mut client, link, server, b"hello");
        client.net.next_datagram_address(link);
    }

    let mut client = Client::resolving(vec![four_address, four_address]);
    let link = client.open(|net| net.open_datagram("localhost:7777"));
    let before = round_trip(&mut client, link, &four, b"hello");
    client.net.next_datagram_address(link);
    assert_eq!(round_trip(&mut client, link, &four, b"hello"), before);
}

#[test]
fn a_burst_is_read_over_several_turns_without_a_new_wake_up() {
    let (mut client, link, server, sender) = acquainted();
    (0..100).for_each(|number| _ = server.send_to(&[number], sender).unwrap());
    client.turn(GIVE_UP);
    assert!(client.seen.len() < 100);
    (0..100).for_each(|number| assert_eq!(client.next(link), Seen::Binary(vec![number])));
}
