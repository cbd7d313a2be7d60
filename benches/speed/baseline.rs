//! The least that a client could do with the same bytes: no sequence, zone, generation, name or change is tracked.

use std::hint::black_box;

use crate::scene::Packet;

const SLOTS: usize = 1 << 16;
const NAMES: usize = 32;

/// A flat array for each field, indexed by slot.
pub struct Columns(Box<[[f64; SLOTS]; NAMES]>);

impl Columns {
    pub fn new() -> Self {
        Self(vec![[0.0; SLOTS]; NAMES].into_boxed_slice().try_into().expect("it has that length"))
    }

    pub fn read(&mut self, packet: &Packet) {
        match packet {
            Packet::Text(text) => drop(black_box(serde_json::from_str::<serde_json::Value>(text))),
            Packet::Binary(bytes) => self.read_tick(bytes),
            Packet::Datagram(bytes) => self.read_poses(bytes),
        }
        black_box(&mut self.0);
    }

    fn read_tick(&mut self, bytes: &[u8]) {
        let mut rest = &bytes[26..];
        for _ in 0..take::<1>(&mut rest)[0] {
            rest = &rest[1 + usize::from(rest[0])..];
        }
        for _ in 0..u16::from_le_bytes(take(&mut rest)) {
            let [op, low, high, _] = take(&mut rest);
            if op == 0 {
                rest = &rest[1 + usize::from(rest[0])..];
            }
            for _ in 0..take::<1>(&mut rest)[0] {
                let [tag] = take(&mut rest);
                self.0[usize::from(tag & 31)][usize::from(u16::from_le_bytes([low, high]))] = match tag >> 5 {
                    0 => f32::from_le_bytes(take(&mut rest)).into(),
                    1 => i32::from_le_bytes(take(&mut rest)).into(),
                    4 => {
                        let len = u16::from_le_bytes(take(&mut rest));
                        rest = &rest[len.into()..];
                        f64::NAN
                    }
                    kind => (kind == 2).into(),
                };
            }
        }
        assert!(rest.is_empty());
    }

    fn read_poses(&mut self, bytes: &[u8]) {
        let mut rest = &bytes[32..];
        while !rest.is_empty() {
            let [low, high, _, mut mask] = take(&mut rest);
            while mask != 0 {
                let value = f64::from(i16::from_le_bytes(take(&mut rest))) / 100.0;
                self.0[mask.trailing_zeros() as usize][usize::from(u16::from_le_bytes([low, high]))] = value;
                mask &= mask - 1;
            }
        }
    }
}

fn take<const N: usize>(rest: &mut &[u8]) -> [u8; N] {
    let (taken, left) = rest.split_first_chunk().expect("the packet is whole");
    *rest = left;
    *taken
}
