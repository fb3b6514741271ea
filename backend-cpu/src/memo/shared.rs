//! What a vocabulary remembers for all its grammars, and the bound on all its memos.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use maskwright_ir::{Bounds, ByteSet};
use smallvec::SmallVec;

use super::cache::Slot;
use super::discarded::Discarded;
use super::shared_map::SharedMap;
use super::split::{Bitmap, Precedent, Split};
use crate::bits;
use crate::trie::{Suffix, Trie};

/// Names a split of a body without calls, whatever grammar it lies in.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct LeafKey {
    pub node: u64,
    pub leaf: u64,
    /// The distance of the state from its body.
    pub state: u32,
    pub bounds: Bounds,
    /// The first bytes taken, among those that the node has.
    pub first: ByteSet,
    /// Bytes with which no leftover need begin, since nothing in the grammar reads them after the leaf.
    pub blocked: ByteSet,
    pub stops_at_finish: bool,
    pub is_in_item: bool,
    /// The split with fewer bytes blocked was tangled.
    pub is_last_resort: bool,
}

pub(crate) struct Memo {
    limit: usize,
    /// The bytes of this memo and of the grammars' caches.
    pub(crate) used: Arc<AtomicUsize>,
    /// This memo's part of them.
    own: AtomicUsize,
    /// By fingerprint, a leaf's number and its words.
    leaves: SharedMap<u32, (u64, Arc<[u32]>)>,
    splits: SharedMap<LeafKey, Arc<Split>>,
    unions: SharedMap<SmallVec<[u64; 6]>, Arc<Bitmap>>,
    /// Splits that differ only in their count mostly leave the same leftovers, and then share what comes of them.
    leftovers: SharedMap<Vec<Suffix>, Arc<Trie>>,
    /// By a leaf's number and the bytes that may follow it.
    precedents: SharedMap<(u64, ByteSet), Arc<[Precedent]>>,
    caches: Mutex<Vec<Weak<Slot>>>,
    pub(crate) discarded: Discarded,
}

/// So many discarded entries are freed for each new one, which lets them shrink far faster than the memos grow.
const FREED_FOR_EACH_NEW: usize = 64;

impl Memo {
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            used: Arc::default(),
            own: AtomicUsize::new(0),
            leaves: SharedMap::new(),
            splits: SharedMap::new(),
            unions: SharedMap::new(),
            leftovers: SharedMap::new(),
            precedents: SharedMap::new(),
            caches: Mutex::default(),
            discarded: Discarded::default(),
        }
    }

    pub fn used_bytes(&self) -> usize {
        self.used.load(Ordering::Relaxed)
    }

    pub(crate) fn is_half_full(&self) -> bool {
        self.used_bytes() > self.limit / 2
    }

    pub(crate) fn charge(&self, bytes: usize) {
        self.used.fetch_add(bytes, Ordering::Relaxed);
        self.own.fetch_add(bytes, Ordering::Relaxed);
    }

    /// A number that only leaves with the same `content` get.
    pub(crate) fn leaf_number(&self, fingerprint: u32, content: &[u32]) -> u64 {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let fresh = || NEXT.fetch_add(1, Ordering::Relaxed);
        let (number, known) = self.leaves.get_or_make(fingerprint, |_| {
            self.charge(size_of_val(content));
            (fresh(), content.into())
        });
        if *known == *content { number } else { fresh() }
    }

    pub(crate) fn split(&self, key: LeafKey, make: impl FnOnce() -> Split) -> Arc<Split> {
        self.splits.get_or_make(key, |_| {
            let split = make();
            self.charge(2 * size_of::<LeafKey>() + split.own_bytes());
            Arc::new(split)
        })
    }

    pub(crate) fn precedents(&self, key: (u64, ByteSet), make: impl FnOnce() -> Vec<Precedent>) -> Arc<[Precedent]> {
        self.precedents.get_or_make(key, |_| {
            let precedents = make();
            self.charge(2 * size_of_val(&key) + precedents.iter().map(Precedent::bytes).sum::<usize>());
            precedents.into()
        })
    }

    /// The union of `bitmaps`, which are sorted and not none. The same few meet in grammar after grammar.
    pub(crate) fn union(&self, bitmaps: &[&Arc<Bitmap>]) -> Arc<Bitmap> {
        self.unions.get_or_make(bitmaps.iter().map(|bitmap| bitmap.id).collect(), |_| {
            let mut words = bitmaps[0].words.clone();
            bitmaps[1..].iter().for_each(|other| bits::unite(&mut words, &other.words));
            self.charge(size_of_val(&*words));
            Bitmap::new(words)
        })
    }

    /// The trie of `suffixes`, of the tokens that `spelling` spells.
    pub(crate) fn leftovers<'a>(&self, suffixes: Vec<Suffix>, spelling: impl Fn(u32) -> &'a [u8]) -> Arc<Trie> {
        self.leftovers.get_or_make(suffixes, |suffixes| {
            let trie = Trie::new(suffixes.iter().copied(), spelling);
            self.charge(trie.heap_bytes() + suffixes.capacity() * size_of::<Suffix>());
            trie
        })
    }

    /// Lets this memo empty the cache of a grammar.
    pub(crate) fn watch(&self, slot: &Arc<Slot>) {
        let mut caches = self.caches.lock().unwrap_or_else(PoisonError::into_inner);
        if caches.len() == caches.capacity() {
            caches.retain(|cache| cache.strong_count() > 0);
            let alive = caches.len();
            caches.reserve(alive);
        }
        caches.push(Arc::downgrade(slot));
    }

    /// Past the limit, forgets everything: what is popular comes back within milliseconds, and a hit keeps no books.
    pub(crate) fn make_up_for(&self, new_entries: usize) {
        self.discarded.free(FREED_FOR_EACH_NEW * new_entries);
        if self.used_bytes() > self.limit {
            self.clear();
        }
    }

    fn clear(&self) {
        self.used.fetch_sub(self.own.swap(0, Ordering::Relaxed), Ordering::Relaxed);
        self.discarded.free(usize::MAX);
        self.discarded.add(self.leaves.take());
        self.discarded.add(self.splits.take());
        self.discarded.add(self.unions.take());
        self.discarded.add(self.precedents.take());
        self.discarded.add(self.leftovers.take());
        let caches = self.caches.lock().unwrap_or_else(PoisonError::into_inner).clone();
        caches.iter().filter_map(Weak::upgrade).for_each(|slot| slot.empty(&self.discarded));
    }
}

impl Drop for Memo {
    /// A grammar may outlive the vocabulary.
    fn drop(&mut self) {
        self.clear();
    }
}
