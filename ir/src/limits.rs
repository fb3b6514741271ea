//! The bounds on one compile, and the meter that enforces them.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// What one compile may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Limits {
    /// Bytes of source, with the documents and imports that it reads.
    pub source_bytes: usize,
    /// Levels of nesting in the source.
    pub nesting: usize,
    /// States in one automaton, and in one module.
    pub states: usize,
    /// Units of work, each a few nanoseconds: about one edge or one set member handled.
    pub work: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self { source_bytes: 32 << 20, nesting: 1_000, states: 4_000_000, work: 200_000_000 }
    }
}

/// A compile stopped at a limit, whose value the variant holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message is the documentation")]
pub enum Exceeded {
    #[error("the source is longer than the limit `source_bytes`, which is {0}")]
    SourceBytes(usize),
    #[error("the source nests deeper than the limit `nesting`, which is {0}")]
    Nesting(usize),
    #[error("the automaton needs more than the limit `states`, which is {0}")]
    States(usize),
    #[error("compiling takes more than the limit `work`, which is {0}")]
    Work(u64),
    #[error("the compile was cancelled")]
    Cancelled,
}

/// Meters one compile. Every loop that input can inflate spends from it.
#[derive(Debug, Default)]
pub struct Budget {
    limits: Limits,
    spent: Cell<u64>,
    cancelled: Option<Arc<AtomicBool>>,
}

impl Budget {
    /// A fresh budget, which also ends once `cancelled` is set.
    pub fn new(limits: Limits, cancelled: Option<Arc<AtomicBool>>) -> Self {
        Self { limits, spent: Cell::new(0), cancelled }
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
        self.spent.set(self.spent.get().saturating_add(work as u64));
        if self.spent.get() > self.limits.work {
            return Err(Exceeded::Work(self.limits.work));
        }
        match &self.cancelled {
            Some(cancelled) if cancelled.load(Ordering::Relaxed) => Err(Exceeded::Cancelled),
            _ => Ok(()),
        }
    }

    /// Checks a number of states.
    #[inline]
    pub fn check_states(&self, states: usize) -> Result<(), Exceeded> {
        if states > self.limits.states { Err(Exceeded::States(self.limits.states)) } else { Ok(()) }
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
