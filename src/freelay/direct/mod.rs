//! A session's upgrade to WebRTC: who offers, when to try again, and what goes which way.

#[cfg_attr(not(feature = "webrtc"), allow(dead_code))]
mod link;
mod links;
mod servers;
/// cbindgen:ignore
#[cfg(feature = "webrtc")]
mod webrtc;

use std::mem;
use std::sync::Arc;
use std::time::Duration;

pub(super) use self::link::Lane;
pub use self::link::{DirectId, SocketAction, SocketEvent};
use self::link::{Output, Role, Stack};
pub(super) use self::links::Links;
pub use self::servers::IceServer;
use super::bucket::Bucket;
use super::cipher::FrameType;
use super::{Config, ConnectionId, Engine, Event, MAX_DIRECT_BYTES, Now};

/// The pause before a new offer. It doubles with each failure.
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(60);

/// How long a link stays up after its session's FIN, so that the peer's last sends find no broken pipe.
const LINGER: Duration = Duration::from_secs(2);

/// Each offer costs sockets and a certificate, so after this long a burst a peer has one a second answered.
const OFFER_BURST: Duration = Duration::from_secs(4);

/// Where a session stands with WebRTC.
pub(super) struct Upgrade {
    enabled: bool,
    servers: Arc<[IceServer]>,
    /// Whether this end offers whenever there is no link: the game has asked, or there has been one.
    wanted: bool,
    link: Option<DirectId>,
    /// Whether the link carries messages.
    pub is_direct: bool,
    pub fell_back_at: Duration,
    retry_at: Duration,
    failures: u32,
    /// Whether the game has been told that the present run of attempts is failing.
    failure_reported: bool,
    offers: Bucket,
}

impl Upgrade {
    pub fn new(config: &Config) -> Self {
        Self {
            enabled: config.rtc_enabled,
            servers: config.ice_servers.clone(),
            wanted: false,
            link: None,
            is_direct: false,
            fell_back_at: Duration::ZERO,
            retry_at: Duration::ZERO,
            failures: 0,
            failure_reported: false,
            offers: Bucket::default(),
        }
    }

    /// The link, if it carries messages.
    pub fn link(&self) -> Option<DirectId> {
        self.link.filter(|_| self.is_direct)
    }
}

#[cfg(feature = "webrtc")]
fn start_stack(role: Role<'_>, upgrade: &Upgrade, config: &Config, now: Duration) -> Result<Box<dyn Stack>, String> {
    Ok(Box::new(webrtc::Connection::new(role, &upgrade.servers, config.rtc_local_address, now)?))
}

#[cfg(not(feature = "webrtc"))]
fn start_stack(_: Role<'_>, _: &Upgrade, _: &Config, _: Duration) -> Result<Box<dyn Stack>, String> {
    Err("this build of Tickwire has no WebRTC; build it with the webrtc feature".into())
}

impl Engine {
    /// Asks for a direct link, now or once the session is ready, and for a new one whenever it is lost.
    pub fn upgrade_to_rtc(&mut self, now: Now, id: ConnectionId) {
        self.clock.advance(now);
        if let Some(upgrade) = self.upgrade_mut(id).filter(|upgrade| upgrade.enabled) {
            (upgrade.wanted, upgrade.failure_reported) = (true, false);
            (upgrade.retry_at, upgrade.failures) = (Duration::ZERO, 0);
            self.offer_if_due(id);
        }
    }

    /// Allows or forbids WebRTC on one connection. Forbidding it ends the link.
    pub fn set_rtc_enabled(&mut self, now: Now, id: ConnectionId, enabled: bool) {
        self.clock.advance(now);
        self.upgrade_mut(id).into_iter().for_each(|upgrade| upgrade.enabled = enabled);
        if !enabled {
            self.give_up_upgrade(id, "rtc_enabled was turned off");
        }
    }

    /// Names the servers for a connection's next attempts, in place of the client's. They must have passed their check.
    pub fn set_ice_servers(&mut self, id: ConnectionId, servers: Arc<[IceServer]>) {
        if let Some(upgrade) = self.upgrade_mut(id) {
            upgrade.servers = servers;
        }
    }

    /// The next thing to do for a direct link.
    pub fn poll_socket_action(&mut self) -> Option<(DirectId, SocketAction)> {
        self.links.actions.pop_front()
    }

