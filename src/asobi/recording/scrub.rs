//! Takes the secrets out of records, and leaves every other byte as it came.
//!
//! A secret is found by its key, such as `password`. One that the game gave, or that is a token, is then also found by
//! its value, wherever the server repeats it.

use std::borrow::Cow;
use std::collections::VecDeque;

use memchr::{memchr2, memmem};
use percent_encoding::percent_decode_str;
use zeroize::Zeroizing;

use super::format::{Record, kind};

/// The endings of the keys that hold secrets, in lower case and without `_` and `-`.
const SECRET_KEYS: [&str; 7] = ["token", "password", "secret", "apikey", "authorization", "jwt", "signedtransaction"];
const REDACTED: &str = "redacted";
/// Stands in for a datagram key, which a replay checks for its length.
const BLANK_KEY: &str = "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA=";
/// A shorter value would be found in what has nothing to do with it.
const MIN_SOUGHT_BYTES: usize = 8;
/// Longer than any key of the protocol's own, which a password might spell.
const MIN_SOUGHT_IN_KEYS: usize = 20;
const MAX_KNOWN: usize = 256;

/// What the texts under a key are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Plain,
    /// A message's type.
    Type,
    /// Entities, whose fields are the game's to name.
    Entities,
    /// A raw request's path, whose query may hold secrets.
    Path,
    DatagramKey,
    Secret,
    /// A secret to look for from now on.
    Credential,
}

impl Class {
    fn of(key: &str, kind: u8, depth: usize) -> Self {
        match (key, kind, depth) {
            ("type", kind::TEXT, 1) => Self::Type,
            ("updates", kind::TEXT, 2) => Self::Entities,
            ("path", kind::ARGUMENTS, 1) => Self::Path,
            ("kup", ..) => Self::DatagramKey,
            ("access_token" | "refresh_token", ..) => Self::Credential,
            _ if !is_secret_key(key) => Self::Plain,
            (_, kind::ARGUMENTS, _) => Self::Credential,
            _ => Self::Secret,
        }
    }
}

fn is_secret_key(key: &str) -> bool {
    let backwards = || key.bytes().rev().filter(|byte| !b"_-".contains(byte)).map(|byte| byte.to_ascii_lowercase());
    SECRET_KEYS.iter().any(|ending| backwards().take(ending.len()).eq(ending.bytes().rev()))
}

struct Known {
    secret: Zeroizing<String>,
    /// Each secret has its own, since a session notices whether its tokens have changed.
    stand_in: String,
}

#[derive(Default)]
pub(crate) struct Scrubber {
    known: VecDeque<Known>,
    learned: u64,
}

impl Scrubber {
    /// Appends the record without its secrets.
    pub fn scrub(&mut self, record: Record, out: &mut Vec<u8>) {
        let Record { kind, data, .. } = record;
        if matches!(kind, kind::ARGUMENTS | kind::TOKENS | kind::RESPONSE | kind::TEXT) {
            // All of them first, since one may be repeated before its key comes.
            texts(data, kind).for_each(|text| self.learn_from(text.class, &text.decoded()));
        }
        match kind {
            kind::ARGUMENTS => {}
            kind::TOKENS | kind::RESPONSE | kind::TEXT | kind::INPUT => {
                record.write(out, |out| self.write_json(data, kind, out));
            }
            _ => record.write(out, |out| {
                let start = out.len();
                out.extend_from_slice(data);
                if matches!(kind, kind::BINARY | kind::LOST) {
                    self.mask(&mut out[start..]);
                }
            }),
        }
    }

    fn learn_from(&mut self, class: Option<Class>, text: &str) {
        match class {
            Some(Class::Credential) => self.learn(text),
            Some(Class::Path) => {
                let pairs = text.split(['?', '&']).filter_map(|pair| pair.split_once('='));
                for (_, value) in pairs.filter(|(key, _)| is_secret_key(key)) {
                    self.learn(value);
                    self.learn(&percent_decode_str(value).decode_utf8_lossy());
                }
            }
            _ => {}
        }
    }

