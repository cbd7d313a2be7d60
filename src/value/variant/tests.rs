use proptest::prelude::*;

use super::VariantType;
use crate::value::{MAX_DEPTH, Payload};

fn typed(json: &str, tag: i64) -> Payload {
    let mut payload = Payload::from_json(json).unwrap();
    payload.set_tag(0, tag);
    payload
}

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

#[test]
fn type_numbers_are_godots() {
    let known: Vec<_> = (0..=255).filter(|&n| VariantType::from_number(n).is_some_and(|t| t as u8 == n)).collect();
    assert_eq!(known, (0..=38).filter(|&n| n != 24).collect::<Vec<_>>());
}

#[test]
fn plain_values_survive_both_ways() {
    let json = r#"{"ids":[9007199254740993,-9223372036854775808],"empty":{},"none":[],"null":null,"é":0.1}"#;
    let bytes = Payload::from_json(json).unwrap().root().to_variant().unwrap();
    assert_eq!(Payload::from_variant(&bytes).unwrap().root().to_json().unwrap(), json);
}

#[test]
fn a_typed_array_gives_its_type_to_plain_contents() {
    let tag = VariantType::Array as i64 | (VariantType::Vector2i as i64) << 8;
    let bytes = typed("[[1,2.0]]", tag).root().to_variant().unwrap();
    assert_eq!(bytes, words(&[0x1001c, 6, 1, 6, 1, 2]));
}

#[test]
fn what_godot_would_misread_is_refused_by_cause() {
    let cases = [
        ("[1]", VariantType::Vector2 as i64, "array of 2 numbers"),
        ("[1.5,2]", VariantType::Vector2i as i64, "does not fit Godot's Vector2i"),
        ("[4294967296]", VariantType::PackedInt32Array as i64, "32 bits"),
        (r#""a""#, VariantType::Color as i64, "does not fit Godot's Color"),
        (r#""a\u0000b""#, 0, "NUL"),
        ("[]", 99, "not a Godot type"),
    ];
    for (json, tag, cause) in cases {
        let mut out = vec![7];
        let error = typed(json, tag).root().write_variant(&mut out).unwrap_err();
        assert!(error.message.contains(cause), "{error}");
        assert_eq!(out, [7]);
    }
}

#[test]
fn objects_are_never_decoded() {
    for variant in [&[0x10018, 1, 0][..], &[28, 1, 24, 0], &[0x2001c, 0, 0], &[0x1001c, 24, 0]] {
        assert!(Payload::from_variant(&words(variant)).unwrap_err().message.contains("object"));
    }
}

#[test]
fn nesting_stops_at_the_stated_depth() {
    let nested = |depth| Payload::from_variant(&words(&[[28, 1].repeat(depth), vec![0]].concat()));
    assert!(nested(MAX_DEPTH).is_ok());
    assert!(nested(MAX_DEPTH + 1).unwrap_err().message.contains("nests"));
}

#[test]
fn a_repeated_key_has_its_last_value_in_a_large_dictionary_too() {
    let pairs = (0..100).flat_map(|n| [2, n % 50, 2, n]);
    let payload = Payload::from_variant(&words(&[27, 100].into_iter().chain(pairs).collect::<Vec<_>>())).unwrap();
    let entries: Vec<_> = payload.root().entries().map(|(key, value)| (key.as_i64(), value.as_i64())).collect();
    assert_eq!(entries, (0..50).map(|n| (Some(n), Some(n + 50))).collect::<Vec<_>>());
}

proptest! {
    #[test]
    fn whatever_decodes_can_be_copied_and_sent_back(
        variant in prop::collection::vec(prop_oneof![4 => 0..4u32, 4 => 0..40u32, 1 => any::<u32>()], 0..40),
    ) {
        if let Ok(decoded) = Payload::from_variant(&words(&variant)) {
            let mut copy = Payload::default();
            copy.load_nodes(decoded.nodes(), decoded.data()).unwrap();
            let (copied, original) = (copy.root().to_variant(), decoded.root().to_variant());
            prop_assert_eq!(&copied, &original);
            if let Ok(bytes) = copied {
                prop_assert!(Payload::from_variant(&bytes).is_ok());
            }
        }
    }
}
