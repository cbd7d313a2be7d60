//! The bytes of a recording. Files that users have stored must open in every later release: add, and never change.

use std::time::Duration;

use crate::asobi::Settings;
use crate::asobi::wire::Reader;

const MAGIC: &[u8; 8] = b"TICKWIRE";
const VERSION: u32 = 1;
pub(crate) const HEADER_BYTES: usize = 52;
/// The size of the length that comes before each record.
pub(crate) const LENGTH_BYTES: usize = 4;

/// What the recorded session was made with.
pub(crate) struct Header {
    pub seed: u64,
    pub settings: Settings,
}

impl Header {
    pub fn to_bytes(&self) -> Vec<u8> {
        let Settings { binary_wire, datagram, udp_input, raw_ticks, .. } = self.settings;
        let parts: [&[u8]; 8] = [
            MAGIC,
            &VERSION.to_le_bytes(),
            &self.seed.to_le_bytes(),
            &[binary_wire, datagram, udp_input, raw_ticks].map(u8::from),
            &self.settings.reconnect_attempts.to_le_bytes(),
            &nanos(self.settings.request_timeout),
            &nanos(self.settings.crossing_wait),
            &(self.settings.max_queued_bytes as u64).to_le_bytes(),
        ];
        parts.concat()
    }

    /// Reads the start of a file. Settings that a recording does not hold stay as given. An error follows the file's name.
    pub fn read(bytes: &[u8], settings: Settings) -> Result<Self, String> {
        const CUT: &str = "is cut short before its first record";
        let mut reader = Reader(bytes.strip_prefix(MAGIC).ok_or("is not a Tickwire recording")?);
        match reader.u32().or(Err(CUT))? {
            VERSION => Ok(Self::read_fields(reader, settings).or(Err(CUT))?),
            version => Err(format!("has format version {version}, and this release reads {VERSION}: update Tickwire")),
        }
    }

    fn read_fields(mut reader: Reader, mut settings: Settings) -> Result<Self, &'static str> {
        let seed = reader.u64()?;
        [settings.binary_wire, settings.datagram, settings.udp_input, settings.raw_ticks] =
            reader.array()?.map(|flag| flag != 0);
        settings.reconnect_attempts = reader.u32()?;
        settings.request_timeout = Duration::from_nanos(reader.u64()?);
        settings.crossing_wait = Duration::from_nanos(reader.u64()?);
        settings.max_queued_bytes = reader.u64()?.try_into().unwrap_or(usize::MAX);
        Ok(Self { seed, settings })
    }
}

fn nanos(time: Duration) -> [u8; 8] {
    u64::try_from(time.as_nanos()).unwrap_or(u64::MAX).to_le_bytes()
}

/// The kinds of record.
pub(super) mod kind {
    /// A call's arguments, for the scrubber to learn secrets from. It never reaches a file.
    pub const ARGUMENTS: u8 = 0;
    pub const END: u8 = 1;
    pub const TIMEOUT: u8 = 2;
    pub const CALL: u8 = 3;
    pub const CONNECT: u8 = 4;
    pub const DISCONNECT: u8 = 5;
    pub const INPUT: u8 = 6;
    pub const TOKENS: u8 = 7;
    pub const SWITCH: u8 = 8;
    pub const OPENED: u8 = 9;
    pub const ALIVE: u8 = 10;
    pub const PONG: u8 = 11;
    pub const TEXT: u8 = 12;
    pub const BINARY: u8 = 13;
    pub const DATAGRAM: u8 = 14;
    pub const RESPONSE: u8 = 15;
    pub const LOST: u8 = 16;
    pub const ASK_TIME: u8 = 17;
}

/// One thing that drove the session. Its kind says what `id`, `number` and `data` mean.
#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    pub time: Duration,
    pub(super) kind: u8,
    pub(super) id: u64,
    pub(super) number: u32,
    pub(super) data: &'a [u8],
}

impl<'a> Record<'a> {
    /// Reads the bytes that follow a length.
    pub fn read(bytes: &'a [u8]) -> Result<Self, &'static str> {
        let mut reader = Reader(bytes);
        let mut read = || Ok((Duration::from_nanos(reader.u64()?), reader.u8()?, reader.u64()?, reader.u32()?));
        let (time, kind, id, number) = read().map_err(|_: &str| "a record is too short")?;
        Ok(Self { time, kind, id, number, data: reader.0 })
    }

    /// The records in a buffer that holds whole ones.
    pub fn all(bytes: &'a [u8]) -> impl Iterator<Item = Self> {
        let mut reader = Reader(bytes);
        std::iter::from_fn(move || {
            let len = reader.u32().ok()?;
            Self::read(reader.bytes(len as usize).ok()?).ok()
        })
    }

    /// Whether this ends a whole recording.
    pub fn is_end(&self) -> bool {
        self.kind == kind::END
    }

    /// Appends the record after its length, with the data that `write_data` appends.
    pub(super) fn write(&self, out: &mut Vec<u8>, write_data: impl FnOnce(&mut Vec<u8>)) {
        let start = out.len();
        let (id, number) = (self.id.to_le_bytes(), self.number.to_le_bytes());
        for part in [&[0; LENGTH_BYTES][..], &nanos(self.time), &[self.kind], &id, &number] {
            out.extend_from_slice(part);
        }
        write_data(out);
        let len = (out.len() - start - LENGTH_BYTES) as u32;
        out[start..][..LENGTH_BYTES].copy_from_slice(&len.to_le_bytes());
    }
}
