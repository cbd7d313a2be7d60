//! Single datagrams and mint replies, from a scripted gateway.

use serde_json::json;
use tickwire::ErrorKind;
use tickwire::asobi::{Failure, Input, PlaneReason, PlaneState};
use tickwire_sandbox::asobi::wire;

use crate::frames::*;
use crate::support::script::{CONN_ID, EPOCH, Script};
use crate::support::*;

fn active(path_tag: u64) -> Script {
    let mut script = Script::in_world(with_plane());
    script.bind(path_tag);
    script.send_binary(keyframe(0, 0, [add(0, "a", json!({ "x": 1.0, "y": 1.0 }))]));
    assert_eq!(script.plane().0, PlaneState::Active);
    script
}

fn shown_after(script: &mut Script, datagram: &[u8]) -> f64 {
    script.feed_datagram(datagram);
    script.field("a", "x").as_f64().unwrap()
}

#[test]
fn the_plane_asks_for_the_binary_wire_and_mints_by_rpc() {
    let script = Script::connected(with_plane());
    assert_eq!(script.sent[0].1["payload"], json!({ "token": "access", "wire": "binary" }));
    assert_eq!(script.sent[1].1["payload"], json!({ "protocol": 1, "method": "asobi.datagram.open", "params": {} }));
}

#[test]
fn hellos_follow_the_ladder_for_each_address() {
    let mut script = Script::connected(with_plane());
    script.answer("rpc.call", "rpc.ok", json!({ "result": Script::mint() }));
    script.open_udp(2);
    script.run(ms(5_999));
    assert_eq!((script.plane().0, script.address_changes), (PlaneState::Probing, 1));
    let hellos: Vec<_> = script.datagrams.iter().map(|(at, bytes)| (at.as_millis(), bytes[2], bytes.len())).collect();
    assert_eq!(hellos, [0, 200, 600, 1_400, 3_000, 3_200, 3_600, 4_400].map(|at| (at, 1, 64)));
    script.run(ms(1));
    assert_eq!(script.plane(), (PlaneState::Off, PlaneReason::NoAnswer));
}

#[test]
fn epoch_zero_is_accepted_until_the_minted_one_is_seen() {
    let mut script = active(0);
    assert_eq!(shown_after(&mut script, &pose(1, 200, 0, 0)), 2.0);
    assert_eq!(shown_after(&mut script, &pose(2, 300, EPOCH + 1, 0)), 2.0);
    assert_eq!(shown_after(&mut script, &pose(3, 400, EPOCH, 0)), 4.0);
    assert_eq!(shown_after(&mut script, &pose(4, 500, 0, 0)), 4.0);
    assert_eq!(script.counters().foreign_datagrams, 2);
}

#[test]
fn a_path_tag_is_required_once_the_binding_has_shown_one() {
    let mut script = active(5);
    assert_eq!(shown_after(&mut script, &pose(1, 200, 0, 0)), 1.0);
    assert_eq!(shown_after(&mut script, &pose(2, 300, 0, 6)), 1.0);
    script.feed_datagram(&wire::downlink(2, CONN_ID, 6, &[1; 8]));
    assert_eq!(shown_after(&mut script, &pose(3, 400, 0, 6)), 1.0, "an unasked hello_ok does not move the tag");
    assert_eq!(shown_after(&mut script, &pose(4, 500, 0, 5)), 5.0);
}

#[test]
fn only_a_live_connection_id_is_heard() {
    let mut script = active(0);
    let mut foreign = pose(1, 200, 0, 0);
    foreign[4] ^= 1;
    assert_eq!(shown_after(&mut script, &foreign), 1.0);
    assert_eq!(script.counters().foreign_datagrams, 1);
}

#[test]
fn a_malformed_datagram_changes_nothing_and_is_counted() {
    let (mut script, good) = (active(0), pose(1, 200, 0, 0));
    let altered = |at: usize, byte| [&good[..at], &[byte], &good[at + 1..]].concat();
    let unknown_field = altered(good.len() - 3, 0b100);
    let mut bad =
        vec![altered(0, 0), altered(1, 2), altered(2, 8), altered(3, 1), unknown_field, [&good[..], &[0]].concat()];
    bad.extend((0..good.len()).map(|len| good[..len].to_vec()));
    bad.iter().for_each(|bytes| assert_eq!(shown_after(&mut script, bytes), 1.0));
    assert_eq!(script.counters().malformed_datagrams as usize, bad.len());
    assert_eq!(shown_after(&mut script, &good), 2.0);
}

#[test]
fn degrading_uncovers_the_websockets_values() {
    let mut script = active(0);
    assert_eq!(shown_after(&mut script, &pose(u32::MAX, 200, 0, 0)), 2.0);
    for tick in 1..=42 {
        script.send_binary(delta(0, tick, tick, [update(0, "a", json!({ "x": tick }))]));
        script.run(ms(50));
    }
    assert_eq!((script.plane().0, script.field("a", "x")), (PlaneState::Degraded, &json!(42)));
}

#[test]
fn an_unusable_mint_or_endpoint_leaves_it_off_with_the_reason() {
    let nine_fields = json!(vec![json!({ "name": "x", "scale": 1 }); 9]);
    let zero_scale = json!([{ "name": "x", "scale": 0 }]);
    for (key, value) in
        [("kup", json!("c2hvcnQ=")), ("conn_id", json!(-1)), ("fields", nine_fields), ("fields", zero_scale)]
    {
        let (mut script, mut mint) = (Script::connected(with_plane()), Script::mint());
        mint[key] = value;
        script.answer("rpc.call", "rpc.ok", json!({ "result": mint }));
        assert_eq!(script.plane(), (PlaneState::Off, PlaneReason::MintFailed), "{key}");
    }

    let mut script = Script::connected(with_plane());
    script.answer("rpc.call", "rpc.ok", json!({ "result": Script::mint() }));
    let (link, failure) = (script.udp.unwrap(), Failure::local(ErrorKind::Network, "no such host"));
    script.input(link, Input::Lost { failure, may_have_been_sent: false });
    script.flush();
    assert_eq!(script.plane(), (PlaneState::Off, PlaneReason::Unreachable));
}
