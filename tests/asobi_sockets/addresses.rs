//! Addresses as people paste them, and certificates.

use std::io::{BufRead, BufReader, Write};
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;

use tickwire::asobi::PlaneState;
use tickwire::{AsobiClient, AsobiConfig, ErrorKind};
use tickwire_sandbox::Sandbox;
use tickwire_sandbox::asobi::Config;

use crate::player::{Player, config_for, guest};
use crate::support::with_plane;

#[test]
fn pasted_addresses_work() {
    let sandbox = Sandbox::start(Config::default()).unwrap();
    let port = sandbox.address().port();
    for url in [
        "  http://127.0.0.1:PORT/\n",
        "HTTP://LOCALHOST:PORT",
        "ws://127.0.0.1:PORT/ws",
        "\u{feff}\"WS://LOCALHOST:PORT/WS\"\r\n",
        "http://127.0.0.1:PORT/api/v1/",
    ] {
        assert!(!Player::connected(AsobiConfig::new(url.replace("PORT", &port.to_string()))).id().is_empty());
    }
}

#[test]
fn other_addresses_are_refused_with_the_cause() {
    for (url, cause) in [
        ("", "no scheme"),
        ("localhost:8084", "scheme"),
        ("mqtt://localhost", "https://"),
        ("http://localhost:80a", "port"),
        ("http://localhost/?key=1", "query"),
    ] {
        let error = AsobiClient::new(AsobiConfig::new(url)).err().unwrap();
        assert!(error.kind == ErrorKind::InvalidArgument && error.message.contains(cause), "{url}: {error}");
    }
}

#[test]
fn a_path_is_a_prefix_and_a_redirect_is_not_followed() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let mut player = Player::new(AsobiConfig::new(format!("http://{address}/games/one/")));
    let request = player.start("auth.guest", guest());
    let (mut stream, mut line) = (listener.accept().unwrap().0, String::new());
    BufReader::new(&stream).read_line(&mut line).unwrap();
    assert_eq!(line, "POST /games/one/api/v1/auth/guest HTTP/1.1\r\n");
    write!(stream, "HTTP/1.1 307 Moved\r\nlocation: http://{address}/elsewhere\r\ncontent-length: 0\r\n\r\n").unwrap();
    assert_eq!(player.wait(request, crate::player::PATIENCE).unwrap().failure.unwrap().status, 307);
    listener.set_nonblocking(true).unwrap();
    assert!(listener.accept().is_err());
}

#[test]
fn tls_and_the_plane_work_over_ipv6_and_a_certificate_must_be_trusted() {
    let sandbox = Sandbox::start(Config { tls: true, ipv6: true, ..Config::default() }).unwrap();
    let mut player = Player::playing(config_for(&sandbox, with_plane()), "arena");
    player.until(|player| player.batch().stats.pose_datagrams > 0);

    let failure = Player::new(AsobiConfig::new(sandbox.url())).request("auth.guest", guest()).failure.unwrap();
    assert!(failure.kind == ErrorKind::Certificate && failure.message.contains("ca_pem"), "{failure}");
    assert_eq!(sandbox.with_server(|server, _| server.counters().sign_ins), 1);
}

#[test]
fn each_address_of_the_datagram_endpoint_is_tried() {
    let sandbox = Sandbox::start(Config::default()).unwrap();
    let mut config = config_for(&sandbox, with_plane());
    // Nothing listens on the first.
    let both =
        |_: &str, port| Ok(vec![SocketAddr::from(([127, 0, 0, 2], port)), SocketAddr::from(([127, 0, 0, 1], port))]);
    config.net.resolver = Some(Arc::new(both));
    let mut player = Player::playing(config, "arena");
    player.until(|player| matches!(player.status().plane, PlaneState::Active | PlaneState::Off));
    assert_eq!(player.status().plane, PlaneState::Active);
}
