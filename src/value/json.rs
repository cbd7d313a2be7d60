//! JSON to and from nodes, on serde_json.

use std::fmt;

use serde::de::{self, DeserializeSeed, MapAccess, SeqAccess, Visitor};
use serde::ser::{self, Serialize, SerializeMap, Serializer};
use serde_json::value::RawValue;

use super::{Kind, Payload, Value};
use crate::{Error, Result};

impl Payload {
    /// Parses JSON, and keeps the text as the payload's raw bytes.
    pub fn from_json(json: &str) -> Result<Self> {
        let mut payload = Self::default();
        payload.load_json(json)?;
        payload.set_raw(json.as_bytes());
        Ok(payload)
    }

    /// Replaces the nodes with parsed JSON. On an error the payload is empty.
    pub fn load_json(&mut self, json: &str) -> Result<()> {
        self.clear();
        let mut parser = serde_json::Deserializer::from_str(json);
        Builder(self).deserialize(&mut parser).and_then(|()| parser.end()).map_err(|error| {
            self.clear();
            Error::argument(format!("not JSON: {error}"))
        })
    }
}

#[cfg(feature = "asobi")]
impl Payload {
    /// Becomes one member of an object that was parsed from `json`, with that member's own text as the raw bytes.
    pub(crate) fn load_member(&mut self, object: Value<'_>, json: &[u8], key: &str) {
        self.clear();
        self.push_value(object.get(key));
        let member = de::Deserializer::deserialize_map(&mut serde_json::Deserializer::from_slice(json), Member(key));
        self.set_raw(member.unwrap_or_default().as_bytes());
    }

    /// One member of this object, as a payload of its own.
    pub(crate) fn member(&self, key: &str) -> Self {
        let mut member = Self::default();
        member.load_member(self.root(), self.raw(), key);
        member
    }
}

/// Finds the text of an object's member.
#[cfg_attr(not(feature = "asobi"), allow(dead_code))]
#[derive(Clone, Copy)]
struct Member<'k>(&'k str);

impl<'de> Visitor<'de> for Member<'_> {
    type Value = &'de str;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<&'de str, A::Error> {
        let mut found = None;
        while let Some((key, value)) = entries.next_entry::<&RawValue, &RawValue>()? {
            if key.get().trim_matches('"') == self.0 {
                found.get_or_insert(value.get());
            }
        }
        Ok(found.unwrap_or_default())
    }
}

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

struct Builder<'a>(&'a mut Payload);

impl<'de> DeserializeSeed<'de> for Builder<'_> {
    type Value = ();

    #[inline]
    fn deserialize<D: de::Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        input.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Builder<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        self.0.push_null();
        Ok(())
    }

    fn visit_bool<E>(self, value: bool) -> Result<(), E> {
        self.0.push_bool(value);
        Ok(())
    }

    fn visit_i64<E>(self, value: i64) -> Result<(), E> {
        self.0.push_int(value);
        Ok(())
    }

    fn visit_u64<E>(self, value: u64) -> Result<(), E> {
        match i64::try_from(value) {
            Ok(integer) => self.0.push_int(integer),
            Err(_) => self.0.push_float(value as f64),
        }
        Ok(())
    }

    fn visit_f64<E>(self, value: f64) -> Result<(), E> {
        self.0.push_float(value);
        Ok(())
    }

    fn visit_str<E>(self, value: &str) -> Result<(), E> {
        self.0.push_text(value);
        Ok(())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        let (opened, mut len) = (self.0.open(Kind::Array), 0);
        while items.next_element_seed(Builder(self.0))?.is_some() {
            len += 1;
        }
        self.0.close(opened, len);
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<(), A::Error> {
        let (opened, mut len) = (self.0.open(Kind::Object), 0);
        while entries.next_key_seed(Builder(self.0))?.is_some() {
            entries.next_value_seed(Builder(self.0))?;
            len += 1;
        }
        self.0.close(opened, len);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::MAX_DEPTH;

    #[test]
    fn awkward_values_survive_both_ways() {
        let json = r#"{"ids":[9007199254740993,9223372036854775807,-9223372036854775808],"empty":{},"none":[],"null":null,"text":"a\"\n\u0000✓","float":0.30000000000000004}"#;
        let payload = Payload::from_json(json).unwrap();
        assert_eq!(payload.root().to_json().unwrap(), json);
        assert_eq!(payload.root().get("text").as_str(), Some("a\"\n\0✓"));
        assert_eq!(payload.root().get("missing").get("deeper").kind(), Kind::Absent);
    }

    #[test]
    fn nesting_stops_at_the_stated_depth() {
        let nested = |depth| Payload::from_json(&("[".repeat(depth) + &"]".repeat(depth)));
        assert!(nested(MAX_DEPTH).is_ok());
        assert!(nested(MAX_DEPTH + 1).unwrap_err().message.contains("recursion limit"));
    }

    #[test]
    fn a_number_that_json_lacks_is_refused_by_name() {
        let mut payload = Payload::default();
        payload.push_float(f64::NAN);
        assert!(payload.root().to_json().unwrap_err().message.contains("NaN"));
    }
}
