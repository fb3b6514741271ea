//! What a caller lets the library use, and how to stop it.

use std::num::NonZero;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Bounds on time and memory. Passing one is a quick error that names it.
///
/// The defaults take schemas of several megabytes. A server that compiles what strangers send can lower them.
///
/// ```
/// # #[cfg(feature = "compile")] {
/// use maskwright::{Compiler, Constraint, ErrorKind, Limits};
///
/// let compiler = Compiler::new().limits(Limits::new().source_bytes(4));
/// let error = compiler.compile(&Constraint::choice(["attack", "flee"])).unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Limit);
/// # }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Limits {
    pub(crate) compile: maskwright_ir::Limits,
    pub(crate) cache_bytes: usize,
    pub(crate) memo_bytes: usize,
    pub(crate) step_work: u64,
    pub(crate) threads: Option<NonZero<usize>>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            compile: maskwright_ir::Limits::default(),
            cache_bytes: 24 << 20,
            memo_bytes: 256 << 20,
            step_work: 1_000_000,
            threads: None,
        }
    }
}

impl Limits {
    /// The default limits.
    pub fn new() -> Self {
        Self::default()
    }

    /// Bytes of source in one compile, with the documents that it reads. The default is 32 MiB.
    pub fn source_bytes(mut self, bytes: usize) -> Self {
        self.compile.source_bytes = bytes;
        self
    }

    /// Levels of nesting in a source. The default is 1,000.
    pub fn nesting(mut self, levels: usize) -> Self {
        self.compile.nesting = levels;
        self
    }

    /// States in one compiled grammar. The default is 4,000,000.
    pub fn states(mut self, states: usize) -> Self {
        self.compile.states = states;
        self
    }

    /// Units of work in one compile, each a few nanoseconds. The count is the same on every machine. The default is
    /// 200,000,000.
    pub fn work(mut self, units: u64) -> Self {
        self.compile.work = units;
        self
    }

    /// Bytes of patterns and numbers that one compiler keeps for later grammars. Past it, those used longest ago are
    /// forgotten. The default is 24 MiB.
    pub fn cache_bytes(mut self, bytes: usize) -> Self {
        self.cache_bytes = bytes;
        self
    }

    /// Bytes of masks that one [`Vocabulary`](crate::Vocabulary) remembers. Past it, masks are forgotten and computed
    /// again. The default is 256 MiB.
    pub fn memo_bytes(mut self, bytes: usize) -> Self {
        self.memo_bytes = bytes;
        self
    }

    /// Units of work that one step of a [`Matcher`](crate::Matcher) spends on following the readings of an ambiguous
    /// text, each some tens of nanoseconds. Past it the matcher keeps the cheapest readings, and
    /// [says so](crate::Matcher::was_narrowed). It is given to a vocabulary. The default is 1,000,000.
    pub fn step_work(mut self, units: u64) -> Self {
        self.step_work = units;
        self
    }

    /// Threads in one set of `Workers`, the caller's included. The default, 0, is one for each core. Nothing else in
    /// the library starts a thread to compile or to mask.
    pub fn threads(mut self, threads: usize) -> Self {
        self.threads = NonZero::new(threads);
        self
    }
}

/// A switch that stops work on another thread. Its clones are the same switch.
#[derive(Clone, Debug, Default)]
pub struct Cancellation(pub(crate) Arc<AtomicBool>);

impl Cancellation {
    /// A switch that has not been thrown.
    pub fn new() -> Self {
        Self::default()
    }

    /// Stops all present and future work that watches this switch.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether [`cancel`](Self::cancel) was called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
