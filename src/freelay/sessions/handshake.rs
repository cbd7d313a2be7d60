//! Opening a private session: HELLO, WELCOME and REJECT.

use std::time::Duration;

use zeroize::Zeroizing;

use super::{Keyed, Phase, Session};
use crate::freelay::cipher::{FrameKey, FrameType, ReplayWindow, SessionKeys};
use crate::freelay::delivery::{Announcer, Delivery};
use crate::freelay::direct::Upgrade;
use crate::freelay::envelope::{Envelope, EnvelopeType};
use crate::freelay::mqtt::Publish;
use crate::freelay::names::SessionId;
use crate::freelay::peers::FRESH_MS;
use crate::freelay::stream::Seal;
use crate::freelay::{Backlog, CloseReason, ConnectionId, Engine, Event, MAX_CONNECTIONS, Now, Peer, PeerId};

const HELLO_INTERVAL: Duration = Duration::from_secs(2);
const HELLOS: u8 = 4;

/// How many incoming sessions may be short of ready, and how many sessions one peer may hold.
const MAX_REQUESTS: usize = 64;
const MAX_SESSIONS_OF_A_PEER: usize = 8;

/// How many ended requests are remembered, so that a late repeat is not taken for a new one.
const MAX_ANSWERED: usize = 256;

/// Leaves room for later versions of the announcement.
const MAX_EARLY_FRAME: usize = 256;

/// The reasons in a REJECT or a FIN.
pub(super) mod reason {
    pub const UNSPECIFIED: u8 = 0;
    pub const DECLINED: u8 = 1;
    pub const RATE_LIMITED: u8 = 2;
    pub const SHUTTING_DOWN: u8 = 4;
}

/// The initiator's half of a handshake.
pub(super) struct Dial {
    /// Boxed, so that moving a session leaves no copy of the secret behind.
    ephemeral: Box<Zeroizing<[u8; 32]>>,
    pub hellos_sent: u8,
    pub next_hello: Duration,
    /// The last frame that came before the WELCOME: a Tickwire responder's announcement.
    early_frame: Vec<u8>,
}

impl Dial {
    pub fn keep_early_frame(&mut self, frame: &[u8]) {
        if frame.len() <= MAX_EARLY_FRAME {
            frame.clone_into(&mut self.early_frame);
        }
    }
}

fn offer(session: SessionId, ephemeral: &[u8; 32]) -> Vec<u8> {
    [&session.0[..], &SessionKeys::public_key(ephemeral), &[0]].concat()
}

impl Engine {
    /// Dials a peer, under an odd id that is not in use.
    pub fn connect(&mut self, now: Now, id: ConnectionId, peer: PeerId) {
        self.begin(now);
        if self.sessions.len() >= MAX_CONNECTIONS {
            return self.events.push(Event::ConnectionClosed(id, peer, CloseReason::TooMany));
        }
        let (session, ephemeral) = (SessionId(self.random()), Box::new(Zeroizing::new(self.random())));
        let dial = Dial { ephemeral, hellos_sent: 0, next_hello: self.clock.elapsed, early_frame: Vec::new() };
        self.add_session(id, session, peer, Phase::Dialing(dial));
        self.send_hello_if_due(id);
    }

    fn add_session(&mut self, id: ConnectionId, wire_id: SessionId, peer: PeerId, phase: Phase) {
        let ready_by = self.clock.elapsed + self.config.handshake_timeout;
        self.alarm.ring_by(ready_by);
        self.session_ids.insert(wire_id, id);
        self.sessions.insert(id, Session { wire_id, peer, ready_by, phase, upgrade: Upgrade::new(&self.config) });
        self.watch(peer);
    }

    pub(super) fn send_hello_if_due(&mut self, id: ConnectionId) {
        let Some(Session { wire_id, peer, phase: Phase::Dialing(dial), .. }) = self.sessions.get_mut(&id) else {
            return;
        };
        let now = self.clock.elapsed;
        if self.link.is_up() && dial.hellos_sent < HELLOS && self.alarm.is_due(dial.next_hello, now) {
            (dial.hellos_sent, dial.next_hello) = (dial.hellos_sent + 1, now + HELLO_INTERVAL);
            self.alarm.ring_by(dial.next_hello);
            let body = offer(*wire_id, &dial.ephemeral);
            self.outbox.push_envelope(&self.topics.inbox(*peer), EnvelopeType::Hello, &body, self.clock);
        }
    }

