//! An Asobi session on virtual time, whose server is the fuzzer. It checks the promises that hold whatever comes.

use std::collections::{BTreeSet, VecDeque};
use std::time::Duration;

use serde_json::{Value as Json, json};
use tickwire::asobi::{Batch, Decoder, Event, Input, Link, Outbox, Output, RequestId, Session, Settings, Tokens};
use tickwire_sandbox::asobi::wire::{downlink, opcode};

use super::watcher::Watcher;

pub const CONN_ID: u32 = 77;

pub struct Game {
    pub now: Duration,
    pub session: Session,
    pub batch: Batch,
    pub watcher: Watcher,
    /// The requests that have had no result.
    pub pending: BTreeSet<u32>,
    pub socket: Option<Link>,
    pub udp: Option<Link>,
    pub http: Vec<Link>,
    /// The socket's messages that have had no answer.
    pub asked: Vec<Json>,
    pub answers_pings: bool,
    send_times: VecDeque<Duration>,
    decoder: Decoder,
}

pub fn mint() -> Json {
    let fields = ["x", "y", "vx"].map(|name| json!({ "name": name, "scale": 4 }));
    let kup = "A".repeat(43) + "=";
    json!({ "conn_id": CONN_ID, "kup": kup, "epoch": 0, "endpoint": "gateway:1", "expires_in": 60, "fields": fields })
}

impl Game {
    pub fn new(settings: Settings) -> Self {
        let (now, batch, watcher, pending, socket, udp, http, asked, send_times, decoder) = Default::default();
        let session = Session::new(settings, 7);
        Self {
            now,
            session,
            batch,
            watcher,
            pending,
            socket,
            udp,
            http,
            asked,
            answers_pings: true,
            send_times,
            decoder,
        }
    }

    /// In a world, and with the plane active if the settings ask for it.
    pub fn playing(settings: Settings) -> Self {
        let mut game = Self::new(settings);
        game.session.set_tokens(game.now, Tokens::new("access", "refresh", "me").unwrap());
        let request = game.session.connect(game.now);
        game.started(request);
        game.input(game.socket, Input::Opened { addresses: 1 });
        game.answer(0, "session.connected", json!({ "player_id": "me", "wire": "binary" }));
        game.answer(0, "rpc.ok", json!({ "result": mint() }));
        game.input(game.udp, Input::Opened { addresses: 1 });
        game.run(Duration::ZERO);
        game.input(game.udp, Input::Datagram(&downlink(opcode::HELLO_OK, CONN_ID, 0, &[9; 8])));
        game.text(r#"{"type":"world.joined","payload":{"world_id":"w","grid_size":3}}"#);
        game
    }

    pub fn started(&mut self, request: tickwire::Result<RequestId>) {
        assert!(request.ok().is_none_or(|request| self.pending.insert(request.0)), "a request's id came twice");
        self.flush();
    }

    pub fn input(&mut self, link: Option<Link>, input: Input) {
        link.into_iter().zip([input]).for_each(|(link, input)| self.session.handle_input(self.now, link, input));
        self.flush();
    }

    pub fn text(&mut self, text: &str) {
        let Some(socket) = self.socket else { return };
        self.session.handle_input(self.now, socket, Input::Message(self.decoder.text(text)));
        self.flush();
    }

    pub fn binary(&mut self, bytes: &[u8]) {
        let Some(socket) = self.socket else { return };
        self.session.handle_input(self.now, socket, Input::Message(self.decoder.binary(bytes)));
        self.flush();
    }

    /// Answers one of `asked`, if it is there.
    pub fn answer(&mut self, index: usize, name: &str, payload: Json) {
        if index < self.asked.len() {
            let cid = self.asked.remove(index)["cid"].take();
            self.text(&json!({ "type": name, "payload": payload, "cid": cid }).to_string());
        }
    }

    /// Takes what the session asks of the network, which must be fit to send.
    pub fn flush(&mut self) {
        let mut outbox = Outbox::default();
        self.session.poll_outputs(&mut outbox);
        for (link, output) in outbox.iter() {
            match output {
                Output::Request(request) => {
                    let head = [&request.target, &request.bearer];
                    assert!(head.iter().all(|part| part.bytes().all(|byte| byte.is_ascii_graphic())), "{head:?}");
                    assert!(request.body.is_empty() || serde_json::from_slice::<Json>(&request.body).is_ok());
                    self.http.push(link);
                }
                Output::OpenSocket => (self.socket, self.asked, self.send_times) = (Some(link), vec![], [].into()),
                Output::OpenDatagram(_) => self.udp = Some(link),
                Output::Text(text) => {
                    let message: Json = serde_json::from_str(text).unwrap();
                    self.send_times.retain(|&sent| sent + Duration::from_secs(1) >= self.now);
                    self.send_times.push_back(self.now);
                    assert!(self.send_times.len() <= 60 && text.len() <= 65_536, "the server would drop {text}");
                    self.asked.extend(Some(message).filter(|message| message["cid"].is_string()));
                }
                Output::Datagram(bytes) => assert!(bytes.len() <= 1_100),
                Output::Ping if self.answers_pings => self.session.handle_input(self.now, link, Input::Pong),
                Output::Close | Output::Abort => self.http.retain(|&open| open != link),
                Output::Ping | Output::NextAddress => {}
            }
        }
    }

    /// Lets time pass. A deadline that does not move on would spin the I/O thread.
    pub fn run(&mut self, time: Duration) {
        let (end, mut repeats) = (self.now + time, 0);
        while let Some(deadline) = self.session.deadline().filter(|&deadline| deadline <= end) {
            repeats = if deadline > self.now { 0 } else { repeats + 1 };
            assert!(repeats < 8, "the deadline stays at {deadline:?}");
            self.now = self.now.max(deadline);
            self.session.handle_timeout(self.now);
            self.flush();
        }
        self.now = end;
    }

    pub fn poll(&mut self) {
        self.session.poll_batch(self.now, &mut self.batch);
        self.watcher.follow(&self.batch);
        for event in &self.batch.events {
            if let Event::Result(reply) = event {
                assert!(self.pending.remove(&reply.request.0), "a second result: {reply:?}");
            }
        }
    }

    /// Disconnects, after which every request must end, the view must empty and nothing may be left to do.
    pub fn finish(mut self) {
        self.session.disconnect(self.now);
        self.flush();
        self.run(Duration::from_secs(120));
        self.poll();
        assert_eq!((self.pending, self.watcher.entities.len(), self.session.deadline()), (BTreeSet::new(), 0, None));
    }
}
