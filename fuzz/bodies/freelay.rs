//! Freelay: two clients and a broker, with faults, a meddler who alters and repeats publishes, and a stranger who
//! signs and encrypts anything.

use std::collections::{BTreeSet, HashSet};

use tickwire::freelay::wire::{ChannelKey, EnvelopeType, FrameKey, FrameType, SessionId, SessionKeys};
use tickwire::freelay::{Backlog, ChannelId, Config, ConnectionId, Engine, Event, PeerId, Profile, RateLimit, Route};

use super::tape::{Tape, counted, random_tapes};

#[allow(dead_code, reason = "the Freelay suite uses the rest")]
#[path = "../../tests/freelay/sim.rs"]
mod sim;
use sim::{Sim, config, profile, secs};

const EPHEMERAL: [u8; 32] = [9; 32];

/// What a client's events have said so far.
#[derive(Default)]
struct Story {
    channels: BTreeSet<ChannelId>,
    members: BTreeSet<(ChannelId, PeerId)>,
    connections: BTreeSet<ConnectionId>,
    ready: BTreeSet<ConnectionId>,
    heard: HashSet<Vec<u8>>,
}

struct Table {
    sim: Sim,
    stories: [Story; 2],
    last_id: u32,
    /// Starts every message of the two clients. No input can hold it.
    mark: [u8; 8],
    sent: HashSet<Vec<u8>>,
    stranger: Profile,
    /// How many more messages the stranger may have caused.
    strange: usize,
    /// The topic and key of the stranger's session with client 0.
    session: Option<(String, FrameKey)>,
    counter: u64,
}

pub fn run(data: &[u8]) {
    let mut tape = Tape(data);
    let mut settings = || {
        let mut limit = || RateLimit { max_publishes_per_sec: 5 * u32::from(tape.rarely()), max_bytes_per_sec: 0 };
        let (outbound_limit, inbound_limit_per_peer) = (limit(), limit());
        let (auto_accept_peers, reliable_qos) = (!tape.rarely(), u8::from(!tape.rarely()));
        let room = tape.pick(&[1024, 2]);
        let (offline_buffer_size, max_queued_reliable) = (room, room);
        Config {
            outbound_limit,
            inbound_limit_per_peer,
            auto_accept_peers,
            reliable_qos,
            offline_buffer_size,
            max_queued_reliable,
            ..config()
        }
    };
    let mut table = Table {
        sim: Sim::new(),
        stories: Default::default(),
        last_id: 1,
        mark: data.iter().fold(u64::MAX / 7, |sum, &byte| sum.wrapping_mul(257) ^ u64::from(byte)).to_le_bytes(),
        sent: HashSet::new(),
        stranger: profile(9),
        strange: 0,
        session: None,
        counter: 0,
    };
    (0..2).for_each(|_| _ = table.sim.add(settings()));
    table.sim.run(0.1);
    let mut left = 100;
    while let Some(step) = tape.step(&mut left) {
        let client = usize::from(step >> 7);
        match step % 16 {
            0 => {
                let bytes = tape.bytes();
                table.sim.act(client, |engine, now| engine.handle_link_bytes(now, bytes));
            }
            1 | 2 => table.send_frame(&mut tape),
            3 | 4 => table.sign(client, &mut tape),
            5 => table.meddle(&mut tape),
            6 | 7 => table.fault(client, &mut tape),
            8 => table.sim.run(tape.pick(&[0.005, 0.5, 2.0, 6.0, 16.0, 61.0])),
            _ => table.play(client, &mut tape),
        }
        table.sim.run(if step & 0x30 == 0 { 0.0 } else { 0.05 });
        (0..2).for_each(|client| table.follow(client));
    }
    table.finish();
}

