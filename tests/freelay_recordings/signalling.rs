//! Puts this client in the place of each end of the recorded WebRTC upgrades. It has no socket: what it would send to
//! the recorded candidates is only looked at.

use std::net::SocketAddr;

use serde_json::{Value as Json, json};
use tickwire::freelay::wire::{FrameType, SessionId};
use tickwire::freelay::{SocketAction, SocketEvent};

use crate::replay::{StandIn, message, time};
use crate::{hex, read, text};

/// Gives the client the socket that it asks for, and keeps its datagrams.
fn serve(stand_in: &mut StandIn, datagrams: &mut Vec<(SocketAddr, Vec<u8>)>) {
    stand_in.settle();
    while let Some((link, action)) = stand_in.engine.poll_socket_action() {
        match action {
            SocketAction::Bind(_) => {
                let bound = SocketEvent::Bound(Ok(vec![([127, 0, 0, 1], 9).into()]));
                stand_in.engine.handle_socket_event(stand_in.now, link, bound);
            }
            SocketAction::Send { to, bytes, .. } => datagrams.push((to, bytes.into())),
            SocketAction::Resolve { host, .. } => panic!("{host} was looked up"),
            SocketAction::Release => {}
        }
    }
    stand_in.settle();
}

fn stand_in_for(client: &Json, session: &Json, app_id: &str) {
    let (traffic, decoded, me) = (read("rtc/traffic.jsonl"), read("rtc/decoded.jsonl"), text(&client["peer_id"]));
    let session_id = SessionId(hex(&session["session_id"]));
    let publish = |frame: &Json| &traffic[frame["index"].as_u64().unwrap() as usize];
    let in_session = |frame: &&Json| text(&publish(frame)["topic"]).ends_with(&session_id.to_string());
    let (heard, said): (Vec<_>, Vec<_>) = decoded.iter().filter(in_session).partition(|frame| frame["to"] == me);
    let said_one = |kind: &str| said.iter().any(|frame| frame["kind"] == kind);
    let is_handshake = |line: &&Json| {
        line["body"].as_str().is_some_and(|body| body.starts_with(text(&session["session_id"]))) && line["sender"] != me
    };
    let handshake = publish(decoded.iter().find(is_handshake).unwrap());

    let (mut stand_in, mut datagrams) = (StandIn::new(&client["seed"], app_id, true), Vec::new());
    stand_in.advance(time(handshake));
    stand_in.imitate(&json!({"event": "opened", "connection_id": "01".repeat(8)}));
    let events = read("rtc/events.jsonl");
    let own = |event: &&Json| event["client"] == client["name"] && event["session_id"] == session["session_id"];
    let opening = events.iter().filter(own).take_while(|event| event["event"] != "conn_ready");
    let hear = |stand_in: &mut StandIn, publish: &Json| {
        stand_in.advance(time(publish));
        stand_in.broker.publish(message(publish));
        stand_in.settle();
    };
    if session["initiator"] == me {
        opening.for_each(|event| stand_in.imitate(event));
        hear(&mut stand_in, handshake);
    } else {
        hear(&mut stand_in, handshake);
        opening.for_each(|event| stand_in.imitate(event));
    }
    if said_one("RTC_OFFER") {
        stand_in.engine.upgrade_to_rtc(stand_in.now, stand_in.sessions[text(&session["session_id"])]);
    }
    for frame in heard.iter().filter(|frame| frame["kind"] != "FIN") {
        hear(&mut stand_in, publish(frame));
        serve(&mut stand_in, &mut datagrams);
    }
    stand_in.advance(stand_in.now.unix_ms + 500);
    serve(&mut stand_in, &mut datagrams);

    // Its checks go to the candidate of the attempt that won, under that attempt's name.
    let last = |kinds: &[&str], key: &str| {
        let frame = heard.iter().rfind(|frame| kinds.contains(&text(&frame["kind"]))).unwrap();
        text(&serde_json::from_str::<Json>(text(&frame["text"])).unwrap()[key]).to_owned()
    };
    let (sdp, candidate) = (last(&["RTC_OFFER", "RTC_ANSWER"], "sdp"), last(&["RTC_ICE"], "candidate"));
    let name = sdp.lines().find_map(|line| line.strip_prefix("a=ice-ufrag:")).unwrap().to_owned() + ":";
    let address: SocketAddr = candidate.split(' ').skip(4).take(2).collect::<Vec<_>>().join(":").parse().unwrap();
    let is_named = |bytes: &[u8]| bytes.windows(name.len()).any(|part| part == name.as_bytes());
    assert!(datagrams.iter().any(|(to, bytes)| *to == address && is_named(bytes)), "{me} {session_id}");

    let is_own_answer = |sent: &&tickwire_sandbox::broker::Message| {
        sent.topic.contains("/s/") && !sent.topic.contains(me) && sent.payload[1] == FrameType::RTC_ANSWER.0
    };
    assert_eq!(stand_in.broker.log.iter().filter(is_own_answer).count(), usize::from(said_one("RTC_ANSWER")));
    let count = |name: &str| stand_in.signals.iter().filter(|signal| signal.starts_with(name)).count();
    let relayed = heard.iter().filter(|frame| frame["kind"] == "DATA").count();
    assert_eq!([count("conn_ready"), count("conn_message"), count("UpgradeFailed")], [1, relayed, 0]);
}

#[test]
#[ignore = "needs ../shared"]
fn the_recorded_offers_answers_and_candidates_are_accepted_at_both_ends() {
    let scenario = read("rtc/scenario.json").remove(0);
    for session in scenario["sessions"].as_array().unwrap() {
        for client in scenario["clients"].as_array().unwrap() {
            stand_in_for(client, session, text(&scenario["app_id"]));
        }
    }
}
