//! The broker on real loopback sockets, run by one thread.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::mpsc::{self, Receiver, Sender, TryRecvError};
use std::thread::JoinHandle;
use std::time::Instant;

use mio::net::TcpListener;
use mio::{Events, Interest, Poll, Token, Waker};

use super::connection::Connection;
use super::{ClientId, Output, Server, Settings};
use crate::stream::Stream;
use crate::tls::Identity;

const PLAIN: Token = Token(0);
const TLS: Token = Token(1);
const WAKER: Token = Token(2);

type Task = Box<dyn FnOnce(&mut Server) + Send>;

/// A way to reach a broker.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transport {
    /// `mqtt://`
    Tcp,
    /// `mqtts://`
    Tls,
    /// `ws://`
    WebSocket,
    /// `wss://`
    SecureWebSocket,
}

impl Transport {
    /// All four.
    pub const ALL: [Self; 4] = [Self::Tcp, Self::WebSocket, Self::Tls, Self::SecureWebSocket];

    /// The URL of a broker on this port of the loopback address.
    pub fn url(self, port: u16) -> String {
        match self {
            Self::Tcp => format!("mqtt://127.0.0.1:{port}"),
            Self::Tls => format!("mqtts://127.0.0.1:{port}"),
            Self::WebSocket => format!("ws://127.0.0.1:{port}/mqtt"),
            Self::SecureWebSocket => format!("wss://127.0.0.1:{port}/mqtt"),
        }
    }
}

struct Running {
    tasks: Sender<Task>,
    waker: Waker,
    thread: JoinHandle<()>,
}

/// A broker on two loopback ports, one plain and one TLS. Each takes MQTT both bare and over WebSocket.
/// Dropping it closes every socket and joins its thread.
pub struct Broker {
    settings: Settings,
    identity: Identity,
    /// They outlive a kill, so that nothing else can take the ports.
    listeners: [std::net::TcpListener; 2],
    running: Option<Running>,
}

impl Broker {
    /// Starts listening on free ports.
    pub fn start(settings: Settings) -> io::Result<Self> {
        Self::start_on([0, 0], settings)
    }

    /// Starts listening on a plain port and a TLS port, where zero is a free one.
    pub fn start_on(ports: [u16; 2], settings: Settings) -> io::Result<Self> {
        let [plain, tls] = ports.map(|port| {
            let address = SocketAddr::from((Ipv4Addr::LOCALHOST, port));
            let listener = TcpListener::bind(address).map(std::net::TcpListener::from);
            listener.map_err(|error| io::Error::new(error.kind(), format!("cannot listen on {address}: {error}")))
        });
        let mut broker = Self { settings, identity: Identity::generate()?, listeners: [plain?, tls?], running: None };
        broker.restart().map(|()| broker)
    }

    /// The broker's address.
    pub fn url(&self, transport: Transport) -> String {
        let is_tls = matches!(transport, Transport::Tls | Transport::SecureWebSocket);
        transport.url(self.listeners[usize::from(is_tls)].local_addr().map_or(0, |address| address.port()))
    }

    /// The certificate that a TLS client must trust.
    pub fn ca_pem(&self) -> &str {
        &self.identity.ca_pem
    }

