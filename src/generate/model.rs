//! What a generator needs from a language model.

use crate::Vocabulary;

/// Whatever a [`Model`] fails with.
pub type ModelError = Box<dyn std::error::Error + Send + Sync>;

/// A causal language model that holds one sequence. The crate `maskwright-model` has one for Llama-family weights.
pub trait Model: Send + 'static {
    /// Its tokens. The vocabulary's size is the number of logits.
    fn vocabulary(&self) -> &Vocabulary;

    /// The most tokens that a prompt and its answer may have together.
    fn context_length(&self) -> usize {
        usize::MAX
    }

    /// The tokens of a conversation up to where the answer begins. An empty `system` means no system message.
    ///
    /// Both texts may come from strangers, so nothing in them may become a special token.
    fn encode_chat(&self, system: &str, user: &str) -> Result<Vec<u32>, ModelError>;

    /// Forgets the sequence.
    fn reset(&mut self);

    /// Appends `tokens` to the sequence in one forward pass, and returns the logits of the token after them.
    fn forward(&mut self, tokens: &[u32]) -> Result<Vec<f32>, ModelError>;
}
