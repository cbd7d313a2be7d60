//! One player's whole state, and the inputs and outputs that drive it.

use std::time::Duration;

use super::auth::Auth;
use super::connection::Connection;
use super::input::Inputs;
use super::messages::Dialect;
use super::motion::ServerTime;
use super::plane::{Plane, PlaneCall};
use super::prediction::Prediction;
use super::queue::Queue;
use super::raw_ticks::RawTicks;
use super::rest::{Exchange, Rest};
use super::resync::Resyncs;
use super::seats::Seats;
use super::socket_requests::{Purpose, SocketRequests};
use super::{Batch, Event, Failure, Inbound, Link, Outbox, PlaneReason, Settings, Status, logging};
use crate::value::Payload;
use crate::world::{EntityEvent, World};
use crate::{ErrorKind, LogLevel, Statistics};

/// Something that happened on a link.
pub enum Input<'a> {
    /// A WebSocket opened, or a UDP socket did.
    Opened {
        /// How many addresses its endpoint resolved to.
        addresses: usize,
    },
    /// A WebSocket showed life without a whole message.
    Alive,
    /// A WebSocket pong.
    Pong,
    /// A WebSocket message.
    Message(Inbound<'a>),
    /// A datagram from the minted endpoint.
    Datagram(&'a [u8]),
    /// The reply to a REST request.
    Response {
        /// Its HTTP status.
        status: u16,
        /// Its body, from [`Decoder::body`](super::Decoder::body).
        body: Payload,
    },
    /// The link ended by itself.
    Lost {
        /// Why.
        failure: Failure,
        /// Whether any of a REST request was written.
        may_have_been_sent: bool,
    },
}

/// What every part of a session works on.
pub(super) struct Context {
    pub now: Duration,
    pub request_timeout: Duration,
    pub out: Outbox,
    pub queue: Queue,
    pub world: World,
    pub stats: Statistics,
}

impl Context {
    pub fn timeout_failure(&self) -> Failure {
        let waited = self.request_timeout.as_millis();
        Failure::local(ErrorKind::Timeout, format!("no reply came in {waited} ms (the request_timeout setting)"))
    }
}

/// The Asobi client as a state machine. Times are from any fixed start, and never go back.
pub struct Session {
    pub(super) cx: Context,
    pub(super) settings: Settings,
    pub(super) auth: Auth,
    pub(super) rest: Rest,
    pub(super) connection: Connection,
    pub(super) requests: SocketRequests,
    pub(super) seats: Seats,
    pub(super) inputs: Inputs,
    pub(super) plane: Plane,
    pub(super) resyncs: Resyncs,
    pub(super) raw_ticks: RawTicks,
    pub(super) prediction: Prediction,
    pub(super) server_time: ServerTime,
    pub(super) smooths: bool,
    pub(super) dialect: Option<Dialect>,
    /// Of the frames since the last poll.
    pub(super) newest_tick: Option<u64>,
    /// Of the messages since the world was last weighed.
    pub(super) unweighed_bytes: usize,
    pub(super) last_request: u32,
    pub(super) jitter: fastrand::Rng,
}

impl Session {
    /// A session with no player. `seed` spreads the reconnects of many clients apart.
    pub fn new(settings: Settings, seed: u64) -> Self {
        let (mut inputs, mut raw_ticks) = (Inputs::default(), RawTicks::default());
        inputs.udp_wanted = settings.udp_input;
        raw_ticks.set_wanted(settings.raw_ticks);
        Self {
            cx: Context {
                now: Duration::ZERO,
                request_timeout: settings.request_timeout,
                out: Outbox::default(),
                queue: Queue::new(settings.max_queued_bytes),
                world: World::new(settings.crossing_wait),
                stats: Statistics::default(),
            },
            auth: Auth::default(),
            rest: Rest::default(),
            connection: Connection::default(),
            requests: SocketRequests::default(),
            seats: Seats::default(),
            inputs,
            plane: Plane::off(if settings.datagram { PlaneReason::NotConnected } else { PlaneReason::NotRequested }),
            resyncs: Resyncs::default(),
            raw_ticks,
            prediction: Prediction::default(),
            server_time: ServerTime::default(),
            smooths: false,
            dialect: None,
            newest_tick: None,
            unweighed_bytes: 0,
            last_request: 0,
            jitter: fastrand::Rng::with_seed(seed),
            settings,
        }
    }

    /// Takes in what happened on a link.
    pub fn handle_input(&mut self, now: Duration, link: Link, input: Input) {
        self.cx.now = now;
        logging::input(&mut self.cx.queue.log, &input);
        if self.connection.link() == Some(link) {
            self.connection.handle_alive();
            match input {
                Input::Opened { .. } => self.handle_socket_opened(),
                Input::Message(inbound) => self.handle_inbound(inbound),
                Input::Lost { failure, .. } => self.handle_socket_lost(failure),
                Input::Pong => self.connection.handle_pong(now),
                Input::Alive | Input::Datagram(_) | Input::Response { .. } => {}
            }
        } else if self.plane.owns(link) {
            match input {
                Input::Opened { addresses } => self.plane.handle_opened(now, addresses),
                Input::Datagram(bytes) => self.plane.handle_datagram(&mut self.cx, bytes),
                Input::Lost { .. } => self.plane.handle_lost(&mut self.cx),
                Input::Alive | Input::Pong | Input::Message(_) | Input::Response { .. } => {}
            }
        } else {
            let exchange = match input {
                Input::Response { status, body } => Exchange::answered(status, body),
                Input::Lost { failure, may_have_been_sent } => Exchange::lost(failure, may_have_been_sent),
                _ => return,
            };
            match self.auth.owns(link) {
                true => self.auth.finish_refresh(&mut self.cx, exchange),
                false => self.rest.finish(&mut self.cx, &mut self.auth, link, exchange),
            }
        }
        self.progress();
    }

    /// When [`handle_timeout`](Self::handle_timeout) is next due.
    pub fn deadline(&self) -> Option<Duration> {
        let deadlines = [
            self.auth.deadline(),
            self.rest.deadline(),
            self.connection.deadline(),
            self.requests.deadline(self.connection.ready_link().is_some()),
            self.seats.deadline(),
            self.inputs.deadline(),
            self.plane.deadline(),
            self.connection.open_link().and(self.resyncs.deadline()),
            self.server_time.ask_at,
            self.cx.world.deadline(),
        ];
        deadlines.into_iter().flatten().min()
    }

    /// Does what is due. Give the session all waiting input first, or it may miss a reply that came in time.
    pub fn handle_timeout(&mut self, now: Duration) {
        self.cx.now = now;
        self.cx.world.handle_timeout(now);
        self.auth.handle_timeout(&mut self.cx);
        self.rest.handle_timeout(&mut self.cx, &mut self.auth);
        self.handle_connection_timeout();
        while let Some(purpose) = self.requests.take_expired(now, self.connection.ready_link().is_some()) {
            self.fail_request(purpose, self.cx.timeout_failure());
        }
        self.plane.handle_timeout(&mut self.cx);
        self.progress();
    }

    /// Moves on whatever was waiting for the change just made.
    pub(super) fn progress(&mut self) {
        self.rest.release(&mut self.cx, &mut self.auth);
        self.progress_connection();
        self.auth.setback = None;
        self.progress_seats();
        self.inputs.choose_carrier(&mut self.cx, self.plane.state);
        let Some(link) = self.connection.open_link() else { return };
        while let Some(call) = self.plane.poll_call(self.cx.now) {
            let (method, params, purpose) = match call {
                PlaneCall::Mint => ("asobi.datagram.open", serde_json::json!({}), Purpose::Mint),
                PlaneCall::Revoke(id) => ("asobi.datagram.close", serde_json::json!({ "conn_id": id }), Purpose::Other),
            };
            let payload = serde_json::json!({ "protocol": 1, "method": method, "params": params });
            self.requests.push_own("rpc.call", &payload, Some(purpose));
        }
        if let Some(purpose) = self.server_time.poll_request(self.cx.now) {
            self.requests.push_own("session.heartbeat", &serde_json::json!({}), Some(purpose));
        }
        while let Some(zone) = self.resyncs.poll(self.cx.now) {
            self.cx.stats.resyncs += 1;
            self.cx.queue.log.write(LogLevel::Info, format_args!("asking for a keyframe of {zone:?}"));
            self.requests.push_own("world.resync", &serde_json::json!({ "zone": zone }), None);
        }
        self.requests.flush(&mut self.cx, link, self.connection.ready_link().is_some());
    }

    /// Replaces the contents of `outbox` with what the network should now do.
    pub fn poll_outputs(&mut self, outbox: &mut Outbox) {
        self.cx.out.move_into(outbox);
        logging::outputs(&mut self.cx.queue.log, outbox);
    }

    /// Whether the game takes raw ticks. See [`Decoder::makes_tick_nodes`](super::Decoder::makes_tick_nodes).
    pub fn wants_raw_ticks(&self) -> bool {
        self.raw_ticks.wanted
    }

    /// Brings the game's batch up to date. Always pass the same batch.
    #[inline(always)]
    pub fn poll_batch(&mut self, now: Duration, batch: &mut Batch) {
        self.report(&mut batch.stats);
        self.cx.queue.drain_into(batch);
        let Batch { events, view, .. } = batch;
        self.cx.world.publish(view, |event| events.push(Event::Entity(event)));
        match view.updates() {
            [] => {}
            _ if view.groups_updates => events.push(Event::Entity(EntityEvent::GroupUpdated)),
            updates => events.extend(updates.iter().map(|&change| Event::Entity(EntityEvent::Updated(change)))),
        }
        if std::mem::take(&mut self.auth.has_new_tokens) {
            batch.tokens.clone_from(self.auth.tokens());
        }
        self.poll_motion(now, batch);
        let Context { queue, world, .. } = &mut self.cx;
        if self.raw_ticks.wanted {
            self.raw_ticks.drain_into(&mut batch.events, world, queue);
        }
        if let Some(tick) = self.newest_tick.take() {
            batch.events.push(Event::Tick(tick));
        }
        batch.status = Status {
            connection: self.connection.state,
            binary_wire: self.connection.binary_wire,
            in_world: self.seats.world.is_some(),
            in_match: self.seats.game.is_some(),
            plane: self.plane.state,
            plane_reason: self.plane.reason,
            udp_input: self.inputs.on_udp,
            replaying: false,
        };
    }

    #[inline]
    fn report(&mut self, target: &mut Statistics) {
        let pending_requests = self.pending_requests() as u32 + u32::from(self.connection.request.is_some());
        let (poses, stats) = (self.cx.world.pose_counts(), &mut self.cx.stats);
        (stats.poses_first, stats.poses_late) = (poses.first, poses.late);
        (stats.poses_unknown, stats.poses_saturated) = (poses.unknown, poses.saturated);
        stats.pending_requests = pending_requests;
        self.connection.round_trip.report(stats);
        self.cx.queue.report(stats);
        *target = *stats;
    }
}
