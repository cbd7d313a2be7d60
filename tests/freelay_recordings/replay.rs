//! Puts this client in the place of each recorded one. It gets the others' traffic, makes the recorded client's calls
//! with the recorded client's random bytes, and must give the same signals and publish the same frames.

use std::collections::{BTreeSet, HashMap};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use data_encoding::HEXLOWER;
use serde_json::Value as Json;
use tickwire::freelay::wire::{Envelope, EnvelopeType, FrameType, SessionId};
use tickwire::freelay::{ChannelId, CloseReason, Config, ConnectionId, Engine, Event, Now, PeerId, Profile, Route};
use tickwire_sandbox::broker::{Message, Output, Server, Settings};

use crate::{hex, read, text};

pub struct StandIn {
    pub engine: Engine,
    pub broker: Server,
    /// The next random bytes of each length.
    random: Arc<Mutex<HashMap<usize, Vec<u8>>>>,
    pub now: Now,
    channels: Vec<String>,
    /// The id of each recorded session, and of the requests that came, in order.
    pub sessions: HashMap<String, ConnectionId>,
    requests: Vec<ConnectionId>,
    interrupted: Option<ConnectionId>,
    pub signals: Vec<String>,
}

impl StandIn {
    pub fn new(seed: &Json, app_id: &str, delivery_extension: bool) -> Self {
        let random = Arc::<Mutex<HashMap<usize, Vec<u8>>>>::default();
        let source = random.clone();
        let fill = move |bytes: &mut [u8]| {
            source.lock().unwrap().get(&bytes.len()).into_iter().for_each(|next| bytes.copy_from_slice(next));
        };
        let (config, profile) =
            (Config { app_id: app_id.into(), delivery_extension, ..Config::default() }, Profile::from_seed(&hex(seed)));
        let engine = Engine::new(config, profile, vec!["broker".into()], Box::new(fill)).unwrap();
        let broker = Server::new(Settings { record: true, ..Settings::default() });
        let (now, channels, sessions, requests, interrupted, signals) = Default::default();
        Self { engine, broker, random, now, channels, sessions, requests, interrupted, signals }
    }

    pub fn advance(&mut self, unix_ms: u64) {
        let end = Duration::from_millis(unix_ms);
        while self.now.elapsed < end {
            let elapsed = self.engine.poll_timeout().map_or(end, |deadline| deadline.min(end));
            self.now = Now { elapsed, unix_ms: elapsed.as_millis() as u64 };
            self.engine.handle_timeout(self.now);
            self.settle();
        }
    }

    pub fn settle(&mut self) {
        loop {
            self.engine.poll_transmit(self.now, 0, |bytes| self.broker.receive(self.now.elapsed, 0, bytes));
            match self.broker.poll_output() {
                Some(Output::Bytes(_, bytes)) => self.engine.handle_link_bytes(self.now, &bytes),
                Some(Output::Close(_)) => {}
                None => break,
            }
        }
        while let Some((event, payload)) = self.engine.poll_event() {
            let (name, payload) = (|id: ChannelId| &self.channels[id.0 as usize], HEXLOWER.encode(payload));
            self.signals.push(match event {
                Event::Opened => "opened".into(),
                Event::Closed(reason) => format!("closed {reason}"),
                Event::Joined(id) => format!("joined {}", name(id)),
                Event::Left(id, reason) => format!("left {} {reason}", name(id)),
                Event::PeerJoined(id, peer) => format!("peer_joined {} {}", name(id), peer.id),
                Event::PeerLeft(id, peer) => format!("peer_left {} {}", name(id), peer.id),
                Event::Message(Route::Channel(id), peer) => {
                    format!("channel_message {} {} {payload}", name(id), peer.id)
                }
                Event::Message(_, peer) => format!("conn_message {} {payload}", peer.id),
                Event::ConnectionRequested(id, peer) => {
                    self.requests.push(id);
                    format!("conn_requested {}", peer.id)
                }
                Event::Ready(_, peer) => format!("conn_ready {}", peer.id),
                // The recorded addon closed a session as soon as its peer went offline. Now it is interrupted first,
                // and the recording says nothing of what becomes of it.
                Event::Resumed(id) | Event::ConnectionClosed(id, ..) if self.interrupted == Some(id) => continue,
                Event::Interrupted(id) => {
                    self.interrupted = Some(id);
                    let session = self.sessions.iter().find(|&(_, &known)| known == id).unwrap().0;
                    format!("interrupted {session}")
                }
                Event::ConnectionClosed(_, peer, reason) => format!("conn_closed {peer} {reason}"),
                other => format!("{other:?}"),
            });
        }
    }