    /// Acts on the broker from its own thread, and waits for the result.
    pub fn with_server<T: Send + 'static>(&self, act: impl FnOnce(&mut Server) -> T + Send + 'static) -> T {
        let (answer, answered) = mpsc::channel();
        self.post(move |server| drop(answer.send(act(server))));
        answered.recv().expect("the broker answers")
    }

    /// Stops the broker's thread until the result is dropped.
    pub fn hold(&self) -> mpsc::Sender<()> {
        let ((holding, is_holding), (release, released)) = (mpsc::channel(), mpsc::channel());
        self.post(move |_| _ = (holding.send(()), released.recv()));
        is_holding.recv().expect("the broker answers");
        release
    }

    fn post(&self, task: impl FnOnce(&mut Server) + Send + 'static) {
        let running = self.running.as_ref().expect("the broker is running");
        running.tasks.send(Box::new(task)).expect("the broker is running");
        running.waker.wake().expect("the broker can be woken");
    }

    /// Cuts every connection and forgets everything, as a crash does. New connections are cut as they come.
    pub fn kill(&mut self) -> io::Result<()> {
        self.run(false)
    }

    /// Kills the broker, and starts a new one on the same ports.
    pub fn restart(&mut self) -> io::Result<()> {
        self.run(true)
    }

    fn run(&mut self, alive: bool) -> io::Result<()> {
        self.stop();
        let poll = Poll::new()?;
        let [plain, tls] = self.listeners.each_ref().map(|listener| listener.try_clone().map(TcpListener::from_std));
        let mut listeners = [plain?, tls?];
        for (listener, token) in listeners.iter_mut().zip([PLAIN, TLS]) {
            poll.registry().register(listener, token, Interest::READABLE)?;
        }
        let (waker, (tasks, inbox)) = (Waker::new(poll.registry(), WAKER)?, mpsc::channel());
        let (server, identity) = (Server::new(self.settings.clone()), self.identity.clone());
        let event_loop =
            EventLoop { poll, listeners, identity, alive, server, connections: HashMap::new(), last_id: WAKER.0 };
        let thread = std::thread::Builder::new().name("broker".into()).spawn(move || event_loop.run(&inbox))?;
        self.running = Some(Running { tasks, waker, thread });
        Ok(())
    }

    fn stop(&mut self) {
        if let Some(Running { tasks, waker, thread }) = self.running.take() {
            drop(tasks);
            // Either fails only if the thread has panicked, which it has reported.
            let _ = (waker.wake(), thread.join());
        }
    }
}

impl Drop for Broker {
    fn drop(&mut self) {
        self.stop();
    }
}

struct EventLoop {
    poll: Poll,
    listeners: [TcpListener; 2],
    identity: Identity,
    alive: bool,
    server: Server,
    connections: HashMap<ClientId, Connection>,
    last_id: ClientId,
}

impl EventLoop {
    fn run(mut self, tasks: &Receiver<Task>) {
        let (mut events, started) = (Events::with_capacity(1024), Instant::now());
        loop {
            let timeout = self.server.next_deadline().map(|deadline| deadline.saturating_sub(started.elapsed()));
            if let Err(error) = self.poll.poll(&mut events, timeout) {
                assert_eq!(error.kind(), ErrorKind::Interrupted, "the broker cannot poll: {error}");
            }
            let (now, mut touched) = (started.elapsed(), BTreeSet::new());
            for token in events.iter().map(|event| event.token()) {
                match self.connections.get_mut(&token.0) {
                    Some(connection) => {
                        if !connection.receive(|bytes| self.server.receive(now, token.0, bytes)) {
                            self.server.close(token.0);
                        }
                        touched.insert(token.0);
                    }
                    None if token == PLAIN || token == TLS => self.accept(token, now),
                    None => {}
                }
            }
            loop {
                match tasks.try_recv() {
                    Ok(task) => task(&mut self.server),
                    Err(TryRecvError::Empty) => break,
                    Err(TryRecvError::Disconnected) => return,
                }
            }
            self.server.advance(now);
            self.write(touched);
        }
    }

    fn accept(&mut self, listener: Token, now: std::time::Duration) {
        loop {
            let mut tcp = match self.listeners[listener.0].accept() {
                Ok((tcp, _)) if self.alive => tcp,
                Err(error) if error.kind() != ErrorKind::ConnectionAborted => return,
                _ => continue,
            };
            self.last_id += 1;
            let interest = Interest::READABLE | Interest::WRITABLE;
            let registered = self.poll.registry().register(&mut tcp, Token(self.last_id), interest);
            let identity = (listener == TLS).then_some(&self.identity);
            if let Ok(stream) = registered.and_then(|()| Stream::new(tcp, identity)) {
                self.connections.insert(self.last_id, Connection::new(stream));
                self.server.open(now, self.last_id);
            }
        }
    }

    fn write(&mut self, mut touched: BTreeSet<ClientId>) {
        loop {
            while let Some(output) = self.server.poll_output() {
                let (Output::Bytes(id, _) | Output::Close(id)) = output;
                let Some(connection) = self.connections.get_mut(&id) else { continue };
                match output {
                    Output::Bytes(_, bytes) => connection.send(bytes),
                    Output::Close(_) => connection.closing = true,
                }
                touched.insert(id);
            }
            let Some(id) = touched.pop_first() else { return };
            let is_done = |it: &mut Connection| it.stream.flush().map_or(true, |flushed| flushed && it.closing);
            if self.connections.get_mut(&id).is_some_and(is_done) {
                self.connections.remove(&id).into_iter().for_each(|connection| connection.stream.close());
                self.server.close(id);
            }
        }
    }
}
