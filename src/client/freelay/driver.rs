//! Runs the Freelay engine between the mailbox and the network.

use std::sync::Arc;
use std::time::Duration;

use super::inbox::{Arrival, Spare};
use super::mailbox::{Command, Commands, Shared};
use super::ports::Ports;
use crate::client::runner::Driver;
use crate::freelay::{Engine, Event, KEPT_BYTES, LinkAction, News, Now};
use crate::net::{Address, LinkId, Net, NetEvent, Scheme};
use crate::value::Payload;

/// How long a closing client goes on sending its backlog.
const CLOSE_GRACE: Duration = Duration::from_secs(5);

pub(super) struct FreelayDriver {
    shared: Arc<Shared>,
    engine: Engine,
    net: Net,
    brokers: Vec<Address>,
    link: Option<(LinkId, usize)>,
    ports: Ports,
    raw_payloads: bool,
    signing_off: bool,
    commands: Commands,
    events: Vec<Arrival>,
    spare: Spare,
}

impl FreelayDriver {
    pub fn new(shared: Arc<Shared>, engine: Engine, net: Net, brokers: Vec<Address>, raw_payloads: bool) -> Self {
        let (link, ports, signing_off, commands, events, spare) = Default::default();
        Self { shared, engine, net, brokers, link, ports, raw_payloads, signing_off, commands, events, spare }
    }

    /// Tells whether there were any.
    fn dispatch_outputs(&mut self, now: Now) -> bool {
        let (mut busy, link) = (false, self.link.map(|(link, _)| link));
        self.engine.poll_transmit(now, link.map_or(0, |link| self.net.unsent_bytes(link)), |bytes| {
            link.into_iter().for_each(|link| self.net.send_binary(link, bytes));
            busy = true;
        });
        while let Some(action) = self.engine.poll_action() {
            busy = true;
            match (action, self.link) {
                (LinkAction::Dial(index), _) => {
                    let link = match &self.brokers[index] {
                        bare if matches!(bare.scheme(), Scheme::Mqtt | Scheme::Mqtts) => self.net.open_stream(bare),
                        websocket => self.net.open_websocket(websocket, Some("mqtt")),
                    };
                    self.link = Some((link, index));
                    continue;
                }
                // The broker is left to close first: closing with its answers unread would reset the connection.
                (LinkAction::HangUp, _) if self.signing_off => continue,
                (LinkAction::HangUp, Some((link, _))) => self.net.close(link),
                (LinkAction::Abort, Some((link, _))) => self.net.abort(link),
                (_, None) => {}
            }
            self.link = None;
        }
        busy | self.ports.serve(&mut self.engine, &mut self.net, now)
    }

    fn publish(&mut self) {
        let mut decoded_bytes = 0;
        while let Some(News { mut event, payload: bytes, is_acknowledged }) = self.engine.poll_news() {
            let Event::Message(route, peer) = event else {
                self.events.push(Arrival { event, payload: Payload::default(), is_acknowledged });
                continue;
            };
            let mut payload = self.spare.get();
            if self.raw_payloads {
                payload.clear();
                payload.push_bytes(bytes);
                payload.set_raw(bytes);
            } else if let Err(error) = payload.load_variant(bytes) {
                event = Event::Undecodable(route, peer, error.message.into());
            }
            // Nodes are larger than the bytes that they came from, so the queue's limit must apply as they are made.
            decoded_bytes += payload.capacity();
            self.events.push(Arrival { event, payload, is_acknowledged });
            if decoded_bytes > KEPT_BYTES {
                decoded_bytes = 0;
                self.shared.mailbox().publish(&mut self.events, &mut self.spare, &self.engine);
            }
        }
        self.shared.mailbox().publish(&mut self.events, &mut self.spare, &self.engine);
    }
}

