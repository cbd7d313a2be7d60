use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpStream, UdpSocket};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::{Value, json};
use tickwire_sandbox::asobi::wire::opcode::{HELLO, HELLO_CONFIRM, POSE};
use tickwire_sandbox::asobi::{Faults, Mode};
use tickwire_sandbox::{Config, Sandbox};
use tungstenite::{Message, WebSocket};

use crate::gateway::uplink;

const GIVE_UP: Option<Duration> = Some(Duration::from_secs(60));

fn tcp(address: SocketAddr) -> TcpStream {
    let stream = TcpStream::connect(address).unwrap();
    stream.set_read_timeout(GIVE_UP).unwrap();
    stream
}

fn tls(sandbox: &Sandbox) -> impl Read + Write + use<> {
    let mut roots = RootCertStore::empty();
    roots.add(CertificateDer::from_pem_slice(sandbox.ca_pem().unwrap().as_bytes()).unwrap()).unwrap();
    #[allow(deprecated, reason = "ring is the only provider here")]
    let config = ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
    let session = ClientConnection::new(Arc::new(config), sandbox.address().ip().into()).unwrap();
    StreamOwned::new(session, tcp(sandbox.address()))
}

fn post(mut stream: impl Read + Write, path: &str, body: Value) -> Value {
    let body = body.to_string();
    write!(stream, "POST {path} HTTP/1.1\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len())
        .unwrap();
    let mut response = String::new();
    stream.read_to_string(&mut response).unwrap();
    serde_json::from_str(response.split_once("\r\n\r\n").unwrap().1).unwrap()
}

fn ask(socket: &mut WebSocket<impl Read + Write>, kind: &str, payload: Value) -> Value {
    socket.send(Message::text(json!({"type": kind, "payload": payload, "cid": "c"}).to_string())).unwrap();
    loop {
        if let Message::Text(text) = socket.read().unwrap()
            && let Ok(mut reply) = serde_json::from_str::<Value>(&text)
            && reply["cid"] == "c"
        {
            return reply["payload"].take();
        }
    }
}

fn session<S: Read + Write>(connect: impl Fn() -> S, name: &str) -> WebSocket<S> {
    let account = post(connect(), "/api/v1/auth/register", json!({"username": name, "password": "secret12345"}));
    let Ok((mut socket, _)) = tungstenite::client("ws://localhost/ws", connect()) else { panic!("no upgrade") };
    let reply = ask(&mut socket, "session.connect", json!({"token": account["access_token"], "wire": "binary"}));
    assert_eq!(reply["player_id"], account["player_id"]);
    socket
}

#[test]
fn a_large_world_and_its_poses_arrive_over_tls_and_udp() {
    let config = Config { tls: true, faults: Faults::MENDED, ..Config::default() };
    let sandbox = Sandbox::start(config.with_mode("big", Mode { moving: false, ..Mode::crowd(10_000) })).unwrap();
    let mut socket = session(|| tls(&sandbox), "ann");
    ask(&mut socket, "world.create", json!({"mode": "big"}));
    assert!(socket.read().unwrap().len() > 300_000);

    let mint = ask(&mut socket, "rpc.call", json!({"protocol": 1, "method": "asobi.datagram.open"}))["result"].take();
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    udp.set_read_timeout(GIVE_UP).unwrap();
    udp.connect(mint["endpoint"].as_str().unwrap()).unwrap();
    let mut datagram = [0; 1100];
    udp.send(&uplink(&mint, HELLO, 1, &[0; 24])).unwrap();
    udp.recv(&mut datagram).unwrap();
    udp.send(&uplink(&mint, HELLO_CONFIRM, 2, &datagram[16..24])).unwrap();
    udp.recv(&mut datagram).unwrap();
    assert_eq!(datagram[2], POSE);

    sandbox.with_server(|server, now| server.drop_sockets(now));
    assert!(std::iter::from_fn(|| socket.read().ok()).all(|message| !message.is_close()));
}

#[test]
fn hundreds_of_sockets_each_get_their_own_pong() {
    let sandbox = Sandbox::start(Config::default()).unwrap();
    // Both ends count against the open-file limit, which is 1,024 by default.
    let names = (0..400).map(|index| format!("player{index}"));
    let mut sockets: Vec<_> = names.map(|name| (session(|| tcp(sandbox.address()), &name), name)).collect();
    for (socket, name) in &mut sockets {
        socket.send(Message::Ping(name.clone().into())).unwrap();
    }
    for (socket, name) in &mut sockets {
        assert_eq!(socket.read().unwrap(), Message::Pong(name.clone().into()));
    }
    assert_eq!(sandbox.with_server(|server, _| server.players().len()), 400);
}

#[test]
fn the_program_prints_its_url_and_exits_with_its_input() {
    let mut command = Command::new(env!("CARGO_BIN_EXE_tickwire-sandbox"));
    command.args(["--exit-with-stdin", "--udp-loss", "0.1", "--set", r#"{"refuse_connections":true}"#]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let url = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let address = url.strip_prefix("http://").unwrap().parse().unwrap();
    assert!(tungstenite::client("ws://localhost/ws", tcp(address)).is_err());
    assert_eq!(post(tcp(address), "/sandbox/set", json!({"refuse_connections": false}))["success"], true);
    session(|| tcp(address), "ann");
    drop(child.stdin.take());
    assert!(child.wait().unwrap().success());
}
