//! Godot's own encodings, and what it makes of odd ones.

use data_encoding::HEXLOWER;
use serde_json::{Value as Json, json};
use tickwire::value::{Kind, Payload, Value, VariantType};

use crate::{hex, text, vectors};

/// Checks a value against Godot's description of it: `{type, value}`, or bare inside a math type or packed array.
fn check(value: Value, described: &Json) {
    let mut expected = described;
    if let Some(name) = described["type"].as_str() {
        let encoded = value.to_variant().unwrap();
        assert!(
            format!("{:?}", VariantType::from_number(encoded[0]).unwrap()).eq_ignore_ascii_case(name),
            "{described}"
        );
        // Godot describes these three only as it would print them.
        if ["RID", "Callable", "Signal"].contains(&name) {
            return;
        }
        expected = &described["value"];
    }
    let list = || expected.as_array().filter(|list| list.len() == value.node().len as usize).unwrap();
    let found = match value.kind() {
        Kind::Absent | Kind::Null => Json::Null,
        Kind::Bool => json!(value.as_bool()),
        Kind::Int if expected.is_string() => json!(value.node().integer.to_string()),
        Kind::Int => json!(value.as_i64()),
        Kind::Float => return assert_eq!(format!("{:016x}", value.node().number.to_bits()), expected["f64_bits"]),
        Kind::Text => json!(value.as_str()),
        Kind::Bytes => json!(HEXLOWER.encode(value.as_bytes().unwrap())),
        Kind::Array => return value.items().zip(list()).for_each(|(item, described)| check(item, described)),
        Kind::Object => {
            return value.entries().zip(list()).for_each(|((key, item), pair)| {
                check(key, &pair[0]);
                check(item, &pair[1]);
            });
        }
    };
    assert_eq!(&found, expected);
}

#[test]
#[ignore = "needs ../shared"]
fn every_variant_decodes_and_goes_back_through_a_bindings_nodes_unchanged() {
    for vector in vectors("variants") {
        let bytes: Vec<u8> = hex(&vector["hex"]);
        let (decoded, mut sent_back) = (Payload::from_variant(&bytes).unwrap(), Payload::default());
        check(decoded.root(), &vector);
        sent_back.load_nodes(decoded.nodes(), decoded.data()).unwrap();
        assert_eq!(sent_back.root().to_variant().unwrap(), bytes, "{}", text(&vector["name"]));
    }
}

#[test]
#[ignore = "needs ../shared"]
fn odd_input_is_read_or_refused_as_godot_does() {
    for vector in vectors("variant_decode") {
        match Payload::from_variant(&hex::<Vec<u8>>(&vector["hex"])) {
            Ok(decoded) => check(decoded.root(), &vector["bytes_to_var"]),
            Err(error) => assert_eq!(vector["bytes_to_var"]["type"], "Nil", "{}: {error}", text(&vector["name"])),
        }
    }
}
