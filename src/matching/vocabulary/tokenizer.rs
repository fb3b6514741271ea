//! What the `tokenizers` crate does for a `tokenizer.json`.

use serde_json::Value;
use tokenizers::normalizers::{NormalizerWrapper, Precompiled, Replace, Sequence};
use tokenizers::{Decoder as _, NormalizedString, Normalizer as _};

use super::list::{AddedToken, Entries, VocabularyError, malformed};

/// A tokenizer that splits text from the middle of an output: it adds nothing to the text and changes nothing in it.
pub(super) struct Tokenizer(tokenizers::Tokenizer);

impl Tokenizer {
    /// Parses a [`TokenList::tokenizer_json`](super::TokenList::tokenizer_json).
    pub(super) fn parse(json: &str) -> Result<Self, VocabularyError> {
        let mut tokenizer: tokenizers::Tokenizer = json.parse().map_err(malformed)?;
        tokenizer.set_encode_special_tokens(true);
        Ok(Self(tokenizer))
    }

    pub(super) fn with_entries(json: &str) -> Result<(Self, Entries), VocabularyError> {
        let tokenizer = Self::parse(json)?;
        let names = tokenizer.0.get_vocab(false).into_iter().map(|(name, id)| (id, name)).collect();
        let added = tokenizer.0.get_added_tokens_decoder().into_iter().map(|(id, token)| {
            (id, AddedToken { content: token.content, is_special: token.special, is_normalized: token.normalized })
        });
        Ok((tokenizer, Entries { names, added: added.collect() }))
    }

    pub(super) fn encode(&self, text: &str) -> Option<Vec<u32>> {
        Some(self.0.encode_fast(text, false).ok()?.get_ids().to_vec())
    }
}

pub(super) struct Normalizer(Sequence);

impl Normalizer {
    pub(super) fn new(steps: &[Value]) -> Result<Self, VocabularyError> {
        let read = |step: &Value| match step["type"].as_str() {
            // The wrapper panics on a damaged table.
            Some("Precompiled") => serde_json::from_str::<Precompiled>(&step.to_string()).map(NormalizerWrapper::from),
            _ => serde_json::from_str(&step.to_string()),
        };
        Ok(Self(Sequence::new(steps.iter().map(read).collect::<Result<_, _>>().map_err(malformed)?)))
    }

    pub(super) fn apply(&self, text: &str) -> Result<String, VocabularyError> {
        let mut text = NormalizedString::from(text);
        self.0.normalize(&mut text).map_err(malformed)?;
        Ok(text.get().into())
    }
}

/// A decoder's step `Replace`, whatever its pattern.
pub(super) struct Replacer(Replace);

impl Replacer {
    pub(super) fn new(step: &Value) -> Result<Self, VocabularyError> {
        serde_json::from_value(step.clone()).map(Self).map_err(malformed)
    }

    pub(super) fn apply(&self, text: String) -> Result<String, VocabularyError> {
        self.0.decode(vec![text]).map_err(malformed)
    }
}
