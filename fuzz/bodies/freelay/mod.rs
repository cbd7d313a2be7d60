//! Freelay: two clients, a broker and direct links, with faults, a meddler who alters and repeats publishes, and a stranger.

#[allow(dead_code, reason = "the Freelay suite uses the rest")]
#[path = "../../../tests/freelay/sim.rs"]
mod sim;
mod story;
mod stranger;

use std::collections::{BTreeMap, HashMap};

use sim::{Sim, config, secs};
use story::{Story, Stream};
use stranger::{CANDIDATE, Stranger, description};
use tickwire::freelay::{Backlog, ChannelId, Config, ConnectionId, PeerKind, RateLimit, Route, Sending, SocketEvent};

use super::tape::{Tape, counted, random_tapes};

struct Table {
    sim: Sim,
    stories: [Story; 2],
    stranger: Stranger,
    last_id: u32,
    /// Starts every message of the two clients. No input can hold it.
    mark: [u8; 8],
    /// Each message, with its place if the delivery extension carries it.
    sent: HashMap<Vec<u8>, Option<(Stream, usize)>>,
    stream_lengths: BTreeMap<Stream, usize>,
}

fn settings(tape: &mut Tape) -> Config {
    let mut config = config();
    for limit in [&mut config.outbound_limit, &mut config.inbound_limit_per_peer] {
        *limit = RateLimit { max_publishes_per_sec: 5 * u32::from(tape.rarely()), max_bytes_per_sec: 0 };
    }
    (config.auto_accept_peers, config.delivery_extension) = (!tape.rarely(), !tape.rarely());
    config.reliable_qos = u8::from(!tape.rarely());
    [config.offline_buffer_size, config.max_queued_reliable] = [tape.pick(&[1024, 2]); 2];
    config
}

pub fn run(data: &[u8]) {
    let (mut tape, mut sim) = (Tape(data), Sim::new());
    (0..2).for_each(|_| _ = sim.add(settings(&mut tape)));
    sim.run(0.1);
    let mark = data.iter().fold(u64::MAX / 7, |sum, &byte| sum.wrapping_mul(257) ^ u64::from(byte)).to_le_bytes();
    let (stories, sent, stream_lengths) = Default::default();
    let mut table = Table { sim, stories, stranger: Stranger::new(), last_id: 1, mark, sent, stream_lengths };
    let mut left = 100;
    while let Some(step) = tape.step(&mut left) {
        let client = usize::from(step >> 7);
        match step % 16 {
            0 => table.inject(client, &mut tape),
            1 | 2 => table.stranger.send_frame(&mut table.sim, &mut tape),
            3 | 4 => table.stranger.sign(&mut table.sim, client, &mut tape),
            5 => table.meddle(&mut tape),
            6 | 7 => table.fault(client, &mut tape),
            8 => table.sim.run(tape.pick(&[0.005, 0.2, 0.5, 1.0, 2.0, 4.0, 16.0, 61.0])),
            9..13 => table.play(client, &mut tape),
            _ => table.send(client, &mut tape),
        }
        table.sim.run(if step & 0x30 == 0 { 0.0 } else { 0.05 });
        (0..2).for_each(|client| table.follow(client));
    }
    table.finish();
}

impl Table {
    fn choose(&self, client: usize, tape: &mut Tape) -> (ChannelId, ConnectionId) {
        let story = &self.stories[client];
        let channel = tape.among(&Vec::from_iter(story.channels.iter().copied())).unwrap_or(ChannelId(0));
        (channel, tape.among(&Vec::from_iter(story.connections.iter().copied())).unwrap_or(ConnectionId(0)))
    }

    /// One of a game's calls.
    fn play(&mut self, client: usize, tape: &mut Tape) {
        self.last_id += 2;
        let ((channel, connection), id) = (self.choose(client, tape), self.last_id);
        let (story, other) = (&mut self.stories[client], self.sim.clients[1 - client].id);
        self.sim.act(client, |engine, now| match tape.below(16) {
            0 | 1 => {
                story.channels.insert(ChannelId(id));
                engine.join(now, ChannelId(id), tape.pick(&["lobby", "lobby", "other"]));
            }
            2 | 3 => {
                story.connections.insert(ConnectionId(id));
                let peer = if tape.rarely() { self.stranger.profile.peer_id() } else { other };
                engine.connect(now, ConnectionId(id), peer);
            }
            4 | 5 => engine.upgrade_to_rtc(now, connection),
            6 => engine.leave(now, channel),
            7 => engine.accept(now, connection),
            8 => engine.reject(now, connection),
            9 => engine.close_connection(now, connection),
            10 => {
                story.has_muted = true;
                engine.set_muted(other, tape.flag());
            }
            11 => engine.set_rtc_enabled(now, connection, tape.flag()),
            12 | 13 => engine.set_queue_full(tape.below(3) == 2),
            14 if tape.flag() => engine.close(now, secs(tape.below(3) as f64)),
            _ => engine.open(now),
        });
    }

    fn send(&mut self, client: usize, tape: &mut Tape) {
        let (channel, id) = self.choose(client, tape);
        let (route, count, size) = match tape.below(16) {
            0..4 => (Route::Channel(channel), tape.pick(&[1, 1, 3]), 16),
            4 => (Route::Connection(id), 1, tape.pick(&[15_975, 16_001, 65_510, 70_000])),
            _ => (Route::Connection(id), tape.pick(&[1, 1, 3, 30]), 16),
        };
        let how = tape.pick(&[true.into(), true.into(), false.into(), Sending::ReliableByRelay]);
        self.sim.act(client, |engine, now| {
            let has_extension = engine.connections().any(|it| it.id == id && it.peer_kind == PeerKind::Tickwire);
            let is_streamed = has_extension && how.is_reliable() && route == Route::Connection(id);
            for _ in 0..count {
                let mut message = [self.mark, self.sent.len().to_le_bytes()].concat();
                message.resize(size, 0);
                engine.send(now, route, &message, how);
                let length = self.stream_lengths.entry((client, id)).or_default();
                self.sent.insert(message, is_streamed.then_some(((client, id), *length)));
                *length += usize::from(is_streamed);
            }
        });
    }

