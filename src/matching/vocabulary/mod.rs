//! A model's tokens.

mod merges;
mod options;
mod tiktoken;
#[cfg(feature = "tokenizers")]
mod tokenizer;

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use maskwright_backend_cpu as backend;

pub use self::options::VocabularyOptions;
#[cfg(feature = "tokenizers")]
use self::tokenizer::Tokenizer;
use crate::{FileError, files};

/// Sixty times the largest vocabulary in use, so that a mistaken id is an error and not gigabytes.
pub(crate) const MAX_SIZE: usize = 1 << 24;
const MAX_BYTES: usize = 1 << 30;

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
    /// The tokenizer's decoder, whose name this holds, does not give each token bytes of its own.
    #[error("a tokenizer with a {0} decoder is not supported, since its tokens have no fixed bytes")]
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

/// A model's tokens, as bytes.
///
/// It remembers the masks that grammars share, such as those inside a JSON string, so make one for each model and keep
/// it. It is cheap to clone, and serves any number of threads.
///
/// ```
/// use maskwright::{Vocabulary, VocabularyOptions};
///
/// let vocabulary = Vocabulary::new(["a", "b", "ab", "<end>"], VocabularyOptions::new().eos([3]))?;
/// assert_eq!(vocabulary.encode(b"abb"), Some(vec![2, 1]));
/// assert_eq!(vocabulary.decode(&[2, 1, 3]), b"abb");
/// # Ok::<(), maskwright::VocabularyError>(())
/// ```
#[derive(Clone)]
pub struct Vocabulary(Arc<Parts>);

struct Parts {
    list: TokenList,
    indexed: Arc<backend::Vocabulary>,
    #[cfg(feature = "tokenizers")]
    tokenizer: Option<Tokenizer>,
}

/// All that a vocabulary is made from.
#[derive(Default)]
pub(crate) struct TokenList {
    /// By id. An id without a token has no bytes.
    pub(crate) tokens: Vec<Vec<u8>>,
    pub(crate) eos: Vec<u32>,
    /// In rising order, with the end tokens, once the options are applied.
    pub(crate) special: Vec<u32>,
    /// The parts of a `tokenizer.json` that split text.
    pub(crate) tokenizer_json: Option<Box<str>>,
}

impl Vocabulary {
    /// A vocabulary whose ids are the positions in `tokens`. A token may begin or end inside a UTF-8 character.
    pub fn new(
        tokens: impl IntoIterator<Item = impl AsRef<[u8]>>,
        options: VocabularyOptions,
    ) -> Result<Self, VocabularyError> {
        let tokens = tokens.into_iter().map(|token| token.as_ref().to_vec()).collect();
        Self::from_list(TokenList { tokens, ..TokenList::default() }, &options)
    }

    /// Reads a tiktoken file, such as Llama 3's `tokenizer.model`. It lists no special tokens: give their ids through
    /// [`VocabularyOptions::size`] or [`VocabularyOptions::added_special`].
    pub fn from_tiktoken_file(path: impl AsRef<Path>, options: VocabularyOptions) -> Result<Self, VocabularyError> {
        let tokens = tiktoken::read(&files::read_text(path)?)?;
        Self::from_list(TokenList { tokens, ..TokenList::default() }, &options)
    }

    /// Reads Hugging Face's `tokenizer.json`: byte-level BPE, or BPE or Unigram over Metaspace, with or without byte
    /// fallback. The file names its special tokens, but not which of them end an output.
    ///
    /// A token stands for the same bytes wherever it occurs. So `▁a` is a space and an `a` at the start of an output
    /// too, where a SentencePiece decoder would drop the space.
    #[cfg(feature = "tokenizers")]
    pub fn from_tokenizer_file(path: impl AsRef<Path>, options: VocabularyOptions) -> Result<Self, VocabularyError> {
        Self::from_tokenizer_json(&files::read_text(path)?, options)
    }

    /// Like [`from_tokenizer_file`](Self::from_tokenizer_file), from the file's text.
    #[cfg(feature = "tokenizers")]
    pub fn from_tokenizer_json(json: &str, options: VocabularyOptions) -> Result<Self, VocabularyError> {
        let (tokenizer, mut list) = Tokenizer::read(json.trim_start_matches('\u{FEFF}'))?;
        let indexed = index(&mut list, &options)?;
        Ok(Self(Arc::new(Parts { list, indexed, tokenizer: Some(tokenizer) })))
    }

