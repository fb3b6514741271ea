//! Finds the cache of a grammar under a vocabulary.

use std::sync::Arc;

use crate::memo::Cache;
use crate::{Tables, Unspellable, Vocabulary};

/// The cache of `tables` under `vocabulary`, if that can spell them.
pub(crate) fn cache_of(tables: &Tables, vocabulary: &Vocabulary) -> Result<Arc<Cache>, Unspellable> {
    let slot = tables.caches.slot(&vocabulary.memo);
    (*slot.derived.get_or_make(|| vocabulary.alphabet.check(tables))).clone()?;
    Ok(slot.cache(tables.body_count(), tables.state_count(), &vocabulary.memo.used))
}

/// Swaps a retired cache for its successor.
#[inline]
pub(crate) fn renew_cache(cache: &mut Arc<Cache>, tables: &Tables, vocabulary: &Vocabulary) {
    if cache.is_retired() {
        let memo = &vocabulary.memo;
        let successor = tables.caches.slot(memo).cache(tables.body_count(), tables.state_count(), &memo.used);
        std::mem::replace(cache, successor).discard(&memo.discarded);
    }
}