    pub(in crate::freelay) fn handle_inbox(&mut self, publish: &Publish<'_>) {
        let Some((sender, envelope)) = self.read_envelope(publish) else { return };
        let Some((&session, rest)) = envelope.body.split_first_chunk() else { return self.stats.invalid += 1 };
        let session = SessionId(session);
        match (envelope.kind, rest.split_first_chunk::<32>(), rest.first()) {
            (EnvelopeType::Hello, Some((ephemeral, [_flags, ..])), _) => {
                if let Some(peer) = self.admit(publish, &envelope, sender, |sender| &mut sender.last_inbox) {
                    self.handle_hello(peer, session, *ephemeral);
                }
            }
            (EnvelopeType::Welcome, Some((ephemeral, [_flags, ..])), _) => {
                if let Some((id, peer)) = self.admit_answer(publish, &envelope, sender, session) {
                    self.handle_welcome(id, peer, ephemeral);
                }
            }
            (EnvelopeType::Reject, _, Some(&reason)) => {
                if let Some((id, _)) = self.admit_answer(publish, &envelope, sender, session) {
                    self.end_session(id, CloseReason::RejectedByPeer(reason), None);
                }
            }
            _ => self.stats.invalid += 1,
        }
    }

    /// Checks an answer to a HELLO. It names a session that was only just drawn, so it cannot be old.
    fn admit_answer(
        &mut self,
        publish: &Publish<'_>,
        envelope: &Envelope<'_>,
        from: PeerId,
        session: SessionId,
    ) -> Option<(ConnectionId, Peer)> {
        let id = *self.session_ids.get(&session)?;
        self.sessions.get(&id).filter(|session| session.peer == from && matches!(session.phase, Phase::Dialing(_)))?;
        let is_tolerated = self.is_within_skew(envelope.stamp.unix_ms, FRESH_MS);
        let sender = self.peers.verify(from, envelope, publish.topic, self.clock, &mut self.stats)?;
        let peer = sender.peer;
        sender.last_inbox = sender.last_inbox.max(envelope.stamp);
        if is_tolerated && sender.learn(envelope.stamp.unix_ms, self.clock) {
            self.review_peer(from);
        }
        Some((id, peer))
    }

    fn handle_hello(&mut self, peer: Peer, session: SessionId, ephemeral: [u8; 32]) {
        if let Some(&known) = self.session_ids.get(&session) {
            if self.sessions[&known].peer == peer.id && !self.outbox.is_crowded() {
                self.repeat_welcome(known);
            }
            return;
        }
        if let Some(&(_, rejection)) = self.answered.iter().find(|&&(answered, _)| answered == session) {
            return rejection.into_iter().for_each(|reason| self.send_reject(peer.id, session, reason));
        }
        let requests = self.sessions.values().filter(|session| session.is_request()).count();
        let of_peer = self.sessions.values().filter(|session| session.peer == peer.id).count();
        let is_full = requests >= MAX_REQUESTS || of_peer >= MAX_SESSIONS_OF_A_PEER;
        if is_full || self.sessions.len() >= MAX_CONNECTIONS || self.outbox.is_crowded() {
            self.stats.crowded_out += 1;
            return self.send_reject(peer.id, session, reason::RATE_LIMITED);
        }
        let id = loop {
            self.last_incoming = self.last_incoming.checked_add(2).unwrap_or(2);
            if !self.sessions.contains_key(&ConnectionId(self.last_incoming)) {
                break ConnectionId(self.last_incoming);
            }
        };
        self.add_session(id, session, peer.id, Phase::Requested { peer, ephemeral });
        self.events.push(Event::ConnectionRequested(id, peer));
        if self.config.auto_accept_peers {
            self.welcome(id);
        }
    }

    /// Accepts a request.
    pub fn accept(&mut self, now: Now, id: ConnectionId) {
        self.clock.advance(now);
        if self.sessions.get(&id).is_some_and(|session| self.clock.elapsed < session.ready_by) {
            self.welcome(id);
        }
    }

    /// Rejects a request.
    pub fn reject(&mut self, now: Now, id: ConnectionId) {
        self.clock.advance(now);
        if let Some(Session { phase: Phase::Requested { .. }, .. }) = self.sessions.get(&id) {
            self.end_session(id, CloseReason::RejectedLocally, Some(reason::DECLINED));
        }
    }

