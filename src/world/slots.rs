//! Which holding each of a zone's slots stands for.

use super::Slot;

/// A holding's key above its slot's generation. No key is this high.
const UNBOUND: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Slots(Vec<u32>);

impl Slots {
    /// The holding that a slot names, if the generation matches too.
    #[inline]
    pub fn resolve(&self, slot: Slot) -> Option<u32> {
        self.lookup(slot).filter(|&key| key != UNBOUND >> 8)
    }

    /// The same, but an unbound slot may give a key that no holding has.
    #[inline]
    pub fn lookup(&self, slot: Slot) -> Option<u32> {
        let bound = *self.0.get(usize::from(slot.index))?;
        (bound as u8 == slot.generation).then_some(bound >> 8)
    }

    /// Returns another holding that had the slot.
    pub fn bind(&mut self, slot: Slot, key: u32) -> Option<u32> {
        let index = usize::from(slot.index);
        self.0.resize(self.0.len().max(index + 1), UNBOUND);
        let before = std::mem::replace(&mut self.0[index], key << 8 | u32::from(slot.generation));
        (before != UNBOUND && before >> 8 != key).then_some(before >> 8)
    }

    /// Frees a slot, if this holding still has it.
    pub fn unbind(&mut self, slot: Option<Slot>, key: u32) {
        if let Some(slot) = slot.filter(|&slot| self.resolve(slot) == Some(key)) {
            self.0[usize::from(slot.index)] = UNBOUND;
        }
    }

    pub fn clear(&mut self) {
        self.0.clear();
    }
}
