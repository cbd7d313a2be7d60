//! Reads choices from a fuzzer's bytes. Every input is valid, and one that has run out gives zeroes.

use serde_json::{Map, Value as Json};

const WORDS: [&str; 16] = [
    "x",
    "y",
    "vx",
    "hp",
    "me",
    "a",
    "b",
    "w",
    "",
    "id",
    "op",
    "binary",
    "unauthenticated",
    "invalid_token",
    "join_rate_limited",
    "datagram_unavailable",
];

pub struct Tape<'a>(pub &'a [u8]);

impl<'a> Tape<'a> {
    /// The next of at most `left` steps.
    pub fn step(&mut self, left: &mut usize) -> Option<u8> {
        *left = left.checked_sub(1)?;
        self.0.split_off_first().copied()
    }

    pub fn byte(&mut self) -> u8 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    pub fn below(&mut self, end: usize) -> usize {
        usize::from(self.byte()) % end.max(1)
    }

    pub fn flag(&mut self) -> bool {
        self.byte() % 2 == 1
    }

    /// True one time in eight, and never past the end.
    pub fn rarely(&mut self) -> bool {
        self.byte() % 8 == 7
    }

    pub fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    /// One of a list that may be empty.
    pub fn among<T: Clone>(&mut self, choices: &[T]) -> Option<T> {
        choices.get(self.below(choices.len())).cloned()
    }

    /// What [`counted`] wrote.
    pub fn bytes(&mut self) -> &'a [u8] {
        let len = match self.byte() {
            0xff => u16::from_le_bytes([self.byte(), self.byte()]).into(),
            short => usize::from(short % 32),
        };
        self.0.split_off(..len.min(self.0.len())).unwrap_or_default()
    }

    /// Mostly small, and otherwise at the edge of a type or anything at all.
    pub fn number(&mut self) -> u64 {
        match self.byte() {
            small @ ..224 => (small % 8).into(),
            224..248 => (u64::MAX >> self.pick(&[0, 1, 11, 32, 33, 48, 49, 56])).wrapping_add(self.below(2) as u64),
            _ => u64::from_le_bytes(std::array::from_fn(|_| self.byte())),
        }
    }

    pub fn float(&mut self) -> f64 {
        match self.byte() {
            small @ ..232 => f64::from(small) / 4.0,
            232..248 => self.pick(&[f64::NAN, f64::INFINITY, f64::MAX, f64::MIN, 5e-324, -0.0, 3e38, -1.0]),
            _ => f64::from_bits(u64::from_le_bytes(std::array::from_fn(|_| self.byte()))),
        }
    }

    pub fn word(&mut self) -> String {
        if self.rarely() { String::from_utf8_lossy(self.bytes()).into() } else { self.pick(&WORDS).into() }
    }

    pub fn json(&mut self, depth: usize) -> Json {
        match self.below(if depth == 0 { 6 } else { 8 }) {
            0 | 1 => self.float().into(),
            2 => self.number().cast_signed().into(),
            3 => self.word().into(),
            4 => self.flag().into(),
            5 => Json::Null,
            6 => (0..self.below(3)).map(|_| self.json(depth - 1)).collect(),
            _ => self.object(depth - 1).into(),
        }
    }

    pub fn object(&mut self, depth: usize) -> Map<String, Json> {
        (0..self.below(4)).map(|_| (self.word(), self.json(depth))).collect()
    }

    /// A well-formed value, which now and then has one part replaced.
    pub fn spoil(&mut self, mut value: Json) -> Json {
        let mut part = &mut value;
        if self.rarely() {
            while part.as_object().is_some_and(|object| !object.is_empty()) && !self.rarely() {
                let object = part.as_object_mut().unwrap();
                let index = self.below(object.len());
                part = object.values_mut().nth(index).unwrap();
            }
            *part = self.json(2);
        }
        value
    }
}

/// A step and the bytes that it takes, for a seed.
pub fn counted(step: u8, bytes: impl AsRef<[u8]>) -> Vec<u8> {
    let bytes = bytes.as_ref();
    [&[step, 0xff], &u16::try_from(bytes.len()).unwrap().to_le_bytes(), bytes].concat()
}

/// Seeds for a target in which any bytes are a plausible run.
pub fn random_tapes(count: u64, len: usize) -> impl Iterator<Item = Vec<u8>> {
    (0..count).map(move |seed| {
        let mut tape = vec![0; len];
        fastrand::Rng::with_seed(seed).fill(&mut tape);
        tape
    })
}