impl Table {
    /// One of a game's calls.
    fn play(&mut self, client: usize, tape: &mut Tape) {
        let story = &mut self.stories[client];
        let channel = tape.among(&Vec::from_iter(story.channels.iter().copied())).unwrap_or(ChannelId(0));
        let connection = tape.among(&Vec::from_iter(story.connections.iter().copied())).unwrap_or(ConnectionId(0));
        let other = self.sim.clients[1 - client].id;
        self.last_id += 2;
        let id = self.last_id;
        self.sim.act(client, |engine, now| match tape.below(20) {
            0..3 => {
                story.channels.insert(ChannelId(id));
                engine.join(now, ChannelId(id), tape.pick(&["lobby", "lobby", "other"]));
            }
            3..6 => {
                story.connections.insert(ConnectionId(id));
                engine.connect(now, ConnectionId(id), if tape.rarely() { self.stranger.peer_id() } else { other });
            }
            6 => engine.leave(now, channel),
            7 => engine.accept(now, connection),
            8 => engine.reject(now, connection),
            9 => engine.close_connection(now, connection),
            10 => engine.set_muted(other, tape.flag()),
            11 if tape.rarely() => engine.close(now, secs(tape.below(3) as f64)),
            11 => engine.open(now),
            choice => {
                let (route, count) = match choice {
                    ..14 => (Route::Channel(channel), tape.pick(&[1, 1, 3])),
                    _ => (Route::Connection(connection), tape.pick(&[1, 1, 3, 30])),
                };
                let reliable = !tape.rarely();
                for _ in 0..count {
                    let message = [self.mark, self.sent.len().to_le_bytes()].concat();
                    engine.send(now, route, &message, reliable);
                    self.sent.insert(message);
                }
            }
        });
    }

    fn fault(&mut self, client: usize, tape: &mut Tape) {
        let sim = &mut self.sim;
        match tape.below(8) {
            0 => sim.clients[client].cut_off = true,
            1 => sim.clients[client].deaf = true,
            2 => sim.kill_broker(),
            3 => sim.clients[client].skew_ms = tape.pick(&[100_000, -100_000, 5_000_000, 86_400_000]),
            4 => sim.act(client, |engine, now| engine.handle_link_closed(now, "cut")),
            _ => {
                sim.reachable = [!tape.rarely(), true];
                sim.clients.iter_mut().for_each(|client| (client.cut_off, client.deaf) = (false, false));
            }
        }
    }

    /// Publishes something again: as it was, altered, or on another topic.
    fn meddle(&mut self, tape: &mut Tape) {
        let log = &self.sim.broker.log;
        let mut recent = || log.iter().nth_back(tape.below(log.len())).cloned();
        let (Some(message), Some(other)) = (recent(), recent()) else { return };
        let (mut topic, mut payload) = (message.topic, message.payload.to_vec());
        match (tape.below(4), tape.below(payload.len())) {
            (0, at) => payload.iter_mut().skip(at).take(1).for_each(|byte| *byte ^= tape.byte()),
            (1, at) => payload.truncate(at),
            (2, _) => topic = other.topic,
            _ => {}
        }
        self.sim.publish(&topic, &payload, tape.flag());
    }

    /// The stranger signs something.
    fn sign(&mut self, client: usize, tape: &mut Tape) {
        use EnvelopeType::*;
        let (topics, me, lobby) = (&self.sim.topics, self.stranger.peer_id(), ChannelKey::of("lobby"));
        let inbox = topics.inbox(self.sim.clients[client].id);
        // An answer must name the session that was asked for.
        let asked = self.sim.published(&topics.inbox(me)).pop().and_then(|it| it.payload.get(46..62)?.try_into().ok());
        let session: [u8; 16] = asked.filter(|_| tape.flag()).unwrap_or([tape.byte(); 16]);
        let offer = [&session[..], &SessionKeys::public_key(&EPHEMERAL), &[tape.byte()]].concat();
        let status = [&[u8::from(!tape.rarely())][..], &[tape.byte() % 2; 8]].concat();
        let (topic, kind, mut body) = match tape.below(6) {
            0 => (topics.presence(me), Presence, status),
            1 => (topics.membership(lobby, me), Presence, status),
            2 => (topics.messages(lobby), Data, Vec::new()),
            _ => (inbox, tape.pick(&[Hello, Welcome, Reject, Data]), offer),
        };
        if tape.rarely() {
            body.truncate(tape.below(64));
            body.extend(tape.bytes());
        }
        let skew_ms = if tape.rarely() { tape.number().cast_signed() / 2 } else { 0 };
        self.strange += 2;
        self.sim.publish_as(&self.stranger, &topic, kind, skew_ms, &body);
    }

