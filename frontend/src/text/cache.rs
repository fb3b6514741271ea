//! A cache that all compiles of the process share, bounded in bytes.

use std::borrow::Borrow;
use std::hash::Hash;
use std::mem;
use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;

/// Keeps two generations. When the young one is full the old one is dropped, but for what was used meanwhile.
pub(super) struct Cache<K, V> {
    generation_bytes: usize,
    generations: Mutex<Generations<K, V>>,
}

struct Generations<K, V> {
    young: HashMap<K, (V, usize)>,
    young_bytes: usize,
    old: HashMap<K, (V, usize)>,
}

impl<K: Eq + Hash, V: Clone> Cache<K, V> {
    /// A cache that holds at most `bytes`.
    pub fn new(bytes: usize) -> Self {
        let generations = Generations { young: HashMap::default(), young_bytes: 0, old: HashMap::default() };
        Self { generation_bytes: bytes / 2, generations: Mutex::new(generations) }
    }

    pub fn get<Q: Eq + Hash + ?Sized>(&self, key: &Q) -> Option<V>
    where
        K: Borrow<Q>,
    {
        let mut generations = self.generations.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((value, _)) = generations.young.get(key) {
            return Some(value.clone());
        }
        let (key, (value, bytes)) = generations.old.remove_entry(key)?;
        drop(generations);
        self.insert(key, value.clone(), bytes);
        Some(value)
    }

    /// Keeps `value`, unless it would crowd out too much else.
    pub fn insert(&self, key: K, value: V, bytes: usize) {
        if bytes > self.generation_bytes / 4 {
            return;
        }
        let generations = &mut *self.generations.lock().unwrap_or_else(PoisonError::into_inner);
        if generations.young_bytes + bytes > self.generation_bytes {
            generations.old = mem::take(&mut generations.young);
            generations.young_bytes = 0;
        }
        generations.young_bytes += bytes;
        generations.young.insert(key, (value, bytes));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keeps_what_is_used_and_stays_within_its_bound() {
        let cache = Cache::new(200);
        for key in 0..1000 {
            cache.insert(key, key, 10);
            assert_eq!(cache.get(&0), Some(0));
        }
        cache.insert(1000, 1000, 26);
        let generations = cache.generations.lock().unwrap();
        assert!(generations.young.len() + generations.old.len() <= 20);
        assert!(!generations.young.contains_key(&1000));
    }
}
