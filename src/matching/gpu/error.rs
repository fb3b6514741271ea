//! What can go wrong on a device.

use maskwright_backend_wgsl as backend;
use maskwright_backend_wgsl::twin::Unfit;

use crate::MatcherError;

/// A call on a device failed. A batch is then as it was before.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum GpuError {
    /// No adapter gave a device. This holds wgpu's reason.
    #[error("no GPU is available: {0}")]
    NoAdapter(String),
    /// The device was destroyed or reset, or its memory ran out.
    #[error("the GPU device was lost")]
    DeviceLost,
    /// The driver ends long loops early, as older versions of lavapipe do, so masks and picks are incomplete.
    #[error("the GPU's driver cut a shader's loop short, so its masks are incomplete; use a newer driver")]
    CutLoops,
    /// naga refuses the shader, or finds that it disagrees with the buffers.
    #[error("the shader is not valid, which is a bug in maskwright: {0}")]
    Shader(String),
    /// Something is larger than the device allows.
    #[error("{what} would be {needed}, but the device allows {limit}")]
    #[non_exhaustive]
    PastLimit {
        /// What it is.
        what: &'static str,
        /// Its size.
        needed: u64,
        /// The most that the device allows.
        limit: u64,
    },
    /// The grammars of the other rows leave no room for this one.
    #[error("there is no room for a grammar of {needed} bytes; raise `BatchOptions::grammar_bytes`")]
    #[non_exhaustive]
    GrammarsFull {
        /// The bytes that it takes on the device.
        needed: u64,
    },
    /// A row's state could not hold even one way to finish the grammar.
    #[error(
        "the grammar needs `arena_words` of {arena_words} and `step_words` of {step_words}; see `BatchOptions::fitting`"
    )]
    #[non_exhaustive]
    StateTooSmall {
        /// The least that would do for [`arena_words`](super::BatchOptions::arena_words).
        arena_words: u32,
        /// The least that would do for [`step_words`](super::BatchOptions::step_words).
        step_words: u32,
    },
    /// The grammar runs only on the CPU, for the reason that this holds.
    #[error("{0}")]
    Unsupported(String),
    /// An argument does not suit the batch, as this says.
    #[error("{0}")]
    Argument(String),
    /// What a [`Matcher`](crate::Matcher) would refuse as well.
    #[error(transparent)]
    Matcher(#[from] MatcherError),
}

impl GpuError {
    pub(crate) fn new(cause: backend::Error) -> Self {
        match cause {
            backend::Error::NoAdapter(reason) => Self::NoAdapter(reason),
            backend::Error::DeviceLost => Self::DeviceLost,
            backend::Error::Shader(cause) => Self::Shader(cause),
            backend::Error::PastLimit { what, needed, limit } => Self::PastLimit { what, needed, limit },
            backend::Error::GrammarsFull(needed) => Self::GrammarsFull { needed },
            backend::Error::Argument(problem) => Self::Argument(problem),
            backend::Error::Unfit(cause) => Self::unfit(cause),
        }
    }

    pub(super) fn unfit(cause: Unfit) -> Self {
        match cause {
            Unfit::Unspellable(cause) => MatcherError::unspellable(cause).into(),
            Unfit::Limit(refusal) => MatcherError::refusal(refusal).into(),
            Unfit::Capacity { needed } => Self::StateTooSmall { arena_words: needed.arena, step_words: needed.step },
            Unfit::LongRecursion => Self::Unsupported(format!("{cause}, so this grammar runs only on the CPU")),
        }
    }
}
