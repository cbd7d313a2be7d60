//! The bytes of the datagram plane.

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use crate::asobi::wire::Reader;
use crate::world::{PoseRecord, Slot, ZoneId};

const MAGIC: u8 = 0xA5;
const VERSION: u8 = 1;
const MAX_BYTES: usize = 1_100;
const MAC_BYTES: usize = 16;
/// The prefix, the `cseq` and the MAC.
const UPLINK_OVERHEAD: usize = 16 + 8 + MAC_BYTES;

pub(super) const HELLO: u8 = 1;
const HELLO_OK: u8 = 2;
pub(super) const HELLO_CONFIRM: u8 = 3;
pub(super) const BYE: u8 = 4;
pub(super) const PING: u8 = 5;
const PONG: u8 = 6;
const POSE: u8 = 7;
pub(super) const INPUT: u8 = 8;

/// Pads a hello to 64 bytes, so that its answer is never the larger.
pub(super) const HELLO_BODY: [u8; 64 - UPLINK_OVERHEAD] = [0; _];
pub(super) const MAX_UPLINK_BODY: usize = MAX_BYTES - UPLINK_OVERHEAD;

/// Writes and signs the datagrams of one credential, numbering them from 1.
pub struct Uplink {
    conn_id: u32,
    mac: Hmac<Sha256>,
    cseq: u64,
    buffer: Vec<u8>,
}

impl Uplink {
    /// An uplink for a mint's `conn_id` and `kup`.
    pub fn new(conn_id: u32, key: &[u8; 32]) -> Self {
        let mac = Hmac::new_from_slice(key).expect("HMAC takes a key of any length");
        Self { conn_id, mac, cseq: 0, buffer: Vec::new() }
    }

    pub(super) fn conn_id(&self) -> u32 {
        self.conn_id
    }

    /// The next datagram.
    pub fn seal(&mut self, opcode: u8, body: &[u8]) -> &[u8] {
        self.cseq += 1;
        self.buffer.clear();
        let (conn_id, path_tag, cseq) = (self.conn_id.to_le_bytes(), [0; 8], self.cseq.to_le_bytes());
        for part in [&[MAGIC, VERSION, opcode, 0][..], &conn_id, &path_tag, &cseq, body] {
            self.buffer.extend_from_slice(part);
        }
        let mac = self.mac.clone().chain_update(&self.buffer).finalize().into_bytes();
        self.buffer.extend_from_slice(&mac[..MAC_BYTES]);
        &self.buffer
    }
}

pub(super) struct Downlink<'a> {
    pub conn_id: u32,
    pub path_tag: u64,
    pub body: Body<'a>,
}

pub(super) enum Body<'a> {
    HelloOk([u8; 8]),
    /// The ping's eight bytes. The server's time is not signed, so it is not used.
    Pong(u64),
    Pose(Pose<'a>),
}

/// A pose datagram whose records have been checked.
pub(super) struct Pose<'a> {
    pub tick: u32,
    /// Counts the zone's pose datagrams.
    pub bseq: u32,
    pub zone: ZoneId,
    pub epoch: u16,
    /// The manifest fields that any record carries.
    pub carried: u8,
    records: Records<'a>,
}

impl<'a> Pose<'a> {
    pub fn records(&self) -> impl Iterator<Item = PoseRecord<'a>> + Clone {
        self.records.clone()
    }
}

#[derive(Clone)]
struct Records<'a> {
    reader: Reader<'a>,
    /// The last record's mask, and the length of its values.
    mask: u8,
    len: usize,
}

impl Records<'_> {
    /// Neighbours mostly share a mask. As a branch this is predicted, so the next record is read without waiting for it.
    #[cold]
    #[inline(never)]
    fn len_of(mask: u8) -> usize {
        2 * mask.count_ones() as usize
    }
}

impl<'a> Iterator for Records<'a> {
    type Item = PoseRecord<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let [low, high, generation, mask] = self.reader.array().ok()?;
        if mask != self.mask {
            (self.mask, self.len) = (mask, Self::len_of(mask));
        }
        let (values, _) = self.reader.bytes(self.len).ok()?.as_chunks();
        Some(PoseRecord { slot: Slot { index: u16::from_le_bytes([low, high]), generation }, mask, values })
    }
}

const WRONG_LENGTH: &str = "a datagram has the wrong length";

pub(super) fn decode(bytes: &[u8]) -> Result<Downlink<'_>, &'static str> {
    let mut reader = Reader(bytes);
    let [magic, version, opcode, flags] = reader.array().or(Err(WRONG_LENGTH))?;
    if (magic, version, flags) != (MAGIC, VERSION, 0) {
        return Err("a datagram has an unknown magic number, version or flag");
    }
    if !matches!(opcode, HELLO_OK | PONG | POSE) {
        return Err("a datagram has an unknown opcode");
    }
    let downlink = rest(opcode, &mut reader).or(Err(WRONG_LENGTH))?;
    if reader.0.is_empty() && bytes.len() <= MAX_BYTES { Ok(downlink) } else { Err(WRONG_LENGTH) }
}

fn rest<'a>(opcode: u8, reader: &mut Reader<'a>) -> Result<Downlink<'a>, &'static str> {
    let (conn_id, path_tag) = (reader.u32()?, reader.u64()?);
    let body = match opcode {
        HELLO_OK => Body::HelloOk(reader.array()?),
        PONG => {
            let (echo, _server_ms) = (reader.u64()?, reader.u64()?);
            Body::Pong(echo)
        }
        _ => Body::Pose(pose(reader)?),
    };
    Ok(Downlink { conn_id, path_tag, body })
}

fn pose<'a>(reader: &mut Reader<'a>) -> Result<Pose<'a>, &'static str> {
    let (tick, bseq) = (reader.u32()?, reader.u32()?);
    let zone = ZoneId::Grid(reader.u16()?.cast_signed().into(), reader.u16()?.cast_signed().into());
    let (_field_mask, count, epoch) = (reader.u8()?, reader.u8()?, reader.u16()?);
    let records = Records { reader: reader.clone(), mask: 0, len: 0 };
    let (mut rest, mut carried) = (records.clone(), 0);
    for _ in 0..count {
        carried |= rest.next().ok_or(WRONG_LENGTH)?.mask;
    }
    *reader = rest.reader;
    Ok(Pose { tick, bseq, zone, epoch, carried, records })
}
