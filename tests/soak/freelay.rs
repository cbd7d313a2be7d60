//! Peers in one lobby, one on each kind of broker address, who number what they say and dial each other.

use std::collections::HashMap;
use std::fmt;

use fastrand::Rng;
use tickwire::freelay::{Event, PeerId, Profile, Route};
use tickwire::value::Payload;
use tickwire::{FreelayClient, FreelayConfig, LinkConditions, SessionState};
use tickwire_sandbox::broker::{Broker, Settings, Transport};

use crate::asobi::bad_link;

struct Member {
    client: FreelayClient,
    config: FreelayConfig,
    /// The last number from each peer, in the lobby (true) and in private.
    heard: HashMap<(PeerId, bool), i64>,
    /// The last number on each route that is open.
    newest: HashMap<(PeerId, u32), i64>,
}

pub struct Lobby {
    members: Vec<Member>,
    broker: Broker,
    is_dead: bool,
    frames: i64,
    /// When the roll was last called.
    roll: i64,
    totals: Totals,
}

#[derive(Debug, Default)]
struct Totals {
    messages: u64,
    upgrades: u64,
}

impl Member {
    fn new(config: FreelayConfig) -> Self {
        let mut client = FreelayClient::new(config.clone()).unwrap();
        client.open().unwrap();
        Self { client, config, heard: HashMap::new(), newest: HashMap::new() }
    }

    /// On one route, numbers may have gaps, and never repeat or go back.
    fn poll(&mut self, totals: &mut Totals) {
        for (event, payload) in self.client.poll().unwrap() {
            assert!(!matches!(event, Event::Undecodable(..) | Event::MessagesDropped(_)), "{event:?}");
            totals.upgrades += u64::from(matches!(event, Event::Upgraded(..)));
            if let (Event::Message(route, peer), Some(number)) = (event, payload.root().as_i64()) {
                assert!(
                    self.newest.insert((peer.id, route.id()), number) < Some(number),
                    "{number} came late or twice"
                );
                self.heard.insert((peer.id, matches!(route, Route::Channel(_))), number);
                totals.messages += 1;
            }
        }
        self.newest.retain(|&(_, id), _| self.client.view().route(id).is_ok());
    }
}

impl Lobby {
    pub fn new() -> Self {
        let broker = Broker::start(Settings::default()).unwrap();
        let member = |transport| {
            let mut config = FreelayConfig::new("soak", [broker.url(transport)]);
            (config.net.ca_pem, config.profile) = (broker.ca_pem().into(), Profile::generate().ok());
            (config.settings.auto_accept_peers, config.no_thread) = (true, transport == Transport::Tls);
            config.settings.rtc_local_address = Some([127, 0, 0, 1].into());
            Member::new(config)
        };
        Self {
            members: Transport::ALL.map(member).into(),
            broker,
            is_dead: false,
            frames: 0,
            roll: 0,
            totals: Totals::default(),
        }
    }

    fn ids(&self) -> Vec<PeerId> {
        self.members.iter().map(|member| member.client.view().me().id).collect()
    }

    pub fn frame(&mut self) {
        self.frames += 1;
        let (ids, mut number) = (self.ids(), Payload::default());
        number.push_int(self.frames);
        for (index, member) in self.members.iter_mut().enumerate() {
            member.poll(&mut self.totals);
            let (lobby, client) = (Route::Channel(member.client.join("lobby").unwrap()), &mut member.client);
            if self.frames % 16 == 0 {
                client.send(lobby, number.root(), true).unwrap();
            }
            // Either end dials, since one that has restarted may be the only one to know that its session is gone.
            for &other in ids.iter().filter(|&&id| id != ids[index] && self.frames % 16 == 4 * index as i64) {
                client.connect_peer(other).unwrap();
            }
            for &peer in ids.iter().filter(|_| self.frames % 4 == 0) {
                if let Some(connection) =
                    client.view().connection_with(peer).filter(|it| it.state == SessionState::Ready)
                {
                    client.send(Route::Connection(connection.id), number.root(), true).unwrap();
                }
            }
        }
    }

    pub fn fault(&mut self, random: &mut Rng) {
        let index = random.usize(..self.members.len());
        let (other, member) = (random.choice(self.ids()).unwrap(), &mut self.members[index]);
        let will = member.client.view().me().id.to_string();
        match random.u8(..16) {
            0..3 => self
                .broker
                .with_server(move |server| server.client_with_will(&will).into_iter().for_each(|id| server.close(id))),
            3 | 4 => {
                self.broker.kill().unwrap();
                self.is_dead = true;
            }
            5 | 6 => member.client.simulate_link(bad_link(random)).unwrap(),
            7 => member.client.close().and_then(|()| member.client.open()).unwrap(),
            8 => member.client.join("lobby").and_then(|lobby| member.client.leave(lobby)).unwrap(),
            9 => {
                _ = member
                    .client
                    .view()
                    .connection_with(other)
                    .map(|it| it.id)
                    .map(|id| member.client.close_connection(id))
            }
            10 => {
                let config = self.members.remove(index).config;
                self.members.insert(index, Member::new(config));
            }
            11 | 12 => {
                _ = member
                    .client
                    .view()
                    .connection_with(other)
                    .map(|it| it.id)
                    .map(|id| member.client.upgrade_to_rtc(id))
            }
            _ => self.mend(),
        }
    }

    pub fn mend(&mut self) {
        if std::mem::take(&mut self.is_dead) {
            self.broker.restart().unwrap();
        }
        self.members.iter_mut().for_each(|member| member.client.simulate_link(LinkConditions::default()).unwrap());
    }

    /// Whether each sees all of the others in the lobby.
    pub fn is_whole(&mut self) -> bool {
        let others = self.members.len() - 1;
        self.members.iter_mut().all(|Member { client, .. }| {
            client.join("lobby").is_ok_and(|lobby| client.view().channel(lobby).unwrap().peers.len() == others)
        })
    }

    /// Ends the direct links, whose sockets are no leak.
    pub fn hang_up(&mut self) {
        let ids = self.ids();
        for Member { client, .. } in &mut self.members {
            for &peer in &ids {
                while let Some(connection) = client.view().connection_with(peer) {
                    client.close_connection(connection.id).unwrap();
                }
            }
        }
    }

    pub fn call_the_roll(&mut self) {
        self.roll = self.frames;
    }

    /// Whether each has heard from all of the others since the roll was called, both in the lobby and in private.
    pub fn has_heard_everyone(&mut self) -> bool {
        let expected = 2 * (self.members.len() - 1);
        let is_recent =
            |member: &Member| member.heard.values().filter(|&&number| number > self.roll).count() == expected;
        self.members.iter().all(is_recent) && self.is_whole()
    }
}

impl fmt::Display for Lobby {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Freelay: {:?}", self.totals)?;
        for member in self.members.iter().filter(|it| it.heard.values().any(|&number| number <= self.roll)) {
            write!(f, "\nsince {}, {} heard {:?}", self.roll, member.client.view().me().id, member.heard)?;
        }
        Ok(())
    }
}
