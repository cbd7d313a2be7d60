//! The broker's behaviour, with no I/O. Towards a slow subscriber it acts as Mosquitto does by default.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use mqtt_protocol_core::mqtt::common::Cursor;
use mqtt_protocol_core::mqtt::connection::{PacketBuildResult, PacketBuilder, RawPacket};
use mqtt_protocol_core::mqtt::packet::{PacketType, Qos, v3_1_1};
use mqtt_protocol_core::mqtt::result_code::{ConnectReturnCode, MqttError, SubackReturnCode};

use super::subscriptions::{Subscriptions, matches};

/// QoS 1 messages that a subscriber may leave unacknowledged. QoS 0 overtakes those that wait.
const MAX_IN_FLIGHT: usize = 20;

/// QoS 1 messages that may wait for a subscriber. Later ones are dropped.
const MAX_QUEUED: usize = 1000;

const MAX_PACKET_BYTES: u32 = 4 << 20;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(60);

/// Names a connection. The caller chooses it.
pub type ClientId = usize;

/// How the broker treats its clients.
#[derive(Clone, Default)]
pub struct Settings {
    /// The user name and password that every client must give.
    pub credentials: Option<(String, String)>,
    /// Tells every new client that the broker is unavailable.
    pub unavailable: bool,
    /// Refuses subscriptions whose filter contains this.
    pub forbidden: Option<String>,
    /// Keeps every publish in [`Server::log`].
    pub record: bool,
}

/// A publish.
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    /// Its topic.
    pub topic: String,
    /// Its payload.
    pub payload: Arc<[u8]>,
    /// 0 or 1.
    pub qos: u8,
    /// Whether it is kept for later subscribers.
    pub retain: bool,
}

/// What to do with a connection.
pub enum Output {
    /// Write these bytes.
    Bytes(ClientId, Vec<u8>),
    /// Close it.
    Close(ClientId),
}

struct Client {
    packets: PacketBuilder,
    connected: bool,
    will: Option<Message>,
    filters: BTreeSet<String>,
    /// Zero is for ever.
    patience: Duration,
    last_heard: Duration,
    in_flight: usize,
    last_id: u16,
    queued: VecDeque<Message>,
}

/// An MQTT broker on the caller's time.
#[derive(Default)]
pub struct Server {
    /// Its settings, which may be changed at any time.
    pub settings: Settings,
    /// Every publish so far, if `settings.record` is on.
    pub log: Vec<Message>,
    clients: BTreeMap<ClientId, Client>,
    subscriptions: Subscriptions,
    retained: BTreeMap<String, Message>,
    outputs: VecDeque<Output>,
}

impl Server {
    /// A broker with no clients.
    pub fn new(settings: Settings) -> Self {
        Self { settings, ..Self::default() }
    }

    /// A connection was accepted.
    pub fn open(&mut self, now: Duration, id: ClientId) {
        let client = Client {
            packets: PacketBuilder::with_maximum_packet_size(MAX_PACKET_BYTES),
            connected: false,
            will: None,
            filters: BTreeSet::new(),
            patience: CONNECT_TIMEOUT,
            last_heard: now,
            in_flight: 0,
            last_id: 0,
            queued: VecDeque::new(),
        };
        self.clients.insert(id, client);
    }

    /// Bytes came from a connection.
    pub fn receive(&mut self, now: Duration, id: ClientId, bytes: &[u8]) {
        let mut rest = Cursor::new(bytes);
        while let Some(client) = self.clients.get_mut(&id).filter(|_| rest.position() < bytes.len() as u64) {
            client.last_heard = now;
            let handled = match client.packets.feed(&mut rest) {
                PacketBuildResult::Complete(packet) => self.handle(id, &packet),
                PacketBuildResult::Incomplete => Ok(()),
                PacketBuildResult::Error(error) => Err(error),
            };
            if handled.is_err() {
                self.close(id);
            }
        }
    }

