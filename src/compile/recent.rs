//! A map within a number of bytes, which forgets first what was used longest ago.

use std::hash::{Hash, RandomState};

use lru::LruCache;

pub(super) struct Recent<K, V> {
    /// Each value, with its bytes.
    entries: LruCache<K, (V, usize), RandomState>,
    bytes: usize,
}

impl<K: Hash + Eq, V> Default for Recent<K, V> {
    fn default() -> Self {
        Self { entries: LruCache::unbounded_with_hasher(RandomState::new()), bytes: 0 }
    }
}

impl<K: Hash + Eq, V> Recent<K, V> {
    pub(super) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(super) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(super) fn get(&mut self, key: &K) -> Option<&V> {
        self.entries.get(key).map(|entry| &entry.0)
    }

    pub(super) fn put(&mut self, key: K, value: V, bytes: usize) {
        self.bytes += bytes;
        self.bytes -= self.entries.put(key, (value, bytes)).map_or(0, |replaced| replaced.1);
    }

    /// Gives `forget` the oldest values, until at most `max_bytes` are left.
    pub(super) fn shrink_to(&mut self, max_bytes: usize, mut forget: impl FnMut(V)) {
        while self.bytes > max_bytes
            && let Some((_, (oldest, bytes))) = self.entries.pop_lru()
        {
            self.bytes -= bytes;
            forget(oldest);
        }
    }
}