    /// Makes the call that led to a recorded event, if one did.
    pub fn imitate(&mut self, event: &Json) {
        let (now, engine) = (self.now, &mut self.engine);
        let draw = |name| drop(self.random.lock().unwrap().insert(text(&event[name]).len() / 2, hex(&event[name])));
        let channel = self.channels.iter().position(|name| event["channel"] == **name).map(|id| ChannelId(id as u32));
        let session = event["session_id"].as_str().and_then(|id| self.sessions.get(id)).copied();
        match (text(&event["event"]), event["reason"].as_str()) {
            ("opened", _) => {
                draw("connection_id");
                engine.open(now);
                self.broker.open(now.elapsed, 0);
                engine.handle_link_opened(now);
            }
            ("joined", _) => {
                engine.join(now, ChannelId(self.channels.len() as u32), text(&event["channel"]));
                self.channels.push(text(&event["channel"]).into());
            }
            ("channel_sent" | "conn_sent", _) => {
                let route = channel.map(Route::Channel).or(session.map(Route::Connection)).unwrap();
                engine.send(now, route, &hex::<Vec<u8>>(&event["variant_hex"]), event["reliable"] == true);
            }
            ("ephemeral", _) if event["initiator"] == true => {
                ["secret", "session_id"].into_iter().for_each(draw);
                let id = ConnectionId(2 * self.sessions.len() as u32 + 1);
                self.sessions.insert(text(&event["session_id"]).into(), id);
                engine.connect(now, id, text(&event["remote"]).parse().unwrap());
            }
            ("conn_requested", _) => {
                _ = self.sessions.insert(text(&event["session_id"]).into(), self.requests.remove(0))
            }
            ("ephemeral", _) => {
                draw("secret");
                engine.accept(now, session.unwrap());
            }
            ("closed", _) => engine.close(now, Duration::ZERO),
            _ if event["closes_client"] == true => {}
            ("conn_closed", Some("rejected locally")) => engine.reject(now, session.unwrap()),
            ("conn_closed", Some("closed locally")) => engine.close_connection(now, session.unwrap()),
            ("left", _) => engine.leave(now, channel.unwrap()),
            _ => {}
        }
        self.settle();
    }
}

/// A recorded signal in the form of `StandIn::signals`.
fn signal(event: &Json) -> Option<String> {
    if event["reason"] == CloseReason::PeerOffline.to_string() {
        return Some(format!("interrupted {}", text(&event["session_id"])));
    }
    let name = text(&event["event"]);
    let parts = ["event", "channel", "peer", "remote", "variant_hex", "reason"].map(|key| event[key].as_str());
    let is_signal = !["ephemeral", "channel_sent", "conn_sent", "mqtt_disconnected"].contains(&name);
    is_signal.then(|| parts.into_iter().flatten().collect::<Vec<_>>().join(" "))
}

/// Whether a peer published this. A frame names only its receiver, so `sessions` are the peer's.
fn is_from(message: &Message, peer: PeerId, sessions: &[String]) -> bool {
    match Envelope::parse(&message.payload) {
        _ if message.topic.contains("/s/") => {
            !message.topic.contains(&peer.to_string()) && sessions.iter().any(|id| message.topic.ends_with(id))
        }
        Some(envelope) => PeerId::of(envelope.sender) == peer,
        None => message.topic.ends_with(&peer.to_string()),
    }
}

/// What two correct clients have in common, leaving out the times and counters that follow their timers.
fn essence(message: &Message) -> Option<(String, u8, bool, Vec<u8>)> {
    let content = match Envelope::parse(&message.payload) {
        _ if message.topic.contains("/s/") && message.payload[1] == 0 && message.payload[9] > 1 => return None,
        // The counter of a FIN depends on the keepalives, which the recorded addon did not send.
        _ if message.topic.contains("/s/") && message.payload[1] == 3 => message.payload[..2].to_vec(),
        _ if message.topic.contains("/s/") => message.payload.to_vec(),
        Some(envelope) if envelope.kind == EnvelopeType::Data => [&message.payload[..38], envelope.body].concat(),
        Some(envelope) => [&message.payload[..34], envelope.body].concat(),
        None => Vec::new(),
    };
    Some((message.topic.clone(), message.qos, message.retain, content))
}