    pub(crate) fn from_list(mut list: TokenList, options: &VocabularyOptions) -> Result<Self, VocabularyError> {
        Ok(Self(Arc::new(Parts {
            indexed: index(&mut list, options)?,
            #[cfg(feature = "tokenizers")]
            tokenizer: list.tokenizer_json.as_deref().map(Tokenizer::parse).transpose()?,
            list,
        })))
    }

    /// The width of the logits.
    pub fn size(&self) -> usize {
        self.0.list.tokens.len()
    }

    /// The length of a bitmask: token `t` is bit `t % 32` of word `t / 32`.
    #[inline]
    pub fn bitmask_words(&self) -> usize {
        self.0.list.tokens.len().div_ceil(32)
    }

    /// The bytes of a token, or the text of a special one. `None` past [`size`](Self::size).
    pub fn token(&self, token: u32) -> Option<&[u8]> {
        self.0.list.tokens.get(token as usize).map(Vec::as_slice)
    }

    /// The tokens that end an output.
    pub fn eos(&self) -> &[u32] {
        &self.0.list.eos
    }

    /// Whether a token is special, as the end tokens are.
    pub fn is_special(&self, token: u32) -> bool {
        self.0.list.special.binary_search(&token).is_ok()
    }

    /// How many bytes of masks it remembers now. [`Limits::memo_bytes`](crate::Limits::memo_bytes) bounds them.
    pub fn memo_bytes(&self) -> usize {
        self.0.indexed.memo_bytes()
    }

    /// Splits `text` as the tokenizer would in the middle of an output, into tokens that spell exactly `text`. None of
    /// them is special, whatever the text says. `None` if the tokens cannot spell it.
    ///
    /// Without a `tokenizer.json`, it merges bytes in the order of the ids and cuts words as Llama 3 does.
    pub fn encode(&self, text: &[u8]) -> Option<Vec<u32>> {
        let mut tokens = Vec::new();
        for chunk in text.utf8_chunks() {
            tokens.extend(self.encode_characters(chunk.valid())?);
            merges::merge(chunk.invalid(), &|bytes| self.id_of(bytes), &mut tokens)?;
        }
        Some(tokens)
    }

    /// The bytes that `tokens` spell. End tokens spell nothing, and other special tokens their text.
    pub fn decode(&self, tokens: &[u32]) -> Vec<u8> {
        let spelled = tokens.iter().filter(|token| !self.eos().contains(token));
        spelled.filter_map(|&token| self.token(token)).flatten().copied().collect()
    }

    fn encode_characters(&self, text: &str) -> Option<Vec<u32>> {
        #[cfg(feature = "tokenizers")]
        if let Some(tokens) = self.0.tokenizer.as_ref().and_then(|tokenizer| tokenizer.encode(text)) {
            // The tokenizer drops what it does not know, and reads a literal `▁` as a space.
            if !tokens.iter().any(|&token| self.is_special(token)) && self.decode(&tokens) == text.as_bytes() {
                return Some(tokens);
            }
        }
        merges::encode(text, &|bytes| self.id_of(bytes))
    }

    /// Of tokens with equal bytes the last, since byte fallbacks such as `<0x41>` come before their ordinary twins.
    fn id_of(&self, bytes: &[u8]) -> Option<u32> {
        let (token, length) = self.0.indexed.tokens_beginning(bytes).last()?;
        (length == bytes.len() && !self.is_special(token)).then_some(token)
    }

    pub(crate) fn list(&self) -> &TokenList {
        &self.0.list
    }

    pub(crate) fn inner(&self) -> &Arc<backend::Vocabulary> {
        &self.0.indexed
    }
}

fn index(list: &mut TokenList, options: &VocabularyOptions) -> Result<Arc<backend::Vocabulary>, VocabularyError> {
    options.apply(list)?;
    let TokenList { tokens, eos, special, .. } = list;
    let size = tokens.iter().map(Vec::len).sum();
    if size > MAX_BYTES {
        return Err(VocabularyError::TooLarge { size, most: MAX_BYTES });
    }
    Ok(Arc::new(backend::Vocabulary::new(tokens, eos, special, tokens.len(), options.limits.memo_bytes)))
}

impl fmt::Debug for Vocabulary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Vocabulary")
            .field("size", &self.size())
            .field("eos", &self.eos())
            .finish_non_exhaustive()
    }
}