    /// Something happened on a direct link's sockets.
    pub fn handle_socket_event(&mut self, now: Now, id: DirectId, event: SocketEvent<'_>) {
        self.clock.advance(now);
        let (now, Some(link)) = (self.clock.elapsed, self.links.stir(id)) else { return };
        if matches!(event, SocketEvent::Bound(_)) {
            // The offer or the answer follows, and the caller may be past its `poll_transmit`.
            self.alarm.ring_by(now);
        }
        link.stack.handle_socket(now, event);
        // A link lasts only while the peer answers its signed checks, so any traffic on it is a sign of life.
        let session = self.sessions.get(&link.session).filter(|session| session.upgrade.link() == Some(id));
        if let Some(keyed) = session.map(|_| link.session).and_then(|session| self.sessions.ready_mut(session)) {
            keyed.last_received = now;
        }
        self.serve_links();
    }

    /// Closes the links that would stay up for a moment after their sessions, for a caller that cannot wait.
    pub fn close_ended_links(&mut self, now: Now) {
        self.clock.advance(now);
        self.links.close_ended(Duration::MAX, self.clock.elapsed);
    }

    fn upgrade_mut(&mut self, id: ConnectionId) -> Option<&mut Upgrade> {
        self.sessions.get_mut(&id).map(|session| &mut session.upgrade)
    }

    pub(super) fn has_lane(&self, id: ConnectionId, lane: Lane) -> bool {
        let link = self.sessions.get(&id).and_then(|session| self.links.get(session.upgrade.link()?));
        link.is_some_and(|link| link.stack.is_open(lane))
    }

    /// Sends a bare payload, unless it must go by the relay.
    pub(super) fn try_send_direct(&mut self, id: ConnectionId, payload: &[u8], reliable: bool) -> bool {
        let link = self.sessions.get(&id).and_then(|session| session.upgrade.link());
        let Some(link) = link.filter(|_| payload.len() <= MAX_DIRECT_BYTES) else { return false };
        match reliable {
            true => self.links.send(link, Lane::Reliable, payload, self.clock.elapsed),
            false if self.links.is_congested(link) => self.outbox.count_dropped(false),
            false => self.links.send(link, Lane::Unreliable, payload, self.clock.elapsed),
        }
        true
    }

    pub(super) fn offer_if_due(&mut self, id: ConnectionId) {
        let Some(session) = self.sessions.get(&id).filter(|_| self.has_relay(id)) else { return };
        let (upgrade, Some(keyed)) = (&session.upgrade, session.open()) else { return };
        if upgrade.wanted && upgrade.link.is_none() && self.alarm.is_due(upgrade.retry_at, self.clock.elapsed) {
            self.start_link(id, Role::Offer { with_extension: keyed.delivery.is_some() });
        }
    }

    fn start_link(&mut self, id: ConnectionId, role: Role<'_>) {
        let Some(session) = self.sessions.get_mut(&id) else { return };
        let is_offer = matches!(role, Role::Offer { .. });
        match start_stack(role, &session.upgrade, &self.config, self.clock.elapsed) {
            Ok(stack) => session.upgrade.link = Some(self.links.add(id, stack)),
            Err(why) if is_offer => self.give_up_upgrade(id, &why),
            Err(why) => {
                self.send_refusal(id);
                self.fail_link(id, &why);
            }
        }
    }

    /// Takes an offer, an answer, a candidate or a refusal.
    pub(super) fn handle_signal(&mut self, id: ConnectionId, kind: FrameType, body: &[u8]) {
        let now = self.clock.elapsed;
        let Some(session) = self.sessions.get_mut(&id).filter(|session| session.open().is_some()) else { return };
        let upgrade = &mut session.upgrade;
        let stack = upgrade.link.and_then(|link| self.links.stir(link)).map(|link| &mut link.stack);
        let is_offering = stack.as_ref().is_some_and(|stack| stack.awaits_answer());
        match kind {
            FrameType::RTC_REFUSAL if is_offering => self.give_up_upgrade(id, "the peer has WebRTC turned off"),
            FrameType::RTC_OFFER if !upgrade.enabled => self.send_refusal(id),
            FrameType::RTC_OFFER if is_offering && self.me < session.peer => {}
            FrameType::RTC_OFFER if now < upgrade.offers.within_at(OFFER_BURST) => self.stats.rate_limited += 1,
            FrameType::RTC_OFFER => {
                upgrade.offers.spend(1, 1, now);
                self.close_link(id, "the peer has started a new link");
                self.start_link(id, Role::Answer { offer: body });
            }
            _ => stack.into_iter().for_each(|stack| stack.handle_signal(now, kind, body)),
        }
    }

