//! How large a batch is, and how a row decodes.

use maskwright_backend_wgsl::twin::{Capacity, Program};
use maskwright_backend_wgsl::{RowSettings, Sizes};

use super::GpuError;
use crate::{Grammar, Vocabulary};

/// The device memory of a [`GpuBatch`](super::GpuBatch).
///
/// A row's state has a fixed size. An output that outgrows it is [narrowed](super::RowStatus::was_narrowed).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct BatchOptions(pub(super) Sizes);

impl BatchOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self(Sizes { capacity: Capacity::default(), program_bytes: 32 << 20 })
    }

    /// How many readings of the output a row follows at once. The default is 96.
    pub fn threads(mut self, threads: u32) -> Self {
        self.0.capacity.threads = threads.max(1);
        self
    }

    /// The words that a row keeps between tokens: 12 for each open rule, and 5 for each distinct item. The default is
    /// 9,840.
    pub fn arena_words(mut self, words: u32) -> Self {
        self.0.capacity.arena = words;
        self
    }

    /// The words that one token can add to them. The default is 2,340.
    pub fn step_words(mut self, words: u32) -> Self {
        self.0.capacity.step = words;
        self
    }

    /// The room for the grammars of all rows. Rows with one [`Grammar`] share it. The default is 32 MiB.
    pub fn grammar_bytes(mut self, bytes: u64) -> Self {
        self.0.program_bytes = bytes;
        self
    }

    /// Raises whatever is too small for a row to be set to `grammar`. That row may still be narrowed.
    pub fn fitting(self, grammar: &Grammar, vocabulary: &Vocabulary) -> Result<Self, GpuError> {
        let program =
            Program::new(vocabulary.tables_for(grammar), vocabulary.aliased(true)).map_err(GpuError::unfit)?;
        Ok(Self(Sizes {
            capacity: self.0.capacity.max(program.capacity_for_limits()),
            program_bytes: self.0.program_bytes.max(size_of_val(program.words()) as u64),
        }))
    }
}

impl Default for BatchOptions {
    fn default() -> Self {
        Self::new()
    }
}

/// How one row decodes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct RowOptions(pub(super) RowSettings);

impl RowOptions {
    /// No limit on tokens, and the highest logit wins.
    pub fn new() -> Self {
        Self::default()
    }

    /// Closes the output within this many tokens, as [`Matcher::with_max_tokens`](crate::Matcher::with_max_tokens)
    /// does. It has no effect on a row without a grammar.
    ///
    /// Among keys in any order, distinct items and the digits of a large `multipleOf`, it sets a token aside for each
    /// byte that is still owed. There it steers sooner than a matcher.
    pub fn max_tokens(mut self, max_tokens: usize) -> Self {
        self.0.max_tokens = Some(max_tokens);
        self
    }

    /// Above 0, picking draws from the softmax of the allowed logits at this temperature.
    pub fn temperature(mut self, temperature: f32) -> Self {
        self.0.temperature = temperature;
        self
    }

    /// A draw depends on the seed, the logits and how many tokens the row has taken, but not on its place in the batch.
    pub fn seed(mut self, seed: u64) -> Self {
        self.0.seed = seed;
        self
    }
}
