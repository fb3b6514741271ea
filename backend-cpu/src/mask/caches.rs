//! Finds the cache of a grammar under a vocabulary.

use std::sync::Arc;

use super::precedents;
use crate::memo::{Cache, Precedent};
use crate::tables::{Body, VAST_WORDS};
use crate::{Tables, Unspellable, Vocabulary};

/// The cache of `tables` under `vocabulary`, if that can spell them.
pub(crate) fn cache_of(tables: &Tables, vocabulary: &Vocabulary) -> Result<Arc<Cache>, Unspellable> {
    let slot = tables.caches.slot(&vocabulary.memo);
    (*slot.derived.get_or_make(|| vocabulary.alphabet.check(tables))).clone()?;
    let cache = slot.cache(tables.body_count(), tables.state_count(), &vocabulary.memo.used);
    if tables.words().len() >= VAST_WORDS as usize {
        slot.derived.get_or_make(|| {
            tables
                .bodies()
                .filter(|body| body.is_vast_text())
                .for_each(|leaf| _ = precedents_of(leaf, vocabulary, &cache));
            VastLeavesMet
        });
    }
    Ok(cache)
}

/// The first matcher has done what takes a pass over a vast leaf or the whole trie, so that no step has to.
struct VastLeavesMet;

/// The number by which the vocabulary's memo knows `leaf`.
#[inline]
pub(super) fn leaf_number(leaf: Body<'_>, vocabulary: &Vocabulary, cache: &Cache) -> u64 {
    let find = || vocabulary.memo.leaf_number(leaf.fingerprint().unwrap_or_default(), leaf.content());
    *cache.leaf_numbers[leaf.number()].get_or_init(find)
}

pub(super) fn precedents_of(leaf: Body<'_>, vocabulary: &Vocabulary, cache: &Cache) -> Arc<[Precedent]> {
    let key = (leaf_number(leaf, vocabulary, cache), leaf.follow());
    vocabulary.memo.precedents(key, || precedents::make(leaf, vocabulary))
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
