use std::net::{Ipv4Addr, SocketAddr};

use data_encoding::BASE64;
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};
use sha2::Sha256;
use tickwire_sandbox::asobi::wire::opcode::{HELLO, HELLO_CONFIRM, INPUT, PING, POSE};
use tickwire_sandbox::asobi::wire::{Pose, PoseRecord, pose_datagrams};
use tickwire_sandbox::asobi::{Config, Faults, Mode, Output};

use crate::harness::{Harness, Player};

pub fn uplink(mint: &Value, opcode: u8, cseq: u64, body: &[u8]) -> Vec<u8> {
    let conn_id = (mint["conn_id"].as_u64().unwrap() as u32).to_le_bytes();
    let signed = [&[0xA5, 1, opcode, 0][..], &conn_id, &[0; 8], &cseq.to_le_bytes(), body].concat();
    let key = BASE64.decode(mint["kup"].as_str().unwrap().as_bytes()).unwrap();
    let mac = Hmac::<Sha256>::new_from_slice(&key).unwrap().chain_update(&signed).finalize();
    [&signed[..], &mac.into_bytes()[..16]].concat()
}

struct Plane {
    h: Harness,
    ann: Player,
    mint: Value,
    cseq: u64,
    from: SocketAddr,
}

impl Plane {
    /// Bound, in this mode.
    fn new(faults: Faults, mode: Mode) -> Self {
        let mut h = Harness::new(Config { faults, ..Config::default() }.with_mode("mode", mode));
        let ann = h.player("ann", "binary");
        h.join(&ann, "mode");
        h.wait(50);
        let mint = h.rpc(&ann, "asobi.datagram.open", json!({}))["result"].take();
        let mut plane = Self { h, ann, mint, cseq: 0, from: (Ipv4Addr::LOCALHOST, 1).into() };
        assert_eq!(plane.send(HELLO, &[0; 24]).is_none(), faults.lose_first_hello);
        let hello_ok = plane.send(HELLO, &[0; 24]).unwrap();
        plane.send(HELLO_CONFIRM, &hello_ok[16..]);
        plane
    }

    fn send(&mut self, opcode: u8, body: &[u8]) -> Option<Vec<u8>> {
        self.cseq += 1;
        self.h.server.udp(self.h.now, self.from, &uplink(&self.mint, opcode, self.cseq, body));
        self.datagrams_within(0).pop()
    }

    fn datagrams_within(&mut self, ms: u64) -> Vec<Vec<u8>> {
        self.h.others.clear();
        self.h.wait(ms);
        let datagram = |output| if let Output::Datagram(_, bytes) = output { Some(bytes) } else { None };
        self.h.others.drain(..).filter_map(datagram).collect()
    }
}

const BOTH: [(Faults, bool); 2] = [(Faults::REAL, true), (Faults::MENDED, false)];

#[test]
fn real_poses_are_late_and_lack_epoch_tag_and_lua_positions() {
    for (faults, real) in BOTH {
        let mut plane = Plane::new(faults, Mode { lua: true, ..Mode::crowd(40) });
        assert_eq!(plane.datagrams_within(229).is_empty(), real);
        let poses = plane.datagrams_within(50);
        let pose = &poses[0];
        assert_eq!(pose[2], POSE);
        assert_eq!(pose[8..16] == [0; 8], real);
        assert_eq!(u16::from_le_bytes([pose[30], pose[31]]), if real { json!(0) } else { plane.mint["epoch"].clone() });
        assert_eq!(pose[35] & 0b11 == 0, real);
    }
}

#[test]
fn a_large_tick_is_several_datagrams_of_89_records() {
    let record = PoseRecord { values: std::array::from_fn(|field| (field < 4).then_some(1)), ..PoseRecord::default() };
    let pose = Pose { field_mask: 0b1111, records: vec![record; 200], ..Pose::default() };
    let bseq_and_count = |datagram: &Vec<u8>| (datagram[20], datagram[29]);
    assert_eq!(pose_datagrams(&pose, 1, 0).iter().map(bseq_and_count).collect::<Vec<_>>(), [(0, 89), (1, 89), (2, 22)]);
}

#[test]
fn the_real_gateway_is_quiet_when_still_and_expires_in_silence() {
    for (faults, real) in BOTH {
        let mut plane = Plane::new(faults, Mode::idle());
        assert_eq!(plane.datagrams_within(2000).is_empty(), real);
        plane.h.play(&plane.ann, 57);
        assert!(plane.send(PING, &[7; 8]).is_some());
        plane.h.play(&plane.ann, 32);
        assert_eq!(plane.send(PING, &[7; 8]).is_none(), real);
    }
}

#[test]
fn a_second_mint_takes_the_poses_before_it_is_bound() {
    for (faults, real) in BOTH {
        let mut plane = Plane::new(faults, Mode::crowd(1));
        plane.h.rpc(&plane.ann, "asobi.datagram.open", json!({}));
        assert_eq!(plane.datagrams_within(1000).is_empty(), real);
    }
}

#[test]
fn a_new_address_gets_pongs_and_three_hellos() {
    for (faults, real) in BOTH {
        let mut plane = Plane::new(faults, Mode::idle());
        plane.from.set_port(2);
        assert_eq!(plane.send(PING, &[7; 8]).is_some(), real);
        let answered = (0..5).filter(|_| plane.send(HELLO, &[0; 24]).is_some());
        assert_eq!(answered.count(), if real { 3 } else { 5 });
    }
}

#[test]
fn real_udp_input_drains_slowly_and_doubles() {
    for (faults, real) in BOTH {
        let mut plane = Plane::new(faults, Mode::idle());
        plane.h.tell(&plane.ann, json!({"type": "world.input", "payload": {}, "seq": 1}));
        for seq in 1..=30 {
            plane.send(INPUT, json!({"input": {}, "seq": seq}).to_string().as_bytes());
        }
        plane.h.wait(999);
        let counters = plane.h.server.counters();
        assert_eq!((counters.udp_inputs, counters.udp_inputs_dropped), if real { (10, 14) } else { (29, 0) });
    }
}

#[test]
fn forged_replayed_short_and_blocked_datagrams_get_nothing() {
    let mut plane = Plane::new(Faults::REAL, Mode::idle());
    let mut forged = uplink(&plane.mint, PING, 9, &[7; 8]);
    forged[24] ^= 1;
    for datagram in [forged, uplink(&plane.mint, PING, 1, &[7; 8]), uplink(&plane.mint, HELLO, 9, &[])] {
        plane.h.server.udp(plane.h.now, plane.from, &datagram);
    }
    assert!(plane.datagrams_within(0).is_empty());
    plane.h.server.switches_mut().block_udp_down = true;
    assert!(plane.send(PING, &[7; 8]).is_none());
    let counters = plane.h.server.counters();
    assert_eq!([counters.udp_bad_mac, counters.udp_stale_cseq, counters.udp_malformed, counters.udp_pings], [1; 4]);
}

#[test]
fn a_mint_can_say_that_there_is_no_plane() {
    let Plane { mut h, ann, .. } = Plane::new(Faults::REAL, Mode::idle());
    let mut mint = |gateway| {
        h.server.set(&json!({"gateway": gateway})).unwrap();
        h.rpc(&ann, "asobi.datagram.open", json!({}))
    };
    assert_eq!(mint("absent")["error"]["code"], "datagram_unavailable");
    assert_eq!(mint("empty_fields")["result"]["fields"], json!([]));
    assert_eq!(mint("empty_endpoint")["result"]["endpoint"], "");
}
