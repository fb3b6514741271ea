//! The parts that a compiler keeps for later grammars: the automata of patterns and numbers, and what was made of them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use lru::LruCache;
use maskwright_ir::{Cache, Cached};

/// Holds at most a number of bytes, and forgets first what was used longest ago.
pub(super) struct Parts {
    max_bytes: usize,
    held: Mutex<Held>,
}

struct Held {
    results: LruCache<u64, Arc<Cached>>,
    bytes: usize,
}

impl Parts {
    pub(super) fn new(max_bytes: usize) -> Arc<Self> {
        Arc::new(Self { max_bytes, held: Mutex::new(Held { results: LruCache::unbounded(), bytes: 0 }) })
    }

    pub(super) fn max_bytes(&self) -> usize {
        self.max_bytes
    }

    pub(super) fn bytes(&self) -> usize {
        self.lock().bytes
    }

    fn lock(&self) -> MutexGuard<'_, Held> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Cache for Parts {
    fn get(&self, hash: u64) -> Option<Arc<Cached>> {
        self.lock().results.get(&hash).cloned()
    }

    fn put(&self, hash: u64, result: Arc<Cached>) {
        // One huge pattern must not push out all that other grammars share.
        if result.bytes() > self.max_bytes / 2 {
            return;
        }
        let held = &mut *self.lock();
        held.bytes += result.bytes();
        held.bytes -= held.results.put(hash, result).map_or(0, |replaced| replaced.bytes());
        while held.bytes > self.max_bytes
            && let Some((_, oldest)) = held.results.pop_lru()
        {
            held.bytes -= oldest.bytes();
        }
    }
}
