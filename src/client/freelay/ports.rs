//! The sockets and name lookups of the direct links.

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, SocketAddr};

use crate::freelay::{DirectId, Engine, Now, SocketAction, SocketEvent};
use crate::net::{LinkId, Net, NetEvent};

/// Of each family. A machine with containers or temporary IPv6 addresses can have dozens.
const MAX_SOCKETS: usize = 6;

#[derive(Clone, Copy)]
enum Job {
    Socket(SocketAddr),
    Lookup { server: usize },
}

#[derive(Default)]
pub(super) struct Ports {
    jobs: BTreeMap<LinkId, (DirectId, Job)>,
    sockets: BTreeMap<SocketAddr, LinkId>,
}

impl Ports {
    /// Does what the engine asks for, and tells whether there was anything.
    pub fn serve(&mut self, engine: &mut Engine, net: &mut Net, now: Now) -> bool {
        let mut busy = false;
        while let Some((id, action)) = engine.poll_socket_action() {
            busy = true;
            match action {
                SocketAction::Bind(only) => {
                    engine.handle_socket_event(now, id, SocketEvent::Bound(self.bind(net, id, only)));
                }
                SocketAction::Resolve { server, host, port } => {
                    self.jobs.insert(net.resolve(&host, port), (id, Job::Lookup { server }));
                }
                SocketAction::Send { from, to, bytes } => {
                    self.sockets.get(&from).into_iter().for_each(|&port| net.send_to(port, to, &bytes));
                }
                SocketAction::Release => {
                    self.jobs.extract_if(.., |_, (owner, _)| *owner == id).for_each(|(link, _)| net.close(link));
                    self.sockets.retain(|_, link| self.jobs.contains_key(link));
                }
            }
        }
        busy
    }

    fn bind(&mut self, net: &mut Net, id: DirectId, only: Option<IpAddr>) -> Result<Vec<SocketAddr>, String> {
        let addresses = only.map_or_else(local_addresses, |only| Ok(vec![only]));
        let (mut bound, mut why) = (Vec::<SocketAddr>::new(), "this machine has no network".into());
        for address in addresses.map_err(|error| format!("this machine's addresses cannot be listed: {error}"))? {
            if bound.iter().filter(|other| other.is_ipv4() == address.is_ipv4()).count() == MAX_SOCKETS {
                continue;
            }
            match net.open_port(address) {
                Ok((link, socket)) => {
                    self.jobs.insert(link, (id, Job::Socket(socket)));
                    self.sockets.insert(socket, link);
                    bound.push(socket);
                }
                Err(error) if only.is_some() => why = format!("rtc_local_address {address} cannot be used: {error}"),
                Err(error) => why = format!("no UDP socket could be opened: {error}"),
            }
        }
        if bound.is_empty() { Err(why) } else { Ok(bound) }
    }

    /// Passes an event on to the engine. A socket that has failed needs no word: its path goes dead.
    pub fn handle(&self, engine: &mut Engine, now: Now, link: LinkId, event: NetEvent<'_>) {
        let Some(&(id, job)) = self.jobs.get(&link) else { return };
        let event = match (job, event) {
            (Job::Socket(to), NetEvent::Datagram(from, bytes)) => SocketEvent::Received { from, to, bytes },
            (Job::Lookup { server }, NetEvent::Resolved(found)) => SocketEvent::Resolved(server, Ok(found)),
            (Job::Lookup { server }, NetEvent::Failed(error)) => SocketEvent::Resolved(server, Err(error.message)),
            _ => return,
        };
        engine.handle_socket_event(now, id, event);
    }
}

fn local_addresses() -> io::Result<Vec<IpAddr>> {
    #[cfg(feature = "webrtc")]
    return crate::net::local_addresses();
    #[cfg(not(feature = "webrtc"))]
    Err(io::ErrorKind::Unsupported.into())
}
