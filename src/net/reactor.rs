//! The event loop that owns every link.

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::address::Endpoint;
use super::datagram::DatagramLink;
use super::exchange::{Exchange, request_head};
use super::link::{Fate, Link, LinkId, Outbox, Outgoing, Shared};
use super::lookup::Resolver;
use super::pool::Pool;
use super::port::{Port, Query};
use super::talk::Protocol;
use super::tap::{Medium, Order, Tap};
use super::tcp::TcpLink;
use super::upgrade::Upgrade;
use super::websocket::WebSocket;
use super::{Address, LinkConditions, NetConfig, NetError, NetErrorKind, NetEvent, NetMonitor, tls};

/// More than the largest datagram.
const SCRATCH_BYTES: usize = 64 << 10;
const EVENTS_PER_TURN: usize = 64;
/// No link has this id, so its token is the waker's.
const NO_LINK: LinkId = LinkId(0);

/// Ends the wait of the current or the next [`Net::turn`], from any thread.
#[derive(Clone, Debug)]
pub struct Waker(Arc<mio::Waker>);

impl Waker {
    /// Wakes the loop. This is harmless once the [`Net`] is gone.
    pub fn wake(&self) {
        // This fails only when the loop is gone.
        let _ = self.0.wake();
    }
}

/// A set of links.
///
/// Each link ends in exactly one `Response`, `Closed` or `Failed`, unless the caller ends it
/// first. A call that fails is reported by the next turn, and a call on an ended link does
/// nothing. Messages may be sent before a link has opened.
pub struct Net {
    links: BTreeMap<LinkId, Box<dyn Link>>,
    pool: Pool,
    /// Links that failed before they began.
    stillborn: Vec<(LinkId, NetError)>,
    last_id: LinkId,
    events: mio::Events,
    scratch: Box<[u8]>,
    waker: Waker,
    shared: Shared,
    tap: Tap,
}

impl Net {
    /// Fails if `ca_pem` is not valid, or the process is out of descriptors.
    pub fn new(config: NetConfig) -> Result<Self, NetError> {
        let tls = tls::client_config(&config.ca_pem)?;
        let poll = mio::Poll::new().map_err(NetError::io)?;
        let waker = mio::Waker::new(poll.registry(), NO_LINK.token(0)).map_err(NetError::io)?;
        let waker = Arc::new(waker);
        Ok(Self {
            links: BTreeMap::new(),
            pool: Pool::default(),
            stillborn: Vec::new(),
            last_id: NO_LINK,
            events: mio::Events::with_capacity(EVENTS_PER_TURN),
            scratch: vec![0; SCRATCH_BYTES].into(),
            shared: Shared {
                poll,
                resolver: Resolver::new(config.resolver, Arc::downgrade(&waker)),
                tls,
                connect_timeout: config.connect_timeout,
                max_message_bytes: config.max_message_bytes,
            },
            waker: Waker(waker),
            tap: Tap::new(),
        })
    }

    /// A handle that wakes this loop.
    pub fn waker(&self) -> Waker {
        self.waker.clone()
    }

    /// A handle on the counters and the link simulator.
    pub fn monitor(&self) -> NetMonitor {
        self.tap.monitor(self.waker())
    }

    /// Turns the link simulator off, so that goodbyes are not held up.
    pub fn stop_simulating(&mut self) {
        self.tap.refresh();
        self.tap.simulate(LinkConditions::default());
    }

    /// Makes an HTTP request. `Host`, `User-Agent` and `Content-Length` are added.
    /// Six run at once for an origin, and the others wait in order.
    pub fn request(
        &mut self,
        address: &Address,
        method: http::Method,
        headers: &[(&str, &str)],
        body: &[u8],
    ) -> LinkId {
        let id = self.new_id(Medium::Http);
        let mut outbox = Outbox::new();
        let limit = self.shared.max_message_bytes;
        match request_head(address, method, headers).and_then(|head| Exchange::start(head, body, limit, &mut outbox)) {
            Ok(exchange) => {
                let link = TcpLink::new(id, address, Protocol::Http(Box::new(exchange)), outbox);
                self.tap.count_sent(id, body.len());
                self.submit(id, body.len(), Order::Request(address.clone(), Box::new(link)));
            }
            Err(error) => self.stillborn.push((id, error)),
        }
        id
    }

