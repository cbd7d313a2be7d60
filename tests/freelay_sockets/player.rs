//! A client as a test drives it, and the other parties on a broker: a peer that can be skewed or killed, and a meddler.

use std::io::{ErrorKind, Read, Write};
use std::net::TcpStream;
use std::sync::mpsc::{Sender, TryRecvError, channel};
use std::thread::JoinHandle;
use std::time::{Duration, Instant, SystemTime};

use mqtt_protocol_core::mqtt::common::Cursor;
use mqtt_protocol_core::mqtt::connection::{PacketBuildResult, PacketBuilder};
use mqtt_protocol_core::mqtt::packet::{SubEntry, SubOpts, v3_1_1};
use tickwire::freelay::{ChannelId, Config, ConnectionId, Engine, Event, Now, PeerId, Profile, Route};
use tickwire::value::Payload;
use tickwire::{FreelayClient, FreelayConfig};
use tickwire_sandbox::broker::{Broker, Settings, Transport};

pub const APP: &str = "test-game";
pub const GIVE_UP: Duration = Duration::from_secs(90);

/// A broker on loopback.
pub trait Host {
    fn start(credentials: Option<(&str, &str)>) -> Self;
    fn url(&self, transport: Transport) -> String;
    fn ca_pem(&self) -> &str;
    fn kill(&mut self);
    fn restart(&mut self);

    fn config(&self, transport: Transport) -> FreelayConfig {
        let mut config = FreelayConfig::new(APP, [self.url(transport)]);
        config.settings.rtc_local_address = Some([127, 0, 0, 1].into());
        (config.net.ca_pem, config.settings.auto_accept_peers) = (self.ca_pem().into(), true);
        config
    }

    fn connect(&self) -> TcpStream {
        TcpStream::connect(self.url(Transport::Tcp).trim_start_matches("mqtt://")).unwrap()
    }
}

impl Host for Broker {
    fn start(credentials: Option<(&str, &str)>) -> Self {
        let credentials = credentials.map(|(name, password)| (name.into(), password.into()));
        Broker::start(Settings { credentials, ..Settings::default() }).unwrap()
    }

    fn url(&self, transport: Transport) -> String {
        self.url(transport)
    }

    fn ca_pem(&self) -> &str {
        self.ca_pem()
    }

    fn kill(&mut self) {
        self.kill().unwrap();
    }

    fn restart(&mut self) {
        self.restart().unwrap();
    }
}

pub struct Player {
    pub client: FreelayClient,
    pub id: PeerId,
    pub lobby: ChannelId,
    /// The events, other than messages, that no `expect` has passed yet.
    pub events: Vec<Event>,
    pub numbers: Vec<i64>,
}

impl Player {
    /// A client that has been told to open and to join the lobby.
    pub fn new(config: FreelayConfig) -> Self {
        let mut client = FreelayClient::new(config).unwrap();
        client.open().unwrap();
        let (id, lobby) = (client.view().me().id, client.join("lobby").unwrap());
        Self { client, id, lobby, events: Vec::new(), numbers: Vec::new() }
    }

    /// Two players that have met in the lobby.
    pub fn pair(configs: [FreelayConfig; 2]) -> [Self; 2] {
        configs.map(Self::new).map(|mut player| {
            player.expect("PeerJoined");
            player
        })
    }

    pub fn until(&mut self, done: impl Fn(&Self) -> bool) {
        let start = Instant::now();
        while !done(self) {
            assert!(start.elapsed() < GIVE_UP, "gave up with {} messages and {:?}", self.numbers.len(), self.events);
            self.client.wait(Duration::from_millis(20)).unwrap();
            for (event, payload) in self.client.poll().unwrap() {
                match (event, payload.root().as_i64()) {
                    (Event::Message(..), Some(number)) => self.numbers.push(number),
                    _ => self.events.push(event.clone()),
                }
            }
        }
    }

    /// Waits for an event by its name, and passes those before it.
    pub fn expect(&mut self, name: &str) -> Event {
        let is_named = |event: &Event| format!("{event:?}").split('(').next() == Some(name);
        self.until(|player| player.events.iter().any(is_named));
        let index = self.events.iter().position(is_named).unwrap();
        self.events.drain(..=index).next_back().unwrap()
    }

    /// Waits for exactly these messages.
    pub fn expect_numbers(&mut self, numbers: std::ops::Range<i64>) {
        self.until(|player| player.numbers.len() >= numbers.clone().count());
        assert!(self.numbers.drain(..).eq(numbers));
    }

    pub fn send(&mut self, route: Route, numbers: std::ops::Range<i64>) {
        numbers.for_each(|number| self.client.send(route, int(number).root(), true).unwrap());
    }

