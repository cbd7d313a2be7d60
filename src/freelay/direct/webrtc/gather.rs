//! This end's addresses: its sockets, what STUN servers see of them, and what TURN servers lend it.

use std::collections::VecDeque;
use std::net::{IpAddr, SocketAddr};
use std::time::Instant;

use bytes::BytesMut;
use rtc::ice::candidate::candidate_host::CandidateHostConfig;
use rtc::ice::candidate::candidate_relay::CandidateRelayConfig;
use rtc::ice::candidate::candidate_server_reflexive::CandidateServerReflexiveConfig;
use rtc::ice::candidate::{Candidate, CandidateConfig};
use rtc::sansio::Protocol;
use rtc::shared::{TaggedBytesMut, TransportContext, TransportProtocol};
use rtc::turn::client::{Client, ClientConfig, Event};

use super::server::Server;
use crate::freelay::SocketAction;

pub enum Found {
    Action(SocketAction),
    Candidate(Candidate),
    /// A datagram from the peer, unwrapped if it came through a TURN server.
    Datagram(TaggedBytesMut),
}

/// One socket's dealings with one server.
struct Contact {
    client: Client,
    server: usize,
    socket: SocketAddr,
    address: SocketAddr,
    relayed: Option<SocketAddr>,
    /// The peer's addresses that the server has been asked to let through. A refusal is final.
    permissions: Vec<IpAddr>,
}

pub struct Gatherer {
    /// Each server, with what is wrong with it until it has given an address.
    servers: Vec<(Server, Option<String>)>,
    sockets: Vec<SocketAddr>,
    contacts: Vec<Contact>,
    /// The addresses that have become candidates.
    offered: Vec<SocketAddr>,
    found: VecDeque<Found>,
}

fn tagged(now: Instant, from: SocketAddr, to: SocketAddr, message: BytesMut) -> TaggedBytesMut {
    let transport_protocol = TransportProtocol::UDP;
    TaggedBytesMut {
        now,
        transport: TransportContext { local_addr: to, peer_addr: from, transport_protocol, ecn: None },
        message,
    }
}

fn at(address: SocketAddr) -> CandidateConfig {
    let (network, port) = ("udp".into(), address.port());
    CandidateConfig { network, address: address.ip().to_string(), port, component: 1, ..CandidateConfig::default() }
}

/// Whether a socket may send there. A peer elsewhere must not get this machine to probe its own loopback.
fn can_reach(from: SocketAddr, to: SocketAddr) -> bool {
    from.is_ipv4() == to.is_ipv4() && from.ip().is_loopback() == to.ip().to_canonical().is_loopback()
}

fn is_private(address: SocketAddr) -> bool {
    match address.ip() {
        IpAddr::V4(ip) => ip.is_private() || ip.is_link_local(),
        IpAddr::V6(ip) => ip.is_unique_local() || ip.is_unicast_link_local(),
    }
}

impl Gatherer {
    pub fn new(servers: impl Iterator<Item = Server>, local_address: Option<IpAddr>) -> Self {
        Self {
            servers: servers.map(|server| (server, Some("its name was not resolved in time".into()))).collect(),
            sockets: Vec::new(),
            contacts: Vec::new(),
            offered: Vec::new(),
            found: [Found::Action(SocketAction::Bind(local_address))].into(),
        }
    }

    pub fn handle_bound(&mut self, sockets: Vec<SocketAddr>) {
        for &socket in &sockets {
            let host = CandidateHostConfig { base_config: at(socket), ..CandidateHostConfig::default() };
            self.offer(host.new_candidate_host().ok());
        }
        self.sockets = sockets;
        for (server, (Server { host, port, .. }, _)) in self.servers.iter().enumerate() {
            self.found.push_back(Found::Action(SocketAction::Resolve { server, host: host.clone(), port: *port }));
        }
    }

    fn offer(&mut self, candidate: Option<Candidate>) {
        if let Some(candidate) = candidate.filter(|candidate| !self.offered.contains(&candidate.addr())) {
            self.offered.push(candidate.addr());
            self.found.push_back(Found::Candidate(candidate));
        }
    }

    pub fn handle_resolved(&mut self, now: Instant, index: usize, addresses: Result<Vec<SocketAddr>, String>) {
        let Some((server, trouble)) = self.servers.get_mut(index) else { return };
        let addresses = match addresses {
            Ok(addresses) => addresses,
            Err(why) => return *trouble = Some(why),
        };
        *trouble = Some("no local address can reach it".into());
        for &socket in &self.sockets {
            let Some(&address) = addresses.iter().find(|&&address| can_reach(socket, address)) else { continue };
            *trouble = Some("it did not answer, so UDP may be blocked".into());
            match start_client(now, server, socket, address) {
                Ok(client) => {
                    let (relayed, permissions) = Default::default();
                    self.contacts.push(Contact { client, server: index, socket, address, relayed, permissions });
                }
                Err(why) => *trouble = Some(why.to_string()),
            }
        }
    }

    pub fn handle_datagram(&mut self, now: Instant, from: SocketAddr, to: SocketAddr, bytes: &[u8]) {
        let mut is_from_server = false;
        for contact in self.contacts.iter_mut().filter(|contact| (contact.address, contact.socket) == (from, to)) {
            is_from_server = true;
            // What cannot be read counts as lost.
            let _ = contact.client.handle_read(tagged(now, from, to, bytes.into()));
        }
        if !is_from_server {
            self.found.push_back(Found::Datagram(tagged(now, from, to, bytes.into())));
        }
    }

