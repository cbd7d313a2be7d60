//! The datagrams between the clients of a `Sim`. No socket is opened, and no address means anything outside.

use std::collections::{BTreeMap, BTreeSet};
use std::net::SocketAddr;
use std::time::Duration;

use tickwire::freelay::{DirectId, Engine, Now, SocketAction, SocketEvent};

const DELAY: Duration = Duration::from_millis(2);

pub struct Datagram {
    pub client: usize,
    link: DirectId,
    from: SocketAddr,
    to: SocketAddr,
    bytes: Vec<u8>,
}

impl Datagram {
    pub fn deliver(&self, engine: &mut Engine, now: Now) {
        engine.handle_socket_event(
            now,
            self.link,
            SocketEvent::Received { from: self.from, to: self.to, bytes: &self.bytes },
        );
    }
}

#[derive(Default)]
pub struct Udp {
    pub loss: f64,
    /// Each datagram takes up to this much longer, and so may overtake others.
    pub jitter: Duration,
    /// The clients whose datagrams go nowhere.
    pub blocked: Vec<usize>,
    pub sockets: BTreeMap<SocketAddr, (usize, DirectId)>,
    /// How many sockets were ever opened.
    pub opened: u16,
    /// The hosts that were looked up. None exists.
    pub lookups: Vec<String>,
    /// Where datagrams were sent.
    pub destinations: BTreeSet<SocketAddr>,
    on_the_way: BTreeMap<(Duration, u64), Datagram>,
    sent: u64,
}

impl Udp {
    /// Does what a client asks for, and tells whether there was anything.
    pub fn serve(&mut self, client: usize, engine: &mut Engine, now: Now, random: &mut fastrand::Rng) -> bool {
        let mut busy = false;
        while let Some((link, action)) = engine.poll_socket_action() {
            busy = true;
            match action {
                SocketAction::Bind(_) => {
                    self.opened += 1;
                    let socket = SocketAddr::from(([192, 0, 2, 1 + client as u8], 10_000 + self.opened));
                    self.sockets.insert(socket, (client, link));
                    engine.handle_socket_event(now, link, SocketEvent::Bound(Ok(vec![socket])));
                }
                SocketAction::Resolve { server, host, .. } => {
                    self.lookups.push(host);
                    engine.handle_socket_event(now, link, SocketEvent::Resolved(server, Err("no such host".into())));
                }
                SocketAction::Send { .. } if self.blocked.contains(&client) || random.f64() < self.loss => {}
                SocketAction::Send { from, to, bytes } => {
                    self.sent += 1;
                    self.destinations.insert(to);
                    let turn = (now.elapsed + DELAY + self.jitter.mul_f64(random.f64()), self.sent);
                    let datagram = |&(client, link)| (turn, Datagram { client, link, from, to, bytes: bytes.into() });
                    self.on_the_way.extend(self.sockets.get(&to).map(datagram));
                }
                SocketAction::Release => self.sockets.retain(|_, owner| *owner != (client, link)),
            }
        }
        busy
    }

    pub fn deadline(&self) -> Option<Duration> {
        self.on_the_way.first_key_value().map(|(&(due, _), _)| due)
    }

    pub fn arrived(&mut self, now: Duration) -> Option<Datagram> {
        self.on_the_way.first_entry().filter(|first| first.key().0 <= now).map(|first| first.remove())
    }
}
