//! A map that threads share.

use std::hash::{BuildHasher, Hash};
use std::sync::{PoisonError, RwLock};

use foldhash::HashMap;
use foldhash::fast::RandomState;

/// In shards, so that threads seldom meet, and no step waits for the whole map to grow.
pub(crate) struct SharedMap<K, V> {
    shards: [RwLock<HashMap<K, V>>; 32],
    hasher: RandomState,
}

impl<K: Eq + Hash, V: Clone> SharedMap<K, V> {
    pub fn new() -> Self {
        Self { shards: Default::default(), hasher: RandomState::default() }
    }

    /// Makes the value outside the lock. Where two threads do so at once, both get the first one's.
    pub fn get_or_make(&self, key: K, make: impl FnOnce(&K) -> V) -> V {
        let shard = &self.shards[self.hasher.hash_one(&key) as usize % self.shards.len()];
        if let Some(known) = shard.read().unwrap_or_else(PoisonError::into_inner).get(&key) {
            return known.clone();
        }
        let made = make(&key);
        shard.write().unwrap_or_else(PoisonError::into_inner).entry(key).or_insert(made).clone()
    }

    /// Empties the map, and returns what it held.
    pub fn take(&self) -> impl Iterator<Item = (K, V)> + use<K, V> {
        let take = |shard: &RwLock<_>| std::mem::take(&mut *shard.write().unwrap_or_else(PoisonError::into_inner));
        Vec::<HashMap<K, V>>::from(self.shards.each_ref().map(take)).into_iter().flatten()
    }
}
