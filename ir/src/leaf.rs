//! Automata that many grammars share.

use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use crate::{Accept, Automaton, Budget, Edge, Exceeded, Lengths};

/// An automaton without calls or effects that outlives one compile: a string, whitespace, a format, a pattern.
///
/// What a stage makes of a leaf is [cached](Budget::cached) under the leaf's [`id`](Self::id), so a frontend that gives
/// the same `Arc` again saves all that time. Token masks of leaves belong to the vocabulary and serve every grammar.
pub struct Leaf {
    automaton: Automaton,
    id: u64,
    /// No rule over this leaf has a greater minimum.
    minimum: u32,
    fingerprint: OnceLock<u64>,
    words: [OnceLock<Box<[u32]>>; 2],
}

impl Leaf {
    /// Shares `automaton`, which has no calls and no effects.
    pub fn new(automaton: Automaton) -> Arc<Self> {
        Self::with_minimum(automaton, u32::MAX)
    }

    /// A leaf for rules that ask for at most `minimum` ticks, whose [lengths](Lengths::up_to) are then cheap.
    pub fn with_minimum(mut automaton: Automaton, minimum: u32) -> Arc<Self> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        debug_assert!(automaton.all_edges().iter().all(|e| e.label.callee().is_none() && e.label.effect.is_none()));
        debug_assert!(automaton.states().all(|state| !matches!(automaton.accept(state), Accept::If(_))));
        automaton.shrink_to_fit();
        let (fingerprint, words) = Default::default();
        Arc::new(Self { automaton, minimum, id: NEXT_ID.fetch_add(1, Ordering::Relaxed), fingerprint, words })
    }

    /// A leaf that takes the place of this one.
    pub fn rewritten(&self, automaton: Automaton) -> Arc<Self> {
        Self::with_minimum(automaton, self.minimum)
    }

    /// The automaton.
    pub fn automaton(&self) -> &Automaton {
        &self.automaton
    }

    /// A number that no other leaf has, even after this one is dropped.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// An estimate of the memory that the leaf holds, with its [`words`](Self::words), which index a wide state by byte.
    pub fn bytes(&self) -> usize {
        512 + 64 * self.automaton.state_count() + (size_of::<Edge>() + 48) * self.automaton.all_edges().len()
    }

    /// The hash of the automaton, which `hash` takes at the first request.
    pub fn fingerprint(&self, hash: impl FnOnce(&Automaton) -> u64) -> u64 {
        *self.fingerprint.get_or_init(|| hash(&self.automaton))
    }

    /// The leaf as a back end lays it out for a rule with or without a counter, which `write` does at the first request.
    pub fn words(&self, is_counted: bool, write: impl FnOnce() -> Vec<u32>) -> &[u32] {
        self.words[usize::from(is_counted)].get_or_init(|| write().into())
    }

    /// The counts with which each state can finish.
    pub fn lengths(&self, budget: &Budget) -> Result<Arc<Lengths>, Exceeded> {
        budget.cached(
            self.id,
            |budget| Lengths::up_to(&self.automaton, self.minimum, budget).map(Arc::new),
            |lengths| lengths.bytes(),
        )
    }
}

impl fmt::Debug for Leaf {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.automaton.fmt(formatter)
    }
}