    /// Ends a connection, or notes that it has ended, and publishes its Last Will.
    pub fn close(&mut self, id: ClientId) {
        let Some(client) = self.clients.remove(&id) else { return };
        client.filters.iter().for_each(|filter| self.subscriptions.remove(filter, id));
        self.outputs.push_back(Output::Close(id));
        client.will.into_iter().for_each(|will| self.publish(will));
    }

    /// The connection whose Last Will has a topic that contains this, such as a Freelay peer id.
    pub fn client_with_will(&self, part: &str) -> Option<ClientId> {
        let has_will = |client: &Client| client.will.as_ref().is_some_and(|will| will.topic.contains(part));
        self.clients.iter().find(|(_, client)| has_will(client)).map(|(&id, _)| id)
    }

    /// The message that is retained on a topic.
    pub fn retained(&self, topic: &str) -> Option<&Message> {
        self.retained.get(topic)
    }

    /// Publishes as any client could.
    pub fn publish(&mut self, message: Message) {
        if self.settings.record {
            self.log.push(message.clone());
        }
        for (id, qos) in self.subscriptions.listeners(&message.topic) {
            self.deliver(id, Message { qos: qos.min(message.qos), retain: false, ..message.clone() });
        }
        if message.retain && message.payload.is_empty() {
            self.retained.remove(&message.topic);
        } else if message.retain {
            self.retained.insert(message.topic.clone(), message);
        }
    }

    /// When the next silent client is due to be cut off.
    pub fn next_deadline(&self) -> Option<Duration> {
        self.clients.values().filter_map(Client::deadline).min()
    }

    /// Cuts off the clients that have been silent for too long.
    pub fn advance(&mut self, now: Duration) {
        let is_late = |client: &Client| client.deadline().is_some_and(|deadline| deadline <= now);
        let late: Vec<_> = self.clients.iter().filter(|(_, client)| is_late(client)).map(|(&id, _)| id).collect();
        late.into_iter().for_each(|id| self.close(id));
    }

    /// The next thing to do with a connection.
    pub fn poll_output(&mut self) -> Option<Output> {
        self.outputs.pop_front()
    }

    fn handle(&mut self, id: ClientId, packet: &RawPacket) -> Result<(), MqttError> {
        let (body, Some(client)) = (packet.data_as_slice(), self.clients.get_mut(&id)) else { return Ok(()) };
        match (PacketType::try_from(packet.packet_type()).or(Err(MqttError::MalformedPacket))?, client.connected) {
            (PacketType::Connect, false) => self.connect(id, &v3_1_1::Connect::parse(body)?.0)?,
            (PacketType::Subscribe, true) => self.subscribe(id, &v3_1_1::Subscribe::parse(body)?.0)?,
            (PacketType::Publish, true) => {
                let (publish, _) = v3_1_1::Publish::parse(packet.flags(), body.into())?;
                let (topic, qos, retain) = (publish.topic_name().into(), publish.qos() as u8, publish.retain());
                if publish.qos() == Qos::ExactlyOnce {
                    return Err(MqttError::ProtocolError);
                }
                self.publish(Message { topic, payload: publish.payload().as_slice().into(), qos, retain });
                if let Some(packet_id) = publish.packet_id() {
                    self.send(id, v3_1_1::Puback::builder().packet_id(packet_id).build()?.to_continuous_buffer());
                }
            }
            (PacketType::Puback, true) => {
                client.in_flight = client.in_flight.saturating_sub(1);
                client.queued.pop_front().into_iter().for_each(|message| self.deliver(id, message));
            }
            (PacketType::Unsubscribe, true) => {
                let (unsubscribe, _) = v3_1_1::Unsubscribe::parse(body)?;
                for filter in unsubscribe.entries() {
                    client.filters.remove(filter.as_str());
                    self.subscriptions.remove(filter.as_str(), id);
                }
                let unsuback = v3_1_1::Unsuback::builder().packet_id(unsubscribe.packet_id());
                self.send(id, unsuback.build()?.to_continuous_buffer());
            }
            (PacketType::Pingreq, true) => self.send(id, v3_1_1::Pingresp::new().to_continuous_buffer()),
            (PacketType::Disconnect, true) => {
                client.will = None;
                self.close(id);
            }
            _ => return Err(MqttError::ProtocolError),
        }
        Ok(())
    }

