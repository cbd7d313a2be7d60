//! World recordings replayed through a session, against what the server held.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use data_encoding::{BASE64, HEXLOWER};
use serde_json::{Map, Value as Json};
use tickwire::ErrorKind;
use tickwire::asobi::{Decoder, Failure, Inbound, Input, InputKind, PlaneState, Settings, Switch, Uplink};
use tickwire::world::{FrameKind, MotionSettings, ZoneId};
use tickwire_sandbox::asobi::wire::narrowed;

use crate::support::predictor::Predictor;
use crate::support::script::Script;
use crate::support::{ms, payload, with_plane};
use crate::{files, parse, recording};

#[derive(Default)]
struct Heard {
    seq: u64,
    mark: u64,
    newest_pose: u64,
}

struct Replay {
    script: Script,
    /// Entities by zone and `frame_seq`.
    truth: HashMap<(ZoneId, u64), Map<String, Json>>,
    zones: BTreeMap<ZoneId, Heard>,
    /// When a zone last held each entity.
    held_at: HashMap<String, Duration>,
    /// The type of each recorded request, by its `cid`.
    asked: HashMap<String, String>,
    headers: Decoder,
    compared: usize,
    moved_by_pose: usize,
    predictor: Predictor,
}

fn bytes(line: &Json) -> Vec<u8> {
    HEXLOWER.decode(line["data"].as_str().unwrap().as_bytes()).unwrap()
}

fn world_recordings() -> Vec<String> {
    let names: Vec<_> = files("recordings/asobi")
        .iter()
        .filter_map(|file| Some(file.strip_suffix(".truth.jsonl")?.to_owned()))
        .collect();
    assert!(names.len() >= 9);
    names
}

impl Replay {
    fn run(name: &str) -> Self {
        let entry = |mut line: Json| {
            let zone = ZoneId::Grid(line["zone"][0].as_i64().unwrap() as i32, line["zone"][1].as_i64().unwrap() as i32);
            ((zone, line["frame_seq"].as_u64().unwrap()), std::mem::take(line["entities"].as_object_mut().unwrap()))
        };
        let truth = recording(&format!("{name}.truth")).into_iter().map(entry).collect();
        let script = Script::signed_in(if name.contains("json") { Settings::default() } else { with_plane() });
        let (zones, held_at, asked, headers, compared, moved_by_pose, predictor) = Default::default();
        let mut replay = Self { script, truth, zones, held_at, asked, headers, compared, moved_by_pose, predictor };
        let motion = MotionSettings { predict: true, ..MotionSettings::default() };
        replay.script.session.set_motion(ms(0), Some(motion)).unwrap();
        for line in recording(name) {
            replay.script.run_until(ms(line["t"].as_u64().unwrap()));
            match (line["dir"].as_str().unwrap(), line["via"].as_str().unwrap()) {
                ("out", "ws-text") => replay.repeat_request(&parse(line["data"].as_str().unwrap())),
                ("in", "ws-text") => replay.receive_text(line["data"].as_str().unwrap()),
                ("in", "ws-binary") => {
                    let bytes = bytes(&line);
                    note_frame(&mut replay.zones, replay.headers.binary(&bytes));
                    replay.script.feed_binary(&bytes);
                }
                ("in", "udp") => replay.receive_datagram(&bytes(&line)),
                ("out", "udp") if bytes(&line)[2] == 8 => {
                    let datagram = bytes(&line);
                    let body = parse(str::from_utf8(&datagram[24..datagram.len() - 16]).unwrap());
                    replay.repeat_input(&body["input"], &body["seq"]);
                }
                _ => continue,
            }
            replay.predictor.handle_poll(&mut replay.script.batch);
            replay.compare(&format!("{name} at {} ms", line["t"]));
        }
        replay
    }

    fn repeat_input(&mut self, input: &Json, seq: &Json) {
        let now = self.script.now;
        if self.script.session.send_input(now, InputKind::World(seq.as_u64()), payload(input).root()).is_ok() {
            self.predictor.handle_sent(&mut self.script.batch, input);
        }
    }

