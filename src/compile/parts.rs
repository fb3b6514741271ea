//! The parts that a compiler keeps for later grammars: the automata of patterns and numbers, and what was made of them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use maskwright_ir::{Cache, Cached};

use super::recent::Recent;

/// Holds at most a number of bytes, and forgets first what was used longest ago.
pub(super) struct PartCache {
    max_bytes: usize,
    held: Mutex<Recent<u64, Arc<Cached>>>,
}

impl PartCache {
    pub(super) fn new(max_bytes: usize) -> Arc<Self> {
        Arc::new(Self { max_bytes, held: Mutex::default() })
    }

    pub(super) fn max_bytes(&self) -> usize {
        self.max_bytes
    }

    pub(super) fn bytes(&self) -> usize {
        self.lock().bytes()
    }

    fn lock(&self) -> MutexGuard<'_, Recent<u64, Arc<Cached>>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Cache for PartCache {
    fn get(&self, hash: u64) -> Option<Arc<Cached>> {
        self.lock().get(&hash).cloned()
    }

    fn put(&self, hash: u64, result: Arc<Cached>) {
        // One huge pattern must not push out all that other grammars share.
        let bytes = result.bytes();
        if bytes <= self.max_bytes / 2 {
            let mut held = self.lock();
            held.put(hash, result, bytes);
            held.shrink_to(self.max_bytes, drop);
        }
    }
}
