//! The bounds on one compile.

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