    /// Opens a WebSocket, over TLS if the address asks for it.
    pub fn open_websocket(&mut self, address: &Address, subprotocol: Option<&str>) -> LinkId {
        let id = self.new_id(Medium::Socket);
        let mut outbox = Outbox::new();
        match Upgrade::start(address, subprotocol, &mut outbox) {
            Ok(upgrade) => {
                let socket = Box::new(WebSocket::new(upgrade, self.shared.max_message_bytes));
                self.dial(id, address, Protocol::WebSocket(socket), outbox);
            }
            Err(error) => self.stillborn.push((id, error)),
        }
        id
    }

    /// Opens a stream of bytes, over TLS if the address asks for it.
    pub fn open_stream(&mut self, address: &Address) -> LinkId {
        let id = self.new_id(Medium::Socket);
        self.dial(id, address, Protocol::Stream, Outbox::new());
        id
    }

    /// Opens a UDP socket connected to `host:port` or `[v6]:port`.
    pub fn open_datagram(&mut self, endpoint: &str) -> LinkId {
        let id = self.new_id(Medium::Udp);
        match Endpoint::parse(endpoint.trim(), None) {
            Ok(endpoint) => {
                let link = DatagramLink::start(&self.shared, id, endpoint);
                self.links.insert(id, Box::new(link));
            }
            Err(cause) => {
                let message = format!("the datagram endpoint is not host:port: {cause}");
                self.stillborn.push((id, NetError::new(NetErrorKind::Address, message)));
            }
        }
        id
    }

    /// Opens a UDP socket on a free port of a local address, for datagrams to and from anyone. It is ready at once.
    pub fn open_port(&mut self, address: IpAddr) -> io::Result<(LinkId, SocketAddr)> {
        let id = self.new_id(Medium::Webrtc);
        let (port, bound) = Port::bind(&self.shared, id, address).inspect_err(|_| self.tap.remove(id))?;
        self.links.insert(id, Box::new(port));
        Ok((id, bound))
    }

    /// Sends a datagram from a port.
    pub fn send_to(&mut self, port: LinkId, to: SocketAddr, bytes: &[u8]) {
        self.send(port, Outgoing::Datagram(to, bytes));
    }

    /// Looks a host up, which ends in `Resolved` or `Failed`. The caller aborts a lookup that is late.
    pub fn resolve(&mut self, host: &str, port: u16) -> LinkId {
        let id = self.new_id(Medium::Webrtc);
        self.links.insert(id, Box::new(Query(self.shared.resolver.start(&Endpoint { host: host.into(), port }))));
        id
    }

    /// Queues a WebSocket text message. On a stream or datagram link it is sent as bytes.
    pub fn send_text(&mut self, link: LinkId, text: &str) {
        self.send(link, Outgoing::Text(text));
    }

    /// Queues a WebSocket binary message, bytes of a stream, or one datagram.
    pub fn send_binary(&mut self, link: LinkId, bytes: &[u8]) {
        self.send(link, Outgoing::Binary(bytes));
    }

    /// Queues a WebSocket ping. The pong comes as [`NetEvent::Pong`].
    pub fn send_ping(&mut self, link: LinkId) {
        self.send(link, Outgoing::Ping);
    }

    /// How many queued bytes the system has yet to take, leaving out at most one TLS record.
    pub fn unsent_bytes(&self, link: LinkId) -> usize {
        self.links.get(&link).map_or(0, |link| link.unsent_bytes())
    }

    /// Moves a datagram link to its host's next address, wrapping round. No event follows.
    pub fn next_datagram_address(&mut self, link: LinkId) {
        if let Some(link) = self.links.get_mut(&link) {
            link.next_address(&self.shared);
        }
    }

    /// Ends a link after sending what is queued and saying goodbye, which may take three seconds
    /// of turns. It gives no more events. An HTTP request is cancelled.
    pub fn close(&mut self, link: LinkId) {
        self.submit(link, 0, Order::Close);
        self.tap.mute(link);
    }

    /// Ends a link at once. It gives no more events.
    pub fn abort(&mut self, link: LinkId) {
        self.links.remove(&link);
        self.pool.cancel(link);
        self.tap.remove(link);
        self.stillborn.retain(|(id, _)| *id != link);
    }

