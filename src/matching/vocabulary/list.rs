//! What each source of a vocabulary is read into, and why one can be refused.

use crate::FileError;

/// Sixty times the largest vocabulary in use, so that a mistaken id is an error and not gigabytes.
pub(crate) const MAX_SIZE: usize = 1 << 24;

/// Texts by token, in rising order of the tokens.
pub(crate) type TokenTexts = Vec<(u32, Vec<u8>)>;

/// All that a vocabulary is made from.
#[derive(Clone, Default)]
pub(crate) struct TokenList {
    /// By id. An id without a token has no bytes.
    pub(crate) tokens: Vec<Vec<u8>>,
    pub(crate) eos: Vec<u32>,
    /// In rising order, with the end tokens, once the options are applied.
    pub(crate) special: Vec<u32>,
    /// The added tokens that are not special. They are text, and a grammar can also name them.
    pub(crate) names: TokenTexts,
    /// Whether the decoder drops the space that begins an output.
    pub(crate) drops_leading_space: bool,
    /// What a token decodes to at the start of an output, where that is not its bytes less one leading space.
    pub(crate) irregular_starts: TokenTexts,
    /// The parts of a `tokenizer.json` that split text.
    pub(crate) tokenizer_json: Option<Box<str>>,
}

/// The tokens of a `tokenizer.json` as it spells them, by id.
#[cfg(feature = "tokenizer-json")]
pub(super) struct Entries {
    pub(super) names: std::collections::BTreeMap<u32, String>,
    pub(super) added: std::collections::BTreeMap<u32, AddedToken>,
}

#[cfg(feature = "tokenizer-json")]
pub(super) struct AddedToken {
    pub(super) content: String,
    pub(super) is_special: bool,
    pub(super) is_normalized: bool,
}

pub(super) fn position(texts: &[(u32, Vec<u8>)], token: u32) -> Option<usize> {
    texts.binary_search_by_key(&token, |text| text.0).ok()
}

pub(super) fn malformed(cause: impl ToString) -> VocabularyError {
    VocabularyError::Malformed(cause.to_string())
}

/// Tokens that make no vocabulary.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum VocabularyError {
    /// The file could not be read.
    #[error(transparent)]
    File(#[from] FileError),
    /// The file is not what it was said to be.
    #[error("the vocabulary is malformed: {0}")]
    Malformed(String),
    /// The tokenizer's decoder, whose name this holds, does not give each token bytes of its own, or is unknown.
    #[error("the decoder {0} is not supported, since the bytes of a token cannot be told from it")]
    Unsupported(String),
    /// No token ends an output.
    #[error("the vocabulary has no end token; name one with `eos`")]
    NoEnd,
    /// A token lies past the last logit.
    #[error("token {token} lies outside the vocabulary, whose `size` is {size}")]
    #[non_exhaustive]
    OutOfRange {
        /// Its id.
        token: u32,
        /// The width of the logits.
        size: usize,
    },
    /// There are too many tokens, or too many bytes in them.
    #[error("the vocabulary is too large: {size} is more than {most}")]
    #[non_exhaustive]
    TooLarge {
        /// How many there are.
        size: usize,
        /// How many there may be.
        most: usize,
    },
}
