//! One peer connection on the `rtc` crate, with its data channels.

mod gather;
mod server;
mod signals;

use std::collections::VecDeque;
use std::net::{IpAddr, SocketAddr};
use std::time::{Duration, Instant};

use rtc::data_channel::{RTCDataChannelId, RTCDataChannelInit};
use rtc::ice::candidate::{Candidate, CandidateType};
use rtc::ice::mdns::MulticastDnsMode;
use rtc::peer_connection::configuration::setting_engine::{SettingEngine, SettingEngineBuilder};
use rtc::peer_connection::event::{RTCDataChannelEvent, RTCPeerConnectionEvent};
use rtc::peer_connection::message::RTCMessage;
use rtc::peer_connection::sdp::RTCSessionDescription;
use rtc::peer_connection::state::RTCPeerConnectionState;
use rtc::peer_connection::transport::RTCIceCandidateInit;
use rtc::peer_connection::{RTCPeerConnection, RTCPeerConnectionBuilder};
use rtc::sansio::Protocol;
use rtc::shared::error::Error;

use self::gather::{Found, Gatherer};
pub use self::server::Server;
use super::link::{Lane, Output, Role, SocketEvent, Stack};
use crate::freelay::IceServer;
use crate::freelay::cipher::FrameType;

/// The extension's channel comes first, so that it is open by the time that the other two are.
const LANES: [(Lane, &str); 3] = [(Lane::Extension, "fl-x"), (Lane::Reliable, "fl-r"), (Lane::Unreliable, "fl-u")];

const ANSWER_WITHIN: Duration = Duration::from_secs(10);
/// From the offer or the answer that came.
const OPEN_WITHIN: Duration = Duration::from_secs(15);

/// A path is checked this often, and is dead after this long without an answer. Together they stay under 3 s.
const CHECK_EVERY: Duration = Duration::from_millis(400);
const DEAD_AFTER: Duration = Duration::from_millis(2200);

/// Each costs a datagram from each socket five times a second, to an address of the peer's choosing.
const MAX_REMOTE_CANDIDATES: usize = 32;

fn settings() -> SettingEngine {
    let millis = |millis| Some(Duration::from_millis(millis));
    SettingEngineBuilder::new()
        .with_multicast_dns_mode(MulticastDnsMode::Disabled)
        .with_ice_timeouts(Some(DEAD_AFTER), Some(2 * OPEN_WITHIN), Some(CHECK_EVERY))
        // The peer's checks may start seconds after these, and a NAT opens only once both ends have sent.
        .with_ice_connection_attempts(millis(200), Some(u16::MAX - 1))
        // The longer a better path is waited for, the later the upgrade. TURN is worth the longest wait.
        .with_srflx_acceptance_min_wait(millis(200))
        .with_prflx_acceptance_min_wait(millis(400))
        .with_relay_acceptance_min_wait(millis(2000))
        // The standard's least wait before a resend is a second, which a game would feel.
        .with_sctp_rto(Duration::from_secs(1), Duration::from_millis(300), Duration::from_secs(3))
        // Each stream that a peer opens costs memory, and three are needed.
        .with_sctp_max_inbound_streams(64)
        .build()
}

pub struct Connection {
    peer: RTCPeerConnection,
    gatherer: Gatherer,
    /// The stack counts time in `Instant`s. This one stands for the engine's zero, and no other is read.
    origin: Instant,
    /// The offer or the answer, until there are sockets to go with it.
    description: Option<Output>,
    mid: String,
    awaits_answer: bool,
    remote_candidates: Vec<Candidate>,
    /// The open channels, by lane.
    channels: [Option<RTCDataChannelId>; 3],
    /// When the attempt fails, until it has succeeded or failed.
    give_up_at: Option<Duration>,
    /// Where the last encrypted datagram went from and to, which is the path that ICE has chosen.
    path: Option<(SocketAddr, SocketAddr)>,
    outputs: VecDeque<Output>,
}

impl Connection {
    pub fn new(role: Role<'_>, servers: &[IceServer], local: Option<IpAddr>, now: Duration) -> Result<Self, String> {
        let origin = Instant::now();
        let peer = RTCPeerConnectionBuilder::new().with_setting_engine(settings()).build(origin + now);
        let servers = servers.iter().filter_map(|server| Server::parse(server).ok()).filter(|server| server.is_udp);
        let mut this = Self {
            peer: peer.map_err(|error| format!("WebRTC could not start: {error}"))?,
            gatherer: Gatherer::new(servers, local),
            origin,
            description: None,
            mid: String::new(),
            awaits_answer: matches!(role, Role::Offer { .. }),
            remote_candidates: Vec::new(),
            channels: [None; 3],
            give_up_at: Some(now + ANSWER_WITHIN),
            path: None,
            outputs: VecDeque::new(),
        };
        match role {
            Role::Offer { with_extension } => {
                this.offer(now, with_extension).map_err(|error| format!("no offer could be made: {error}"))
            }
            Role::Answer { offer } => {
                this.answer(now, offer).map_err(|error| format!("the peer's offer is not usable: {error}"))
            }
        }?;
        Ok(this)
    }

