//! Ends the repetition in searches that usually have none.

use std::hash::Hash;

use foldhash::HashSet;

/// A set that lets its first few values pass unrecorded. A search may then repeat a little work, which must be
/// harmless, but a short one never hashes or allocates.
#[derive(Clone, Debug)]
pub(crate) struct Seen<T> {
    free_passes: u32,
    values: Option<HashSet<T>>,
}

impl<T> Default for Seen<T> {
    fn default() -> Self {
        Self { free_passes: 0, values: None }
    }
}

impl<T: Eq + Hash> Seen<T> {
    #[inline]
    pub fn after(free_passes: u32) -> Self {
        Self { free_passes, values: None }
    }

    /// Starts again, and keeps its memory.
    #[inline]
    pub fn restart(&mut self, free_passes: u32) {
        self.free_passes = free_passes;
        self.values.iter_mut().for_each(HashSet::clear);
    }

    /// Whether `value` may be new.
    #[inline]
    pub fn admits(&mut self, value: T) -> bool {
        if self.free_passes > 0 {
            self.free_passes -= 1;
            return true;
        }
        self.values.get_or_insert_default().insert(value)
    }
}
