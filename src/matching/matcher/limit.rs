//! Limits on the tokens of an output, and what they did to it.

use std::fmt;
use std::sync::Arc;

use maskwright_backend_cpu::limit::{self as backend, Refusal, TooFewTokens};
use maskwright_ir::{Budget, Exceeded, Interrupt};

use super::MatcherError;
use crate::{Cancellation, Grammar, Limits};

/// The limit on work is granted once more for each so many bytes of quoted documents.
const QUOTED_BYTES_PER_LIMIT: u64 = 100_000;

/// How to make a [`Matcher`](super::Matcher).
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct MatcherOptions {
    pub(super) max_tokens: Option<usize>,
    limits: Limits,
    cancellation: Option<Cancellation>,
}

impl MatcherOptions {
    /// No limit on the whole output, and the default [`Limits`].
    pub fn new() -> Self {
        Self::default()
    }

    /// Closes the output within this many tokens, not counting the end token.
    pub fn max_tokens(self, max_tokens: usize) -> Self {
        Self { max_tokens: Some(max_tokens), ..self }
    }

    /// Bounds the [`work`](Limits::work) of setting up limits on tokens, as that of a compile is bounded.
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Once this switch is thrown, setting them up ends with [`MatcherError::Cancelled`].
    pub fn cancellation(self, cancellation: Cancellation) -> Self {
        Self { cancellation: Some(cancellation), ..self }
    }

    /// Every state of a quote is priced, which takes some hundred units for each byte of its document. So a document that
    /// the compile admitted brings work of its own.
    pub(super) fn budget(&self, grammar: &Grammar) -> Budget {
        let mut limits = self.limits.of_one_compile();
        let per_byte = limits.work / QUOTED_BYTES_PER_LIMIT;
        limits.work = limits.work.saturating_add(per_byte.saturating_mul(grammar.constraint().quoted_bytes() as u64));
        let interrupt = self.cancellation.clone().map(|switch| Arc::new(move || switch.is_cancelled()) as Interrupt);
        Budget::new(limits, interrupt)
    }
}

/// What limits on tokens have done to an output, whether or not the model wanted the tokens that they removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Steering {
    /// Nothing: each mask was what it would be without a limit.
    #[default]
    None,
    /// Open text, a list or an optional part was ended early. Every closed choice was still the model's.
    Shortened,
    /// A member of an enum, a branch of a union or a digit of a number did not fit. The value is valid, but may not be
    /// what the model meant.
    Decided,
}

impl Steering {
    pub(super) fn new(steering: backend::Steering) -> Self {
        match steering {
            backend::Steering::Untouched => Self::None,
            backend::Steering::Shortened => Self::Shortened,
            backend::Steering::Decided => Self::Decided,
        }
    }

    /// `none`, `shortened` or `decided`.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Shortened => "shortened",
            Self::Decided => "decided",
        }
    }
}

impl fmt::Display for Steering {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}

impl MatcherError {
    pub(crate) fn refusal(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Whole(TooFewTokens { limit, needed }) => Self::TooFewTokens { limit, needed },
            Refusal::Part(TooFewTokens { limit, needed }) => Self::TooFewTokensInPart { limit, needed },
            Refusal::Exceeded(Exceeded::Cancelled) => Self::Cancelled,
            Refusal::Exceeded(Exceeded::Work(value)) => Self::Limit { name: "work", value },
            Refusal::Exceeded(Exceeded::States(value)) => Self::Limit { name: "states", value: value as u64 },
            Refusal::Exceeded(other) => unreachable!("a limit on tokens reads no source, yet {other}"),
        }
    }
}