    /// Any bytes from the broker, or on a direct link's socket.
    fn inject(&mut self, client: usize, tape: &mut Tape) {
        let (bytes, sockets) = (tape.bytes(), Vec::from_iter(self.sim.udp.sockets.clone()));
        match (tape.flag(), tape.among(&sockets), tape.among(&sockets)) {
            (true, Some((from, _)), Some((to, (owner, link)))) => self.sim.act(owner, |engine, now| {
                engine.handle_socket_event(now, link, SocketEvent::Received { from, to, bytes });
            }),
            _ => self.sim.act(client, |engine, now| engine.handle_link_bytes(now, bytes)),
        }
    }

    fn fault(&mut self, client: usize, tape: &mut Tape) {
        let sim = &mut self.sim;
        match tape.below(12) {
            0 => sim.clients[client].cut_off = true,
            1 => sim.clients[client].deaf = true,
            2 => sim.kill_broker(),
            3 => sim.clients[client].skew_ms = tape.pick(&[100_000, -100_000, 5_000_000, 86_400_000]),
            4 => sim.act(client, |engine, now| engine.handle_link_closed(now, "cut")),
            5 => sim.udp.blocked.push(client),
            6 => (sim.frame_loss, sim.udp.loss, sim.udp.jitter) = (0.3, 0.2, secs(0.05)),
            _ => {
                (sim.reachable, sim.udp.blocked, sim.frame_loss) = ([!tape.rarely(), true], Vec::new(), 0.0);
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

    fn follow(&mut self, client: usize) {
        let (story, credit) = (&mut self.stories[client], &mut self.stranger.credit);
        self.sim.events(client).iter().for_each(|event| story.follow(event));
        for message in self.sim.clients[client].messages.drain(..) {
            match self.sent.get(&message) {
                Some(&place) => story.hear(message, place),
                None => *credit = credit.checked_sub(1).expect("a message that nobody sent"),
            }
        }
    }

    /// A closed client has ended all that it began, and holds nothing.
    fn finish(mut self) {
        (0..2).for_each(|client| self.sim.act(client, |engine, now| engine.close(now, secs(1.0))));
        self.sim.run(4.0);
        for client in 0..2 {
            self.follow(client);
            let (story, engine) = (&self.stories[client], &self.sim.clients[client].engine);
            assert!(engine.is_closed() && story.channels.is_empty() && story.connections.is_empty());
            assert_eq!((engine.backlog(), engine.rejoining()), (Backlog::default(), 0));
        }
        assert_eq!(self.sim.udp.sockets, BTreeMap::new());
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    // Both join the lobby and the first dials the second. Then they go direct.
    let met = [&[0; 12][..], &[0x19, 0, 0, 0, 0, 0x99, 0, 0, 0, 0, 0x19, 0, 0, 2, 0]].concat();
    let direct = [&met[..], &[0x19, 0, 0, 4, 0x18, 3]].concat();
    let starts = [&met, &met, &direct].into_iter().cycle();
    let mut seeds: Vec<_> =
        starts.zip(random_tapes(15, 120)).map(|(start, tape)| [start, &tape[..]].concat()).collect();

    // A message that takes several segments.
    seeds.extend([&met, &direct].map(|start| [&start[..], &[0x1d, 0, 0, 4, 3, 0, 0x18, 4]].concat()));

    let packets =
        b"\x32\x08\x00\x02fl\x00\x01ab\x40\x02\x00\x01\x90\x03\x80\x02\x80\xb0\x02\x80\x03\xd0\x00\x20\x02\x00\x05";
    seeds.extend(
        [&packets[..], b"\x30\xff\xff\xff\x7f\x00\x01a"].map(|bytes| [met.clone(), counted(0, bytes)].concat()),
    );
    let stun = [&b"\x00\x01\x00\x08\x21\x12\xa4\x42"[..], &[7; 12], b"\x00\x06\x00\x03a:b\x00"].concat();
    let dtls = b"\x16\xfe\xfd\x00\x00\x00\x00\x00\x00\x00\x09\x00\x0c\x0e\x00\x00\x00\x00\x05\x00\x00\x00\x00\x00\x00";
    seeds.extend([&stun[..], dtls].map(|bytes| [direct.clone(), counted(0, bytes), vec![1, 0, 1]].concat()));

    // The stranger's first frame opens its session, and ends there.
    let known = [vec![0; 12], counted(0x11, [1, 0]), vec![4, 7, 0]].concat();
    let frame = |bytes: &[u8], choices: &[u8]| [&counted(0x11, bytes), choices].concat();
    let candidate = frame(CANDIDATE.as_bytes(), &[2, 0, 0]);
    seeds.push([known.clone(), frame(description("actpass").as_bytes(), &[0, 0, 0]), candidate.clone()].concat());
    seeds.push(
        [known.clone(), vec![0x19, 0, 0, 4], frame(description("active").as_bytes(), &[1, 0, 0]), candidate].concat(),
    );
    let segments = random_tapes(4, 9).map(|choices| frame(b"piece", &[&[5, 0], &choices[..]].concat()));
    seeds.push([known, vec![0x1d, 0, 0, 5, 2, 0], segments.flatten().collect()].concat());
    seeds
}