    fn connect(&mut self, id: ClientId, connect: &v3_1_1::Connect) -> Result<(), MqttError> {
        let given = (connect.user_name(), connect.password());
        let code = match &self.settings.credentials {
            _ if self.settings.unavailable => ConnectReturnCode::ServerUnavailable,
            Some((name, password)) if given != (Some(name), Some(password.as_bytes())) => {
                ConnectReturnCode::BadUserNameOrPassword
            }
            _ => ConnectReturnCode::Accepted,
        };
        let connack = v3_1_1::Connack::builder().session_present(false).return_code(code).build()?;
        self.send(id, connack.to_continuous_buffer());
        let client = self.clients.get_mut(&id).filter(|_| code.is_success()).ok_or(MqttError::NotAuthorized)?;
        client.connected = true;
        client.patience = Duration::from_millis(u64::from(connect.keep_alive()) * 1500);
        client.will = connect.will_topic().map(|topic| Message {
            topic: topic.into(),
            payload: connect.will_payload().unwrap_or_default().into(),
            qos: (connect.will_qos() as u8).min(1),
            retain: connect.will_retain(),
        });
        Ok(())
    }

    fn subscribe(&mut self, id: ClientId, subscribe: &v3_1_1::Subscribe) -> Result<(), MqttError> {
        let (mut codes, mut retained) = (Vec::new(), Vec::new());
        for entry in subscribe.entries() {
            let (filter, qos) = (entry.topic_filter(), (entry.sub_opts().qos() as u8).min(1));
            if self.settings.forbidden.as_ref().is_some_and(|part| filter.contains(part)) {
                codes.push(SubackReturnCode::Failure);
                continue;
            }
            codes.push([SubackReturnCode::SuccessMaximumQos0, SubackReturnCode::SuccessMaximumQos1][usize::from(qos)]);
            self.subscriptions.add(filter, id, qos);
            self.clients.entry(id).and_modify(|client| client.filters.extend([filter.into()]));
            let prefix = filter.split(['+', '#']).next().unwrap_or_default().trim_end_matches('/');
            let near = self.retained.range(prefix.to_string()..).take_while(|(topic, _)| topic.starts_with(prefix));
            let found = near.filter(|(topic, _)| matches(filter, topic));
            retained.extend(found.map(|(_, message)| Message { qos: qos.min(message.qos), ..message.clone() }));
        }
        let suback = v3_1_1::Suback::builder().packet_id(subscribe.packet_id()).return_codes(codes).build()?;
        self.send(id, suback.to_continuous_buffer());
        retained.into_iter().for_each(|message| self.deliver(id, message));
        Ok(())
    }

    fn deliver(&mut self, id: ClientId, message: Message) {
        let Some(client) = self.clients.get_mut(&id) else { return };
        let mut publish = v3_1_1::Publish::builder().retain(message.retain);
        if message.qos == 1 {
            if client.in_flight == MAX_IN_FLIGHT {
                return client.queued.extend((client.queued.len() < MAX_QUEUED).then_some(message));
            }
            (client.in_flight, client.last_id) = (client.in_flight + 1, client.last_id % u16::MAX + 1);
            publish = publish.qos(Qos::AtLeastOnce).packet_id(client.last_id);
        }
        let built = publish.payload(message.payload).topic_name(message.topic.as_str()).and_then(|it| it.build());
        built.into_iter().for_each(|publish| self.send(id, publish.to_continuous_buffer()));
    }

    fn send(&mut self, id: ClientId, packet: Vec<u8>) {
        match self.outputs.back_mut() {
            Some(Output::Bytes(last, bytes)) if *last == id => bytes.extend(packet),
            _ => self.outputs.push_back(Output::Bytes(id, packet)),
        }
    }
}

impl Client {
    fn deadline(&self) -> Option<Duration> {
        (!self.patience.is_zero()).then(|| self.last_heard + self.patience)
    }
}