    pub fn is_relayed(&self, address: SocketAddr) -> bool {
        self.contacts.iter().any(|contact| contact.relayed == Some(address))
    }

    /// Sends to the peer from one of this end's addresses.
    pub fn send(&mut self, now: Instant, from: SocketAddr, to: SocketAddr, bytes: BytesMut) {
        if !can_reach(from, to) {
            return;
        }
        let Some(contact) = self.contacts.iter_mut().find(|contact| contact.relayed == Some(from)) else {
            return self.found.push_back(Found::Action(SocketAction::Send { from, to, bytes }));
        };
        // A public server has no way into a home network, and coturn ends the allocation if it has no route at all.
        if is_private(to) && !is_private(from) {
            return;
        }
        let Ok(mut relay) = contact.client.relay(from) else { return };
        // Until the permission comes, checks are lost, and ICE repeats them.
        if relay.send_to(now, &bytes, to).is_err() && !contact.permissions.contains(&to.ip()) {
            contact.permissions.push(to.ip());
            let _ = relay.create_permission(now, to);
        }
    }

    pub fn poll(&mut self, now: Instant) -> Option<Found> {
        for index in 0..if self.found.is_empty() { self.contacts.len() } else { 0 } {
            while let Some(event) = self.contacts[index].client.poll_event() {
                self.handle_server_event(now, index, event);
            }
            while let Some(TaggedBytesMut { transport, message, .. }) = self.contacts[index].client.poll_write() {
                let (from, to) = (transport.local_addr, transport.peer_addr);
                self.found.push_back(Found::Action(SocketAction::Send { from, to, bytes: message }));
            }
        }
        self.found.pop_front()
    }

    fn handle_server_event(&mut self, now: Instant, index: usize, event: Event) {
        let contact = &mut self.contacts[index];
        let (server, trouble) = &mut self.servers[contact.server];
        match event {
            Event::BindingResponse(_, seen) => {
                trouble.take_if(|_| !server.is_turn);
                let (rel_addr, rel_port) = (contact.socket.ip().to_string(), contact.socket.port());
                let reflexive = CandidateServerReflexiveConfig { base_config: at(seen), rel_addr, rel_port, url: None };
                self.offer(reflexive.new_candidate_server_reflexive().ok());
            }
            Event::AllocateResponse(_, relayed) => {
                (contact.relayed, *trouble) = (Some(relayed), None);
                // With the socket as its related address, the stack would take it for the socket's own candidate.
                let relay = CandidateRelayConfig {
                    base_config: at(relayed),
                    rel_addr: "0.0.0.0".into(),
                    rel_port: 0,
                    url: None,
                };
                self.offer(relay.new_candidate_relay().ok());
            }
            Event::AllocateError(_, error) if trouble.is_some() => {
                *trouble = Some(format!("it refused ({error}); check username and credential"));
            }
            Event::DataIndicationOrChannelData(_, from, bytes) => {
                self.found.extend(contact.relayed.map(|to| Found::Datagram(tagged(now, from, to, bytes))));
            }
            _ => {}
        }
    }

    pub fn handle_timeout(&mut self, now: Instant) {
        self.contacts.iter_mut().for_each(|contact| _ = contact.client.handle_timeout(now));
    }

    pub fn deadline(&mut self) -> Option<Instant> {
        self.contacts.iter_mut().filter_map(|contact| contact.client.poll_timeout()).min()
    }

    /// Gives the TURN servers their addresses back.
    pub fn close(&mut self, now: Instant) {
        for contact in &mut self.contacts {
            if let Some(Ok(mut relay)) = contact.relayed.map(|relayed| contact.client.relay(relayed)) {
                let _ = relay.close(now);
            }
        }
    }

    /// What a developer can do about there being no path.
    pub fn advice(&self) -> String {
        let troubles = self.servers.iter().filter_map(|(server, trouble)| {
            let kind = if server.is_turn { "TURN" } else { "STUN" };
            Some(format!("the {kind} server {}, port {}: {}", server.host, server.port, trouble.as_ref()?))
        });
        match troubles.collect::<Vec<_>>().join("; ") {
            troubles if !troubles.is_empty() => troubles,
            _ if self.servers.is_empty() => "outside one network, name a STUN or TURN server in ice_servers".into(),
            _ if self.servers.iter().any(|(server, _)| server.is_turn) => "the peer's UDP may be blocked".into(),
            _ => "behind a strict NAT, name a TURN server in ice_servers".into(),
        }
    }
}

fn start_client(
    now: Instant,
    server: &Server,
    socket: SocketAddr,
    address: SocketAddr,
) -> Result<Client, Box<dyn std::error::Error>> {
    let config = ClientConfig {
        turn_serv_addr: if server.is_turn { address.to_string() } else { String::new() },
        local_addr: socket,
        transport_protocol: TransportProtocol::UDP,
        username: server.given.username.clone(),
        password: server.given.credential.to_string(),
        ..ClientConfig::default()
    };
    let mut client = Client::new(config, rtc::crypto::default_provider()?)?;
    client.send_binding_request_to(now, address)?;
    if server.is_turn {
        client.allocate(now)?;
    }
    Ok(client)
}
