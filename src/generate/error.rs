//! Why a generation failed.

use serde::de::DeserializeOwned;

use super::{Generated, ModelError, Report};
use crate::{CompileError, MatcherError, Steering};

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
    /// The token limit [decided a choice](Steering::Decided), so the output is valid but may not be what the model meant.
    /// [`decided_value`](Self::decided_value) gives it all the same.
    #[error("`max_tokens` decided a choice in place of the model, so raise it: {text}")]
    #[non_exhaustive]
    Decided {
        /// The output.
        text: String,
        /// How it came about.
        report: Box<Report>,
    },
    /// The request was cancelled.
    #[error("the generation was cancelled")]
    Cancelled,
    /// The thread that generates panicked.
    #[error("the generation panicked")]
    Panicked,
}

impl GenerateError {
    /// The value that [`Decided`](Self::Decided) holds: its text read as JSON, or else as one string.
    pub fn decided_value<T: DeserializeOwned>(&self) -> Option<T> {
        let Self::Decided { text, .. } = self else { return None };
        super::typed::deserialize(text).ok().or_else(|| serde_json::from_value(text.as_str().into()).ok())
    }

    /// The value of `generated`, unless the limit had a say in it.
    pub(super) fn unless_decided<T>(Generated { value, text, report }: Generated<T>) -> Result<T, Self> {
        if report.steering == Steering::Decided {
            Err(Self::Decided { text, report: report.into() })
        } else {
            Ok(value)
        }
    }
}