/// Brings the engine up to date with the game.
fn run_commands(shared: &Shared, engine: &mut Engine, commands: &mut Commands, now: Now) {
    let mut mailbox = shared.mailbox();
    mailbox.take_commands(commands);
    engine.set_queue_full(mailbox.is_full());
    drop(mailbox);
    let Commands { list, bytes: all } = commands;
    for command in list.drain(..) {
        match command {
            Command::Open => engine.open(now),
            Command::Close => engine.close(now, CLOSE_GRACE),
            Command::Join(id, name) => engine.join(now, id, &name),
            Command::Leave(id) => engine.leave(now, id),
            Command::Connect(id, peer) => engine.connect(now, id, peer),
            Command::Accept(id) => engine.accept(now, id),
            Command::Reject(id) => engine.reject(now, id),
            Command::CloseConnection(id) => engine.close_connection(now, id),
            Command::Mute(peer, muted) => engine.set_muted(peer, muted),
            Command::Upgrade(id) => engine.upgrade_to_rtc(now, id),
            Command::EnableRtc(id, enabled) => engine.set_rtc_enabled(now, id, enabled),
            Command::SetIceServers(id, servers) => engine.set_ice_servers(id, servers),
            Command::Send { route, bytes, how } => engine.send(now, route, &all[bytes], how),
        }
    }
    all.clear();
    all.shrink_to(KEPT_BYTES);
}

impl Driver for FreelayDriver {
    fn turn(&mut self, limit: Option<Duration>) -> bool {
        let now = self.shared.now();
        run_commands(&self.shared, &mut self.engine, &mut self.commands, now);
        let mut busy = self.dispatch_outputs(now);
        // With news to give, this turn must end, so that a game that waits for it is woken.
        let has_news = self.engine.has_events();
        self.publish();
        let due_in = self.engine.poll_timeout().map(|deadline| deadline.saturating_sub(self.shared.elapsed()));
        let wait = due_in.into_iter().chain(limit).chain(has_news.then_some(Duration::ZERO)).min();
        let Self { shared, engine, link, brokers, ports, commands, .. } = self;
        self.net.turn(wait, |id, event| {
            busy = true;
            let now = shared.now();
            // What the game did during the wait, such as unmuting a peer, came before this.
            run_commands(shared, engine, commands, now);
            let Some((_, index)) = link.filter(|&(current, _)| current == id) else {
                return ports.handle(engine, now, id, event);
            };
            let reason = match event {
                NetEvent::Opened { .. } => return engine.handle_link_opened(now),
                NetEvent::Binary(bytes) => return engine.handle_link_bytes(now, bytes),
                NetEvent::Activity | NetEvent::Pong => return engine.handle_link_activity(now),
                NetEvent::Response { .. } | NetEvent::Datagram(..) | NetEvent::Resolved(_) => return,
                // MQTT 3.1.1, section 6. The link is still open, so the engine's abort must find it.
                NetEvent::Text(_) => {
                    return engine
                        .handle_link_closed(now, &format!("{}: the server sent text, not MQTT", brokers[index]));
                }
                NetEvent::Closed { .. } => format!("{}: the broker closed the connection", brokers[index]),
                NetEvent::Failed(error) => error.message,
            };
            *link = None;
            engine.handle_link_closed(now, &reason);
        });
        let now = self.shared.now();
        busy |= self.engine.poll_timeout().is_some_and(|deadline| deadline <= now.elapsed);
        self.engine.handle_timeout(now);
        self.publish();
        busy
    }

    fn sign_off(&mut self) {
        self.net.stop_simulating();
        let now = self.shared.now();
        run_commands(&self.shared, &mut self.engine, &mut self.commands, now);
        self.dispatch_outputs(now);
        self.signing_off = true;
        self.engine.close(now, Duration::ZERO);
        self.dispatch_outputs(now);
        // The goodbyes are written in the next turn, which on a busy machine may be the only one.
        self.engine.close_ended_links(now);
    }

    fn is_signed_off(&self) -> bool {
        self.engine.is_closed() && self.link.is_none() && self.net.is_drained()
    }
}
