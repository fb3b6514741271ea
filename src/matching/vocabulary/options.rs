//! What a list of tokens does not say about itself.

use maskwright_ir::special::{CLOSE, OPEN};

use super::list::{MAX_SIZE, TokenList, VocabularyError};
use crate::Limits;

/// Which tokens end an output, which are special, and how wide the logits are.
///
/// ```
/// use maskwright::VocabularyOptions;
///
/// // Llama 3's tiktoken file lists neither its special tokens nor the width of its logits.
/// let options = VocabularyOptions::new().eos([128_001, 128_009]).added_special("<|python_tag|>", 128_010).size(128_256);
/// ```
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct VocabularyOptions {
    eos: Vec<u32>,
    special: Vec<u32>,
    added: Vec<(String, u32)>,
    named: Vec<u32>,
    drops_leading_space: bool,
    size: Option<usize>,
    pub(super) limits: Limits,
}

impl VocabularyOptions {
    /// Options that name no token. A vocabulary needs at least one from [`eos`](Self::eos).
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds tokens that end an output. A mask allows them exactly when the text is complete.
    pub fn eos(mut self, tokens: impl IntoIterator<Item = u32>) -> Self {
        self.eos.extend(tokens);
        self
    }

    /// Adds special tokens, which are never text: a mask allows one only where the grammar names it.
    pub fn special(mut self, tokens: impl IntoIterator<Item = u32>) -> Self {
        self.special.extend(tokens);
        self
    }

    /// Adds a special token that the list lacks.
    pub fn added_special(mut self, text: impl Into<String>, token: u32) -> Self {
        self.added.push((text.into(), token));
        self
    }

    /// Adds tokens that are text, and that a grammar can also name, such as `<think>`. A `tokenizer.json` lists its own.
    pub fn added(mut self, tokens: impl IntoIterator<Item = u32>) -> Self {
        self.named.extend(tokens);
        self
    }

    /// Says that the tokenizer's decoder drops the space that begins an output, as SentencePiece's does. A
    /// `tokenizer.json` and a GGUF file say so themselves.
    pub fn drops_leading_space(self) -> Self {
        Self { drops_leading_space: true, ..self }
    }

    /// The width of the model's logits, where that is not the number of tokens. Ids without a token are never allowed.
    /// Only special tokens may lie past it.
    pub fn size(self, size: usize) -> Self {
        Self { size: Some(size), ..self }
    }

    /// The limits, of which a vocabulary uses [`Limits::memo_bytes`] and [`Limits::step_work`].
    pub fn limits(self, limits: Limits) -> Self {
        Self { limits, ..self }
    }

    /// Completes `list`, so that it has one entry for each logit, and every id that it names lies within it.
    pub(super) fn apply(&self, list: &mut TokenList) -> Result<(), VocabularyError> {
        let added = self.added.iter().map(|&(_, token)| token as usize + 1);
        let size = added.chain(self.size).fold(list.tokens.len(), usize::max);
        if size > MAX_SIZE {
            return Err(VocabularyError::TooLarge { size, most: MAX_SIZE });
        }
        list.tokens.resize_with(size, Vec::new);
        for (text, token) in &self.added {
            list.tokens[*token as usize] = text.as_bytes().into();
            list.special.push(*token);
        }
        list.eos.extend(&self.eos);
        list.special.extend(self.special.iter().chain(&list.eos));
        list.special.sort_unstable();
        list.special.dedup();
        let mut seen = std::collections::HashSet::new();
        list.eos.retain(|&token| seen.insert(token));

        let width = self.size.unwrap_or(size);
        let is_ordinary = |token: &u32| list.special.binary_search(token).is_err();
        let cut_off = (width as u32..size as u32).filter(is_ordinary);
        let unknown = list.special.iter().chain(&self.named).copied().filter(|&token| token as usize >= size);
        let ends_cut_off = list.eos.iter().copied().filter(|&token| token as usize >= width);
        if let Some(token) = ends_cut_off.chain(unknown).chain(cut_off).next() {
            return Err(VocabularyError::OutOfRange { token, size: width });
        }
        list.names.extend(self.named.iter().map(|&token| (token, list.tokens[token as usize].clone())));
        list.names.retain(|(_, name)| !name.contains(&OPEN) && !name.contains(&CLOSE));
        for texts in [&mut list.names, &mut list.irregular_starts] {
            texts.retain(|(token, _)| (*token as usize) < width && list.special.binary_search(token).is_err());
            texts.sort_by_key(|text| text.0);
            texts.dedup_by_key(|text| text.0);
        }
        list.drops_leading_space |= self.drops_leading_space;
        list.tokens.truncate(width);
        list.special.retain(|&token| (token as usize) < width);
        if list.eos.is_empty() { Err(VocabularyError::NoEnd) } else { Ok(()) }
    }
}
