//! The Asobi client.

mod config;
mod device;
mod driver;
mod path;
mod recorder;
mod replay;
mod shared;

use std::sync::Arc;
use std::time::Duration;

pub use self::config::AsobiConfig;
use self::config::parse_server;
pub use self::device::DeviceCredentials;
use self::driver::AsobiDriver;
use self::recorder::Recorder;
use self::replay::{Reel, ReplayDriver};
use self::shared::Shared;
use super::random_bytes;
use super::runner::Runner;
use crate::asobi::recording::{Header, Step};
use crate::asobi::{Batch, Event, InputKind, Reply, RequestId, Session, Switch, Tokens};
use crate::net::{Net, NetMonitor};
use crate::value::{Kind, Payload, Value};
use crate::world::MotionSettings;
use crate::{Error, ErrorKind, LinkConditions, LogLevel, Result};

/// A player's connection to an Asobi server. No call blocks but [`wait`](Self::wait), and dropping it signs off.
///
/// ```no_run
/// use tickwire::{AsobiClient, AsobiConfig, DeviceCredentials};
///
/// let mut client = AsobiClient::new(AsobiConfig::new("http://localhost:8084"))?;
/// let device = DeviceCredentials::generate()?;
/// client.call_text("auth.guest", &[("device_id", &device.device_id), ("device_secret", &device.device_secret)])?;
/// client.connect()?;
/// client.call_text("world.find_or_create", &[("mode", "arena")])?;
/// loop {
///     let view = &client.poll()?.view;
///     for (x, y) in view.column("x").iter().zip(view.column("y")) {
///         println!("draw at {x}, {y}");
///     }
/// }
/// # Ok::<(), tickwire::Error>(())
/// ```
pub struct AsobiClient {
    runner: Runner,
    shared: Arc<Shared>,
    /// None in a replay.
    monitor: Option<NetMonitor>,
    batch: Batch,
}

impl AsobiClient {
    /// Makes a client. It contacts nobody until it is asked to.
    pub fn new(config: AsobiConfig) -> Result<Self> {
        let mut client = if config.replay_path.is_empty() { Self::live(config) } else { Self::replayed(config) }?;
        client.publish()?;
        Ok(client)
    }

    fn live(config: AsobiConfig) -> Result<Self> {
        let (server, prefix) = parse_server(&config.url)?;
        let net = Net::new(config.net).map_err(|error| Error::argument(error.message))?;
        let header = Header { seed: u64::from_le_bytes(random_bytes()?), settings: config.settings };
        let recorder = (!config.record_path.is_empty()).then(|| Recorder::create(&config.record_path, &header));
        let shared = Arc::new(Shared::live(Session::new(header.settings, header.seed), recorder.transpose()?));
        let (waker, monitor) = (net.waker(), Some(net.monitor()));
        let runner = Runner::start(AsobiDriver::new(shared.clone(), net, server, prefix), waker, !config.no_thread)?;
        Ok(Self { runner, shared, monitor, batch: Batch::default() })
    }

    fn replayed(config: AsobiConfig) -> Result<Self> {
        if !config.record_path.is_empty() {
            return Err(Error::argument("record_path and replay_path are both set: a replay cannot be recorded"));
        }
        let (reel, header) = Reel::open(&config.replay_path, config.settings)?;
        let shared = Arc::new(Shared::replayed(Session::new(header.settings, header.seed)));
        let runner = Runner::inline(ReplayDriver::new(shared.clone(), reel));
        Ok(Self { runner, shared, monitor: None, batch: Batch::default() })
    }

    /// Gives what has happened since the last poll. Nothing that the game can see changes until the next one.
    #[inline(always)]
    pub fn poll(&mut self) -> Result<&Batch> {
        self.runner.drive();
        self.runner.check()?;
        if let Some(failure) = self.shared.recorder.as_ref().and_then(Recorder::take_failure) {
            self.shared.session()?.announce(Event::RecordingFailed(Box::new(failure)));
        }
        self.publish()?;
        Ok(&self.batch)
    }

    #[inline(always)]
    fn publish(&mut self) -> Result<()> {
        self.shared.session()?.poll_batch(self.shared.now(), &mut self.batch);
        self.batch.status.replaying = self.monitor.is_none();
        self.monitor.iter().for_each(|monitor| monitor.report(&mut self.batch.stats));
        Ok(())
    }

    /// Has later polls give one event for all the entities that they update, or again one for each. It is quicker for
    /// a game that reads columns or the view's changes.
    pub fn group_updates(&mut self, on: bool) {
        self.batch.view.groups_updates = on;
    }

    /// What the last poll gave.
    pub fn batch(&self) -> &Batch {
        &self.batch
    }

    fn network(&self) -> Result<&NetMonitor> {
        self.monitor.as_ref().ok_or_else(|| Error::state("this client plays a recording (the replay_path setting)"))
    }

