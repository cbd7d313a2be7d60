//! JSON to nodes, on jiter.

use jiter::{Jiter, JiterError, NumberAny, NumberInt, Peek};

use super::{Kind, MAX_DEPTH, Payload};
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
        self.parse(json.as_bytes(), |payload, parser, first| payload.value(parser, first, 0))
    }

    /// Like [`load_json`](Self::load_json), but `read` takes one member of the outermost object, which leaves a null.
    /// Returns that member's text, which is empty if there is none.
    #[cfg(feature = "asobi")]
    pub(crate) fn load_json_apart<'a>(
        &mut self,
        json: &'a [u8],
        key: &str,
        mut read: impl FnMut(&mut Jiter, Peek) -> Parsed,
    ) -> Result<&'a [u8]> {
        let mut text: &[u8] = &[];
        self.parse(json, |payload, parser, first| match first {
            Peek::Object => payload.object(parser, |payload, parser, first| {
                if !text.is_empty() || payload.last().as_bytes() != Some(key.as_bytes()) {
                    return payload.value(parser, first, 1);
                }
                let start = parser.current_index();
                read(parser, first)?;
                text = &json[start..parser.current_index()];
                payload.push_null();
                Ok(())
            }),
            _ => payload.value(parser, first, 0),
        })?;
        Ok(text)
    }

    /// Keeps only one member of this object, with its own text.
    #[cfg(feature = "asobi")]
    pub(crate) fn into_member(mut self, key: &str) -> Self {
        let (mut raw, mut start) = (std::mem::take(&mut self.raw), 0);
        let text = Self::default().load_json_apart(&raw, key, |parser, first| {
            start = parser.current_index();
            Ok(parser.known_skip(first)?)
        });
        let end = start + text.map_or(0, <[u8]>::len);
        raw.truncate(end);
        raw.drain(..start);
        self.raw = raw;
        self.keep_member(key);
        self
    }

    fn parse(&mut self, json: &[u8], read: impl FnOnce(&mut Self, &mut Jiter, Peek) -> Parsed) -> Result<()> {
        self.clear();
        // The parser unescapes texts in a buffer. This one is idle, and outlives the call.
        let mut parser = Jiter::with_tape(json, std::mem::take(&mut self.raw));
        let parsed = parser.peek().map_err(Fault::from).and_then(|first| read(self, &mut parser, first));
        let outcome = parsed.and_then(|()| Ok(parser.finish()?)).map_err(|fault| {
            self.clear();
            let at = parser.current_position();
            match *fault.0 {
                Cause::Syntax(error) => Error::argument(format!("not JSON: {}", error.description(&parser))),
                Cause::TooLarge => Error::argument(format!("not JSON: number out of range at {at}")),
                Cause::TooDeep => Error::argument(format!("the JSON nests more than {MAX_DEPTH} deep at {at}")),
            }
        });
        self.raw = parser.into_tape();
        self.raw.clear();
        outcome
    }

    /// Adds the value that starts with `first`, inside `depth` containers.
    #[inline]
    pub(crate) fn value(&mut self, parser: &mut Jiter, first: Peek, depth: usize) -> Parsed {
        match first {
            Peek::String => self.push_text(parser.known_str()?),
            Peek::Array | Peek::Object => self.container(parser, first, depth + 1)?,
            Peek::True | Peek::False => self.push_bool(parser.known_bool(first)?),
            Peek::Null => parser.known_null().map(|()| self.push_null())?,
            _ => match number(parser, first)? {
                Number::Int(integer) => self.push_int(integer),
                Number::Float(number) => self.push_float(number),
            },
        }
        Ok(())
    }

    fn container(&mut self, parser: &mut Jiter, first: Peek, depth: usize) -> Parsed {
        if depth > MAX_DEPTH {
            return Err(Fault(Cause::TooDeep.into()));
        }
        if first == Peek::Object {
            return self.object(parser, |payload, parser, first| payload.value(parser, first, depth));
        }
        let (opened, mut len, mut next) = (self.open(Kind::Array), 0, parser.known_array()?);
        while let Some(first) = next {
            self.value(parser, first, depth)?;
            (len, next) = (len + 1, parser.array_step()?);
        }
        self.close(opened, len);
        Ok(())
    }

    #[inline]
    fn object(&mut self, parser: &mut Jiter, mut value: impl FnMut(&mut Self, &mut Jiter, Peek) -> Parsed) -> Parsed {
        let (opened, mut len, mut next) = (self.open(Kind::Object), 0, parser.known_object()?);
        while let Some(key) = next {
            self.push_text(key);
            let first = parser.peek()?;
            value(self, parser, first)?;
            (len, next) = (len + 1, parser.next_key()?);
        }
        self.close(opened, len);
        Ok(())
    }
}

enum Cause {
    Syntax(JiterError),
    TooLarge,
    TooDeep,
}

/// Boxed, so that a result fits a register.
pub(crate) struct Fault(Box<Cause>);

type Parsed<T = ()> = std::result::Result<T, Fault>;

impl From<JiterError> for Fault {
    #[cold]
    fn from(error: JiterError) -> Self {
        Self(Cause::Syntax(error).into())
    }
}

pub(crate) enum Number {
    Int(i64),
    Float(f64),
}

#[inline(always)]
pub(crate) fn number(parser: &mut Jiter, first: Peek) -> Parsed<Number> {
    let number = match parser.known_number(first) {
        Ok(NumberAny::Int(NumberInt::Int(integer))) => return Ok(Number::Int(integer)),
        Ok(NumberAny::Float(number)) => number,
        // An integer past 64 bits.
        _ => parser.known_float(first)?,
    };
    if number.is_finite() { Ok(Number::Float(number)) } else { Err(Fault(Cause::TooLarge.into())) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nesting_stops_at_the_stated_depth() {
        let nested = |depth| Payload::from_json(&("[".repeat(depth) + &"]".repeat(depth)));
        assert!(nested(MAX_DEPTH).is_ok());
        assert!(nested(MAX_DEPTH + 1).unwrap_err().message.contains("nests more than 127"));
    }

    #[test]
    fn a_number_past_an_integer_is_a_float_and_past_a_float_is_refused() {
        let number = |json| Payload::from_json(json).map(|payload| (payload.root().kind(), payload.root().as_f64()));
        assert_eq!(number("9223372036854775808").unwrap(), (Kind::Float, Some(2_f64.powi(63))));
        assert_eq!(number("-100000000000000000000000").unwrap(), (Kind::Float, Some(-1e23)));
        assert!(number("1e999").unwrap_err().message.contains("out of range"));
        for json in ["NaN", "-Infinity", "01", "1.", "-", "+1", "", "1 1"] {
            assert!(number(json).unwrap_err().message.starts_with("not JSON"), "{json}");
        }
    }

    #[cfg(feature = "asobi")]
    #[test]
    fn a_member_keeps_its_own_text() {
        let object = Payload::from_json(r#"{"a": {"b": 0}, "\u0062" : [1, "\n"] , "b": 2}"#).unwrap();
        let (member, alone) = (object.clone().into_member("b"), Payload::from_json(r#"[1, "\n"]"#).unwrap());
        assert_eq!((member.nodes().len(), member), (3, alone));
        assert_eq!(object.into_member("c"), Payload::default());
    }
}
