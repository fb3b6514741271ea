//! The meter of one compile, and its way to the results of earlier ones.
//!
//! A result that comes from a [`Cache`] is charged the work that making it took. So a cache saves time and nothing else:
//! what compiles, and to which tables, never depends on what was compiled before.

use std::any::{Any, TypeId};
use std::cell::{Cell, RefCell};
use std::fmt;
use std::hash::{BuildHasher, Hash};
use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use crate::{Exceeded, Limits};

/// The work between two looks at the [`Interrupt`]: a fraction of a millisecond.
const WORK_BETWEEN_LOOKS: u64 = 1 << 15;

/// The memory that one unit of work stands for. Whatever a compile builds costs at least its size at this rate.
const BYTES_PER_WORK: u64 = 2;
/// What a state and an edge take at the height of the passes, with their copies and the spare room of vectors.
const BYTES_PER_STATE: u64 = 30;
const BYTES_PER_EDGE: u64 = 100;
/// An automaton of this size passes under any limit on work.
const SMALL_AUTOMATON: u64 = 4 << 20;

/// Says whether the compile should stop.
pub type Interrupt = Arc<dyn Fn() -> bool + Send + Sync>;

/// Keeps results between compiles, by the hashes of their keys. It may forget any of them.
pub trait Cache: Send + Sync {
    /// The result that was last put under `hash`.
    fn get(&self, hash: u64) -> Option<Arc<Cached>>;
    /// Offers a result.
    fn put(&self, hash: u64, result: Arc<Cached>);
}

/// A result of [`Budget::cached`], with all that it depends on.
pub struct Cached {
    key_and_value: Box<dyn Any + Send + Sync>,
    limits: Limits,
    work: u64,
    bytes: usize,
}

impl Cached {
    /// An estimate of the memory that it holds.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    fn value<K: Eq + 'static, V: Clone + 'static>(&self, key: &K, limits: &Limits) -> Option<V> {
        let (known, value) = self.key_and_value.downcast_ref::<(K, V)>()?;
        (known == key && self.limits == *limits).then(|| value.clone())
    }
}

/// The cached results that a budget has paid for: the hash and the work of each.
#[derive(Clone, Debug)]
pub struct Receipts(Vec<(u64, u64)>);

/// Meters one compile. Every loop that input can inflate spends from it.
pub struct Budget {
    limits: Limits,
    spent: Cell<u64>,
    /// The most that may be spent: the limit on work, or less in a part of a compile.
    ceiling: Cell<u64>,
    /// Until more than this is spent, there is nothing to check.
    next_look: Cell<u64>,
    interrupt: Option<Interrupt>,
    cache: Option<Arc<dyn Cache>>,
    /// The results that this compile has paid for, and so has for free from then on.
    paid: RefCell<HashMap<u64, Arc<Cached>>>,
    /// The hashes on the [`Receipts`] that it has seen.
    receipted: RefCell<HashSet<u64>>,
}

impl Default for Budget {
    fn default() -> Self {
        Self::new(Limits::default(), None)
    }
}

impl Budget {
    /// A fresh budget, which also ends once `interrupt` says so.
    pub fn new(limits: Limits, interrupt: Option<Interrupt>) -> Self {
        let (spent, next_look, paid, receipted) = Default::default();
        Self { limits, spent, ceiling: Cell::new(limits.work), next_look, interrupt, cache: None, paid, receipted }
    }

    /// This budget, sharing results through `cache`.
    pub fn with_cache(self, cache: Arc<dyn Cache>) -> Self {
        self.paid.borrow_mut().reserve(24);
        Self { cache: Some(cache), ..self }
    }

    /// The limits.
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    /// The work spent so far.
    pub fn spent(&self) -> u64 {
        self.spent.get()
    }

    /// Spends `work`.
    #[inline]
    pub fn spend(&self, work: usize) -> Result<(), Exceeded> {
        self.charge(work as u64)
    }

    #[inline]
    fn charge(&self, work: u64) -> Result<(), Exceeded> {
        self.spent.set(self.spent.get().saturating_add(work));
        if self.spent.get() > self.next_look.get() { self.look() } else { Ok(()) }
    }

    /// Checks the work and asks the interrupt now, which spending does only every so often.
    #[cold]
    pub fn look(&self) -> Result<(), Exceeded> {
        if self.spent.get() > self.ceiling.get() {
            return Err(Exceeded::Work(self.limits.work));
        }
        if self.interrupt.as_ref().is_some_and(|interrupt| interrupt()) {
            return Err(Exceeded::Cancelled);
        }
        self.next_look.set(self.ceiling.get().min(self.spent.get().saturating_add(WORK_BETWEEN_LOOKS)));
        Ok(())
    }