pub fn message(publish: &Json) -> Message {
    let (payload, qos) = (hex::<Vec<u8>>(&publish["payload"]).into(), publish["qos"].as_u64().unwrap() as u8);
    Message { topic: text(&publish["topic"]).into(), payload, qos, retain: publish["retain"] == true }
}

pub fn time(line: &Json) -> u64 {
    line["t"].as_u64().unwrap()
}

#[test]
#[ignore = "needs ../shared"]
fn each_recorded_client_is_matched_signal_for_signal_and_frame_for_frame() {
    let (scenario, traffic) = (read("scenario.json").remove(0), read("traffic.jsonl"));
    let is_will = |publish: &&Json| {
        Envelope::parse(&message(publish).payload).is_some_and(|it| it.stamp.seq == 0 && publish["retain"] == true)
    };
    let killed_at = time(traffic.iter().find(is_will).unwrap());
    for client in scenario["clients"].as_array().unwrap() {
        let mut events = read("events.jsonl");
        events.retain(|event| event["client"] == client["name"]);
        let closed_at = events.iter().find(|event| event["event"] == "closed").map(time);
        for event in &mut events {
            event["closes_client"] = closed_at.is_some_and(|closed_at| closed_at.abs_diff(time(event)) < 5).into();
        }
        let life = time(&events[0])..closed_at.map_or(killed_at, |closed_at| closed_at + 5);
        let ids = events.iter().filter(|event| event["event"] == "ephemeral").map(|event| hex(&event["session_id"]));
        let sessions: Vec<_> = ids.map(|id| SessionId(id).to_string()).collect();
        let peer = text(&client["peer_id"]).parse().unwrap();
        let is_own = |publish: &Json| life.contains(&time(publish)) && is_from(&message(publish), peer, &sessions);

        // A publish was logged on its way, so up to a few milliseconds after a client had acted on it.
        let heard = traffic.iter().filter(|publish| !is_own(publish)).map(|publish| (time(publish) - 3, publish));
        let mut timeline: Vec<_> = heard.chain(events.iter().map(|event| (time(event), event))).collect();
        timeline.sort_by_key(|&(time, _)| time);
        // An announcement would move every later counter, and so change the bytes of every frame.
        let mut stand_in = StandIn::new(&client["seed"], text(&scenario["app_id"]), false);
        for (time, line) in timeline.into_iter().filter(|&(time, _)| time + 3 < life.end) {
            stand_in.advance(time);
            if line["topic"].is_string() {
                stand_in.broker.settings.record = false;
                stand_in.broker.publish(message(line));
                stand_in.broker.settings.record = true;
                stand_in.settle();
            } else {
                stand_in.imitate(line);
            }
        }

        let mut expected: Vec<_> = events.iter().filter_map(signal).collect();
        for (session, _) in stand_in.sessions.iter().filter(|&(_, &id)| stand_in.interrupted == Some(id)) {
            let session = SessionId(hex(&session.as_str().into())).to_string();
            stand_in.broker.log.retain(|sent| !(sent.topic.ends_with(&session) && sent.payload[1] == FrameType::FIN.0));
        }
        let sent = stand_in.broker.log.iter().filter_map(essence).collect::<BTreeSet<_>>();
        let recorded =
            traffic.iter().filter(|publish| is_own(publish)).filter_map(|publish| essence(&message(publish)));
        for signals in [&mut expected, &mut stand_in.signals] {
            // Membership follows the order of retained messages, which is the broker's choice.
            signals
                .chunk_by_mut(|a, b| a.starts_with("peer_joined") && b.starts_with("peer_joined"))
                .for_each(<[_]>::sort);
        }
        assert_eq!(stand_in.signals, expected, "{}", client["name"]);
        assert_eq!(sent, recorded.collect(), "{}", client["name"]);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn a_late_subscriber_finds_the_members_in_what_the_broker_retained() {
    for (file, members) in [("retained_mid.jsonl", 3), ("retained_end.jsonl", 0)] {
        let (retained, mut late) = (read(file), StandIn::new(&"09".repeat(32).into(), "my-cool-game", true));
        retained.iter().for_each(|publish| late.broker.publish(message(publish)));
        late.advance(time(&retained[0]));
        late.imitate(&serde_json::json!({"event": "opened", "connection_id": "01".repeat(8)}));
        late.imitate(&serde_json::json!({"event": "joined", "channel": "lobby"}));
        assert_eq!(late.signals.iter().filter(|signal| signal.starts_with("peer_joined")).count(), members);
    }
}
