//! A peer with keys of its own, who signs and encrypts anything.

use serde_json::json;
use tickwire::freelay::Profile;
use tickwire::freelay::wire::{ChannelKey, EnvelopeType, FrameKey, FrameType, SessionId, SessionKeys};

use super::super::tape::Tape;
use super::sim::{Sim, profile};

const EPHEMERAL: [u8; 32] = [9; 32];

/// No socket is opened, so these addresses mean nothing outside.
pub const CANDIDATE: &str = "candidate:1 1 UDP 2122317823 192.0.2.2 10001 typ host";

pub fn description(setup: &str) -> String {
    let fingerprint = ["AB"; 32].join(":");
    format!(
        "v=0\r\no=- 1 0 IN IP4 127.0.0.1\r\ns=-\r\nt=0 0\r\na=group:BUNDLE 0\r\na=fingerprint:sha-256 {fingerprint}\r\n\
         m=application 9 UDP/DTLS/SCTP webrtc-datachannel\r\nc=IN IP4 0.0.0.0\r\na=mid:0\r\na=setup:{setup}\r\n\
         a=ice-ufrag:user\r\na=ice-pwd:0123456789012345678901\r\na=sctp-port:5000\r\na=max-message-size:262144\r\n\
         a={CANDIDATE}\r\n"
    )
}

struct Session {
    topic: String,
    key: FrameKey,
    counter: u64,
    /// Where the next segment belongs, if all before it were taken.
    offset: u64,
}

pub struct Stranger {
    pub profile: Profile,
    /// How many more messages it may have caused.
    pub credit: usize,
    /// With client 0.
    session: Option<Session>,
}

impl Stranger {
    pub fn new() -> Self {
        Self { profile: profile(9), credit: 0, session: None }
    }

    pub fn sign(&mut self, sim: &mut Sim, client: usize, tape: &mut Tape) {
        use EnvelopeType::*;
        let (topics, me, lobby) = (&sim.topics, self.profile.peer_id(), ChannelKey::of("lobby"));
        // An answer must name the session that was asked for.
        let asked = sim.published(&topics.inbox(me)).pop().and_then(|it| it.payload.get(46..62)?.try_into().ok());
        let session: [u8; 16] = asked.filter(|_| tape.flag()).unwrap_or([tape.byte(); 16]);
        let offer = [&session[..], &SessionKeys::public_key(&EPHEMERAL), &[tape.byte()]].concat();
        let status = [&[u8::from(!tape.rarely())][..], &[tape.byte() % 2; 8]].concat();
        let (topic, kind, mut body) = match tape.below(6) {
            0 => (topics.presence(me), Presence, status),
            1 => (topics.membership(lobby, me), Presence, status),
            2 => (topics.messages(lobby), Data, Vec::new()),
            _ => (topics.inbox(sim.clients[client].id), tape.pick(&[Hello, Welcome, Reject, Data]), offer),
        };
        if tape.rarely() {
            body.truncate(tape.below(64));
            body.extend(tape.bytes());
        }
        let skew_ms = if tape.rarely() { tape.number().cast_signed() / 2 } else { 0 };
        self.credit += 2;
        sim.publish_as(&self.profile, &topic, kind, skew_ms, &body);
    }

    /// Sends a frame, in a session that it opens first if it has none.
    pub fn send_frame(&mut self, sim: &mut Sim, tape: &mut Tape) {
        let (bytes, choice) = (tape.bytes(), tape.below(8));
        if self.session.is_none() || tape.rarely() {
            self.session = self.open_session(sim);
        }
        let Some(session) = &mut self.session else { return };
        let text = |usual| if bytes.len() < 32 { usual } else { String::from_utf8_lossy(bytes).into_owned() };
        let signal = |key: &str, usual| json!({ key: text(usual) }).to_string().into_bytes();
        let (kind, plaintext) = match choice {
            0 => (FrameType::RTC_OFFER, signal("sdp", description("actpass"))),
            1 => (FrameType::RTC_ANSWER, signal("sdp", description("active"))),
            2 => (FrameType::RTC_CANDIDATE, signal("candidate", CANDIDATE.into())),
            3 => (FrameType(tape.byte()), bytes.into()),
            4 => (FrameType(tape.pick(&[0, 1, 2, 3, 0x10, 0x11, 0x12, 0x60, 0x61, 0x62])), bytes.into()),
            _ => (FrameType::SEGMENT, session.segment(tape, bytes)),
        };
        session.counter = if tape.rarely() { tape.number() } else { session.counter.wrapping_add(1) };
        let mut frame = Vec::new();
        session.key.seal(&mut frame, kind, session.counter, &plaintext);
        self.credit += 1 + plaintext.len() / 4;
        sim.publish(&session.topic, &frame, false);
    }

    fn open_session(&mut self, sim: &mut Sim) -> Option<Session> {
        let (host, session) = (profile(0), SessionId((sim.broker.log.len() as u128).to_be_bytes()));
        let hello = [&session.0[..], &SessionKeys::public_key(&EPHEMERAL), &[0]].concat();
        sim.publish_as(&self.profile, &sim.topics.inbox(host.peer_id()), EnvelopeType::Hello, 0, &hello);
        sim.run(0.05);
        let welcome = sim.published(&sim.topics.inbox(self.profile.peer_id())).pop()?;
        let identities = [&self.profile.public_key(), &host.public_key()];
        let keys = SessionKeys::derive(&EPHEMERAL, welcome.payload.get(62..)?.first_chunk()?, identities, session)?;
        let topic = sim.topics.session(host.peer_id(), session).to_string();
        Some(Session { key: FrameKey::new(&keys.from_initiator, &topic), topic, counter: 0, offset: 0 })
    }
}

impl Session {
    /// Mostly the next piece of a stream, with any receipt.
    fn segment(&mut self, tape: &mut Tape, bytes: &[u8]) -> Vec<u8> {
        let length = tape.flag().then(|| if tape.flag() { bytes.len() as u32 } else { tape.number() as u32 });
        let stream: Vec<u8> = length.into_iter().flat_map(u32::to_be_bytes).chain(bytes.iter().copied()).collect();
        let offset = if tape.rarely() { tape.number() } else { self.offset };
        self.offset = offset.wrapping_add(stream.len() as u64);
        let [flags, round, verdict, their_round] = [2, 2, 5, 4].map(|end| tape.below(end) as u8);
        let received = tape.number().wrapping_mul(tape.pick(&[1, 20]));
        [&[flags, round][..], &offset.to_be_bytes(), &[verdict, their_round], &received.to_be_bytes(), &stream].concat()
    }
}
