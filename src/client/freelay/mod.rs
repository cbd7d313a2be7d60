//! The Freelay client. The protocol lives on the I/O thread alone, so that no signature is made or checked under a
//! lock that the game takes: the two sides only swap commands and events through a mailbox.

mod diagnostics;
mod driver;
mod inbox;
mod mailbox;
mod ports;
mod profile_file;
mod sending;
mod view;

use std::sync::Arc;
use std::time::Duration;

use self::driver::FreelayDriver;
use self::mailbox::{Command, Shared};
pub use self::view::{ChannelView, ConnectionView, FreelayView, SessionState};
use super::random_bytes;
use super::runner::Runner;
use crate::diagnostics::Log;
use crate::freelay::{ChannelId, Config, ConnectionId, Engine, Event, PeerId, Profile};
use crate::freelay::{IceServer, MAX_CHANNELS, MAX_CONNECTIONS};
use crate::net::{Address, AddressError, Net, NetConfig, NetMonitor, Scheme};
use crate::value::{Payload, Value};
use crate::{Error, Result};

/// Everything about a [`FreelayClient`] that is fixed when it is made.
#[derive(Clone)]
pub struct FreelayConfig {
    /// The brokers to try, in order: `mqtt://`, `mqtts://`, `ws://` or `wss://`. There is no default.
    pub broker_urls: Vec<String>,
    /// The player's identity. Without one, a new one is made.
    pub profile: Option<Profile>,
    /// Sends and receives bytes as they are, instead of Godot Variants. Both ends must agree.
    pub raw_payloads: bool,
    /// How the protocol behaves.
    pub settings: Config,
    /// How many bytes of messages may wait for a poll before more are dropped, or Tickwire peers are told to wait.
    pub max_queued_bytes: usize,
    /// Certificates to trust, and the network's limits.
    pub net: NetConfig,
    /// Does the I/O and the cryptography inside the game's calls. The game must then poll at least every few seconds.
    pub no_thread: bool,
}

impl FreelayConfig {
    /// The defaults, for this game and these brokers.
    pub fn new(app_id: &str, broker_urls: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            broker_urls: broker_urls.into_iter().map(Into::into).collect(),
            profile: None,
            raw_payloads: false,
            settings: Config { app_id: app_id.into(), ..Config::default() },
            max_queued_bytes: 32 << 20,
            net: NetConfig::default(),
            no_thread: false,
        }
    }
}

/// A player in a serverless game. No call blocks but [`wait`](Self::wait), and dropping it signs off.
///
/// ```no_run
/// use tickwire::freelay::{Event, Route};
/// use tickwire::value::Payload;
/// use tickwire::{FreelayClient, FreelayConfig};
///
/// let mut client = FreelayClient::new(FreelayConfig::new("my-cool-game", ["mqtt://localhost"]))?;
/// client.open()?;
/// let lobby = client.join("lobby")?;
/// client.send(Route::Channel(lobby), Payload::from_json(r#"{"hello":"world"}"#)?.root(), true)?;
/// loop {
///     for (event, payload) in client.poll()? {
///         if let Event::Message(_, peer) = event {
///             println!("{} says {payload:?}", peer.id);
///         }
///     }
/// }
/// # Ok::<(), tickwire::Error>(())
/// ```
pub struct FreelayClient {
    runner: Runner,
    shared: Arc<Shared>,
    monitor: NetMonitor,
    log: Log,
    view: FreelayView,
    events: Vec<(Event, Payload)>,
    spare: inbox::Spare,
    raw_payloads: bool,
    max_backlog_messages: usize,
    /// The next channel or dialled connection. It is odd, as incoming connections are even.
    next_id: u32,
    encoded: Vec<u8>,
    decoded: Payload,
}