    fn send_refusal(&mut self, id: ConnectionId) {
        if self.sessions.ready_mut(id).is_some_and(|keyed| keyed.delivery.is_some()) {
            self.send_signal(id, FrameType::RTC_REFUSAL, &[]);
        }
    }

    fn send_signal(&mut self, id: ConnectionId, kind: FrameType, body: &[u8]) {
        if let Some(keyed) = self.sessions.ready_mut(id).filter(|_| self.link.is_up() && !self.outbox.is_crowded()) {
            self.outbox.push_frame(keyed.stream, kind, body, self.clock);
        }
    }

    /// Acts on everything that the links have to say, and tells whether any had had input.
    pub(super) fn serve_links(&mut self) -> bool {
        let any_stirred = self.links.next_stirred().is_some();
        while let Some(link) = self.links.next_stirred() {
            while let Some((id, output)) = self.links.poll(link, self.clock.elapsed) {
                match output {
                    Output::Message(Lane::Extension, frame) => self.handle_direct_frame(id, &frame),
                    Output::Message(_, payload) => self.handle_bare_message(id, &payload),
                    Output::Signal(kind, body) => self.send_signal(id, kind, &body),
                    Output::Opened { through_turn } => self.go_direct(id, through_turn),
                    Output::Failed(why) => self.fail_link(id, &why),
                    Output::Socket(_) => {}
                }
            }
        }
        any_stirred
    }

    fn handle_direct_frame(&mut self, id: ConnectionId, frame: &[u8]) {
        if let Some((&kind, body)) = frame.split_first()
            && matches!(FrameType(kind), FrameType::SEGMENT | FrameType::FIN)
        {
            self.handle_plaintext(id, FrameType(kind), body);
        }
    }

    fn go_direct(&mut self, id: ConnectionId, through_turn: bool) {
        let Some(upgrade) = self.upgrade_mut(id) else { return };
        (upgrade.is_direct, upgrade.wanted, upgrade.failures, upgrade.failure_reported) = (true, true, 0, false);
        self.events.push(Event::Upgraded(id, through_turn));
        self.report_interruption(id);
    }

    /// Ends the link or the attempt, says why, and plans the next.
    fn fail_link(&mut self, id: ConnectionId, why: &str) {
        let (now, was_direct) = (self.clock.elapsed, self.close_link(id, why));
        let Some(session) = self.sessions.get_mut(&id) else { return };
        let upgrade = &mut session.upgrade;
        upgrade.retry_at = now + LONGEST_RETRY.min(FIRST_RETRY * (1 << upgrade.failures.min(8)));
        upgrade.failures = upgrade.failures.saturating_add(1);
        self.alarm.ring_by(upgrade.retry_at);
        if !was_direct && !mem::replace(&mut upgrade.failure_reported, true) {
            self.events.push(Event::UpgradeFailed(id, why.into()));
        }
    }

    fn give_up_upgrade(&mut self, id: ConnectionId, why: &str) {
        if self.upgrade_mut(id).is_some_and(|upgrade| mem::take(&mut upgrade.wanted) || upgrade.link.is_some()) {
            self.fail_link(id, why);
        }
    }

    /// Tells whether the link carried messages.
    fn close_link(&mut self, id: ConnectionId, why: &str) -> bool {
        let (now, Some(session)) = (self.clock.elapsed, self.sessions.get_mut(&id)) else { return false };
        let Some(link) = session.upgrade.link.take() else { return false };
        // Sending these again by the relay could deliver them twice.
        self.outbox.reliable_dropped += self.links.in_flight(link).messages as u64;
        self.links.close(link, now);
        if !mem::take(&mut session.upgrade.is_direct) {
            return false;
        }
        session.upgrade.fell_back_at = now;
        self.events.push(Event::FellBack(id, why.into()));
        self.report_interruption(id);
        self.alarm.ring_by(now);
        true
    }

    /// Parts a link from its session, which has ended. With a FIN's reason, the link stays up for a moment.
    pub(super) fn end_link(&mut self, id: ConnectionId, upgrade: &Upgrade, fin: Option<u8>) {
        let (now, Some(link)) = (self.clock.elapsed, upgrade.link) else { return };
        match self.links.stir(link).zip(fin).filter(|_| upgrade.is_direct) {
            Some((link, reason)) => {
                link.close_at = Some(now + LINGER);
                if link.stack.is_open(Lane::Extension) {
                    link.stack.send(now, Lane::Extension, &[FrameType::FIN.0, reason]);
                }
            }
            None => self.links.close(link, now),
        }
        if upgrade.is_direct {
            self.events.push(Event::FellBack(id, "the connection has ended".into()));
        }
    }
}
