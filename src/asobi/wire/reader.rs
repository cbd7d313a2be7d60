//! Little-endian reads that fail rather than run off the end.

/// The bytes that have yet to be read.
#[derive(Clone)]
pub(crate) struct Reader<'a>(pub &'a [u8]);

type Read<T> = Result<T, &'static str>;

const CUT_SHORT: &str = "a binary frame is cut short";

impl<'a> Reader<'a> {
    #[inline]
    pub fn array<const N: usize>(&mut self) -> Read<[u8; N]> {
        let (head, rest) = self.0.split_first_chunk().ok_or(CUT_SHORT)?;
        self.0 = rest;
        Ok(*head)
    }

    #[inline]
    pub fn bytes(&mut self, len: impl Into<usize>) -> Read<&'a [u8]> {
        self.0.split_off(..len.into()).ok_or(CUT_SHORT)
    }

    #[inline]
    pub fn text(&mut self, len: impl Into<usize>) -> Read<&'a str> {
        str::from_utf8(self.bytes(len)?).map_err(|_| "a text in a binary frame is not UTF-8")
    }

    #[inline]
    pub fn u8(&mut self) -> Read<u8> {
        self.array().map(u8::from_le_bytes)
    }

    #[inline]
    pub fn u16(&mut self) -> Read<u16> {
        self.array().map(u16::from_le_bytes)
    }

    #[inline]
    pub fn u32(&mut self) -> Read<u32> {
        self.array().map(u32::from_le_bytes)
    }

    #[inline]
    pub fn u64(&mut self) -> Read<u64> {
        self.array().map(u64::from_le_bytes)
    }
}