    /// Runs work that can be done without. It gives `None`, and costs exactly `allowance`, if it would take more than
    /// that or would pass another limit.
    pub fn attempt<T>(&self, allowance: u64, run: impl FnOnce() -> Result<T, Exceeded>) -> Result<Option<T>, Exceeded> {
        let end = self.spent().saturating_add(allowance);
        let outer = self.ceiling.replace(self.ceiling.get().min(end));
        self.next_look.set(self.next_look.get().min(end));
        let outcome = run();
        self.ceiling.set(outer);
        match outcome {
            Ok(value) => Ok(Some(value)),
            Err(Exceeded::Cancelled) => Err(Exceeded::Cancelled),
            Err(_) => {
                // A hit passes the end in one stride and a miss in many, so how far they got must not count.
                self.spent.set(end);
                self.look().map(|()| None)
            }
        }
    }

    /// What `make` gives for `key`, which must be all that it depends on. `bytes` estimates the memory of both.
    ///
    /// `make` gets a meter that starts at zero and has paid for nothing, so its work is the same in every compile.
    pub fn cached<K, V, E>(
        &self,
        key: K,
        make: impl FnOnce(&Self) -> Result<V, E>,
        bytes: impl FnOnce(&V) -> usize,
    ) -> Result<V, E>
    where
        K: Eq + Hash + Send + Sync + 'static,
        V: Clone + Send + Sync + 'static,
        E: From<Exceeded>,
    {
        let hash = foldhash::quality::FixedState::default().hash_one((TypeId::of::<(K, V)>(), &key, &self.limits));
        if let Some(value) = self.paid.borrow().get(&hash).and_then(|paid| paid.value(&key, &self.limits)) {
            return Ok(value);
        }
        let earlier = self.cache.as_ref().and_then(|cache| cache.get(hash));
        let (value, result) = match earlier.and_then(|result| Some((result.value(&key, &self.limits)?, result))) {
            Some(hit) => hit,
            None => {
                let meter = Self { cache: self.cache.clone(), ..Self::new(self.limits, self.interrupt.clone()) };
                meter.ceiling.set(self.ceiling.get().saturating_sub(self.spent()));
                let value = make(&meter).inspect_err(|_| _ = self.charge(meter.spent()))?;
                let bytes = 256 + bytes(&value);
                let key_and_value = Box::new((key, value.clone()));
                let result = Arc::new(Cached { key_and_value, limits: self.limits, work: meter.spent(), bytes });
                self.cache.iter().for_each(|cache| cache.put(hash, result.clone()));
                (value, result)
            }
        };
        self.charge(result.work)?;
        self.paid.borrow_mut().insert(hash, result);
        Ok(value)
    }

    /// What it has paid for through [`cached`](Self::cached).
    pub fn receipts(&self) -> Receipts {
        Receipts(self.paid.borrow().iter().map(|(&hash, result)| (hash, result.work)).collect())
    }

    /// Takes the `receipts` of a cached result that it has just paid for, and gives back the work that earlier ones
    /// also listed. So a thousand schemas with one format pay for that format once.
    pub fn refund_repeated(&self, receipts: &Receipts) {
        let mut receipted = self.receipted.borrow_mut();
        let repeated = receipts.0.iter().filter(|receipt| !receipted.insert(receipt.0)).map(|receipt| receipt.1);
        self.spent.set(self.spent.get().saturating_sub(repeated.sum()));
    }

    /// Checks a number of states.
    #[inline]
    pub fn check_states(&self, states: usize) -> Result<(), Exceeded> {
        if states > self.limits.states { Err(Exceeded::States(self.limits.states)) } else { Ok(()) }
    }

    /// Checks an automaton that is being built, or all those of a module, against the limits on states and on memory.
    ///
    /// The passes hold several copies of it but spend little on each, so their work alone would not bound that memory.
    #[inline]
    pub fn check_automaton(&self, states: usize, edges: usize) -> Result<(), Exceeded> {
        self.check_states(states)?;
        let bytes = (BYTES_PER_STATE * states as u64).saturating_add(BYTES_PER_EDGE.saturating_mul(edges as u64));
        let fits = bytes <= SMALL_AUTOMATON || bytes / BYTES_PER_WORK <= self.limits.work;
        if fits { Ok(()) } else { Err(Exceeded::Work(self.limits.work)) }
    }

    /// Checks a depth of nesting.
    #[inline]
    pub fn check_nesting(&self, depth: usize) -> Result<(), Exceeded> {
        if depth > self.limits.nesting { Err(Exceeded::Nesting(self.limits.nesting)) } else { Ok(()) }
    }

    /// Checks the length of a source.
    pub fn check_source(&self, bytes: usize) -> Result<(), Exceeded> {
        if bytes > self.limits.source_bytes { Err(Exceeded::SourceBytes(self.limits.source_bytes)) } else { Ok(()) }
    }
}

impl fmt::Debug for Budget {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Budget").field("limits", &self.limits).field("spent", &self.spent).finish()
    }
}