    /// Whether no closing link has bytes left to write.
    pub fn is_drained(&self) -> bool {
        !self.tap.has_orders() && !self.links.values().any(|link| link.is_draining())
    }

    /// Writes what is queued, waits for news, and reports a bounded amount of it for each link.
    ///
    /// The wait ends at `timeout` or sooner, perhaps with no event. A turn that wrote does not
    /// wait, so that the caller can act on [`Self::unsent_bytes`] and [`Self::is_drained`].
    pub fn turn(&mut self, timeout: Option<Duration>, mut on_event: impl FnMut(LinkId, NetEvent<'_>)) {
        let mut has_news = !self.stillborn.is_empty();
        self.tap.refresh();
        while let Some((id, order)) = self.tap.poll_order() {
            self.carry_out(id, order);
            has_news = true;
        }
        self.pool.admit(&self.shared, &mut self.links, Instant::now());
        for link in self.links.values_mut() {
            has_news |= link.flush();
        }
        self.wait(if has_news { Some(Duration::ZERO) } else { timeout });

        self.tap.refresh();
        for (id, error) in self.stillborn.drain(..) {
            self.tap.receive(id, NetEvent::Failed(error), &mut on_event);
        }
        let now = Instant::now();
        self.links.retain(|&id, link| {
            let emit = &mut |event: NetEvent<'_>| self.tap.receive(id, event, &mut on_event);
            match link.advance(&self.shared, now, &mut self.scratch, emit) {
                Fate::Alive => return true,
                Fate::Over => {}
                Fate::Reusable(transport) => self.pool.keep(id, transport, now),
            }
            false
        });
        self.tap.finish_turn(self.links.values().map(|link| link.unsent_bytes()).sum(), &mut on_event);
    }

    fn wait(&mut self, timeout: Option<Duration>) {
        let now = Instant::now();
        let deadlines = self.links.values().filter_map(|link| link.due(now));
        let waits = deadlines.chain(self.pool.due()).map(|at| at.saturating_duration_since(now));
        // A poll fails only when a signal interrupts it, which just makes the turn a short one.
        if self.shared.poll.poll(&mut self.events, waits.chain(timeout).chain(self.tap.due_in()).min()).is_err() {
            return;
        }
        for event in &self.events {
            let (id, slot) = LinkId::of_token(event.token());
            if let Some(link) = self.links.get_mut(&id) {
                link.note(slot, event);
            }
        }
    }

    fn new_id(&mut self, medium: Medium) -> LinkId {
        self.last_id.0 += 1;
        self.tap.add(self.last_id, medium);
        self.last_id
    }

    fn dial(&mut self, id: LinkId, address: &Address, protocol: Protocol, outbox: Outbox) {
        self.submit(id, 0, Order::Dial(Box::new(TcpLink::new(id, address, protocol, outbox))));
    }

    fn send(&mut self, link: LinkId, message: Outgoing<'_>) {
        let bytes = message.payload().len();
        if !matches!(message, Outgoing::Ping) {
            self.tap.count_sent(link, bytes);
        }
        if self.tap.is_holding() { self.tap.hold(link, bytes, message.into()) } else { self.write(link, message) }
    }

    fn submit(&mut self, id: LinkId, bytes: usize, order: Order) {
        if self.tap.is_holding() { self.tap.hold(id, bytes, order) } else { self.carry_out(id, order) }
    }

    fn carry_out(&mut self, id: LinkId, order: Order) {
        match order {
            Order::Request(address, link) => self.pool.enqueue(&address, id, *link),
            Order::Dial(mut link) => {
                link.start(&self.shared, None);
                self.links.insert(id, link);
            }
            Order::Text(text) => self.write(id, Outgoing::Text(&text)),
            Order::Binary(bytes) => self.write(id, Outgoing::Binary(&bytes)),
            Order::Datagram(to, bytes) => self.write(id, Outgoing::Datagram(to, &bytes)),
            Order::Ping => self.write(id, Outgoing::Ping),
            Order::Close if self.links.get_mut(&id).is_some_and(|link| link.close()) => {}
            Order::Close => self.abort(id),
        }
    }

    fn write(&mut self, link: LinkId, message: Outgoing<'_>) {
        if let Some(link) = self.links.get_mut(&link) {
            link.send(message);
        }
    }
}
