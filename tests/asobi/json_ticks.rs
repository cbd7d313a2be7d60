//! A JSON tick is read straight into a frame, or by way of nodes. Both must give the same, however it is written.

use tickwire::asobi::{Decoder, Inbound};

/// What a message decodes to, in words, once both ways have agreed.
fn decoded(text: &str) -> String {
    let [straight, by_nodes] = [false, true].map(|makes_tick_nodes| {
        let mut decoder = Decoder::default();
        decoder.makes_tick_nodes = makes_tick_nodes;
        match decoder.text(text) {
            Inbound::Tick(frame, _) => frame.records().iter().fold(format!("{:?}", frame.kind), |words, record| {
                let fields = frame.fields(record).map(|(name, value)| format!(" {}={value:?}", frame.names.name(name)));
                format!("{words}; {:?} {}{}", record.op, frame.id(record), fields.collect::<String>())
            }),
            Inbound::Message { message, .. } => format!("{} {:?}", message.name, message.payload),
            Inbound::Malformed(malformed) => format!("{} in {:?}", malformed.cause, malformed.zone),
        }
    });
    assert_eq!(straight, by_nodes, "{text}");
    straight
}

/// The same for a tick with these updates, with its type last as the server writes it, first, and spaced out.
fn with_updates(updates: &str) -> String {
    let payload = format!(r#"{{"frame_seq":2,"kf":false,"tick":7,"updates":{updates},"zone":[1,2]}}"#);
    let last = decoded(&format!(r#"{{"payload":{payload},"type":"world.tick"}}"#));
    assert_eq!(last, decoded(&format!(r#"{{"type":"world.tick","payload":{payload}}}"#)));
    assert_eq!(last, decoded(&format!(" {{ \"payload\" : {payload} ,\n\"type\" : \"world\\u002etick\" }} ")));
    last
}

#[test]
fn every_kind_of_value_is_read() {
    let updates = r#"[{"x":1.5,"n":-2,"b":true,"t":"\u00e9\n","z":null,"o":{"a":[1]},"id":"e","op":"a"},
        {"op":"u","\u0069d":7,"big":18446744073709551616}, {"id":"","op":"r"}]"#;
    let expected = r#"Delta(2); Add e x=Float(1.5) n=Int(-2) b=Bool(true) t=Text("é\n") z=Null o=Nested({"a":[1]})"#;
    assert_eq!(with_updates(updates), format!("{expected}; Update 7 big=Float(1.8446744073709552e19); Remove "));
    assert_eq!(with_updates(r#"[{"id":"a","op":"r","id":"b","op":"u"}]"#), "Delta(2); Update b");
}

#[test]
fn a_bad_update_names_its_cause_and_the_zone_that_follows_it() {
    let wide: String = (0..1_025).map(|number| format!(r#""f{number}":0,"#)).collect();
    for (updates, cause) in [
        ("7", "a world.tick has no updates"),
        (r#"{"op":"u"}"#, "a world.tick has no updates"),
        (r#"[[1],{"op":"u"}]"#, "an update has an unknown op"),
        (r#"[{"op":["u"],"id":"a"}]"#, "an update has an unknown op"),
        (r#"[{"op":"u","id":"a"},{"op":"u","id":1.5},{"op":"z"}]"#, "an update has no id"),
        (&format!(r#"[{{{wide}"op":"u","id":"a"}}]"#), "more than 1,024 fields on an entity"),
    ] {
        assert_eq!(with_updates(updates), format!("{cause} in Some(Grid(1, 2))"));
    }
}

#[test]
fn what_is_not_json_or_nests_too_deep_is_refused_wherever_it_is() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    let in_a_field = |depth| format!(r#"[{{"op":"u","id":"a","deep":{}}}]"#, nested(depth));
    assert!(with_updates(&in_a_field(123)).starts_with("Delta(2); Update a"));
    assert!(with_updates(&nested(125)).starts_with("an update has an unknown op"));
    for updates in [&in_a_field(124), &nested(126), r#"[{"x":1e999}]"#, r#"[{"x":1,}]"#, "[{},]", "[{"] {
        assert!(with_updates(updates).starts_with("a text message is not JSON"), "{updates}");
    }
}

#[test]
fn odd_members_of_a_tick_mean_the_same_either_way() {
    let tick = |members: &str| decoded(&format!(r#"{{"payload":{{{members}}},"type":"world.tick"}}"#));
    let usual = r#""tick":7,"updates":[{"op":"r","id":"a"}],"zone":[1,2]"#;
    for (more, expected) in [
        (r#""frame_seq":2,"kf":true"#, "Keyframe(2); Remove a"),
        (r#""frame_seq":2,"kf":1,"new":{"a":[1]}"#, "Delta(2); Remove a"),
        (r#""frame_seq":2,"frame_seq":3,"updates":[],"zone":[3,4]"#, "Delta(2); Remove a"),
        (r#""frame_seq":null"#, "Leave; Remove a"),
        (r#""kf":true"#, "a world.tick has a bad frame_seq in Some(Grid(1, 2))"),
        (r#""frame_seq":-1"#, "a world.tick has a bad frame_seq in Some(Grid(1, 2))"),
        (r#""frame_seq":2.0"#, "a world.tick has a bad frame_seq in Some(Grid(1, 2))"),
    ] {
        assert_eq!(tick(&format!("{usual},{more}")), expected);
    }
    for zone in ["[]", "[1]", "[1,2,3]", "[1,2.5]", "[1,2147483648]", "null"] {
        assert_eq!(tick(&format!(r#""zone":{zone},"tick":7,"updates":[]"#)), "a world.tick has no zone in None");
    }
    assert!(tick(r#""zone":[1,2],"tick":7"#).starts_with("a world.tick has no updates"));
}

#[test]
fn a_message_that_only_ends_like_a_tick_keeps_its_payload() {
    let payload = r#"{"tick":7,"updates":[{"op":"u","id":"a"}],"zone":[1,2]}"#;
    let text = format!(r#"{{"payload":{payload},"type":"game.own","type":"world.tick"}}"#);
    assert_eq!(decoded(&text), format!("game.own {payload}"));
}
