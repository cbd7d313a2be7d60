//! Lookups, connecting, and the loop itself.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use socket2::{Domain, Socket, Type};
use tickwire::net::{NetErrorKind, Resolve};

use crate::support::*;

const SHORT: Duration = Duration::from_millis(100);

/// A port that refuses connections for as long as the socket lives.
fn refusing_port() -> (Socket, SocketAddr) {
    let socket = Socket::new(Domain::IPV4, Type::STREAM, None).unwrap();
    socket.bind(&SocketAddr::from(([127, 0, 0, 1], 0)).into()).unwrap();
    let port = socket.local_addr().unwrap().as_socket().unwrap();
    (socket, port)
}

/// A resolver that blocks until the sender is dropped.
fn stalled_resolver() -> (mpsc::Sender<()>, Arc<dyn Resolve>) {
    let (release, gate) = mpsc::channel();
    let gate = Mutex::new(gate);
    let resolve = move |_: &str, _| {
        let _ = gate.lock().unwrap().recv();
        Ok(Vec::new())
    };
    (release, Arc::new(resolve))
}

#[test]
fn a_stalled_lookup_blocks_nothing_and_times_out() {
    let (_release, resolver) = stalled_resolver();
    let mut client = Client::with(|config| (config.resolver, config.connect_timeout) = (Some(resolver), SHORT));
    let server = address("https", "stalled.test");
    let links = [
        client.get(&server),
        client.net.open_websocket(&server, None),
        client.net.open_stream(&server),
        client.net.open_datagram("stalled.test:1"),
    ];
    for link in links {
        let error = client.expect_failure(link, NetErrorKind::Timeout, "(connect_timeout) waiting for the name lookup");
        assert!(!error.may_have_been_sent);
    }
    // The lookups are still blocked, and dropping the loop must not wait for them.
    drop(client);
}

#[test]
fn a_failed_lookup_names_the_host_and_the_cause() {
    let resolve = |_: &str, _| Err(std::io::Error::other("no such name"));
    let mut client = Client::with(|config| config.resolver = Some(Arc::new(resolve)));
    let link = client.get(&address("http", "nowhere.test"));
    assert!(client.expect_failure(link, NetErrorKind::Lookup, "no such name").message.contains("nowhere.test"));

    let mut client = Client::resolving(Vec::new());
    let link = client.net.open_datagram("nowhere.test:1");
    client.expect_failure(link, NetErrorKind::Lookup, "no address");
}

#[test]
fn a_refusal_lists_each_address() {
    let ((_first, first), (_second, second)) = (refusing_port(), refusing_port());
    let mut client = Client::resolving(vec![first, second]);
    let link = client.get(&address("http", "game.test"));
    let error = client.expect_failure(link, NetErrorKind::Connect, &first.to_string());
    assert!(error.message.contains(&second.to_string()) && !error.may_have_been_sent);
}

#[test]
fn an_ip_address_is_resolved_too_and_each_result_is_tried() {
    let refusing: Vec<_> = (0..20).map(|_| refusing_port()).collect();
    let addresses = refusing.iter().map(|(_, port)| *port).chain([serve(echo_websocket)]);
    Client::resolving(addresses.collect()).websocket(&address("ws", refusing[0].1));
}

#[test]
#[cfg(target_os = "linux")]
fn a_black_hole_does_not_use_up_the_timeout() {
    // Linux ignores connections to a listener whose queue is full.
    let (listener, black_hole) = refusing_port();
    listener.listen(0).unwrap();
    let _queue: Vec<_> = std::iter::from_fn(|| std::net::TcpStream::connect_timeout(&black_hole, SHORT).ok()).collect();

    let mut client = Client::resolving(vec![black_hole, serve(echo_websocket)]);
    client.websocket(&address("ws", "game.test"));

    let mut client = Client::with(|config| config.connect_timeout = SHORT);
    let link = client.net.open_stream(&address("mqtt", black_hole));
    client.expect_failure(link, NetErrorKind::Timeout, "connect_timeout");
}

#[test]
fn a_silent_server_times_out() {
    let server = serve(|peer| drop(read_all(peer)));
    let mut client = Client::with(|config| config.connect_timeout = SHORT);
    for scheme in ["ws", "wss"] {
        let link = client.net.open_websocket(&address(scheme, server), None);
        client.expect_failure(link, NetErrorKind::Timeout, "connect_timeout");
    }
}

#[test]
fn ipv6_and_names_work() {
    let echo_host = |mut socket| {
        let request = read_request(&mut socket).unwrap();
        respond(&mut socket, header(&request, "host").unwrap());
    };
    let mut client = Client::with(|config| config.connect_timeout = Duration::MAX);
    let by_name = format!("localhost:{}", serve_on("127.0.0.1", echo_host).port());
    for host in [serve_on("::1", echo_host).to_string(), by_name] {
        let link = client.get(&address("http", &host));
        assert_eq!(client.next(link), ok(&host));
    }
}

#[test]
fn a_waker_ends_the_wait_from_another_thread() {
    let mut client = Client::new();
    let waker = client.net.waker();
    let start = Instant::now();
    let waiting = std::thread::spawn(move || client.turn(GIVE_UP));
    waker.wake();
    waiting.join().unwrap();
    assert!(start.elapsed() < GIVE_UP);
    waker.wake();
}

#[test]
fn an_ended_link_is_silent_and_ignores_calls() {
    let server = address("ws", serve(echo_websocket));
    let mut client = Client::new();
    let links = [
        client.net.open_datagram("no port"),
        client.get(&server),
        client.websocket(&server),
        client.net.open_websocket(&server, None),
        client.net.open_datagram("no port"),
    ];
    client.seen.clear();
    for link in links {
        client.net.send_text(link, "hello");
        client.net.abort(link);
        client.net.send_text(link, "hello");
        client.net.send_ping(link);
        client.net.next_datagram_address(link);
        client.net.close(link);
        assert_eq!(client.net.unsent_bytes(link), 0);
    }
    assert!(client.net.is_drained());
    assert!(!links.contains(&client.websocket(&server)));
    assert_eq!(client.seen, []);
}

#[test]
fn a_flood_does_not_starve_another_link() {
    let flood = serve(|peer| while peer.write_all(&[0; 1 << 16]).is_ok() {});
    let mut client = Client::new();
    let quiet = client.websocket(&address("ws", serve(echo_websocket)));
    client.open(|net| net.open_stream(&address("mqtt", flood)));
    client.net.send_text(quiet, "still here");
    let (mut flooded, mut echoed) = (0, false);
    while !echoed || flooded < 8 << 20 {
        client.seen.retain(|(link, _)| *link == quiet);
        client.turn(GIVE_UP);
        let mut this_turn = 0;
        for (_, seen) in &client.seen {
            match seen {
                Seen::Binary(bytes) => this_turn += bytes.len(),
                other => echoed |= *other == Seen::Text("still here".into()),
            }
        }
        assert!(this_turn <= 128 << 10);
        flooded += this_turn;
    }
}
