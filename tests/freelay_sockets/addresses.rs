//! Brokers' addresses as people paste them, and what may be found there.

use std::io;
use std::net::TcpListener;
use std::sync::{Arc, Mutex, mpsc};

use tickwire::freelay::{ClientState, Event};
use tickwire::{FreelayClient, FreelayConfig};
use tickwire_sandbox::broker::{Broker, Transport};
use tungstenite::handshake::server::Response;

use crate::player::{APP, Host, Player};

#[test]
fn pasted_addresses_work() {
    let broker = <Broker as Host>::start(None);
    for transport in Transport::ALL {
        let url = broker.url(transport);
        let (scheme, rest) = url.split_once("://").unwrap();
        for pasted in [format!("  {url}/\r\n"), format!("\"{}://{rest}\"", scheme.to_uppercase())] {
            Player::new(FreelayConfig { broker_urls: vec![pasted], ..broker.config(transport) }).expect("Opened");
        }
    }
}

#[test]
fn names_with_mqtts_wildcards_are_only_names() {
    let broker = <Broker as Host>::start(None);
    let mut config = broker.config(Transport::Tcp);
    config.settings.app_id = "$SYS/#\0".into();
    let mut players = Player::pair([config.clone(), config]);
    for player in &mut players {
        player.lobby = player.client.join("+/#\0é").unwrap();
    }
    players.iter_mut().for_each(|player| _ = player.expect("PeerJoined"));
    players[0].say(0..1);
    players[1].expect_numbers(0..1);
}

#[test]
fn no_call_waits_for_a_stalled_resolver() {
    for no_thread in [false, true] {
        let (release, released) = mpsc::channel::<()>();
        let (released, mut config) = (Mutex::new(released), FreelayConfig::new(APP, ["mqtt://localhost"]));
        // It answers only once every call below has returned.
        config.net.resolver =
            Some(Arc::new(move |_: &str, _| Err(io::Error::other(format!("{:?}", released.lock().unwrap().recv())))));
        let mut client = FreelayClient::new(FreelayConfig { no_thread, ..config }).unwrap();
        client.open().unwrap();
        while client.view().state() != ClientState::Connecting {
            assert_eq!(client.poll().unwrap().len(), 0);
        }
        drop((client, release));
    }
}

#[test]
fn a_websocket_that_sends_text_is_no_broker() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut player = Player::new(FreelayConfig::new(APP, [format!("ws://{}", listener.local_addr().unwrap())]));
    let agree = |_: &_, mut response: Response| {
        response.headers_mut().insert("sec-websocket-protocol", "mqtt".parse().unwrap());
        Ok(response)
    };
    let mut socket = tungstenite::accept_hdr(listener.accept().unwrap().0, agree).unwrap();
    socket.send("hello".into()).unwrap();
    assert!(matches!(player.expect("ConnectionFailed"), Event::ConnectionFailed(why) if why.contains("sent text")));
    while socket.read().is_ok() {}
}