impl FreelayClient {
    /// Makes a client. It contacts nobody until it is opened.
    pub fn new(config: FreelayConfig) -> Result<Self> {
        let FreelayConfig { broker_urls, profile, raw_payloads, settings, max_queued_bytes, net, no_thread } = config;
        let brokers = broker_urls.iter().enumerate().map(parse_broker).collect::<Result<Vec<_>>>()?;
        let profile = profile.map_or_else(Profile::generate, Ok)?;
        let view = FreelayView::new(&profile, &settings);
        let largest_buffer = settings.offline_buffer_size.max(settings.max_queued_reliable);
        // A source that has worked once does not fail later.
        random_bytes::<1>()?;
        let random = Box::new(|bytes: &mut [u8]| getrandom::fill(bytes).expect("the system's random source works"));
        let engine = Engine::new(settings, profile, brokers.iter().map(Address::to_string).collect(), random)?;
        let net = Net::new(net).map_err(|error| Error::argument(error.message))?;
        let (shared, waker, monitor) = (Arc::new(Shared::new(max_queued_bytes)), net.waker(), net.monitor());
        let driver = FreelayDriver::new(shared.clone(), engine, net, brokers, raw_payloads);
        Ok(Self {
            runner: Runner::start(driver, waker, !no_thread)?,
            shared,
            monitor,
            log: Log::default(),
            view,
            events: Vec::new(),
            spare: inbox::Spare::default(),
            raw_payloads,
            max_backlog_messages: sending::MAX_BACKLOG_MESSAGES.max(largest_buffer.saturating_add(1)),
            next_id: 1,
            encoded: Vec::new(),
            decoded: Payload::default(),
        })
    }

    /// Gives what has happened since the last poll, each event with its payload if it is a message.
    pub fn poll(&mut self) -> Result<&[(Event, Payload)]> {
        self.runner.drive();
        self.runner.check()?;
        self.events.drain(..).for_each(|(_, payload)| self.spare.keep(payload));
        self.shared.mailbox().collect(&mut self.events, &mut self.spare, &mut self.view.snapshot);
        self.events.retain(|(event, _)| self.view.apply(event));
        self.view.finish_poll(self.shared.elapsed());
        self.take_stock();
        Ok(&self.events)
    }

    /// What the last poll gave.
    pub fn events(&self) -> &[(Event, Payload)] {
        &self.events
    }

    /// Blocks until the next poll has something to give, or `limit` passes, and says which. For programs with no frame.
    pub fn wait(&mut self, limit: Duration) -> Result<bool> {
        let found = self.runner.wait_for(limit, || Ok(self.shared.mailbox().has_events().then_some(())))?;
        Ok(found.is_some())
    }

    /// The client, its channels and its connections, as of the last poll and the game's own calls since.
    pub fn view(&self) -> &FreelayView {
        &self.view
    }

    fn command(&mut self, command: Command) -> Result<()> {
        self.runner.check()?;
        if self.shared.mailbox().post(command) {
            self.runner.nudge();
        }
        Ok(())
    }

    fn new_id(&mut self) -> u32 {
        loop {
            let id = self.next_id;
            self.next_id = id.wrapping_add(2);
            if self.view.route(id).is_err() {
                return id;
            }
        }
    }

    /// Starts connecting, and reconnects for as long as some broker has not refused for good.
    pub fn open(&mut self) -> Result<()> {
        self.command(Command::Open)
    }

    /// Ends every connection and channel, sends what is queued for up to 5 s, and signs off.
    pub fn close(&mut self) -> Result<()> {
        self.view.channels.clear();
        self.view.connections.clear();
        self.command(Command::Close)
    }

    /// Joins a public channel, now or once the client is connected. Joining it again gives the same id.
    pub fn join(&mut self, name: &str) -> Result<ChannelId> {
        if let Some(channel) = self.view.channels.iter().find(|channel| channel.name == name) {
            return Ok(channel.id);
        }
        if self.view.channels.len() == MAX_CHANNELS {
            return Err(Error::limit(format!("a client can be in {MAX_CHANNELS} channels; leave one first")));
        }
        let id = ChannelId(self.new_id());
        self.view.channels.push(ChannelView { id, name: name.into(), joined: false, peers: Vec::new() });
        self.command(Command::Join(id, name.into())).map(|()| id)
    }

    /// Leaves a channel. What was sent to it still goes out.
    pub fn leave(&mut self, id: ChannelId) -> Result<()> {
        self.view.channel(id)?;
        self.view.channels.retain(|channel| channel.id != id);
        self.command(Command::Leave(id))
    }

