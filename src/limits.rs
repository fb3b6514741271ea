//! What a caller lets the library use, and how to stop it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

maskwright_options::options! {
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
    #[derive(Copy)]
    Limits {
        /// Bytes of source in one compile, with the documents that it reads. The default is 32 MiB.
        source_bytes(bytes: usize): usize = maskwright_ir::Limits::default().source_bytes;
        /// Levels of nesting in a source. The default is 1,000.
        nesting(levels: usize): usize = maskwright_ir::Limits::default().nesting;
        /// States in one compiled grammar. The default is 4,000,000.
        states(states: usize): usize = maskwright_ir::Limits::default().states;
        /// Units of work in one compile, each a few nanoseconds. The count is the same on every machine. The default is
        /// 200,000,000.
        work(units: u64): u64 = maskwright_ir::Limits::default().work;
        /// Bytes of patterns and numbers that one compiler keeps for later grammars. Past it, those used longest ago are
        /// forgotten. The default is 24 MiB.
        cache_bytes(bytes: usize): usize = 24 << 20;
        /// Bytes of masks that one vocabulary remembers. Past it, masks are forgotten and computed again. The default is
        /// 256 MiB.
        memo_bytes(bytes: usize): usize = 256 << 20;
        /// Units of work that one step of a matcher spends on following the readings of an ambiguous text, each some tens
        /// of nanoseconds. Past it the matcher keeps the cheapest readings, and `was_narrowed` says so. It is given to a
        /// vocabulary. The default is 1,000,000.
        step_work(units: u64): u64 = 1_000_000;
        /// Threads in one set of `Workers`, the caller's included. The default, 0, is one for each core. Nothing else in
        /// the library starts a thread to compile or to mask.
        threads(threads: usize): usize = 0;
    }
}

impl Limits {
    pub(crate) fn of_one_compile(&self) -> maskwright_ir::Limits {
        let Self { source_bytes, nesting, states, work, .. } = *self;
        maskwright_ir::Limits { source_bytes, nesting, states, work }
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
