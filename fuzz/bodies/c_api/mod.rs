//! Sequences of C API calls, against the sandbox and its broker on loopback. Addresses and paths are never the input's.

#![allow(unsafe_code)]

mod asobi;
mod freelay;
mod loans;

use std::ptr::null;

use tickwire::ErrorKind;
use tickwire::ffi::{tickwire_link_conditions, tickwire_payload, tickwire_text};
use tickwire::value::{Node, Payload};

use super::tape::{Tape, random_tapes};

pub fn run(data: &[u8]) {
    let mut tape = Tape(data);
    unsafe { if tape.flag() { freelay::run(&mut tape) } else { asobi::run(&mut tape) } }
}

pub fn seeds() -> Vec<Vec<u8>> {
    random_tapes(24, 400).collect()
}

/// A struct of zeroes that starts with its size.
unsafe fn sized<T>() -> T {
    let mut value = std::mem::MaybeUninit::<T>::zeroed();
    unsafe {
        value.as_mut_ptr().cast::<u32>().write(size_of::<T>() as u32);
        value.assume_init()
    }
}

/// An out-parameter, which now and then is NULL.
fn out<T>(tape: &mut Tape, value: &mut T) -> *mut T {
    if tape.byte() == 0xff { std::ptr::null_mut() } else { value }
}

/// Every call gives success, or a known error with a message. None gives a panic.
unsafe fn check(code: i32, message: tickwire_text) -> bool {
    let message = str::from_utf8(unsafe { loans::slice(message.ptr.cast(), message.len) }).unwrap();
    assert!(code == 0 || (1..ErrorKind::Panic as i32).contains(&code) && !message.is_empty(), "{code}: {message}");
    code == 0
}

/// The arguments of one call. They are freed after it, so that AddressSanitizer sees any that the library keeps.
#[derive(Default)]
struct Arguments {
    texts: Vec<Box<[u8]>>,
    nodes: Vec<Node>,
    payload: Option<Box<tickwire_payload>>,
}

impl Arguments {
    fn keep(&mut self, bytes: &[u8]) -> tickwire_text {
        self.texts.push(bytes.into());
        self.texts[self.texts.len() - 1][..].into()
    }

    /// Mostly `usual`, and otherwise NULL, NUL-terminated or any bytes.
    fn text(&mut self, tape: &mut Tape, usual: &str) -> tickwire_text {
        match tape.below(32) {
            29 => tickwire_text { ptr: null(), len: tape.number() as usize },
            30 => tickwire_text { len: usize::MAX, ..self.keep(format!("{usual}\0").as_bytes()) },
            31 => self.keep(tape.bytes()),
            _ => self.keep(usual.as_bytes()),
        }
    }

    /// `json` as nodes, perhaps with one of their words changed, or as the raw bytes that `encode` gives.
    fn payload(&mut self, tape: &mut Tape, json: &str, encode: fn(&Payload) -> Vec<u8>) -> *const tickwire_payload {
        let payload = Payload::from_json(json).unwrap();
        let (mut raw, choice) = (encode(&payload), tape.below(16));
        self.nodes = if choice < 8 { payload.nodes().into() } else { Vec::new() };
        let nodes = self.nodes.as_mut_ptr();
        match choice {
            7 => unsafe { nodes.cast::<u32>().add(tape.below(8 * payload.nodes().len())).write(tape.number() as u32) },
            14 => raw = tape.bytes().into(),
            15 => return null(),
            _ => {}
        }
        let (node_count, data, raw) = (self.nodes.len(), self.keep(payload.data()), self.keep(&raw));
        &raw const **self.payload.insert(Box::new(tickwire_payload { nodes, node_count, data, raw }))
    }
}

fn link_conditions(tape: &mut Tape) -> tickwire_link_conditions {
    let [delay_ms, jitter_ms, stall_ms, outage_ms, outage_every_ms] = [(); 5].map(|()| tape.number() as u32);
    let (loss, reorder) = (tape.float() / 64.0, tape.float() / 64.0);
    tickwire_link_conditions {
        delay_ms,
        jitter_ms,
        stall_ms,
        outage_ms,
        outage_every_ms,
        loss,
        reorder,
        ..unsafe { sized() }
    }
}
