//! What a server on a real socket may make a client hold.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Duration;

use tickwire::net::{Address, LinkId, Net, NetConfig, NetEvent};

use crate::capped::capped;

/// Works a link to a server that runs `serve`, and gives the message of its failure.
fn failure(
    is_websocket: bool,
    serve: impl FnOnce(&mut TcpStream) + Send + 'static,
    mut act: impl FnMut(&mut Net, LinkId),
) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = Address::parse(&format!("http://{}", listener.local_addr().unwrap())).unwrap();
    // The thread gives its socket back, which keeps it open.
    let _server = std::thread::spawn(move || {
        let (mut peer, _) = listener.accept().unwrap();
        match is_websocket {
            true => drop(tungstenite::accept(&peer).unwrap()),
            false => drop(BufReader::new(&peer).lines().find(|line| line.as_ref().unwrap().is_empty())),
        }
        serve(&mut peer);
        peer
    });
    let mut net = Net::new(NetConfig { connect_timeout: Duration::from_secs(600), ..NetConfig::default() }).unwrap();
    let link = if is_websocket {
        net.open_websocket(&address, None)
    } else {
        net.request(&address, http::Method::GET, &[], &[])
    };
    let (mut failure, mut is_open) = (None, false);
    loop {
        net.turn(Some(Duration::from_millis(1)), |_, event| match event {
            NetEvent::Failed(error) => failure = Some(error.message),
            NetEvent::Opened { .. } => is_open = true,
            event => assert!(matches!(event, NetEvent::Activity), "{event:?}"),
        });
        match failure {
            Some(message) => return message,
            None if is_open => act(&mut net, link),
            None => {}
        }
    }
}

/// Sends `first`, then `again` until the client hangs up.
fn endless(is_websocket: bool, first: &'static [u8], again: Vec<u8>) -> String {
    let serve = move |peer: &mut TcpStream| {
        _ = peer.write_all(first);
        while !again.is_empty() && peer.write_all(&again).is_ok() {}
    };
    failure(is_websocket, serve, |_, _| {})
}

#[test]
fn a_message_that_claims_too_much() {
    capped(1, || {
        assert!(endless(true, b"\x82\x7f\0\0\0\0\x01\0\0\x01", Vec::new()).contains("max_message_bytes"));
        let head = b"HTTP/1.1 200 OK\r\nContent-Length: 16777217\r\n\r\n";
        assert!(endless(false, head, Vec::new()).contains("max_message_bytes"));
    });
}

#[test]
fn a_message_that_never_ends() {
    capped(40, || {
        let fragment = [&b"\x00\x7e\xff\xff"[..], &[0; 0xffff]].concat();
        assert!(endless(true, b"\x02\x00", fragment).contains("max_message_bytes"));
        assert!(endless(false, b"HTTP/1.0 200 OK\r\n\r\n", vec![0; 0xffff]).contains("max_message_bytes"));
        assert!(endless(false, b"HTTP/1.1 200 OK\r\nA: ", vec![b'a'; 0xffff]).contains("headers"));
    });
}

#[test]
fn a_server_that_does_not_read() {
    capped(110, || {
        let message = vec![0; 1 << 20];
        assert!(failure(true, |_| {}, |net, link| net.send_binary(link, &message)).contains("stopped reading"));
    });
}
