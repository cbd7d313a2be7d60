//! The datagram plane's life: mint, probe, keep alive, renew, degrade, recover and close.

mod credential;
mod datagram;
mod loss;
mod state;

use std::time::Duration;

use credential::Credential;
pub use datagram::Uplink;
use datagram::{BYE, Body, HELLO, HELLO_BODY, HELLO_CONFIRM, INPUT, MAX_UPLINK_BODY, PING};
pub use state::{PlaneReason, PlaneState};

use super::session::Context;
use super::{Event, Failure, Link, Output};
use crate::value::Value;
use crate::world::Frame;

/// When each hello of a probe goes, in ms from its start. The last entry is when it gives up.
const FIRST_PROBE: &[u64] = &[0, 200, 600, 1_400, 3_000];
/// Two hellos only: the gateway destroys a binding at the fourth from a new address in a minute.
const REPROBE: &[u64] = &[0, 600, 1_500];

const PING_EVERY: Duration = Duration::from_secs(5);
const PING_RETRY: Duration = Duration::from_secs(1);
const MAX_UNANSWERED_PINGS: u8 = 4;
const POSES_OVERDUE: Duration = Duration::from_secs(2);
/// A longer pause between moving frames is a rest, after which the wait for a pose starts over.
const REST: Duration = Duration::from_secs(1);
const MAX_BACKOFF: Duration = Duration::from_secs(30);

/// A call that the plane needs made on the WebSocket.
pub(super) enum PlaneCall {
    Mint,
    Revoke(u32),
}

struct Socket {
    link: Link,
    /// The endpoint's addresses after this one, once it has been resolved.
    untried: Option<usize>,
}

struct Probe {
    start: Duration,
    schedule: &'static [u64],
}

/// A run of frames that each should have had a pose.
#[derive(Clone, Copy)]
struct Unposed {
    first: Duration,
    last: Duration,
}

/// All that ends when the plane goes off.
#[derive(Default)]
struct Path {
    socket: Option<Socket>,
    current: Option<Credential>,
    /// Poses move to a new credential when it is minted, and this one's may still be on their way.
    previous: Option<Credential>,
    mint_at: Option<Duration>,
    probe: Option<Probe>,
    /// Attempts to recover since poses last could arrive.
    setbacks: u32,
    ping_at: Option<Duration>,
    pings_sent: u64,
    unanswered_pings: u8,
    unposed: Option<Unposed>,
    /// The manifest fields that poses have carried. A game in Lua leaves x and y out.
    carried: u8,
    loss: loss::LossCounter,
}

#[derive(Default)]
pub(super) struct Plane {
    pub state: PlaneState,
    pub reason: PlaneReason,
    path: Path,
    revoke: Option<u32>,
}

impl Plane {
    pub fn off(reason: PlaneReason) -> Self {
        Self { reason, ..Self::default() }
    }

    fn enter(&mut self, cx: &mut Context, state: PlaneState, reason: PlaneReason) {
        if (self.state, self.reason) != (state, reason) {
            (self.state, self.reason) = (state, reason);
            cx.queue.push(Event::Plane(state, reason));
            if state != PlaneState::Active {
                cx.world.clear_poses();
            }
        }
    }

    pub fn start(&mut self, cx: &mut Context) {
        if self.state == PlaneState::Off {
            self.path.mint_at = Some(cx.now);
            self.enter(cx, PlaneState::Minting, PlaneReason::None);
        }
    }

    pub fn stop(&mut self, cx: &mut Context, reason: PlaneReason) {
        self.send(cx, BYE, &[]);
        let path = std::mem::take(&mut self.path);
        if let Some(socket) = path.socket {
            cx.out.push(socket.link, Output::Close);
        }
        // The end of a session revokes its credentials.
        let conn_id = path.current.map(|credential| credential.uplink.conn_id());
        self.revoke = conn_id.or(self.revoke).filter(|_| reason != PlaneReason::NotConnected);
        self.enter(cx, PlaneState::Off, reason);
    }

    pub fn poll_call(&mut self, now: Duration) -> Option<PlaneCall> {
        let revoke = self.revoke.take().map(PlaneCall::Revoke);
        revoke.or_else(|| self.path.mint_at.take_if(|due| *due <= now).map(|_| PlaneCall::Mint))
    }

    pub fn handle_mint(&mut self, cx: &mut Context, reply: Result<Value, &Failure>) {
        let minted = match reply {
            Ok(mint) => Credential::from_mint(cx.now, mint),
            Err(failure) if failure.code == "datagram_unavailable" => Err(PlaneReason::Unavailable),
            Err(_) => Err(PlaneReason::MintFailed),
        };
        match (self.state, minted) {
            (PlaneState::Off, minted) => self.revoke = minted.ok().map(|unwanted| unwanted.uplink.conn_id()),
            (_, Ok(credential)) => self.adopt(cx, credential),
            (PlaneState::Active | PlaneState::Degraded, Err(PlaneReason::Unavailable | PlaneReason::MintFailed)) => {
                self.path.setbacks = self.path.setbacks.max(1);
                self.path.mint_at = Some(cx.now + self.path.backoff());
            }
            (_, Err(reason)) => self.stop(cx, reason),
        }
    }