    /// Has the session do what the recorded client did.
    fn repeat_request(&mut self, request: &Json) {
        let (script, name) = (&mut self.script, request["type"].as_str().unwrap());
        let now = script.now;
        match (name, request["payload"]["method"].as_str()) {
            ("session.connect", _) => match script.socket {
                None => drop(script.session.connect(now).unwrap()),
                Some(socket) => {
                    let failure = Failure::local(ErrorKind::Network, "dropped");
                    script.input(socket, Input::Lost { failure, may_have_been_sent: true });
                    script.run(ms(250));
                    self.zones.clear();
                    // They stay in view for the new connection's keyframes to claim.
                    self.held_at.values_mut().for_each(|at| *at = script.now + ms(500));
                }
            },
            // The recorded client renews long before ours would.
            (_, Some("asobi.datagram.open")) if script.plane().0 == PlaneState::Active => {
                [false, true].into_iter().for_each(|on| script.session.set(now, Switch::Datagram, on));
            }
            (_, Some("asobi.datagram.open")) => {}
            ("world.join" | "world.leave" | "world.find_or_create" | "world.create", _) => {
                script.call(name, request["payload"].clone());
            }
            ("world.input", _) => return self.repeat_input(&request["payload"], &request["seq"]),
            _ => return,
        }
        self.asked.insert(request["cid"].as_str().unwrap().to_owned(), name.to_owned());
        script.flush();
    }

    fn receive_text(&mut self, text: &str) {
        let message = parse(text);
        let name = message["type"].as_str().unwrap();
        note_frame(&mut self.zones, self.headers.text(text));
        if name == "world.left" {
            self.predictor.position = None;
            self.zones.clear();
        }
        let udp = self.script.udp;
        match message["cid"].as_str().and_then(|cid| self.asked.get(cid)) {
            Some(request) => self.script.answer(request, name, message["payload"].clone()),
            None if message.get("cid").is_some() => {}
            None => self.script.feed_text(text),
        }
        if self.script.udp != udp {
            self.script.open_udp(1);
        }
    }

    fn receive_datagram(&mut self, bytes: &[u8]) {
        let before = self.script.mirror.entities.clone();
        self.script.feed_datagram(bytes);
        if bytes[2] == 7 {
            let number = |at: usize| i16::from_le_bytes([bytes[at], bytes[at + 1]]).into();
            let tick = u32::from_le_bytes(bytes[16..20].try_into().unwrap()).into();
            if let Some(zone) = self.zones.get_mut(&ZoneId::Grid(number(24), number(26))) {
                zone.newest_pose = zone.newest_pose.max(tick);
                let moved = self.script.mirror.entities != before;
                assert!(!moved || tick > zone.mark, "a late pose changed the view");
                self.moved_by_pose += usize::from(moved);
            }
        }
    }

    fn compare(&mut self, place: &str) {
        let mut holders = BTreeMap::<&String, Vec<_>>::new();
        for (zone, heard) in self.zones.iter().filter(|(_, heard)| heard.seq > 0) {
            for (id, fields) in &self.truth[&(*zone, heard.seq)] {
                holders.entry(id).or_default().push((heard.newest_pose <= heard.mark, fields.as_object().unwrap()));
            }
        }
        let (view, now) = (&self.script.mirror.entities, self.script.now);
        for (id, holders) in holders {
            let shown = view.get(id).unwrap_or_else(|| panic!("{place}: {id} is missing"));
            self.held_at.insert(id.clone(), Duration::MAX);
            // Binary frames narrow their numbers, and text frames on the same wire do not.
            let same = |truth: &Map<String, Json>| {
                truth.keys().eq(shown.keys())
                    && truth
                        .values()
                        .zip(shown.values())
                        .all(|(truth, shown)| truth == shown || narrowed(truth) == *shown)
            };
            if holders.iter().all(|(caught_up, _)| *caught_up) {
                assert!(holders.iter().any(|(_, truth)| same(truth)), "{place}: {id} is {shown:?}, not {holders:?}");
                self.compared += 1;
            }
        }
        for id in view.keys() {
            let is_held =
                |(zone, heard): (&ZoneId, &Heard)| heard.seq > 0 && self.truth[&(*zone, heard.seq)].contains_key(id);
            if !self.zones.iter().any(is_held) {
                let left_at = self.held_at.get_mut(id).unwrap_or_else(|| panic!("{place}: {id} never existed"));
                *left_at = if *left_at == Duration::MAX { now } else { *left_at };
                assert!(now < *left_at + ms(100), "{place}: {id} is left over");
            }
        }
    }
}

