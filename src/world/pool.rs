//! Items under small keys, whose buffers pass to the next item when they are released.

use std::ops::{Deref, DerefMut};

/// Indexes like a slice, in which a released item stays as its owner left it.
#[derive(Debug)]
pub(super) struct Pool<T> {
    items: Vec<T>,
    free: Vec<u32>,
}

impl<T> Default for Pool<T> {
    fn default() -> Self {
        Self { items: Vec::new(), free: Vec::new() }
    }
}

impl<T: Default> Pool<T> {
    /// A released item, or a new one.
    pub fn take(&mut self) -> (u32, &mut T) {
        let key = self.free.pop().unwrap_or_else(|| {
            self.items.push(T::default());
            self.items.len() as u32 - 1
        });
        (key, &mut self.items[key as usize])
    }

    /// With the last item, the memory of them all is freed.
    pub fn release(&mut self, key: u32) {
        self.free.push(key);
        if self.in_use() == 0 {
            *self = Self::default();
        }
    }

    pub fn in_use(&self) -> usize {
        self.items.len() - self.free.len()
    }
}

impl<T> Deref for Pool<T> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<T> DerefMut for Pool<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.items
    }
}
