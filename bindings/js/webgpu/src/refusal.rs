//! Errors on their way to JavaScript.

use maskwright::gpu::GpuError;
use maskwright::{LoadError, MatcherError};
use wasm_bindgen::prelude::*;

/// It is thrown as an object of this class, which tells it from a trap.
#[wasm_bindgen(getter_with_clone)]
pub(crate) struct Refusal {
    /// The name of a class of errors, or else the kind of a `GpuError`.
    pub kind: String,
    pub message: String,
    /// The least limit on tokens that would do.
    pub needed: Option<usize>,
}

impl Refusal {
    pub(crate) fn new(kind: &str, message: impl ToString) -> Self {
        Self { kind: kind.to_owned(), message: message.to_string(), needed: None }
    }
}

impl From<LoadError> for Refusal {
    fn from(error: LoadError) -> Self {
        Self::new("LoadError", error)
    }
}

impl From<GpuError> for Refusal {
    fn from(error: GpuError) -> Self {
        use MatcherError::{TooFewTokens, TooFewTokensInPart, Unspellable};
        match error {
            GpuError::Matcher(TooFewTokens { needed, .. } | TooFewTokensInPart { needed, .. }) => {
                Self { needed, ..Self::new("TokenLimitError", error) }
            }
            GpuError::Matcher(Unspellable(_)) => Self::new("VocabularyError", error),
            GpuError::GrammarsFull { needed, .. } => Self::new(
                "grammarsFull",
                format!("there is no room for a grammar of {needed} bytes; raise `grammarBytes`"),
            ),
            GpuError::StateTooSmall { arena_words, step_words, .. } => Self::new(
                "stateTooSmall",
                format!("the grammar needs `arenaWords` of {arena_words} and `stepWords` of {step_words}"),
            ),
            GpuError::PastLimit { .. } => Self::new("pastLimit", error),
            GpuError::Unsupported(_) => Self::new("unsupported", error),
            GpuError::CutLoops => Self::new("cutLoops", error),
            _ => Self::new("RangeError", error),
        }
    }
}