    fn adopt(&mut self, cx: &mut Context, credential: Credential) {
        let path = &mut self.path;
        cx.world.set_pose_fields(&credential.fields);
        if path.socket.is_none() || path.current.as_ref().is_none_or(|old| old.endpoint != credential.endpoint) {
            let socket = Socket { link: cx.out.open_datagram(&credential.endpoint), untried: None };
            path.socket.replace(socket).into_iter().for_each(|old| cx.out.push(old.link, Output::Abort));
        }
        path.mint_at = Some(credential.renew_at);
        let fields = credential.fields.clone();
        path.previous = path.current.replace(credential).filter(|old| old.fields == fields);
        path.ping_at = None;
        path.loss.restart();
        path.begin_probe(cx.now);
        match self.state {
            PlaneState::Minting => self.enter(cx, PlaneState::Probing, PlaneReason::None),
            // No pose can come until the new credential is bound.
            PlaneState::Active => self.path.unposed = None,
            _ => {}
        }
    }

    pub fn owns(&self, link: Link) -> bool {
        self.path.socket.as_ref().is_some_and(|socket| socket.link == link)
    }

    pub fn handle_opened(&mut self, now: Duration, addresses: usize) {
        if let Some(socket) = &mut self.path.socket {
            socket.untried = Some(addresses.saturating_sub(1));
            self.path.begin_probe(now);
        }
    }

    pub fn handle_lost(&mut self, cx: &mut Context) {
        (self.path.socket, self.path.probe, self.path.ping_at) = (None, None, None);
        self.handle_setback(cx, PlaneReason::Unreachable);
    }

    /// A plane that never worked gives up. One that did keeps trying, with a new credential.
    fn handle_setback(&mut self, cx: &mut Context, reason: PlaneReason) {
        match self.state {
            PlaneState::Active => self.enter(cx, PlaneState::Degraded, reason),
            PlaneState::Degraded => {}
            _ => return self.stop(cx, reason),
        }
        self.path.mint_at = Some(cx.now + self.path.backoff());
    }

    fn degrade(&mut self, cx: &mut Context, reason: PlaneReason) {
        if self.state == PlaneState::Active {
            self.enter(cx, PlaneState::Degraded, reason);
            if self.path.probe.is_none() {
                self.path.begin_probe(cx.now);
            }
        }
    }

    fn activate(&mut self, cx: &mut Context) {
        if let Some(current) = self.path.current.as_ref().filter(|current| current.bound) {
            self.path.mint_at = self.path.mint_at.and(Some(current.renew_at));
            (self.path.probe, self.path.setbacks) = (None, 0);
        }
        self.enter(cx, PlaneState::Active, PlaneReason::None);
    }

    /// Takes a merged frame as evidence that poses were due.
    pub fn handle_frame(&mut self, cx: &mut Context, frame: &Frame) {
        let carried = if self.path.carried == 0 { !0 } else { self.path.carried };
        if matches!(self.state, PlaneState::Active | PlaneState::Degraded) && cx.world.expects_pose(frame, carried) {
            let run = self.path.unposed.filter(|run| cx.now <= run.last + REST);
            self.path.unposed = Some(Unposed { first: run.map_or(cx.now, |run| run.first), last: cx.now });
            if self.path.poses_overdue(cx.now) {
                self.degrade(cx, PlaneReason::PosesStopped);
            }
        }
    }

    pub fn handle_datagram(&mut self, cx: &mut Context, bytes: &[u8]) {
        let path = &mut self.path;
        let manifest_len = path.current.as_ref().map_or(0, |current| current.fields.len());
        let checked = datagram::decode(bytes).and_then(|datagram| match &datagram.body {
            Body::Pose(pose) if u32::from(pose.carried) >> manifest_len != 0 => Err("a pose has an unknown field"),
            _ => Ok(datagram),
        });
        let datagram = match checked {
            Ok(datagram) => datagram,
            Err(cause) => {
                cx.stats.malformed_datagrams += 1;
                return cx.queue.count_malformed(cause);
            }
        };
        let mut live = path.current.iter_mut().chain(&mut path.previous);
        let credential = live.find(|credential| credential.uplink.conn_id() == datagram.conn_id);
        if !credential.is_some_and(|credential| credential.admits(&datagram)) {
            cx.stats.foreign_datagrams += 1;
            return;
        }
        match datagram.body {
            Body::HelloOk(challenge) => self.handle_hello_ok(cx, datagram.conn_id, challenge),
            // The gateway answers pings from any address, so a pong shows no more than that the path is up.
            Body::Pong(echo) if path.pings_sent.wrapping_sub(echo) < path.unanswered_pings.into() => {
                path.unanswered_pings = 0;
                path.ping_at = path.ping_at.and(Some(cx.now + PING_EVERY));
            }
            Body::Pose(pose) if self.state != PlaneState::Probing => {
                (path.unposed, path.unanswered_pings) = (None, 0);
                path.carried |= pose.carried;
                path.loss.count(cx, pose.zone, pose.bseq);
                if self.state == PlaneState::Degraded {
                    self.activate(cx);
                }
                cx.world.apply_poses(cx.now, pose.zone, pose.tick, pose.records());
            }
            Body::Pong(_) | Body::Pose(_) => {}
        }
    }

