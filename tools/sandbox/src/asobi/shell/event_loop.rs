//! Carries bytes between the sockets and the server.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, ErrorKind};
use std::net::SocketAddr;
use std::sync::atomic::Ordering;
use std::time::Duration;

use mio::net::{TcpListener, UdpSocket};
use mio::{Events, Interest, Poll, Token, Waker};

use super::Shared;
use super::connection::Connection;
use crate::asobi::{Output, Server, SocketId};
use crate::stream::Stream;
use crate::tls::Identity;

const WAKER: Token = Token(0);
const LISTENER: Token = Token(1);
const GATEWAY: Token = Token(2);

pub(super) struct EventLoop {
    poll: Poll,
    listener: TcpListener,
    gateway: UdpSocket,
    identity: Option<Identity>,
    connections: HashMap<Token, Connection>,
    by_socket: HashMap<SocketId, Token>,
    last_token: Token,
    /// Connections that may have something to write.
    touched: BTreeSet<Token>,
}

impl EventLoop {
    pub fn bind(address: SocketAddr, identity: Option<Identity>) -> io::Result<(Self, Waker)> {
        let poll = Poll::new()?;
        let mut listener = TcpListener::bind(address)?;
        let mut gateway = UdpSocket::bind(SocketAddr::new(address.ip(), 0))?;
        poll.registry().register(&mut listener, LISTENER, Interest::READABLE)?;
        poll.registry().register(&mut gateway, GATEWAY, Interest::READABLE)?;
        let waker = Waker::new(poll.registry(), WAKER)?;
        let event_loop = Self {
            poll,
            listener,
            gateway,
            identity,
            connections: HashMap::new(),
            by_socket: HashMap::new(),
            last_token: GATEWAY,
            touched: BTreeSet::new(),
        };
        Ok((event_loop, waker))
    }

    pub fn addresses(&self) -> io::Result<(SocketAddr, SocketAddr)> {
        Ok((self.listener.local_addr()?, self.gateway.local_addr()?))
    }

    pub fn run(mut self, shared: &Shared) {
        let mut events = Events::with_capacity(1024);
        while !shared.stopping.load(Ordering::SeqCst) {
            let deadline = shared.with_server(|server, now| {
                for event in &events {
                    match event.token() {
                        WAKER => {}
                        LISTENER => self.accept(),
                        GATEWAY => self.receive_datagrams(server, now),
                        token => self.receive(token, server, now),
                    }
                }
                self.deliver(server, now);
                server.next_deadline()
            });
            let timeout = deadline.map(|deadline| deadline.saturating_sub(shared.started.elapsed()));
            if let Err(error) = self.poll.poll(&mut events, timeout) {
                assert_eq!(error.kind(), ErrorKind::Interrupted, "the sandbox cannot poll: {error}");
            }
        }
    }

    fn accept(&mut self) {
        loop {
            let mut tcp = match self.listener.accept() {
                Ok((tcp, _)) => tcp,
                Err(error) if error.kind() == ErrorKind::WouldBlock => return,
                Err(error) if error.kind() == ErrorKind::ConnectionAborted => continue,
                Err(error) => return eprintln!("sandbox: cannot accept a connection: {error}"),
            };
            self.last_token.0 += 1;
            let registered =
                self.poll.registry().register(&mut tcp, self.last_token, Interest::READABLE | Interest::WRITABLE);
            if let Ok(stream) = registered.and_then(|()| Stream::new(tcp, self.identity.as_ref())) {
                self.connections.insert(self.last_token, Connection::new(stream));
            }
        }
    }

    fn receive_datagrams(&mut self, server: &mut Server, now: Duration) {
        let mut buffer = [0; 2048];
        loop {
            match self.gateway.recv_from(&mut buffer) {
                Ok((length, from)) => server.udp(now, from, &buffer[..length]),
                // Windows reports here that an earlier datagram found its port closed.
                Err(error) if error.kind() == ErrorKind::ConnectionReset => {}
                Err(_) => return,
            }
        }
    }

    fn receive(&mut self, token: Token, server: &mut Server, now: Duration) {
        if let Some(connection) = self.connections.get_mut(&token) {
            connection.receive(server, now);
            self.by_socket.extend(connection.socket.map(|id| (id, token)));
            self.touched.insert(token);
        }
    }

    fn deliver(&mut self, server: &mut Server, now: Duration) {
        loop {
            while let Some(output) = server.poll_output() {
                self.route(output);
            }
            let Some(token) = self.touched.pop_first() else { return };
            if self.connections.get_mut(&token).is_some_and(Connection::flush_and_is_done)
                && let Some(connection) = self.connections.remove(&token)
            {
                if let Some(id) = connection.socket {
                    self.by_socket.remove(&id);
                    server.ws_closed(now, id);
                }
                connection.close();
            }
        }
    }

    fn route(&mut self, output: Output) {
        use Output::{Binary, Close, Datagram, Pong, Text};
        match &output {
            // A datagram that the system will not take is lost, as on any network.
            Datagram(to, bytes) => drop(self.gateway.send_to(bytes, *to)),
            Text(id, _) | Binary(id, _) | Pong(id) | Close(id, _) => {
                if let Some(&token) = self.by_socket.get(id)
                    && let Some(connection) = self.connections.get_mut(&token)
                {
                    connection.send(output);
                    self.touched.insert(token);
                }
            }
        }
    }
}
