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

/// A set of holdings. As bits it cannot outgrow the world, however long the game stays away.
#[derive(Default)]
pub(super) struct DirtySet {
    pub words: Vec<u64>,
    pub any: bool,
}

impl DirtySet {
    pub fn make_room(&mut self, key: u32) {
        self.words.resize(self.words.len().max(key as usize / 64 + 1), 0);
    }

    #[inline]
    pub fn insert(&mut self, key: u32) {
        self.words[key as usize / 64] |= 1 << (key % 64);
        self.any = true;
    }

    pub fn remove(&mut self, key: u32) {
        self.words[key as usize / 64] &= !(1 << (key % 64));
    }
}