    fn offer(&mut self, now: Duration, with_extension: bool) -> Result<(), Error> {
        for (lane, label) in LANES.into_iter().filter(|&(lane, _)| with_extension || lane != Lane::Extension) {
            let ordered = lane != Lane::Unreliable;
            let init = RTCDataChannelInit { ordered, max_retransmits: (!ordered).then_some(0), ..Default::default() };
            self.peer.create_data_channel(label, Some(init))?;
        }
        let offer = self.peer.create_offer(None)?;
        self.describe(now, FrameType::RTC_OFFER, offer)
    }

    fn answer(&mut self, now: Duration, offer: &[u8]) -> Result<(), Error> {
        self.accept_description(now, offer, RTCSessionDescription::offer)?;
        let answer = self.peer.create_answer(None)?;
        self.describe(now, FrameType::RTC_ANSWER, answer)
    }

    fn describe(&mut self, now: Duration, kind: FrameType, description: RTCSessionDescription) -> Result<(), Error> {
        self.mid = signals::mid(&description.sdp).into();
        self.description = Some(Output::Signal(kind, signals::write_description(&description.sdp)));
        self.peer.set_local_description(self.origin + now, description)
    }

    fn accept_description(
        &mut self,
        now: Duration,
        body: &[u8],
        parse: fn(String) -> Result<RTCSessionDescription, Error>,
    ) -> Result<(), Error> {
        let (sdp, included) = signals::read_description(body).ok_or_else(|| Error::Other("it holds no SDP".into()))?;
        self.peer.set_remote_description(self.origin + now, parse(sdp)?)?;
        (self.awaits_answer, self.give_up_at) = (false, Some(now + OPEN_WITHIN));
        let early = std::mem::take(&mut self.remote_candidates);
        included.into_iter().chain(early).for_each(|candidate| self.add_remote_candidate(candidate));
        Ok(())
    }

    /// One that comes before the answer is kept for it.
    fn add_remote_candidate(&mut self, candidate: Candidate) {
        if self.remote_candidates.len() < MAX_REMOTE_CANDIDATES
            && (self.awaits_answer || self.peer.add_remote_candidate(to_init(&candidate)).is_ok())
        {
            self.remote_candidates.push(candidate);
        }
    }

    fn add_local_candidate(&mut self, candidate: &Candidate) {
        let init = to_init(candidate);
        let signal = Output::Signal(FrameType::RTC_CANDIDATE, signals::write_candidate(&init.candidate, &self.mid));
        self.outputs.extend(self.peer.add_local_candidate(init).ok().map(|()| signal));
    }

    fn fail(&mut self, why: impl Into<String>) {
        self.outputs.push_back(Output::Failed(why.into()));
    }

    fn lane(&mut self, channel: RTCDataChannelId) -> Option<Lane> {
        let channel = self.peer.data_channel(channel)?;
        LANES.into_iter().find_map(|(lane, label)| (channel.label() == label).then_some(lane))
    }

    fn handle_event(&mut self, event: RTCPeerConnectionEvent) {
        use RTCPeerConnectionEvent::{OnConnectionStateChangeEvent, OnDataChannel};
        match event {
            OnDataChannel(RTCDataChannelEvent::OnOpen(channel)) => self.handle_open(channel),
            OnDataChannel(RTCDataChannelEvent::OnClose(channel)) if self.channels.contains(&Some(channel)) => {
                self.fail("the peer closed the direct link");
            }
            OnConnectionStateChangeEvent(state) => match state {
                RTCPeerConnectionState::Disconnected => self.fail("the direct path has stopped answering"),
                RTCPeerConnectionState::Failed => self.fail("the encrypted link could not be kept up"),
                RTCPeerConnectionState::Closed => self.fail("the peer closed the direct link"),
                _ => {}
            },
            _ => {}
        }
    }

    fn handle_open(&mut self, channel: RTCDataChannelId) {
        match self.lane(channel) {
            Some(lane) => self.channels[lane as usize] = Some(channel),
            None => _ = self.peer.data_channel(channel).map(|mut unknown| unknown.close()),
        }
        if self.is_open(Lane::Reliable) && self.is_open(Lane::Unreliable) && self.give_up_at.take().is_some() {
            let lent = |to| {
                self.remote_candidates.iter().any(|it| it.addr() == to && it.candidate_type() == CandidateType::Relay)
            };
            let through_turn = self.path.is_some_and(|(from, to)| self.gatherer.is_relayed(from) || lent(to));
            self.outputs.push_back(Output::Opened { through_turn });
        }
    }

