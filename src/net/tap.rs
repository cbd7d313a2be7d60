//! What all of a [`Net`](super::Net)'s traffic passes through: the counters, and the link simulator.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::link::Outgoing;
use super::tcp::TcpLink;
use super::{Address, Delivery, Direction, LinkConditions, LinkId, LinkSimulator, NetEvent, Waker};
use crate::{Result, Statistics, Traffic};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Medium {
    Http,
    Socket,
    Udp,
    /// The ports and lookups of direct links.
    Webrtc,
}

impl Medium {
    fn has_datagrams(self) -> bool {
        matches!(self, Self::Udp | Self::Webrtc)
    }
}

/// One of the caller's calls, on its way through the simulator.
pub(super) enum Order {
    Request(Address, Box<TcpLink>),
    Dial(Box<TcpLink>),
    Text(String),
    Binary(Vec<u8>),
    Datagram(SocketAddr, Vec<u8>),
    Ping,
    Close,
}

/// A [`NetEvent`] on its way through the simulator.
enum News {
    Text(String),
    Binary(Vec<u8>),
    Datagram(SocketAddr, Vec<u8>),
    Response(u16, Vec<u8>),
    Closed(Option<u16>, String),
    Plain(NetEvent<'static>),
}

#[derive(Clone, Copy, Default)]
struct Readings {
    /// By medium.
    traffic: [Traffic; 4],
    unsent_bytes: usize,
    held: usize,
    losses: u64,
}

#[derive(Default)]
struct Board {
    readings: Mutex<Readings>,
    conditions: Mutex<LinkConditions>,
    changed: AtomicBool,
}

/// What these locks guard is only ever copied, so a panic cannot leave it half changed.
fn lock<T: Copy>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Reads a [`Net`](super::Net)'s counters and works its link simulator, from any thread.
#[derive(Clone)]
pub struct NetMonitor {
    board: Arc<Board>,
    waker: Waker,
}

impl NetMonitor {
    /// Changes the simulated link. The default conditions turn it off, and deliver what it holds.
    pub fn simulate(&self, conditions: LinkConditions) -> Result<()> {
        conditions.check()?;
        *lock(&self.board.conditions) = conditions;
        self.board.changed.store(true, Ordering::Release);
        self.waker.wake();
        Ok(())
    }

    /// Fills in the network's part of the statistics.
    pub fn report(&self, stats: &mut Statistics) {
        let Readings { traffic, unsent_bytes, held, losses } = *lock(&self.board.readings);
        [stats.http, stats.socket, stats.udp, stats.webrtc] = traffic;
        (stats.unsent_bytes, stats.simulator_held, stats.simulator_losses) = (unsent_bytes as u64, held as u64, losses);
    }
}

pub(super) struct Tap {
    board: Arc<Board>,
    /// The links that the caller still hears from.
    media: BTreeMap<LinkId, Medium>,
    up: LinkSimulator<LinkId, Order>,
    down: LinkSimulator<LinkId, News>,
    start: Instant,
}

impl Tap {
    pub fn new() -> Self {
        let (up, down) = (LinkSimulator::new(Direction::Up), LinkSimulator::new(Direction::Down));
        Self { board: Arc::default(), media: BTreeMap::new(), up, down, start: Instant::now() }
    }

    pub fn monitor(&self, waker: Waker) -> NetMonitor {
        NetMonitor { board: self.board.clone(), waker }
    }

    pub fn simulate(&mut self, conditions: LinkConditions) {
        let now = self.start.elapsed();
        self.up.set(now, conditions);
        self.down.set(now, conditions);
    }

    /// Takes on the conditions that a monitor has asked for.
    pub fn refresh(&mut self) {
        if self.board.changed.load(Ordering::Relaxed) && self.board.changed.swap(false, Ordering::Acquire) {
            let conditions = *lock(&self.board.conditions);
            self.simulate(conditions);
        }
    }

    pub fn add(&mut self, link: LinkId, medium: Medium) {
        self.media.insert(link, medium);
    }

    /// The caller hears no more from the link.
    pub fn mute(&mut self, link: LinkId) {
        self.media.remove(&link);
        self.down.cancel(link);
    }

    /// Nothing more goes either way on the link.
    pub fn remove(&mut self, link: LinkId) {
        self.mute(link);
        self.up.cancel(link);
    }

    pub fn count_sent(&self, link: LinkId, bytes: usize) {
        if let Some(&medium) = self.media.get(&link) {
            let traffic = &mut lock(&self.board.readings).traffic[medium as usize];
            traffic.bytes_sent += bytes as u64;
            traffic.messages_sent += 1;
        }
    }

    /// Gives an order to the simulator.
    pub fn hold(&mut self, link: LinkId, bytes: usize, order: Order) {
        if let Some(&medium) = self.media.get(&link) {
            let is_datagram = medium.has_datagrams() && !matches!(order, Order::Close);
            self.up.send(self.start.elapsed(), link, delivery(is_datagram), bytes, order);
        }
    }

