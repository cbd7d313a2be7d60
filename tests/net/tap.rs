//! The counters and the link simulator, on real sockets.

use std::net::UdpSocket;
use std::time::Duration;

use tickwire::{LinkConditions, Statistics, Traffic};

use crate::support::*;

const NO_LINK: LinkConditions = LinkConditions { outage: Duration::MAX, ..PERFECT };
const PERFECT: LinkConditions = {
    let none = Duration::ZERO;
    LinkConditions {
        delay: none,
        jitter: none,
        stall: none,
        outage: none,
        outage_every: none,
        loss: 0.0,
        reorder: 0.0,
        seed: 0,
    }
};

fn stats(client: &Client) -> Statistics {
    let mut stats = Statistics::default();
    client.net.monitor().report(&mut stats);
    stats
}

fn traffic(bytes_sent: u64, bytes_received: u64, messages_sent: u64, messages_received: u64) -> Traffic {
    Traffic { bytes_sent, bytes_received, messages_sent, messages_received }
}

#[test]
fn a_bad_link_keeps_a_websocket_whole_and_counts_each_byte_once() {
    let (mut client, time) = (Client::new(), Duration::from_millis(3));
    let bad = LinkConditions { delay: time, jitter: time, stall: time, loss: 0.2, reorder: 0.5, ..PERFECT };
    let link = client.websocket(&address("ws", serve(echo_websocket)));
    for number in 100..400 {
        if number % 50 == 0 {
            client.net.monitor().simulate(if number % 100 == 0 { bad } else { PERFECT }).unwrap();
        }
        client.net.send_text(link, &number.to_string());
        client.turn(Duration::ZERO);
    }
    (100..400).for_each(|number| assert_eq!(client.next(link), Seen::Text(number.to_string())));
    assert_eq!((stats(&client).socket, stats(&client).simulator_losses > 0), (traffic(900, 900, 300, 300), true));
}

#[test]
fn a_request_waits_out_an_outage_unless_it_is_aborted() {
    let server = serve(|peer| {
        while let Some(request) = read_request(peer) {
            respond(peer, &request[..9]);
        }
    });
    let (mut client, target) = (Client::new(), address("http", format!("{server}/kept")));
    client.net.monitor().simulate(NO_LINK).unwrap();
    let (aborted, kept) = (client.get(&target), client.get(&target));
    client.net.abort(aborted);
    client.turn(Duration::from_millis(20));
    assert_eq!((client.seen.len(), stats(&client).simulator_held), (0, 1));
    client.net.monitor().simulate(PERFECT).unwrap();
    assert_eq!(client.next(kept), ok("GET /kept"));
    assert_eq!((client.seen.len(), stats(&client).http), (0, traffic(0, 9, 2, 1)));
}

#[test]
fn a_close_follows_what_was_sent_before_it() {
    let (report, reports) = std::sync::mpsc::channel();
    let server = serve(move |peer| report.send(read_all(peer)).unwrap());
    let mut client = Client::new();
    client.net.monitor().simulate(LinkConditions { delay: Duration::from_millis(5), ..PERFECT }).unwrap();
    let link = client.open(|net| net.open_stream(&address("mqtt", server)));
    client.net.send_binary(link, b"goodbye");
    client.net.close(link);
    assert!(!client.net.is_drained());
    assert_eq!((client.receive(&reports), client.seen.len()), (b"goodbye".to_vec(), 0));
}

#[test]
fn datagrams_are_lost_while_it_is_on_and_cost_no_allocation_once_it_is_off() {
    let (server, mut client, mut buffer) = (UdpSocket::bind("127.0.0.1:0").unwrap(), Client::new(), [0; 8]);
    server.set_read_timeout(Some(GIVE_UP)).unwrap();
    client.net.monitor().simulate(NO_LINK).unwrap();
    let link = client.open(|net| net.open_datagram(&server.local_addr().unwrap().to_string()));
    client.net.send_binary(link, b"lost");
    client.net.monitor().simulate(PERFECT).unwrap();
    let mut echo = || {
        client.net.send_binary(link, b"kept");
        client.net.turn(Some(Duration::ZERO), |_, _| {});
        let (len, sender) = server.recv_from(&mut buffer).unwrap();
        assert_eq!(&buffer[..len], b"kept");
        server.send_to(b"ok", sender).unwrap();
        let mut heard = false;
        while !heard {
            client.net.turn(Some(GIVE_UP), |_, _| heard = true);
        }
    };
    echo();
    assert_eq!(allocation_counter::measure(|| (0..9).for_each(|_| echo())).count_total, 0);
    assert_eq!((stats(&client).udp, stats(&client).simulator_losses), (traffic(44, 20, 11, 10), 1));
}