    /// Asks a peer for a private session, or gives the one that is ready or under way.
    pub fn connect_peer(&mut self, peer: PeerId) -> Result<ConnectionId> {
        if peer == self.view.me.id {
            return Err(Error::argument("a client cannot connect to its own peer id"));
        }
        if let Some(known) = self.view.connection_with(peer).filter(|known| known.state != SessionState::Requested) {
            return Ok(known.id);
        }
        if self.view.connections.len() >= MAX_CONNECTIONS {
            return Err(Error::limit(format!("a client can have {MAX_CONNECTIONS} connections; close one first")));
        }
        let id = ConnectionId(self.new_id());
        self.view.add_connection(id, peer, None, SessionState::Connecting);
        self.command(Command::Connect(id, peer)).map(|()| id)
    }

    /// Accepts a request. It does nothing to a connection that is past that stage.
    pub fn accept(&mut self, id: ConnectionId) -> Result<()> {
        let connection = self.view.connection_mut(id)?;
        if connection.state == SessionState::Requested {
            connection.state = SessionState::Connecting;
        }
        self.command(Command::Accept(id))
    }

    /// Rejects a request.
    pub fn reject(&mut self, id: ConnectionId) -> Result<()> {
        if self.view.connection(id)?.state != SessionState::Requested {
            return Err(Error::state("only an unanswered request can be rejected; close the connection instead"));
        }
        self.view.connections.retain(|connection| connection.id != id);
        self.command(Command::Reject(id))
    }

    /// Closes a connection, after what was sent on it.
    pub fn close_connection(&mut self, id: ConnectionId) -> Result<()> {
        self.view.connection(id)?;
        self.view.connections.retain(|connection| connection.id != id);
        self.command(Command::CloseConnection(id))
    }

    /// Drops, or stops dropping, a peer's messages and requests. It still counts as a member.
    pub fn set_muted(&mut self, peer: PeerId, muted: bool) -> Result<()> {
        match muted {
            true => self.view.muted.insert(peer),
            false => self.view.muted.remove(&peer),
        };
        self.command(Command::Mute(peer, muted))
    }

    /// Keeps a value of the game's own for a peer, or with an absent one forgets it. It is never sent.
    pub fn set_peer_meta(&mut self, peer: PeerId, meta: Value) {
        match meta.is_nothing() {
            true => self.view.meta.remove(&peer),
            false => self.view.meta.insert(peer, meta.into()),
        };
    }

    /// Asks for a direct link, now or once the connection is ready, and for a new one whenever it is lost. Unless the
    /// connection is direct already, [`Event::Upgraded`] or [`Event::UpgradeFailed`] follows.
    pub fn upgrade_to_rtc(&mut self, id: ConnectionId) -> Result<()> {
        if !self.view.connection(id)?.rtc_enabled {
            return Err(Error::state("WebRTC is off for this connection; turn its rtc_enabled on first"));
        }
        self.command(Command::Upgrade(id))
    }

    /// Allows or forbids WebRTC on one connection. Forbidding it ends the direct link.
    pub fn set_rtc_enabled(&mut self, id: ConnectionId, enabled: bool) -> Result<()> {
        self.view.connection_mut(id)?.rtc_enabled = enabled;
        self.command(Command::EnableRtc(id, enabled))
    }

    /// Names the STUN and TURN servers for a connection's next attempts, in place of the client's.
    pub fn set_rtc_ice_servers(&mut self, id: ConnectionId, servers: &[IceServer]) -> Result<()> {
        self.view.connection(id)?;
        IceServer::check(servers, "rtc_ice_servers")?;
        self.command(Command::SetIceServers(id, servers.into()))
    }
}

fn parse_broker((index, url): (usize, &String)) -> Result<Address> {
    let refuse = |cause: &dyn std::fmt::Display| Error::argument(format!("broker_urls, entry {}: {cause}", index + 1));
    let schemes = "a broker's address starts with mqtt://, mqtts://, ws:// or wss://";
    match Address::parse(url) {
        Ok(address) if matches!(address.scheme(), Scheme::Http | Scheme::Https) => Err(refuse(&schemes)),
        Ok(address) => Ok(address),
        Err(AddressError::NoScheme | AddressError::UnknownScheme) => Err(refuse(&schemes)),
        Err(error @ AddressError::Userinfo) => {
            Err(refuse(&format_args!("{error}, and set broker_username and broker_password")))
        }
        Err(error) => Err(refuse(&error)),
    }
}