    /// Runs a call that a replay refuses, and records the step that its outcome stands for.
    fn command<'a, T>(
        &mut self,
        act: impl FnOnce(&mut Session, Duration) -> Result<T>,
        step: impl FnOnce(&Result<T>) -> Option<Step<'a>>,
    ) -> Result<T> {
        self.runner.check()?;
        self.network()?;
        let (mut session, now) = (self.shared.session()?, self.shared.now());
        let outcome = act(&mut session, now);
        step(&outcome).into_iter().for_each(|step| self.shared.record(now, step));
        drop(session);
        self.runner.nudge();
        outcome
    }

    /// A [`command`](Self::command) that the session never refuses.
    fn change<T>(&mut self, step: Step, act: impl FnOnce(&mut Session, Duration) -> T) -> Result<T> {
        self.command(|session, now| Ok(act(session, now)), |_| Some(step))
    }

    /// Starts an operation of [`OPERATIONS`](crate::asobi::OPERATIONS), with an object of arguments or none.
    ///
    /// Unless it is refused here, it ends in exactly one [`Reply`]. It may follow a sign-in or a connect that is still
    /// under way, and then waits for it.
    pub fn call(&mut self, operation: &str, arguments: Value) -> Result<RequestId> {
        let step = |outcome: &Result<RequestId>| outcome.as_ref().ok().map(|&id| Step::Call(id, operation, arguments));
        self.command(|session, now| session.call(now, operation, arguments), step)
    }

    /// [`call`](Self::call), with arguments that are all text.
    pub fn call_text(&mut self, operation: &str, arguments: &[(&str, &str)]) -> Result<RequestId> {
        let mut payload = Payload::default();
        let object = payload.open(Kind::Object);
        arguments.iter().flat_map(|&(name, value)| [name, value]).for_each(|text| payload.push_text(text));
        payload.close(object, arguments.len());
        self.call(operation, payload.root())
    }

    /// Opens the WebSocket session, and keeps it open. The request ends when the server has accepted the token.
    pub fn connect(&mut self) -> Result<RequestId> {
        self.command(Session::connect, |outcome| outcome.as_ref().ok().copied().map(Step::Connect))
    }

    /// Closes the session, and empties the view at the next poll.
    pub fn disconnect(&mut self) -> Result<()> {
        self.change(Step::Disconnect, Session::disconnect)
    }

    /// Sends one input now, or refuses it: a queued input would be lag. Returns its `seq`, which is 0 in a match.
    pub fn send_input(&mut self, kind: InputKind, input: Value) -> Result<u64> {
        let left_a_mark =
            |outcome: &Result<u64>| outcome.as_ref().err().is_none_or(|e| e.kind == ErrorKind::RateLimited);
        let step = |outcome: &Result<u64>| left_a_mark(outcome).then_some(Step::Input(kind, input));
        self.command(|session, now| session.send_input(now, kind, input), step)
    }

    /// Takes on tokens that the game saved. A refresh token alone is enough.
    pub fn set_tokens(&mut self, tokens: Tokens) -> Result<()> {
        self.batch.tokens = self.change(Step::Tokens(&tokens), |session, now| {
            session.set_tokens(now, tokens.clone());
            session.tokens().clone()
        })?;
        Ok(())
    }

    /// Changes one setting.
    pub fn set(&mut self, switch: Switch, on: bool) -> Result<()> {
        self.change(Step::Set(switch, on), |session, now| session.set(now, switch, on))
    }

    /// Sets the level up to which log lines come as events. A new client logs nothing.
    pub fn set_log_level(&mut self, level: LogLevel) -> Result<()> {
        self.shared.session().map(|mut session| session.set_log_level(level))
    }

    /// Puts all traffic through a simulated bad link, or changes that link. The default conditions turn it off.
    pub fn simulate_link(&mut self, conditions: LinkConditions) -> Result<()> {
        self.network()?.simulate(conditions)
    }

    /// Turns smoothing and prediction on, changes them, or turns them off, from the next poll.
    pub fn set_motion(&mut self, settings: Option<MotionSettings>) -> Result<()> {
        if self.batch.status.replaying {
            return self.shared.session()?.show_motion(settings);
        }
        let step = Step::AskTime(settings.is_some());
        self.command(|session, now| session.set_motion(now, settings), |outcome| outcome.is_ok().then_some(step))
    }

    /// See [`Batch::set_predicted`].
    pub fn set_predicted(&mut self, values: &[f64], corrected: bool) -> Result<()> {
        self.batch.set_predicted(values, corrected)
    }

    /// Blocks until a request has ended, and gives its result, which no poll then repeats.
    ///
    /// The batch's events, view and status stay as they are; its tokens are brought up to date. If `limit` passes first
    /// the error is [`ErrorKind::Timeout`], and the request goes on.
    pub fn wait(&mut self, request: RequestId, limit: Duration) -> Result<Box<Reply>> {
        self.network()?;
        let reply = self.runner.wait_for(limit, || self.shared.session()?.take_reply(request))?;
        self.batch.tokens = self.shared.session()?.tokens().clone();
        reply.ok_or_else(|| Error::new(ErrorKind::Timeout, "the wait ended before the request did"))
    }
}
