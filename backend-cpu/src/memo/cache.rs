//! The splits of one grammar under one vocabulary. It only grows, so a hit takes no lock and writes nothing.

use std::any::Any;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use maskwright_ir::Bounds;

use super::derived::Derived;
use super::discarded::Discarded;
use super::split::Split;

/// Which of the tokens below a node a split is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scope {
    All,
    /// Those that begin with a byte of the set at this address.
    Beginning(u32),
    /// All, trusting the claims of the distinct item that is under way.
    InItem,
    /// All, but those that reach the end of the rule are set aside whole, as the one exit.
    ShortOfFinish,
    /// All, up to the claim of a distinct item, which is trusted. They leave just after it.
    UpToClaim,
    /// All, as the states split them that cover the leaf at this address, return to the key's state, and take no
    /// finishing token themselves. Most states inside the keys of an open object are of this kind.
    Covered(u32),
}

/// Names a split within one grammar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Key {
    pub node: u64,
    pub state: u32,
    pub bounds: Bounds,
    pub scope: Scope,
}

#[derive(Debug)]
pub(crate) enum Stored {
    Own(Split),
    Shared(Arc<Split>),
}

/// A bucket of the hash table: a list that threads append to by filling its last, empty cell.
type Chain = OnceLock<Box<Entry>>;

#[derive(Debug)]
struct Entry {
    key: Key,
    split: Stored,
    next: Chain,
}

impl Entry {
    #[inline]
    fn split(&self) -> &Split {
        match &self.split {
            Stored::Own(split) => split,
            Stored::Shared(split) => split,
        }
    }
}

impl Drop for Entry {
    /// Entry by entry, since dropping a chain whole would recurse.
    fn drop(&mut self) {
        let mut next = self.next.take();
        while let Some(mut entry) = next {
            next = entry.next.take();
        }
    }
}

/// With this many entries to a chain, a cache makes way for a wider one.
const CROWDED: usize = 8;

#[derive(Debug)]
pub(crate) struct Cache {
    chains: Box<[Chain]>,
    /// For each body, its number in the vocabulary's memo.
    pub(crate) leaf_numbers: Box<[OnceLock<u64>]>,
    /// What masks have learned that takes `&mut` to use. A mask takes one out, and puts it back.
    pool: Mutex<Vec<Box<dyn Any + Send>>>,
    entries: AtomicUsize,
    /// Its part of `used`.
    bytes: AtomicUsize,
    used: Arc<AtomicUsize>,
    retired: AtomicBool,
}

impl Cache {
    fn new(bodies: usize, chains: usize, used: &Arc<AtomicUsize>) -> Self {
        let cache = Self {
            chains: std::iter::repeat_with(Chain::new).take(chains).collect(),
            leaf_numbers: std::iter::repeat_with(OnceLock::new).take(bodies).collect(),
            pool: Mutex::default(),
            entries: AtomicUsize::new(0),
            bytes: AtomicUsize::new(0),
            used: Arc::clone(used),
            retired: AtomicBool::new(false),
        };
        cache.record(0, size_of_val(&*cache.chains) + size_of_val(&*cache.leaf_numbers));
        cache
    }

    /// Whether its matchers should go over to its successor.
    #[inline]
    pub fn is_retired(&self) -> bool {
        self.retired.load(Ordering::Relaxed)
    }

    /// Lets go of the cache. The last to do so leaves its entries to be freed by and by.
    pub fn discard(self: Arc<Self>, discarded: &Discarded) {
        self.retire();
        if let Some(mut cache) = Arc::into_inner(self) {
            discarded.add(std::mem::take(&mut cache.chains));
        }
    }

    #[inline]
    fn chain(&self, key: &Key) -> &Chain {
        let scope = if let Scope::Beginning(address) = key.scope { address } else { 0 };
        let counts = key.bounds.max.wrapping_mul(0x0101_0101) ^ key.bounds.min.rotate_left(13) ^ scope.rotate_left(7);
        let mixed = (key.node.wrapping_mul(0xD6E8_FEB8_6659_FD93) ^ u64::from(key.state) ^ u64::from(counts) << 24)
            .wrapping_mul(0x9E37_79B9_7F4A_7C15);
        &self.chains[(mixed >> 40) as usize & (self.chains.len() - 1)]
    }