    /// Moves one thing along, and tells whether there was one.
    fn step(&mut self, now: Instant) -> bool {
        if let Some(found) = self.gatherer.poll(now) {
            match found {
                Found::Action(action) => self.outputs.push_back(Output::Socket(action)),
                Found::Candidate(candidate) => self.add_local_candidate(&candidate),
                // What cannot be read counts as lost.
                Found::Datagram(datagram) => _ = self.peer.handle_read(datagram),
            }
        } else if let Some(event) = self.peer.poll_event() {
            self.handle_event(event);
        } else if let Some(read) = self.peer.poll_read() {
            if let RTCMessage::DataChannelMessage(channel, message) = read.message {
                let lane = self.lane(channel);
                self.outputs.extend(lane.map(|lane| Output::Message(lane, message.data)));
            }
        } else if let Some(datagram) = self.peer.poll_write() {
            let (from, to) = (datagram.transport.local_addr, datagram.transport.peer_addr);
            // RFC 7983: DTLS starts with a byte in this range.
            if matches!(datagram.message.first(), Some(20..64)) {
                self.path = Some((from, to));
            }
            self.gatherer.send(now, from, to, datagram.message);
        } else {
            // Looking for writes may have raised events.
            return self.peer.poll_event().map(|event| self.handle_event(event)).is_some();
        }
        true
    }
}

fn to_init(candidate: &Candidate) -> RTCIceCandidateInit {
    RTCIceCandidateInit { candidate: format!("candidate:{}", candidate.marshal()), ..RTCIceCandidateInit::default() }
}

impl Stack for Connection {
    fn handle_socket(&mut self, now: Duration, event: SocketEvent<'_>) {
        match event {
            SocketEvent::Bound(Ok(sockets)) => {
                self.outputs.extend(self.description.take());
                self.gatherer.handle_bound(sockets);
            }
            SocketEvent::Bound(Err(why)) => self.fail(why),
            SocketEvent::Resolved(server, found) => self.gatherer.handle_resolved(self.origin + now, server, found),
            SocketEvent::Received { from, to, bytes } => {
                self.gatherer.handle_datagram(self.origin + now, from, to, bytes)
            }
        }
    }

    fn handle_signal(&mut self, now: Duration, kind: FrameType, body: &[u8]) {
        if kind == FrameType::RTC_CANDIDATE {
            signals::read_candidate(body).into_iter().for_each(|candidate| self.add_remote_candidate(candidate));
        } else if kind == FrameType::RTC_ANSWER
            && self.awaits_answer
            && let Err(error) = self.accept_description(now, body, RTCSessionDescription::answer)
        {
            self.fail(format!("the peer's answer is not usable: {error}"));
        }
    }

    fn handle_timeout(&mut self, now: Duration) {
        self.gatherer.handle_timeout(self.origin + now);
        if let Err(error) = self.peer.handle_timeout(self.origin + now) {
            self.fail(format!("the direct link failed: {error}"));
        } else if self.give_up_at.take_if(|time| *time <= now).is_some() {
            self.fail(match self.path {
                _ if self.awaits_answer => "the peer did not answer the offer; it may be without WebRTC".into(),
                None => format!("no path to the peer was found: {}", self.gatherer.advice()),
                Some(_) => "a path to the peer was found, but the data channels did not open".into(),
            });
        }
    }

    fn awaits_answer(&self) -> bool {
        self.awaits_answer
    }

    fn is_open(&self, lane: Lane) -> bool {
        self.channels[lane as usize].is_some()
    }

    fn send(&mut self, now: Duration, lane: Lane, message: &[u8]) {
        let channel = self.channels[lane as usize].and_then(|channel| self.peer.data_channel(channel));
        if let Err(error) =
            channel.map_or(Err(Error::ErrDataChannelClosed), |mut it| it.send(self.origin + now, message.into()))
        {
            self.fail(format!("the direct link took no more: {error}"));
        }
    }

    fn outstanding(&mut self, lane: Lane) -> usize {
        let channel = self.channels[lane as usize].and_then(|channel| self.peer.data_channel(channel));
        channel.map_or(usize::MAX, |channel| channel.outstanding_bytes())
    }

    fn close(&mut self, now: Duration) {
        // The goodbye may have to go through a TURN server, so it is written first.
        let _ = self.peer.close();
        while self.step(self.origin + now) {}
        self.gatherer.close(self.origin + now);
    }

    fn poll(&mut self, now: Duration) -> Option<Output> {
        while self.outputs.is_empty() && self.step(self.origin + now) {}
        self.outputs.pop_front()
    }

    fn deadline(&mut self) -> Option<Duration> {
        let instants = [self.peer.poll_timeout(), self.gatherer.deadline()].into_iter().flatten();
        instants.map(|time| time.saturating_duration_since(self.origin)).chain(self.give_up_at).min()
    }
}
