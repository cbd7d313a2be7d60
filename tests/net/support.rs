//! A client that records its events, and the servers that it talks to.

use std::collections::{HashSet, VecDeque};
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::{ServerConfig, ServerConnection, StreamOwned};
use tickwire::net::{Address, LinkId, Net, NetConfig, NetError, NetErrorKind, NetEvent};
use tungstenite::handshake::derive_accept_key;

/// Only a broken test waits this long.
pub const GIVE_UP: Duration = Duration::from_secs(60);

/// A [`NetEvent`] that owns its data.
#[derive(Debug, PartialEq)]
pub enum Seen {
    Opened,
    Text(String),
    Binary(Vec<u8>),
    Activity,
    Response(u16, Vec<u8>),
    Closed(Option<u16>, String),
    Failed(NetError),
}

pub struct Client {
    pub net: Net,
    pub seen: VecDeque<(LinkId, Seen)>,
    ended: HashSet<LinkId>,
}

impl Client {
    pub fn new() -> Self {
        Self::with(|_| {})
    }

    pub fn with(change: impl FnOnce(&mut NetConfig)) -> Self {
        let mut config = NetConfig { connect_timeout: GIVE_UP, ..NetConfig::default() };
        change(&mut config);
        Self { net: Net::new(config).unwrap(), seen: VecDeque::new(), ended: HashSet::new() }
    }

    /// A client for which every name has these addresses.
    pub fn resolving(addresses: Vec<SocketAddr>) -> Self {
        Self::with(|config| config.resolver = Some(Arc::new(move |_: &str, _| Ok(addresses.clone()))))
    }

    /// One turn. It panics on an event that follows a link's last.
    pub fn turn(&mut self, timeout: Duration) {
        self.net.turn(Some(timeout), |link, event| {
            let (seen, is_last) = match event {
                NetEvent::Opened { .. } => (Seen::Opened, false),
                NetEvent::Text(text) => (Seen::Text(text.into()), false),
                NetEvent::Resolved(found) => (Seen::Text(format!("{found:?}")), true),
                NetEvent::Binary(bytes) | NetEvent::Datagram(_, bytes) => (Seen::Binary(bytes.into()), false),
                NetEvent::Activity | NetEvent::Pong => (Seen::Activity, false),
                NetEvent::Response { status, body } => (Seen::Response(status, body.into()), true),
                NetEvent::Closed { code, reason } => (Seen::Closed(code, reason.into()), true),
                NetEvent::Failed(error) => (Seen::Failed(error), true),
            };
            assert!(!self.ended.contains(&link), "{seen:?} came after the end");
            if is_last {
                self.ended.insert(link);
            }
            self.seen.push_back((link, seen));
        });
    }

    /// Takes turns with no timeout of their own, so that a lost wake-up fails the test.
    pub fn until(&mut self, is_done: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        while !is_done(self) {
            self.turn(GIVE_UP);
            assert!(start.elapsed() < GIVE_UP, "gave up waiting");
        }
    }

    /// Takes short turns until a server's thread reports.
    pub fn receive<T>(&mut self, reports: &mpsc::Receiver<T>) -> T {
        let start = Instant::now();
        loop {
            match reports.try_recv() {
                Ok(report) => return report,
                Err(error) => assert!(error == mpsc::TryRecvError::Empty && start.elapsed() < GIVE_UP, "no report"),
            }
            self.turn(Duration::from_millis(2));
        }
    }

    pub fn next_or_activity(&mut self, link: LinkId) -> Seen {
        let find = |client: &Self| client.seen.iter().position(|(id, _)| *id == link);
        self.until(|client| find(client).is_some());
        self.seen.remove(find(self).unwrap()).unwrap().1
    }

    pub fn next(&mut self, link: LinkId) -> Seen {
        std::iter::repeat_with(|| self.next_or_activity(link)).find(|seen| *seen != Seen::Activity).unwrap()
    }

    #[track_caller]
    pub fn expect_failure(&mut self, link: LinkId, kind: NetErrorKind, words: &str) -> NetError {
        match self.next(link) {
            Seen::Failed(error) if error.kind == kind && error.message.contains(words) => error,
            other => panic!("expected a {kind:?} failure that says {words:?}, but saw {other:?}"),
        }
    }

    pub fn get(&mut self, address: &Address) -> LinkId {
        self.net.request(address, http::Method::GET, &[], b"")
    }

    #[track_caller]
    pub fn open(&mut self, open: impl FnOnce(&mut Net) -> LinkId) -> LinkId {
        let link = open(&mut self.net);
        assert_eq!(self.next(link), Seen::Opened);
        link
    }

    #[track_caller]
    pub fn websocket(&mut self, address: &Address) -> LinkId {
        self.open(|net| net.open_websocket(address, None))
    }
}

pub fn address(scheme: &str, server: impl std::fmt::Display) -> Address {
    Address::parse(&format!("{scheme}://{server}")).unwrap()
}

/// A connection as a server sees it.
pub trait Peer: Read + Write {}
impl<T: Read + Write> Peer for T {}

