//! Sets of small numbers, as bits.

/// The positions of the set bits, lowest first.
#[inline]
pub(super) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(position)
    })
}

/// A set of holdings, which cannot outgrow the world however long the game stays away. It has a byte for each, since
/// setting a bit would make each insert wait for the one before.
#[derive(Default)]
pub(super) struct DirtySet {
    flags: Vec<[u8; 8]>,
    any: bool,
}

impl DirtySet {
    pub fn make_room(&mut self, key: u32) {
        self.flags.resize(self.flags.len().max(key as usize / 8 + 1), [0; 8]);
    }

    #[inline]
    pub fn insert(&mut self, key: u32) {
        self.marker()(key);
    }

    /// Inserts many keys in a loop.
    #[inline]
    pub fn marker(&mut self) -> impl FnMut(u32) {
        self.any = true;
        let flags = self.flags.as_flattened_mut();
        move |key| flags[key as usize] = 1
    }

    pub fn remove(&mut self, key: u32) {
        self.flags.as_flattened_mut()[key as usize] = 0;
    }

    /// Whether it is known to be empty.
    #[inline]
    pub fn is_empty(&self) -> bool {
        !self.any
    }

    /// Drops the keys that `keep` refuses, lowest first.
    #[inline(always)]
    pub fn retain(&mut self, mut keep: impl FnMut(u32) -> bool) {
        self.any = false;
        for (word, flags) in self.flags.iter_mut().enumerate() {
            for bit in set_bits(u64::from_le_bytes(std::mem::take(flags))) {
                if keep((word * 8 + bit / 8) as u32) {
                    (flags[bit / 8], self.any) = (1, true);
                }
            }
        }
    }
}