    /// Whether orders must go through the simulator.
    pub fn is_holding(&mut self) -> bool {
        self.refresh();
        !self.up.is_idle()
    }

    pub fn has_orders(&self) -> bool {
        self.up.held() > 0
    }

    /// The next order that has come through the simulator.
    pub fn poll_order(&mut self) -> Option<(LinkId, Order)> {
        self.has_orders().then(|| self.up.poll(self.start.elapsed()))?
    }

    /// How long until the simulator has something.
    pub fn due_in(&self) -> Option<Duration> {
        let due = self.up.deadline().into_iter().chain(self.down.deadline()).min()?;
        Some(due.saturating_sub(self.start.elapsed()))
    }

    /// Passes an event to the caller, or to the simulator.
    pub fn receive(&mut self, link: LinkId, event: NetEvent, emit: &mut impl FnMut(LinkId, NetEvent)) {
        if self.down.is_idle() {
            return self.deliver(link, event, emit);
        }
        let Some(&medium) = self.media.get(&link) else { return };
        let bytes = size(&event);
        let news = match event {
            NetEvent::Activity => News::Plain(NetEvent::Activity),
            NetEvent::Opened { addresses } => News::Plain(NetEvent::Opened { addresses }),
            NetEvent::Pong => News::Plain(NetEvent::Pong),
            NetEvent::Resolved(found) => News::Plain(NetEvent::Resolved(found)),
            NetEvent::Datagram(from, bytes) => News::Datagram(from, bytes.into()),
            NetEvent::Failed(error) => News::Plain(NetEvent::Failed(error)),
            NetEvent::Text(text) => News::Text(text.into()),
            NetEvent::Binary(bytes) => News::Binary(bytes.into()),
            NetEvent::Response { status, body } => News::Response(status, body.into()),
            NetEvent::Closed { code, reason } => News::Closed(code, reason.into()),
        };
        match news {
            // A UDP socket opens and fails on this machine, with no message on the link.
            News::Plain(event) if medium.has_datagrams() => self.deliver(link, event, emit),
            _ => self.down.send(self.start.elapsed(), link, delivery(medium.has_datagrams()), bytes.unwrap_or(0), news),
        }
    }

    /// Gives the caller what has come through the simulator, and brings the readings up to date.
    pub fn finish_turn(&mut self, unsent_bytes: usize, emit: &mut impl FnMut(LinkId, NetEvent)) {
        while let Some((link, news)) = (self.down.held() > 0).then(|| self.down.poll(self.start.elapsed())).flatten() {
            match news {
                News::Text(text) => self.deliver(link, NetEvent::Text(&text), emit),
                News::Binary(bytes) => self.deliver(link, NetEvent::Binary(&bytes), emit),
                News::Datagram(from, bytes) => self.deliver(link, NetEvent::Datagram(from, &bytes), emit),
                News::Response(status, body) => self.deliver(link, NetEvent::Response { status, body: &body }, emit),
                News::Closed(code, reason) => self.deliver(link, NetEvent::Closed { code, reason: &reason }, emit),
                News::Plain(event) => self.deliver(link, event, emit),
            }
        }
        let (held, losses) = (self.up.held() + self.down.held(), self.up.losses() + self.down.losses());
        let mut readings = lock(&self.board.readings);
        *readings = Readings { unsent_bytes, held, losses, ..*readings };
    }

    fn deliver(&mut self, link: LinkId, event: NetEvent, emit: &mut impl FnMut(LinkId, NetEvent)) {
        let Some(&medium) = self.media.get(&link) else { return };
        if let Some(bytes) = size(&event) {
            let traffic = &mut lock(&self.board.readings).traffic[medium as usize];
            traffic.bytes_received += bytes as u64;
            traffic.messages_received += 1;
        }
        if matches!(
            event,
            NetEvent::Response { .. } | NetEvent::Resolved(_) | NetEvent::Closed { .. } | NetEvent::Failed(_)
        ) {
            self.remove(link);
        }
        emit(link, event);
    }
}

impl From<Outgoing<'_>> for Order {
    fn from(message: Outgoing) -> Self {
        match message {
            Outgoing::Text(text) => Self::Text(text.into()),
            Outgoing::Binary(bytes) => Self::Binary(bytes.into()),
            Outgoing::Datagram(to, bytes) => Self::Datagram(to, bytes.into()),
            Outgoing::Ping => Self::Ping,
        }
    }
}

fn delivery(is_datagram: bool) -> Delivery {
    if is_datagram { Delivery::Datagram } else { Delivery::Stream }
}

/// The size of the message that an event brings, if it brings one.
fn size(event: &NetEvent) -> Option<usize> {
    match event {
        NetEvent::Text(text) => Some(text.len()),
        NetEvent::Binary(bytes) | NetEvent::Datagram(_, bytes) | NetEvent::Response { body: bytes, .. } => {
            Some(bytes.len())
        }
        _ => None,
    }
}