    fn learn(&mut self, secret: &str) {
        if !secret.is_empty() && self.stand_in(secret).is_none() {
            self.learned += 1;
            self.known.truncate(MAX_KNOWN - 1);
            let stand_in = format!("{REDACTED}-{}", self.learned);
            self.known.push_front(Known { secret: Zeroizing::new(secret.to_owned()), stand_in });
        }
    }

    fn stand_in(&self, secret: &str) -> Option<&str> {
        self.known.iter().find(|known| *known.secret == secret).map(|known| known.stand_in.as_str())
    }

    fn sought(&self) -> impl Iterator<Item = &Known> {
        self.known.iter().filter(|known| known.secret.len() >= MIN_SOUGHT_BYTES)
    }

    fn write_json(&self, json: &[u8], kind: u8, out: &mut Vec<u8>) {
        let escaped = json.contains(&b'\\');
        let is_suspect = |known: &&Known| escaped || memmem::find(json, known.secret.as_bytes()).is_some();
        let mut suspects: Vec<_> = self.sought().filter(is_suspect).collect();
        // One secret may be part of another.
        suspects.sort_by_key(|known| std::cmp::Reverse(known.secret.len()));
        let (start, mut copied) = (out.len(), 0);
        for text in texts(json, kind) {
            if let Some(clean) = self.replacement(&text, &suspects) {
                out.extend_from_slice(&json[copied..text.start]);
                _ = serde_json::to_writer(&mut *out, &clean);
                copied = text.start + text.literal.len();
            }
        }
        out.extend_from_slice(&json[copied..]);
        if !suspects.is_empty() && serde_json::from_slice::<serde::de::IgnoredAny>(json).is_err() {
            self.mask(&mut out[start..]);
        }
    }

    fn replacement(&self, text: &Text, suspects: &[&Known]) -> Option<String> {
        let shortest = match text.class {
            _ if text.literal == b"\"\"" => return None,
            Some(Class::DatagramKey) => return Some(BLANK_KEY.to_owned()),
            Some(Class::Secret | Class::Credential) => {
                return Some(self.stand_in(&text.decoded()).unwrap_or(REDACTED).to_owned());
            }
            _ if suspects.is_empty() => return None,
            None | Some(Class::Type) => MIN_SOUGHT_IN_KEYS,
            Some(Class::Plain | Class::Entities | Class::Path) => MIN_SOUGHT_BYTES,
        };
        let (original, mut clean) = (text.decoded(), None::<String>);
        for known in suspects.iter().filter(|known| known.secret.len() >= shortest && original.contains(&*known.secret))
        {
            clean = Some(clean.as_deref().unwrap_or(&original).replace(&*known.secret, &known.stand_in));
        }
        clean
    }

    /// Overwrites known secrets in bytes whose length must stay.
    fn mask(&self, bytes: &mut [u8]) {
        let find = |known: &Known| -> Vec<_> {
            memmem::find_iter(bytes, known.secret.as_bytes()).map(|at| at..at + known.secret.len()).collect()
        };
        let found: Vec<_> = self.sought().flat_map(find).collect();
        found.into_iter().for_each(|range| bytes[range].fill(b'*'));
    }
}

/// A string in JSON.
struct Text<'a> {
    start: usize,
    /// With its quotes.
    literal: &'a [u8],
    /// None for a key.
    class: Option<Class>,
}

impl<'a> Text<'a> {
    fn decoded(&self) -> Cow<'a, str> {
        let unescaped = self.literal.contains(&b'\\').then(|| serde_json::from_slice(self.literal).ok()).flatten();
        let inner = &self.literal[1..];
        unescaped.map_or_else(|| String::from_utf8_lossy(inner.strip_suffix(b"\"").unwrap_or(inner)), Cow::Owned)
    }
}