    fn welcome(&mut self, id: ConnectionId) {
        let Some(&Session { wire_id, phase: Phase::Requested { peer, ephemeral }, .. }) = self.sessions.get(&id) else {
            return;
        };
        let secret = Zeroizing::new(self.random());
        let identities = [&peer.public_key, &self.outbox.signer.profile.public_key()];
        let Some(keys) = SessionKeys::derive(&secret, &ephemeral, identities, wire_id) else {
            return self.end_session(id, CloseReason::HandshakeFailed, Some(reason::UNSPECIFIED));
        };
        self.install_keys(id, peer, [&keys.from_responder, &keys.from_initiator], true);
        self.announce_extension(id);
        let (inbox, body) = (self.topics.inbox(peer.id), offer(wire_id, &secret));
        let welcome = self.outbox.push_envelope(&inbox, EnvelopeType::Welcome, &body, self.clock).to_vec();
        if let Some(keyed) = self.sessions.keyed_mut(id) {
            keyed.welcome = Some(welcome);
        }
    }

    pub(super) fn repeat_welcome(&mut self, id: ConnectionId) {
        if let Some(Keyed { peer, welcome: Some(welcome), .. }) = self.sessions.keyed_mut(id) {
            let (inbox, welcome) = (self.topics.inbox(peer.id), welcome.clone());
            self.announce_extension(id);
            self.outbox.push_repeat(inbox, welcome);
        }
    }

    fn handle_welcome(&mut self, id: ConnectionId, peer: Peer, ephemeral: &[u8; 32]) {
        let Some(Session { wire_id, phase: Phase::Dialing(dial), .. }) = self.sessions.get(&id) else { return };
        let identities = [&self.outbox.signer.profile.public_key(), &peer.public_key];
        let Some(keys) = SessionKeys::derive(&dial.ephemeral, ephemeral, identities, *wire_id) else {
            return self.end_session(id, CloseReason::HandshakeFailed, None);
        };
        let early_frame = dial.early_frame.clone();
        self.install_keys(id, peer, [&keys.from_initiator, &keys.from_responder], false);
        if let Some(keyed) = self.sessions.keyed_mut(id).filter(|_| self.config.delivery_extension)
            && let Some((FrameType::ANNOUNCE, _)) = keyed.key.open(&mut Vec::new(), &early_frame)
        {
            keyed.delivery = Some(Delivery::default());
        }
        self.confirm(id);
        self.events.push(Event::Ready(id, peer));
    }

    /// Gives a session its keys for sending and receiving.
    fn install_keys(&mut self, id: ConnectionId, peer: Peer, keys: [&[u8; 32]; 2], is_responder: bool) {
        let Some(session) = self.sessions.get_mut(&id) else { return };
        let (now, topic) = (self.clock.elapsed, self.topics.session(peer.id, session.wire_id));
        let seal = Seal::Encrypt { key: FrameKey::new(keys[0], &topic), last_counter: 0 };
        // An initiator that is ready at the last moment must not find this end gone.
        session.ready_by = session.ready_by.max(now + HELLO_INTERVAL);
        session.phase = Phase::Keyed(Box::new(Keyed {
            peer,
            stream: self.outbox.open_stream(topic, seal, now),
            key: FrameKey::new(keys[1], &self.topics.session(self.me, session.wire_id)),
            window: ReplayWindow::NEW,
            welcome: None,
            last_received: now,
            away: None,
            is_interrupted: false,
            delivery: None,
            announcer: Announcer::new(is_responder),
            taken: Backlog::default(),
            closing: None,
        }));
        self.alarm.ring_by(now);
    }

    /// Remembers that a request has ended, and rejects it if there is a reason to give.
    pub(super) fn answer_request(&mut self, peer: PeerId, session: SessionId, rejection: Option<u8>) {
        if self.answered.len() == MAX_ANSWERED {
            self.answered.pop_front();
        }
        self.answered.push_back((session, rejection));
        rejection.into_iter().for_each(|reason| self.send_reject(peer, session, reason));
    }

    fn send_reject(&mut self, peer: PeerId, session: SessionId, reason: u8) {
        if !self.outbox.is_crowded() {
            let body = [&session.0[..], &[reason]].concat();
            self.outbox.push_envelope(&self.topics.inbox(peer), EnvelopeType::Reject, &body, self.clock);
        }
    }
}