    /// The stranger sends any frame, in a session that it opens first if it has none.
    fn send_frame(&mut self, tape: &mut Tape) {
        let (plaintext, kind) = (tape.bytes(), FrameType(tape.byte()));
        if self.session.is_none() || tape.rarely() {
            self.session = self.open_session(tape.byte());
        }
        let Some((topic, key)) = &mut self.session else { return };
        self.counter = if tape.rarely() { tape.number() } else { self.counter.wrapping_add(1) };
        let mut frame = Vec::new();
        key.seal(&mut frame, kind, self.counter, plaintext);
        self.strange += 1;
        self.sim.publish(topic, &frame, false);
    }

    fn open_session(&mut self, flags: u8) -> Option<(String, FrameKey)> {
        let (sim, host) = (&mut self.sim, profile(0));
        let session = SessionId((sim.broker.log.len() as u128).to_be_bytes());
        let hello = [&session.0[..], &SessionKeys::public_key(&EPHEMERAL), &[flags]].concat();
        sim.publish_as(&self.stranger, &sim.topics.inbox(host.peer_id()), EnvelopeType::Hello, 0, &hello);
        sim.run(0.05);
        let welcome = sim.published(&sim.topics.inbox(self.stranger.peer_id())).pop()?;
        let identities = [&self.stranger.public_key(), &host.public_key()];
        let keys = SessionKeys::derive(&EPHEMERAL, welcome.payload.get(62..)?.first_chunk()?, identities, session)?;
        let topic = sim.topics.session(host.peer_id(), session);
        Some((topic.to_string(), FrameKey::new(&keys.from_initiator, &topic)))
    }

    /// Each event must make sense after those before it, and each message must have been sent and come only once.
    fn follow(&mut self, client: usize) {
        let story = &mut self.stories[client];
        for event in self.sim.events(client) {
            let fits = match event {
                Event::Joined(id) => story.channels.contains(&id),
                Event::Left(id, _) => story.channels.remove(&id),
                Event::PeerJoined(id, peer) => story.channels.contains(&id) && story.members.insert((id, peer.id)),
                Event::PeerLeft(id, peer) => story.members.remove(&(id, peer.id)),
                Event::ConnectionRequested(id, _) => story.connections.insert(id),
                Event::Ready(id, _) => story.connections.contains(&id) && story.ready.insert(id),
                Event::Interrupted(id) | Event::Resumed(id) => story.ready.contains(&id),
                Event::ConnectionClosed(id, ..) => story.connections.remove(&id),
                _ => true,
            };
            assert!(fits, "{event:?} came out of turn");
        }
        for message in self.sim.clients[client].messages.drain(..) {
            match self.sent.contains(&message) {
                true => assert!(story.heard.insert(message), "a message came twice"),
                false => self.strange = self.strange.checked_sub(1).expect("a message that nobody sent"),
            }
        }
    }

    /// A closed client has ended all that it began, and has nothing left to do.
    fn finish(mut self) {
        (0..2).for_each(|client| self.sim.act(client, |engine, now| engine.close(now, secs(1.0))));
        self.sim.run(2.0);
        for client in 0..2 {
            self.sim.act(client, Engine::handle_timeout);
            self.follow(client);
            let (story, engine) = (&self.stories[client], &self.sim.clients[client].engine);
            assert!(engine.is_closed() && story.channels.is_empty() && story.connections.is_empty());
            assert_eq!(engine.backlog(), Backlog::default());
        }
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    // Both join the lobby, and the first dials the second.
    let met = [&[0; 10][..], &[0x19, 0, 0, 0, 0, 0x99, 0, 0, 0, 0, 0x19, 0, 0, 3, 0]].concat();
    let mut seeds: Vec<_> = random_tapes(16, 120).map(|tape| [&met, &tape[..]].concat()).collect();
    let packets =
        b"\x32\x08\x00\x02fl\x00\x01ab\x40\x02\x00\x01\x90\x03\x80\x02\x80\xb0\x02\x80\x03\xd0\x00\x20\x02\x00\x05";
    seeds.push([&met, &counted(0, packets)[..], &counted(0, b"\x30\xff\xff\xff\x7f\x00\x01a")].concat());
    let frames = (0..16).flat_map(|kind| [counted(0x11, [0; 20]), vec![kind, 0, 0]].concat());
    seeds.push([vec![0; 10], counted(0x11, [1]), vec![0, 1, 0], frames.collect()].concat());
    seeds
}
