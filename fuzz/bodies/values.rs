//! The parsers that hold no state: JSON, Godot Variants, a caller's nodes, addresses, peer ids and profiles.

use serde_json::Value as Json;
use tickwire::freelay::{IceServer, PeerId, Profile};
use tickwire::net::Address;
use tickwire::value::{Kind, MAX_DEPTH, Node, Payload, Value, VariantType};

use super::in_proportion;
use super::tape::{Tape, random_tapes};

pub fn run(data: &[u8]) {
    let Some((parser, input)) = data.split_first() else { return };
    match (parser % 8, str::from_utf8(input)) {
        (0 | 1, Ok(text)) => json(text),
        (2 | 3, _) => variant(input),
        (4 | 5, _) => nodes(input),
        (6, Ok(text)) => names(text),
        _ => profile(input),
    }
}

/// Checks what a binding relies on when it walks the nodes in place.
pub fn assert_sound(payload: &Payload) {
    fn walk(payload: &Payload, at: usize, depth: usize) -> usize {
        let node = payload.nodes()[at];
        let bytes = || &payload.data()[node.offset as usize..][..node.len as usize];
        let children = match node.kind {
            Kind::Absent => panic!("a node has no kind"),
            Kind::Text => str::from_utf8(bytes()).map(|_| 0).unwrap(),
            Kind::Bytes => bytes().len() as u32 - node.len,
            Kind::Array => node.len,
            Kind::Object => 2 * node.len,
            _ => 0,
        };
        assert!(depth < MAX_DEPTH || !matches!(node.kind, Kind::Array | Kind::Object));
        let end = (0..children).fold(at + 1, |next, _| walk(payload, next, depth + 1));
        assert_eq!(end - at, node.span as usize);
        end
    }
    assert!(payload.nodes().is_empty() || walk(payload, 0, 0) == payload.nodes().len());
}

/// Integers past 64 signed bits are floats here, and `-0` may be either.
fn agrees(ours: &Json, theirs: &Json) -> bool {
    match (ours, theirs) {
        (Json::Number(ours), Json::Number(theirs)) if theirs.is_i64() => ours == theirs,
        (Json::Number(ours), Json::Number(theirs)) => ours.as_f64() == theirs.as_f64(),
        (Json::Array(ours), Json::Array(theirs)) => {
            ours.len() == theirs.len() && ours.iter().zip(theirs).all(|(ours, theirs)| agrees(ours, theirs))
        }
        (Json::Object(ours), Json::Object(theirs)) => {
            ours.keys().eq(theirs.keys()) && ours.iter().all(|(key, ours)| agrees(ours, &theirs[key]))
        }
        _ => ours == theirs,
    }
}

fn json(text: &str) {
    in_proportion(text.as_bytes(), 128, 4096, || _ = Payload::from_json(text));
    // This key makes serde_json itself read the value in another way.
    if text.contains("$serde_json") {
        return;
    }
    match (Payload::from_json(text), serde_json::from_str::<Json>(text)) {
        (Ok(ours), Ok(theirs)) => {
            assert_sound(&ours);
            assert!(agrees(&serde_json::to_value(ours.root()).unwrap(), &theirs), "{ours:?} is not {theirs}");
            assert_eq!(Payload::from_json(&ours.root().to_json().unwrap()).unwrap().root(), ours.root());
        }
        (ours, theirs) => assert_eq!(ours.is_ok(), theirs.is_ok(), "{ours:?} and {theirs:?}"),
    }
}

fn variant(bytes: &[u8]) {
    in_proportion(bytes, 128, 4096, || _ = Payload::from_variant(bytes));
    if let Ok(payload) = Payload::from_variant(bytes) {
        assert_sound(&payload);
        assert_eq!(payload.raw(), bytes);
        assert_written_as_read(payload.root());
    }
}

/// What the encoder writes, the decoder reads. A typed container may refuse its contents.
fn assert_written_as_read(value: Value) {
    if let Ok(written) = value.to_variant() {
        let read = Payload::from_variant(&written).unwrap();
        assert_sound(&read);
        assert!(read.root().to_variant().unwrap().len() <= written.len());
    }
}