    pub fn say(&mut self, numbers: std::ops::Range<i64>) {
        self.send(Route::Channel(self.lobby), numbers);
    }

    /// Waits for a connection to be ready.
    pub fn ready(&mut self) -> Route {
        let Event::Ready(id, _) = self.expect("Ready") else { unreachable!() };
        Route::Connection(id)
    }

    /// Opens a session, and gives each end's route.
    pub fn dial(&mut self, other: &mut Self) -> [Route; 2] {
        self.client.connect_peer(other.id).unwrap();
        [self.ready(), other.ready()]
    }
}

pub fn int(number: i64) -> Payload {
    let mut payload = Payload::default();
    payload.push_int(number);
    payload
}

/// A peer on a wrong clock, which joins the lobby and dials another. It says 7 in the lobby once that is ready.
pub struct Puppet(Sender<()>, JoinHandle<()>);

impl Puppet {
    pub fn start(host: &impl Host, skew_ms: i64, dial: PeerId) -> Self {
        let (mut socket, (alive, killed), start) = (host.connect(), channel(), Instant::now());
        let now = move || {
            let unix_ms = SystemTime::UNIX_EPOCH.elapsed().unwrap().as_millis() as i64 + skew_ms;
            Now { elapsed: start.elapsed(), unix_ms: unix_ms as u64 }
        };
        let (config, random) =
            (Config { app_id: APP.into(), ..Config::default() }, |bytes: &mut [u8]| getrandom::fill(bytes).unwrap());
        let mut engine =
            Engine::new(config, Profile::generate().unwrap(), vec!["broker".into()], Box::new(random)).unwrap();
        engine.open(now());
        engine.handle_link_opened(now());
        engine.join(now(), ChannelId(1), "lobby");
        engine.connect(now(), ConnectionId(3), dial);
        socket.set_read_timeout(Some(Duration::from_millis(10))).unwrap();
        let run = move || {
            let mut buffer = [0; 4096];
            while killed.try_recv() == Err(TryRecvError::Empty) {
                engine.poll_transmit(now(), 0, |bytes| socket.write_all(bytes).unwrap());
                match socket.read(&mut buffer) {
                    Ok(len) => engine.handle_link_bytes(now(), &buffer[..len]),
                    Err(error) => assert!(matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut)),
                }
                engine.handle_timeout(now());
                while let Some((event, _)) = engine.poll_event() {
                    if matches!(event, Event::Ready(..)) {
                        engine.send(now(), Route::Channel(ChannelId(1)), &int(7).root().to_variant().unwrap(), true);
                    }
                }
            }
        };
        Self(alive, std::thread::spawn(run))
    }

    /// Closes its socket with no goodbye.
    pub fn kill(self) {
        drop(self.0);
        self.1.join().unwrap();
    }
}

/// A plain MQTT client that hears every topic and may publish anything.
pub struct Meddler {
    socket: TcpStream,
    packets: PacketBuilder,
}

impl Meddler {
    pub fn start(host: &impl Host) -> Self {
        let mut meddler = Self { socket: host.connect(), packets: PacketBuilder::new() };
        meddler.socket.set_read_timeout(Some(GIVE_UP)).unwrap();
        let port = meddler.socket.local_addr().unwrap().port();
        let connect = v3_1_1::Connect::builder().client_id(format!("meddler{port}")).unwrap().clean_session(true);
        let everything = vec![SubEntry::new("fl/#", SubOpts::new()).unwrap()];
        let subscribe = v3_1_1::Subscribe::builder().packet_id(1).entries(everything);
        meddler.socket.write_all(&connect.build().unwrap().to_continuous_buffer()).unwrap();
        meddler.socket.write_all(&subscribe.build().unwrap().to_continuous_buffer()).unwrap();
        meddler.publish("fl/meddler", b"here", false);
        meddler.overhear("meddler");
        meddler
    }

    pub fn publish(&mut self, topic: &str, payload: &[u8], retain: bool) {
        let publish = v3_1_1::Publish::builder().topic_name(topic).unwrap().payload(payload).retain(retain);
        self.socket.write_all(&publish.build().unwrap().to_continuous_buffer()).unwrap();
    }

    /// The topic and payload of the next publish on a topic that contains `part`.
    pub fn overhear(&mut self, part: &str) -> (String, Vec<u8>) {
        loop {
            let mut byte = [0];
            self.socket.read_exact(&mut byte).unwrap();
            if let PacketBuildResult::Complete(packet) = self.packets.feed(&mut Cursor::new(&byte[..]))
                && packet.is_publish()
                && let Ok((publish, _)) = v3_1_1::Publish::parse(packet.flags(), packet.data_as_slice().into())
                && publish.topic_name().contains(part)
            {
                return (publish.topic_name().into(), publish.payload().as_slice().into());
            }
        }
    }
}