    /// Every answer is confirmed: only the latest challenge is valid, and a slow path has several in flight.
    fn handle_hello_ok(&mut self, cx: &mut Context, conn_id: u32, challenge: [u8; 8]) {
        let path = &mut self.path;
        let Some(current) = path.current.as_mut().filter(|current| current.uplink.conn_id() == conn_id) else { return };
        current.open_hellos -= 1;
        current.bound = true;
        path.mint_at = path.mint_at.and(Some(current.renew_at));
        (path.ping_at, path.unanswered_pings) = (Some(cx.now + PING_EVERY), 0);
        self.send(cx, HELLO_CONFIRM, &challenge);
        if self.state == PlaneState::Degraded && self.path.poses_overdue(cx.now) {
            // While poses are due, only a pose shows that they can arrive.
            let pause = POSES_OVERDUE + self.path.backoff();
            self.path.begin_probe(cx.now + pause);
        } else {
            self.activate(cx);
        }
    }

    fn send(&mut self, cx: &mut Context, opcode: u8, body: &[u8]) {
        if let (Some(socket), Some(current)) = (&self.path.socket, &mut self.path.current) {
            cx.out.datagram(socket.link, current.uplink.seal(opcode, body));
        }
    }

    /// Sends an input's body, if it fits and a credential is bound.
    pub fn send_input(&mut self, cx: &mut Context, body: &[u8]) -> bool {
        let Path { socket, current, previous, .. } = &mut self.path;
        let bound = current.iter_mut().chain(previous).find(|credential| credential.bound);
        let (Some(socket), Some(bound)) = (socket, bound.filter(|_| body.len() <= MAX_UPLINK_BODY)) else {
            return false;
        };
        cx.out.datagram(socket.link, bound.uplink.seal(INPUT, body));
        true
    }

    pub fn deadline(&self) -> Option<Duration> {
        [self.path.mint_at, self.path.ping_at, self.path.probe.as_ref().map(Probe::due)].into_iter().flatten().min()
    }

    pub fn handle_timeout(&mut self, cx: &mut Context) {
        if self.path.probe.as_ref().is_some_and(|probe| probe.due() <= cx.now) {
            self.step_probe(cx);
        }
        if self.path.ping_at.is_some_and(|due| due <= cx.now) {
            if self.path.unanswered_pings == MAX_UNANSWERED_PINGS {
                self.degrade(cx, PlaneReason::PingsUnanswered);
            }
            let path = &mut self.path;
            path.pings_sent += 1;
            path.unanswered_pings = (path.unanswered_pings + 1).min(MAX_UNANSWERED_PINGS);
            path.ping_at = Some(cx.now + if self.state == PlaneState::Active { PING_RETRY } else { PING_EVERY });
            self.send(cx, PING, &self.path.pings_sent.to_le_bytes());
        }
    }

    fn step_probe(&mut self, cx: &mut Context) {
        let path = &mut self.path;
        let (Some(mut probe), Some(socket), Some(current)) = (path.probe.take(), &mut path.socket, &mut path.current)
        else {
            return;
        };
        // After a pause of the process, the rest of the ladder keeps its spacing.
        probe.start += cx.now - probe.due();
        probe.schedule = &probe.schedule[1..];
        if !probe.schedule.is_empty() {
            path.probe = Some(probe);
            current.open_hellos = current.open_hellos.saturating_add(1);
            return self.send(cx, HELLO, &HELLO_BODY);
        }
        if !current.bound {
            cx.out.push(socket.link, Output::NextAddress);
        }
        match &mut socket.untried {
            Some(untried @ 1..) if self.state == PlaneState::Probing => {
                *untried -= 1;
                self.path.begin_probe(cx.now);
            }
            _ => self.handle_setback(cx, PlaneReason::NoAnswer),
        }
    }
}

impl Probe {
    fn due(&self) -> Duration {
        self.start + Duration::from_millis(self.schedule[0])
    }
}

impl Path {
    /// Does nothing until the socket is open.
    fn begin_probe(&mut self, start: Duration) {
        let open = self.socket.as_ref().is_some_and(|socket| socket.untried.is_some());
        let schedule = self.current.as_ref().map(|current| if current.bound { REPROBE } else { FIRST_PROBE });
        self.probe = schedule.filter(|_| open).map(|schedule| Probe { start, schedule });
    }

    /// Nothing the first time, then 1 s, doubling.
    fn backoff(&mut self) -> Duration {
        self.setbacks += 1;
        Duration::from_secs((1 << self.setbacks.min(8)) / 4).min(MAX_BACKOFF)
    }

    fn poses_overdue(&self, now: Duration) -> bool {
        self.unposed.is_some_and(|run| run.last >= run.first + POSES_OVERDUE && now <= run.last + REST)
    }
}
