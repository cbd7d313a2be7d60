//! A loopback server that a target works by hand, between turns of the client.

use std::io::{ErrorKind, Read};
use std::net::{TcpListener, TcpStream};
use std::time::{Duration, Instant};

/// Far longer than anything takes, even on a loaded machine.
pub const PATIENCE: Duration = Duration::from_secs(100);
pub const TURN: Duration = Duration::from_millis(1);

pub struct Stub(TcpListener);

/// Calls `attempt` until it gives something.
pub fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        match attempt() {
            Some(found) => return found,
            None => assert!(start.elapsed() < PATIENCE, "it never happened"),
        }
    }
}

impl Stub {
    pub fn new() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        Self(listener)
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.0.local_addr().unwrap())
    }

    /// Turns the client until it has connected and sent a request's head, which this gives with the connection.
    pub fn accept(&self, mut turn: impl FnMut()) -> (TcpStream, String) {
        let (mut peer, _) = eventually(|| self.0.accept().inspect_err(|_| turn()).ok());
        peer.set_nonblocking(true).unwrap();
        peer.set_nodelay(true).unwrap();
        // A reset frees the ports at once. Thousands of runs a second would otherwise use them up.
        socket2::SockRef::from(&peer).set_linger(Some(Duration::ZERO)).unwrap();
        let mut request = String::new();
        eventually(|| {
            assert_eq!(peer.read_to_string(&mut request).unwrap_err().kind(), ErrorKind::WouldBlock);
            request.find("\r\n\r\n").ok_or_else(&mut turn).ok()
        });
        peer.set_nonblocking(false).unwrap();
        (peer, request)
    }
}
