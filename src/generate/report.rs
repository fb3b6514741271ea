//! What a generation tells about itself.

use std::time::Duration;

use crate::Steering;

/// A finished generation.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Generated<T> {
    /// The value.
    pub value: T,
    /// The text that it was read from.
    pub text: String,
    /// How it came about.
    pub report: Report,
}

/// How an output came about.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// The seed, which repeats this output.
    pub seed: u64,
    /// Tokens of the prompt, with the chat template and the constraint's description.
    pub prompt_tokens: usize,
    /// Tokens of the output, without the end token.
    pub tokens: usize,
    /// Forward passes run, the prompt's included.
    pub forward_passes: usize,
    /// Forward passes that the constraint made needless: one for each forced token, and one for a forced end.
    pub forward_passes_saved: usize,
    /// Whether the token limit narrowed the masks to close the output in time. It is valid, but may end abruptly.
    pub steered: bool,
    /// Whether that only shortened the text, or decided a choice.
    pub steering: Steering,
    /// Whether the token limit cut the output off, which happens only without enforcement.
    pub cut_off: bool,
    /// Time spent in the model's forward passes.
    pub model_time: Duration,
    /// Time from the start of the request to its last token, without any wait for the model to become free.
    pub total_time: Duration,
}

/// One token of the output.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// The token's id.
    pub token: u32,
    /// The characters that it completes. Those of all steps make up the output.
    pub text: String,
    /// Whether the constraint dictated it, so that the model was not asked.
    pub forced: bool,
    /// What the mask did, if the request is traced and the model was asked.
    pub trace: Option<Trace>,
}

/// What the mask did at one step.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Trace {
    /// The number of tokens that it allowed.
    pub allowed: usize,
    /// The share of the model's probability, at temperature 1, on the tokens that it removed.
    pub removed: f64,
}