    #[inline]
    pub(crate) fn get(&self, key: &Key) -> Option<&Split> {
        let mut entries = std::iter::successors(self.chain(key).get(), |entry| entry.next.get());
        entries.find(|entry| entry.key == *key).map(|entry| entry.split())
    }

    /// Keeps `split`, unless another thread was quicker.
    pub(crate) fn insert(&self, key: Key, split: Stored) -> &Split {
        let mut chain = self.chain(&key);
        let mut new = Some(split);
        loop {
            let entry = chain.get_or_init(|| {
                let split = new.take().expect("an entry with this key ends the loop");
                Box::new(Entry { key, split, next: Chain::new() })
            });
            if entry.key == key {
                return entry.split();
            }
            chain = &entry.next;
        }
    }

    /// A value from the pool, unless other threads have them all.
    pub fn borrow<T: Any>(&self) -> Option<Box<T>> {
        self.pool.lock().unwrap_or_else(PoisonError::into_inner).pop()?.downcast().ok()
    }

    pub fn give_back(&self, value: Box<dyn Any + Send>) {
        self.pool.lock().unwrap_or_else(PoisonError::into_inner).push(value);
    }

    /// Books that `bytes` were freed.
    pub fn release(&self, bytes: usize) {
        let less = |held: usize| Some(held.saturating_sub(bytes));
        let (Ok(held) | Err(held)) = self.bytes.fetch_update(Ordering::Relaxed, Ordering::Relaxed, less);
        self.used.fetch_sub(held.min(bytes), Ordering::Relaxed);
    }

    /// Books new entries, and the `bytes` that they point to.
    pub(crate) fn record(&self, entries: usize, bytes: usize) {
        if !self.is_retired() {
            let bytes = bytes + entries * size_of::<Entry>();
            self.used.fetch_add(bytes, Ordering::Relaxed);
            self.bytes.fetch_add(bytes, Ordering::Relaxed);
        }
        self.entries.fetch_add(entries, Ordering::Relaxed);
        if self.is_crowded() {
            self.retire();
        }
    }

    pub(crate) fn is_crowded(&self) -> bool {
        self.entries.load(Ordering::Relaxed) > CROWDED * self.chains.len()
    }

    /// Tells the matchers to let go of it at their next mask.
    fn retire(&self) {
        self.retired.store(true, Ordering::Relaxed);
        self.used.fetch_sub(self.bytes.swap(0, Ordering::Relaxed), Ordering::Relaxed);
    }
}

impl Drop for Cache {
    fn drop(&mut self) {
        self.retire();
    }
}

/// Where a grammar keeps its cache for one vocabulary.
#[derive(Debug, Default)]
pub(crate) struct Slot {
    cache: Mutex<Option<Arc<Cache>>>,
    /// What holds for the pair however often the cache is emptied, such as its token costs.
    pub derived: Derived,
}

impl Slot {
    /// The cache of a grammar with so many `bodies` and `states`. A new one books its bytes in `used`.
    pub fn cache(&self, bodies: usize, states: usize, used: &Arc<AtomicUsize>) -> Arc<Cache> {
        let mut held = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let chains = match &*held {
            Some(cache) if !cache.is_retired() => return Arc::clone(cache),
            Some(crowded) => crowded.chains.len() * CROWDED,
            None => (states / 2).clamp(512, 1 << 16).next_power_of_two(),
        };
        Arc::clone(held.insert(Arc::new(Cache::new(bodies, chains, used))))
    }

    pub(crate) fn empty(&self, discarded: &Discarded) {
        let cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner).take();
        if let Some(cache) = cache {
            cache.discard(discarded);
        }
    }
}
