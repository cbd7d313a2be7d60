//! Nodes to JSON, on serde_json.

use serde::ser::{self, Serialize, SerializeMap, Serializer};

use super::{Kind, Value};
use crate::{Error, Result};

impl Value<'_> {
    /// The value as JSON text.
    pub fn to_json(self) -> Result<String> {
        serde_json::to_string(&self).map_err(unwritable)
    }
}

pub(crate) fn unwritable(error: serde_json::Error) -> Error {
    Error::argument(format!("the payload cannot be written as JSON: {error}"))
}

impl Serialize for Value<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let node = self.node();
        match node.kind {
            Kind::Absent | Kind::Null => out.serialize_unit(),
            Kind::Bool => out.serialize_bool(node.integer != 0),
            Kind::Int => out.serialize_i64(node.integer),
            Kind::Float if node.number.is_finite() => out.serialize_f64(node.number),
            Kind::Float => Err(ser::Error::custom(format_args!("it holds the number {}", node.number))),
            Kind::Text => out.serialize_str(self.as_str().unwrap_or_default()),
            Kind::Array => out.collect_seq(self.items()),
            Kind::Object => {
                let mut map = out.serialize_map(Some(node.len as usize))?;
                self.entries().try_for_each(|(key, value)| map.serialize_entry(&key, &value))?;
                map.end()
            }
            other => Err(ser::Error::custom(format_args!("it holds a value of kind {other:?}"))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::Payload;

    #[test]
    fn awkward_values_survive_both_ways() {
        let json = r#"{"ids":[9007199254740993,9223372036854775807,-9223372036854775808],"empty":{},"none":[],"null":null,"text":"a\"\n\u0000✓","float":0.30000000000000004}"#;
        let payload = Payload::from_json(json).unwrap();
        assert_eq!(payload.root().to_json().unwrap(), json);
        assert_eq!(payload.root().get("text").as_str(), Some("a\"\n\0✓"));
        assert_eq!(payload.root().get("missing").get("deeper").kind(), Kind::Absent);
    }

    #[test]
    fn a_number_that_json_lacks_is_refused_by_name() {
        let mut payload = Payload::default();
        payload.push_float(f64::NAN);
        assert!(payload.root().to_json().unwrap_err().message.contains("NaN"));
    }
}
