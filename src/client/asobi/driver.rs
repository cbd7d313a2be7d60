//! Carries an Asobi session's outputs to the network, and the network's events back.

use std::sync::Arc;
use std::time::Duration;

use foldhash::HashMap;

use super::recorder::Recorder;
use super::shared::Shared;
use crate::asobi::recording::{Arrival, Step};
use crate::asobi::{Decoder, HttpRequest, Link, Outbox, Output};
use crate::client::runner::Driver;
use crate::net::{Address, LinkId, Net, NetEvent};
use crate::{Error, ErrorKind};

#[derive(Clone, Copy)]
struct Route {
    link: Link,
    is_datagram: bool,
}

pub(super) struct AsobiDriver {
    shared: Arc<Shared>,
    net: Net,
    server: Address,
    /// What comes before every path, with no trailing slash.
    prefix: String,
    decoder: Decoder,
    outbox: Outbox,
    routes: HashMap<LinkId, Route>,
    ids: HashMap<Link, LinkId>,
}

impl AsobiDriver {
    pub fn new(shared: Arc<Shared>, net: Net, server: Address, prefix: String) -> Self {
        let (decoder, outbox, routes, ids) = Default::default();
        Self { shared, net, server, prefix, decoder, outbox, routes, ids }
    }

    /// Tells whether there were any.
    fn dispatch_outputs(&mut self) -> bool {
        let Self { net, routes, ids, server, prefix, .. } = self;
        let address = |target: &str| server.with_target(&format!("{prefix}{target}"));
        for (link, output) in self.outbox.iter() {
            let opened = match output {
                Output::Request(request) => Some(send_request(net, &address(&request.target), request)),
                Output::OpenSocket => Some(net.open_websocket(&address("/ws"), None)),
                Output::OpenDatagram(endpoint) => Some(net.open_datagram(endpoint)),
                _ => None,
            };
            if let Some(id) = opened {
                routes.insert(id, Route { link, is_datagram: matches!(output, Output::OpenDatagram(_)) });
                ids.insert(link, id);
            }
            let Some(&id) = ids.get(&link) else { continue };
            match output {
                Output::Text(text) => net.send_text(id, text),
                Output::Datagram(bytes) => net.send_binary(id, bytes),
                Output::Ping => net.send_ping(id),
                Output::NextAddress => net.next_datagram_address(id),
                Output::Close => net.close(id),
                Output::Abort => net.abort(id),
                Output::Request(_) | Output::OpenSocket | Output::OpenDatagram(_) => {}
            }
            if matches!(output, Output::Close | Output::Abort) {
                routes.remove(&id);
                ids.remove(&link);
            }
        }
        self.outbox.iter().next().is_some()
    }
}

impl Driver for AsobiDriver {
    fn turn(&mut self, limit: Option<Duration>) -> bool {
        let due_in = self.shared.with(|session, now| {
            session.poll_outputs(&mut self.outbox);
            self.decoder.makes_tick_nodes = session.wants_raw_ticks();
            session.deadline().map(|deadline| deadline.saturating_sub(now))
        });
        let mut busy = self.dispatch_outputs();
        let Self { shared, decoder, routes, ids, .. } = self;
        self.net.turn(due_in.into_iter().chain(limit).min(), |id, event| {
            busy = true;
            let Some(&Route { link, is_datagram }) = routes.get(&id) else { return };
            let mut cause = String::new();
            let arrival = to_arrival(event, is_datagram, &mut cause);
            if matches!(arrival, Arrival::Response { .. } | Arrival::Lost { .. }) {
                routes.remove(&id);
                ids.remove(&link);
            }
            let input = arrival.decode(decoder);
            shared.with(|session, now| {
                shared.record(now, Step::Arrival(link, arrival));
                session.handle_input(now, link, input);
            });
        });
        shared.with(|session, now| {
            let due = session.deadline().is_some_and(|deadline| deadline <= now);
            if due {
                shared.record(now, Step::Timeout);
                session.handle_timeout(now);
            }
            busy || due
        })
    }

    fn sign_off(&mut self) {
        self.net.stop_simulating();
        self.shared.with(|session, now| {
            // The game never sees what follows, so a replay ends with the view that it had.
            self.shared.record(now, Step::End);
            session.disconnect(now);
        });
    }

    fn is_signed_off(&self) -> bool {
        self.net.is_drained()
    }
}

impl Drop for AsobiDriver {
    fn drop(&mut self) {
        self.shared.recorder.iter().for_each(Recorder::close);
    }
}

fn send_request(net: &mut Net, address: &Address, request: &HttpRequest) -> LinkId {
    let bearer = format!("Bearer {}", request.bearer);
    let mut headers = vec![("accept", "application/json")];
    headers.extend((!request.body.is_empty()).then_some(("content-type", "application/json")));
    headers.extend((!request.bearer.is_empty()).then_some(("authorization", bearer.as_str())));
    net.request(address, request.method.clone(), &headers, &request.body)
}

/// The message of a link's end is kept in `cause`.
fn to_arrival<'a>(event: NetEvent<'a>, is_datagram: bool, cause: &'a mut String) -> Arrival<'a> {
    match event {
        NetEvent::Opened { addresses } => Arrival::Opened { addresses },
        NetEvent::Activity | NetEvent::Resolved(_) => Arrival::Alive,
        NetEvent::Pong => Arrival::Pong,
        NetEvent::Text(text) => Arrival::Text(text),
        NetEvent::Binary(bytes) if is_datagram => Arrival::Datagram(bytes),
        NetEvent::Datagram(_, bytes) => Arrival::Datagram(bytes),
        NetEvent::Binary(bytes) => Arrival::Binary(bytes),
        NetEvent::Response { status, body } => Arrival::Response { status, body },
        NetEvent::Closed { code, reason } => {
            let detail = code.map(|code| format!(" (code {code}, reason {reason:?})")).unwrap_or_default();
            *cause = format!("the server closed the connection{detail}");
            Arrival::Lost { kind: ErrorKind::Disconnected, message: cause, may_have_been_sent: true }
        }
        NetEvent::Failed(error) => {
            let (may_have_been_sent, error) = (error.may_have_been_sent, Error::from(error));
            *cause = error.message.into_owned();
            Arrival::Lost { kind: error.kind, message: cause, may_have_been_sent }
        }
    }
}
