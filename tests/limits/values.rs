//! Nesting, and lengths that are only claimed.

use tickwire::ErrorKind::{InvalidArgument, Limit};
use tickwire::asobi::{Decoder, Event, Inbound};
use tickwire::freelay::Profile;
use tickwire::value::{Kind, MAX_DEPTH, Node, Payload};
use tickwire::{AsobiClient, AsobiConfig};

use crate::assert_refused;
use crate::capped::capped;

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

#[test]
fn nesting() {
    capped(4, || {
        let json = |depth| Payload::from_json(&("[".repeat(depth) + &"]".repeat(depth)));
        let variant = |depth| Payload::from_variant(&[words(&[28, 1]).repeat(depth), words(&[0])].concat());
        assert!(json(MAX_DEPTH).is_ok() && variant(MAX_DEPTH).is_ok());
        for depth in [MAX_DEPTH + 1, 50_000] {
            assert!(json(depth).is_err());
            assert_refused(variant(depth), Limit, "127 deep");
            let nodes = vec![Node { kind: Kind::Array, len: 1, ..Node::default() }; depth];
            assert_refused(Payload::default().load_nodes(&nodes, &[]), Limit, "127 deep");
            let message = format!(r#"{{"type":"a","payload":{}"#, "[".repeat(depth));
            assert!(
                matches!(Decoder::default().text(&message), Inbound::Malformed(it) if it.cause.contains("127 deep"))
            );
        }
    });
}

#[test]
fn a_variant_that_would_be_gone_through_at_each_level() {
    capped(16, || {
        let bytes = |len: u32| [words(&[29, len]), vec![0; len as usize]].concat();
        let in_keys = |len| [words(&[27, 1]).repeat(126), bytes(len), words(&[0; 126])].concat();
        let under_repeats = |len| [words(&[27, 2, 0, 0, 0]).repeat(126), bytes(len)].concat();
        for nested in [&in_keys as &dyn Fn(u32) -> Vec<u8>, &under_repeats] {
            assert!(Payload::from_variant(&nested(65_536)).is_ok());
            assert_refused(Payload::from_variant(&nested(1 << 20)), Limit, "inside keys");
        }
    });
}

#[test]
fn nodes_that_share_their_data() {
    capped(400, || {
        let mut nodes = vec![Node { kind: Kind::Bytes, len: 1 << 20, ..Node::default() }; 10_001];
        nodes[0] = Node { kind: Kind::Array, len: 10_000, ..Node::default() };
        assert_refused(Payload::default().load_nodes(&nodes, &vec![0; 1 << 20]), Limit, "256 MiB");
    });
}

#[test]
fn a_claimed_length_is_not_allocated() {
    capped(1, || {
        for counted in [4, 21, 26, 27, 28, 29, 30, 31, 32, 33, 34, 35, 36, 37, 38] {
            assert_refused(Payload::from_variant(&words(&[counted, i32::MAX as u32])), InvalidArgument, "too soon");
        }
        assert_refused(Payload::from_variant(&words(&[22, u32::MAX, u32::MAX, 0])), InvalidArgument, "too soon");

        let (tick, mut decoder) = ([&[1][..], &[0; 26], &[0xff; 2]].concat(), Decoder::default());
        assert!(matches!(decoder.binary(&tick), Inbound::Malformed(it) if it.cause.contains("cut short")));

        let costs = [(256 << 10) + 1, 1, 1].map(u32::to_be_bytes).concat();
        let profile = [&b"GRPF\x02\x01"[..], &costs, &[0; 88]].concat();
        assert_refused(Profile::from_file(&profile, "password"), InvalidArgument, "costs are out of range");

        let path = format!("{}/claimed-{}.tickwire", env!("CARGO_TARGET_TMPDIR"), std::process::id());
        std::fs::write(&path, [&b"TICKWIRE\x01"[..], &[0; 43], &[0xff; 4]].concat()).unwrap();
        let mut replay = AsobiClient::new(AsobiConfig { replay_path: path.clone(), ..AsobiConfig::default() }).unwrap();
        assert!(matches!(&replay.poll().unwrap().events[..], [Event::ReplayEnded(Some(it))] if it.code == "cut_short"));
        std::fs::remove_file(path).unwrap();
    });
}