/// Finds the strings in JSON, with their places, which a parser does not give. It goes on through malformed JSON, since
/// a reply that was cut short may hold a token too.
fn texts(json: &[u8], kind: u8) -> impl Iterator<Item = Text<'_>> {
    let (mut at, mut depth, mut class) = (0, 0_usize, Class::Plain);
    // The depth and class of a container whose key speaks for all that is in it.
    let mut enclosing = None::<(usize, Class)>;
    std::iter::from_fn(move || {
        loop {
            match json.get(at)? {
                b'"' => break,
                b'{' | b'[' => {
                    depth += 1;
                    enclosing = enclosing.or((class != Class::Plain).then_some((depth, class)));
                    class = Class::Plain;
                }
                b'}' | b']' => {
                    enclosing.take_if(|(opened, _)| *opened == depth);
                    depth = depth.saturating_sub(1);
                }
                b',' => class = Class::Plain,
                _ => {}
            }
            at += 1;
        }
        let start = at;
        at = end_of_string(json, start);
        let mut text = Text { start, literal: &json[start..at], class: None };
        if json[at..].trim_ascii_start().starts_with(b":") {
            class = Class::of(&text.decoded(), kind, depth);
        } else {
            let is_own = matches!(class, Class::Credential | Class::DatagramKey);
            text.class = Some(enclosing.filter(|_| !is_own).map_or(class, |(_, class)| class));
        }
        Some(text)
    })
}

fn end_of_string(json: &[u8], start: usize) -> usize {
    let mut at = start + 1;
    while let Some(found) = json.get(at..).and_then(|rest| memchr2(b'"', b'\\', rest)) {
        if json[at + found] == b'"' {
            return at + found + 1;
        }
        at += found + 2;
    }
    json.len()
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    fn scrubbed(scrubber: &mut Scrubber, kind: u8, data: &[u8]) -> String {
        let mut out = Vec::new();
        scrubber.scrub(Record { time: Duration::ZERO, kind, id: 0, number: 0, data }, &mut out);
        Record::all(&out).map(|record| String::from_utf8_lossy(record.data)).collect()
    }

    #[test]
    fn only_secrets_change() {
        let mut scrubber = Scrubber::default();
        assert_eq!(
            scrubbed(&mut scrubber, kind::ARGUMENTS, br#"{"password":"connected","a":{"Secret":"a/b/c/d/e"}}"#),
            ""
        );
        for (kind, before, after) in [
            (kind::TEXT, r#"{"type": "session.connected", "connected": 1.50}"#, None),
            (kind::TEXT, r#"{"token":"","tokens":"3","token":7,"a":"b"}"#, None),
            (kind::TEXT, r#"["is a\/b\/c\/d\/\u0065!"]"#, Some(r#"["is redacted-2!"]"#)),
            (kind::RESPONSE, r#"{"API-\u004bey" : "k", "b":"c"}"#, Some(r#"{"API-\u004bey" : "redacted", "b":"c"}"#)),
            (kind::RESPONSE, r#"{"access_token":"cut sho"#, Some(r#"{"access_token":"redacted-3""#)),
            (kind::RESPONSE, "<p>a/b/c/d/e is wrong", Some("<p>********* is wrong")),
            (kind::LOST, "closed: a/b/c/d/e", Some("closed: *********")),
        ] {
            assert_eq!(scrubbed(&mut scrubber, kind, before.as_bytes()), after.unwrap_or(before));
        }
    }

    #[test]
    fn a_known_secret_is_taken_from_any_jumble() {
        let mut scrubber = Scrubber::default();
        scrubbed(&mut scrubber, kind::ARGUMENTS, br#"{"password":"hush-hush-hush-hush-hush"}"#);
        let pieces: [&[u8]; 12] = [
            b"\"",
            b"\\",
            b"{",
            b"}",
            b"[",
            b"]",
            b":",
            b",",
            b"\xff",
            b"\"token\":",
            b"hush-hush-hush-hush-hush",
            b"\"a\"",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..20_000 {
            let jumble: Vec<u8> = (0..random.u8(..9)).flat_map(|_| pieces[random.usize(..12)]).copied().collect();
            let clean = scrubbed(&mut scrubber, kind::RESPONSE, &jumble);
            assert!(!clean.contains("hush-hush-hush-hush-hush"), "{clean}");
        }
    }
}