fn nodes(input: &[u8]) {
    use Kind::*;
    let (mut tape, mut nodes, mut owed) = (Tape(input), Vec::new(), 1_u64);
    let data = tape.bytes();
    while owed > 0 && !tape.0.is_empty() {
        let kind = tape.pick(&[Array, Object, Float, Int, Text, Bytes, Null, Bool, Array, Float, Int, Text, Absent]);
        let integer = match tape.below(4) {
            0 | 1 => 0,
            2 => (0..3).fold(0, |tag, _| tag << 8 | tape.below(40) as i64),
            _ => tape.number().cast_signed(),
        };
        let (len, offset) = (tape.number() as u32, tape.number() as u32);
        owed += u64::from(len) * [Array, Object, Object].iter().filter(|&&it| it == kind).count() as u64;
        owed -= 1;
        nodes.push(Node { kind, len, offset, span: len, integer, number: tape.float() });
    }
    let mut payload = Payload::default();
    let loaded = payload.load_nodes(&nodes, data);
    assert_sound(&payload);
    assert_eq!(payload.nodes().len(), if loaded.is_ok() { nodes.len() } else { 0 });
    if let Ok(text) = payload.root().to_json() {
        json(&text);
        Payload::from_json(&text).unwrap();
    }
    assert_written_as_read(payload.root());
}

fn names(text: &str) {
    if let Ok(address) = Address::parse(text) {
        let query = address.query().map(|query| format!("?{query}")).unwrap_or_default();
        let written = format!("{address}{query}");
        assert!(written.bytes().all(|byte| byte.is_ascii_graphic()), "{written:?}");
        assert!(Address::parse(&written) == Ok(address), "{written}");
    }
    let server =
        IceServer { username: "ann".into(), credential: String::from("secret").into(), ..IceServer::new(text) };
    assert!(IceServer::check(&[server], "servers").err().is_none_or(|error| error.message.starts_with("servers")));
    if let Ok(id) = text.parse::<PeerId>() {
        assert_eq!(id.to_string(), text.trim().to_ascii_lowercase());
    }
}

fn profile(file: &[u8]) {
    in_proportion(&[], 0, 4096, || match Profile::from_file(file, "") {
        Ok(profile) => assert_eq!(profile.peer_id(), Profile::from_seed(file[6..].try_into().unwrap()).peer_id()),
        Err(error) => assert!(error.message.contains("profile")),
    });
    // Costs that are allowed and high would take all of the time.
    let cost = |at: usize| file.get(at..at + 4).map_or(0, |cost| u32::from_be_bytes(cost.try_into().unwrap()));
    let is_slow = match file.get(4) {
        Some(1) => file.iter().fold(0, |sum, byte| sum ^ byte) != 0,
        _ => (65..=256 << 10).contains(&cost(6)) && cost(10) <= 16,
    };
    if !is_slow {
        assert!(Profile::from_file(file, "nobody's password").is_err() || file.len() == 38);
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    let document =
        r#"{"a":[1,-2.5e-3,18446744073709551615,-9223372036854775808,null,true],"é\n\ud83d\ude00":{"":"\u0000"}}"#;
    let deep = "[".repeat(MAX_DEPTH) + &"]".repeat(MAX_DEPTH);
    let texts = [(0, document), (0, &deep), (0, " 0.1234567890123456789012E+22 "), (0, r#"{"a":1,"a":"\/\b"}"#)];
    let names = [
        "wss://[::1]:8443/a b?c=d",
        " HTTP://Example.com./",
        "mqtt://a:1",
        "turn:[::1]:3478?transport=udp",
        "aaaqeayeaudaocajbifqydiob4",
    ];
    let texts = texts.into_iter().chain(names.map(|name| (6, name)));
    let mut seeds: Vec<_> = texts.map(|(parser, text)| [&[parser], text.as_bytes()].concat()).collect();

    let shapes = ["1", "0.1", "null", r#""/a/b:c""#, r#"["a",1]"#, r#"["a"]"#, "[[1,2]]", "[[1,2,3]]", "[[1,2,3,4]]"];
    let lists = [1, 2, 3, 4, 6, 9, 12, 16].map(|len| format!("{:?}", vec![1; len]));
    let wide = Json::from_iter((0..40).map(|key| (key.to_string(), key))).to_string();
    for shape in shapes.into_iter().chain(lists.iter().map(String::as_str)).chain([r#"{"a":{"b":[1]}}"#, &wide]) {
        for variant_type in (0..40).filter_map(VariantType::from_number) {
            let mut payload = Payload::from_json(shape).unwrap();
            payload.set_variant_type(0, variant_type);
            seeds.extend(payload.root().to_variant().map(|bytes| [&[2], &bytes[..]].concat()));
        }
    }
    seeds.extend(random_tapes(16, 100).map(|tape| [&[4], &tape[..]].concat()));
    let costs = [8_u32, 1, 1].map(u32::to_be_bytes).concat();
    for (head, len) in [(&[1, 0][..], 32), (&[1, 1], 88), (&[&[2, 1], &costs[..]].concat(), 88)] {
        seeds.push([&b"\x07GRPF"[..], head, &vec![9; len]].concat());
    }
    seeds.sort();
    seeds.dedup();
    seeds
}
