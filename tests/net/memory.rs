//! What the loop's own thread allocates.

use std::net::UdpSocket;
use std::time::{Duration, Instant};

use allocation_counter::measure;
use tickwire::net::{LinkId, Net, NetEvent};

use crate::support::*;

/// Sends a batch of messages of mixed sizes, and waits for their echoes.
fn exchange(net: &mut Net, link: LinkId, round: usize, largest: usize) {
    static PAYLOAD: [u8; 50_000] = [7; 50_000];
    net.send_text(link, "input");
    net.send_binary(link, &PAYLOAD[..round * 997 % largest]);
    net.send_binary(link, &PAYLOAD[..largest]);
    let (mut echoes, start) = (0, Instant::now());
    while echoes < 3 {
        net.turn(Some(GIVE_UP), |_, event| {
            echoes += usize::from(matches!(event, NetEvent::Text(_) | NetEvent::Binary(_)))
        });
        assert!(start.elapsed() < GIVE_UP);
    }
}

/// Buffers grow until they fit the largest burst, and when that comes is up to the scheduler.
/// So this looks for one long run of rounds that allocates nothing.
fn settles(net: &mut Net, link: LinkId, largest: usize) -> bool {
    (0..10).any(|_| measure(|| (0..100).for_each(|round| exchange(net, link, round, largest))).count_total == 0)
}

#[test]
fn a_steady_websocket_allocates_nothing() {
    let mut client = Client::new();
    let link = client.websocket(&address("ws", serve(echo_websocket)));
    assert!(settles(&mut client.net, link, 500));
    assert!(settles(&mut client.net, link, 50_000));
}

#[test]
fn steady_datagrams_allocate_nothing() {
    let server = UdpSocket::bind("127.0.0.1:0").unwrap();
    let mut client = Client::new();
    let link = client.open(|net| net.open_datagram(&server.local_addr().unwrap().to_string()));
    std::thread::spawn(move || {
        let mut buffer = [0; 2000];
        while let Ok((count, sender)) = server.recv_from(&mut buffer) {
            server.send_to(&buffer[..count], sender).unwrap();
        }
    });
    assert!(settles(&mut client.net, link, 1200));
}

#[test]
fn an_idle_client_is_small_even_after_a_large_message() {
    const SMALL: i64 = 200_000;
    let authority = Authority::new("test");
    let server = address("wss", authority.serve(|peer| echo_websocket(peer)));
    let mut opened = None;
    let mut held = measure(|| {
        let mut client = authority.client();
        opened = Some((client.websocket(&server), client));
    })
    .bytes_current;
    assert!(held < SMALL, "{held}");

    let (link, mut client) = opened.unwrap();
    let echo = |client: &mut Client, size| {
        client.net.send_binary(link, &pattern(size));
        assert!(client.next(link) == Seen::Binary(pattern(size)));
        client.seen = Default::default();
    };
    held += measure(|| echo(&mut client, 2 << 20)).bytes_current;
    let start = Instant::now();
    while held >= SMALL {
        held += measure(|| client.turn(Duration::from_secs(1))).bytes_current;
        assert!(start.elapsed() < GIVE_UP, "{held}");
    }
    echo(&mut client, 10);
}

#[test]
fn a_length_field_alone_allocates_little() {
    let websocket = serve(|peer| {
        let header = [&[0x82, 127][..], &(16u64 << 20).to_be_bytes()].concat();
        accept_websocket(peer).get_mut().write_all(&header).unwrap();
    });
    let http = serve(|peer| {
        read_request(peer);
        peer.write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 16777216\r\n\r\nx").unwrap();
    });
    let mut client = Client::new();
    let used = measure(|| {
        let link = client.websocket(&address("ws", websocket));
        assert!(matches!(client.next(link), Seen::Closed(..)));
        let link = client.get(&address("http", http));
        assert!(matches!(client.next(link), Seen::Failed(_)));
    });
    assert!(used.bytes_max < 200_000, "{used:?}");
}