/// Runs `handle` on a thread for each connection.
pub fn serve_on(host: &str, handle: impl Fn(TcpStream) + Send + Sync + 'static) -> SocketAddr {
    let listener = TcpListener::bind((host, 0)).unwrap();
    let server = listener.local_addr().unwrap();
    let handle = Arc::new(handle);
    thread::spawn(move || {
        for socket in listener.incoming().flatten() {
            let _ = socket.set_nodelay(true);
            let handle = handle.clone();
            thread::spawn(move || handle(socket));
        }
    });
    server
}

pub fn serve(handle: impl Fn(&mut dyn Peer) + Send + Sync + 'static) -> SocketAddr {
    serve_on("127.0.0.1", move |mut socket| handle(&mut socket))
}

/// Reads until the client has gone.
pub fn read_all(peer: &mut dyn Peer) -> Vec<u8> {
    let mut bytes = Vec::new();
    let _ = peer.read_to_end(&mut bytes);
    bytes
}

pub fn header<'a>(request: &'a str, name: &str) -> Option<&'a str> {
    let mut headers = request.lines().filter_map(|line| line.split_once(": "));
    headers.find(|(found, _)| found.eq_ignore_ascii_case(name)).map(|(_, value)| value)
}

/// One HTTP request, with its body.
pub fn read_request(peer: &mut dyn Peer) -> Option<String> {
    let mut bytes = Vec::new();
    while !bytes.ends_with(b"\r\n\r\n") {
        let mut byte = [0];
        peer.read_exact(&mut byte).ok()?;
        bytes.extend(byte);
    }
    let mut request = String::from_utf8(bytes).unwrap();
    let length = header(&request, "content-length").map_or(0, |length| length.parse().unwrap());
    peer.take(length).read_to_string(&mut request).ok()?;
    Some(request)
}

pub fn respond(peer: &mut dyn Peer, body: &str) {
    let _ = peer.write_all(format!("HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{body}", body.len()).as_bytes());
}

pub fn ok(body: &str) -> Seen {
    Seen::Response(200, body.into())
}

/// Reads an upgrade request, and returns the answer that accepts it.
pub fn upgrade_answer(peer: &mut dyn Peer) -> String {
    let request = read_request(peer).unwrap_or_default();
    let accept = derive_accept_key(header(&request, "sec-websocket-key").unwrap_or_default().as_bytes());
    let subprotocol =
        header(&request, "sec-websocket-protocol").map(|name| format!("Sec-WebSocket-Protocol: {name}\r\n"));
    format!(
        "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n\
         Sec-WebSocket-Accept: {accept}\r\n{}\r\n",
        subprotocol.unwrap_or_default()
    )
}

pub fn accept_websocket(peer: &mut dyn Peer) -> tungstenite::WebSocket<&mut dyn Peer> {
    let answer = upgrade_answer(peer);
    let _ = peer.write_all(answer.as_bytes());
    tungstenite::WebSocket::from_raw_socket(peer, tungstenite::protocol::Role::Server, None)
}

pub fn echo_websocket(peer: &mut dyn Peer) {
    let mut socket = accept_websocket(peer);
    while let Ok(message) = socket.read() {
        if message.is_text() || message.is_binary() {
            let _ = socket.send(message);
        }
    }
}

/// A WebSocket frame from a server. `first` is its first byte: the final flag and the opcode.
pub fn frame(first: u8, payload: &[u8]) -> Vec<u8> {
    let length = match payload.len() {
        short @ ..126 => vec![short as u8],
        medium @ ..65536 => [&[126][..], &(medium as u16).to_be_bytes()].concat(),
        long => [&[127][..], &(long as u64).to_be_bytes()].concat(),
    };
    [&[first][..], &length, payload].concat()
}

/// Bytes in which a slip or a repeat shows.
pub fn pattern(length: usize) -> Vec<u8> {
    let mut bytes = (0..251).collect::<Vec<u8>>().repeat(length / 251 + 1);
    bytes.truncate(length);
    bytes
}

/// A private certificate authority.
pub struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    pub fn new(name: &str) -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, name);
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    pub fn pem(&self) -> String {
        self.0.pem()
    }

    pub fn client(&self) -> Client {
        Client::with(|config| config.ca_pem = self.pem().into())
    }

    /// A TLS server for 127.0.0.1 and localhost.
    pub fn serve(&self, handle: impl Fn(&mut TlsPeer) + Send + Sync + 'static) -> SocketAddr {
        self.serve_as(CertificateParams::new(["127.0.0.1".into(), "localhost".into()]).unwrap(), handle)
    }

    pub fn serve_as(
        &self,
        params: CertificateParams,
        handle: impl Fn(&mut TlsPeer) + Send + Sync + 'static,
    ) -> SocketAddr {
        let key = KeyPair::generate().unwrap();
        let chain = vec![params.signed_by(&key, &self.0).unwrap().der().clone()];
        let key = key.serialize_der().try_into().unwrap();
        #[allow(deprecated, reason = "ring is the only provider built in")]
        let config = Arc::new(ServerConfig::builder().with_no_client_auth().with_single_cert(chain, key).unwrap());
        serve_on("127.0.0.1", move |socket| {
            handle(&mut StreamOwned::new(ServerConnection::new(config.clone()).unwrap(), socket));
        })
    }
}

pub type TlsPeer = StreamOwned<ServerConnection, TcpStream>;
