//! Why a generation failed.

use super::ModelError;
use crate::{CompileError, MatcherError};

/// Why a generation failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum GenerateError {
    /// The constraint was refused.
    #[error(transparent)]
    Compile(#[from] CompileError),
    /// The vocabulary cannot spell the grammar, or no valid output fits the token limit.
    #[error(transparent)]
    Matcher(#[from] MatcherError),
    /// The device failed, or cannot run the grammar.
    #[cfg(feature = "gpu")]
    #[error(transparent)]
    Gpu(#[from] crate::gpu::GpuError),
    /// No text satisfies the constraint.
    #[error("nothing satisfies the constraint, so nothing can be generated")]
    Unsatisfiable,
    /// The temperature is negative or not finite.
    #[error("the temperature must be a finite number of zero or more, not {0}")]
    Temperature(f32),
    /// The prompt leaves no room for an answer.
    #[error(
        "the prompt with the constraint's description has {tokens} tokens, and the model's context holds {context}"
    )]
    #[non_exhaustive]
    PromptTooLong {
        /// The prompt's length.
        tokens: usize,
        /// The model's context length.
        context: usize,
    },
    /// The model failed.
    #[error("the model failed")]
    Model(#[source] ModelError),
    /// The mask allowed no token, or the matcher refused one that it allowed. This is a bug in maskwright.
    #[error("the masks reached a dead end after {0:?}; please report this bug")]
    DeadEnd(String),
    /// The output does not deserialize. Under enforcement, the type demands more than its schema says.
    #[error("the output does not deserialize: {text}")]
    #[non_exhaustive]
    Deserialize {
        /// The output.
        text: String,
        /// The deserializer's error.
        source: Box<dyn std::error::Error + Send + Sync>,
    },
    /// The request was cancelled.
    #[error("the generation was cancelled")]
    Cancelled,
    /// The thread that generates panicked.
    #[error("the generation panicked")]
    Panicked,
}