fn note_frame(zones: &mut BTreeMap<ZoneId, Heard>, inbound: Inbound) {
    let Inbound::Tick(frame, _) = inbound else { return };
    match frame.kind {
        FrameKind::Keyframe(seq) => zones.entry(frame.zone).or_default().seq = seq,
        FrameKind::Delta(seq) => zones.entry(frame.zone).or_default().seq = seq,
        _ => {
            zones.remove(&frame.zone);
            return;
        }
    }
    zones.entry(frame.zone).and_modify(|heard| heard.mark = heard.mark.max(frame.tick));
}

#[test]
#[ignore = "needs ../shared"]
fn the_view_equals_the_truth_whenever_the_websocket_has_caught_up() {
    for name in world_recordings() {
        let replay = Replay::run(&name);
        let counters = replay.script.counters();
        println!(
            "{name}: {} entities compared, {} poses moved some, {counters:?}",
            replay.compared, replay.moved_by_pose
        );
        assert!(replay.compared > 1_000, "{name}");
        assert_eq!((counters.malformed_frames, counters.malformed_datagrams, counters.resyncs), (0, 0, 0), "{name}");
        assert!(!replay.script.plane_states().contains(&PlaneState::Degraded), "{name}");
        assert!(name.contains("json") || counters.poses_first + counters.poses_late > 100, "{name}");
        assert!(!name.contains("fixedgw") || replay.moved_by_pose > 20, "{name}");
        assert!(name != "b_binary_dgram" || counters.poses_saturated > 0);
        if name.starts_with("h_") {
            // The recorded greeting names another player than the script's tokens do.
            assert_eq!(replay.script.story(), ["tokens", "connected", "reconnecting", "reconnected"]);
            assert_eq!(replay.script.sent_of("world.join").len(), 1);
        }
    }
}

#[test]
#[ignore = "needs ../shared"]
fn predictions_hold_through_the_recorded_crossings() {
    for name in ["a_world_json", "d_cross_resync_rejoin", "d_fixedgw_cross_resync_rejoin"] {
        let predictor = Replay::run(name).predictor;
        assert!(predictor.corrections.len() > 40 && predictor.worst() < 1e-3, "{name}: {:?}", predictor.corrections);
    }
}

#[test]
#[ignore = "needs ../shared"]
fn recorded_uplink_datagrams_match_ours_byte_for_byte() {
    let mut matched = 0;
    for name in world_recordings() {
        let mut uplinks = HashMap::new();
        for line in recording(&name) {
            if line["via"] == "ws-text" {
                let mint = &parse(line["data"].as_str().unwrap())["payload"]["result"];
                if let (Some(conn_id), Some(key)) = (mint["conn_id"].as_u64(), mint["kup"].as_str()) {
                    let key = BASE64.decode(key.as_bytes()).unwrap().try_into().unwrap();
                    uplinks.insert((conn_id as u32).to_le_bytes(), Uplink::new(conn_id as u32, &key));
                }
            } else if line["via"] == "udp" && line["dir"] == "out" {
                let recorded = bytes(&line);
                let uplink = uplinks.get_mut(&recorded[4..8]).unwrap();
                assert_eq!(uplink.seal(recorded[2], &recorded[24..recorded.len() - 16]), recorded, "{name}");
                matched += 1;
            }
        }
    }
    assert!(matched > 100);
}
