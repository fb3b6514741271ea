//! A model's tokens.

#[cfg(feature = "tokenizer-json")]
mod decoder;
mod gguf;
mod list;
mod merges;
mod options;
mod pieces;
mod readings;
mod tiktoken;
#[cfg(feature = "tokenizer-json")]
#[cfg_attr(not(feature = "tokenizers"), path = "tokenizer_stand_in.rs")]
mod tokenizer;
#[cfg(feature = "tokenizer-json")]
mod tokenizer_json;

use std::fmt;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use maskwright_backend_cpu as backend;

pub use self::list::VocabularyError;
pub(crate) use self::list::{TokenList, TokenTexts};
pub use self::options::VocabularyOptions;
#[cfg(feature = "tokenizer-json")]
use self::tokenizer::Tokenizer;
use crate::{Limits, files};

const MAX_BYTES: usize = 1 << 30;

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
pub struct Vocabulary {
    parts: Arc<Parts>,
    /// Whether outputs begin a text, from which the decoder drops a leading space.
    drops_leading_space: bool,
}

struct Parts {
    list: TokenList,
    limits: Limits,
    indexed: Arc<backend::Vocabulary>,
    /// The index with an alias for each of [`TokenList::names`], without and with their texts. The first grammar that
    /// needs one makes it.
    aliased: [OnceLock<Arc<backend::Vocabulary>>; 2],
    #[cfg(feature = "tokenizer-json")]
    tokenizer: Option<Arc<Tokenizer>>,
}

impl Parts {
    fn new(mut list: TokenList, options: &VocabularyOptions) -> Result<Self, VocabularyError> {
        options.apply(&mut list)?;
        let TokenList { tokens, eos, special, names, .. } = &list;
        let size = tokens.iter().chain(names.iter().map(|name| &name.1)).map(Vec::len).sum();
        if size > MAX_BYTES {
            return Err(VocabularyError::TooLarge { size, most: MAX_BYTES });
        }
        Ok(Self {
            indexed: Arc::new(
                backend::Vocabulary::new(tokens, eos, special, tokens.len(), options.limits.memo_bytes)
                    .with_step_work(options.limits.step_work),
            ),
            aliased: Default::default(),
            #[cfg(feature = "tokenizer-json")]
            tokenizer: None,
            limits: options.limits,
            list,
        })
    }

    fn share(self) -> Vocabulary {
        Vocabulary { drops_leading_space: self.list.drops_leading_space, parts: Arc::new(self) }
    }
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
    /// Each token has the bytes that the file's decoder gives it, at the start of an output too. A decoder that cannot
    /// be followed token by token is refused.
    #[cfg(feature = "tokenizer-json")]
    pub fn from_tokenizer_file(path: impl AsRef<Path>, options: VocabularyOptions) -> Result<Self, VocabularyError> {
        Self::from_tokenizer_json(&files::read_text(path)?, options)
    }

    /// Like [`from_tokenizer_file`](Self::from_tokenizer_file), from the file's text.
    #[cfg(feature = "tokenizer-json")]
    pub fn from_tokenizer_json(json: &str, options: VocabularyOptions) -> Result<Self, VocabularyError> {
        let (tokenizer, list) = tokenizer_json::read(json.trim_start_matches('\u{FEFF}'))?;
        Ok(Parts { tokenizer: Some(Arc::new(tokenizer)), ..Parts::new(list, &options)? }.share())
    }

    /// Reads the tokens at the front of a GGUF file, and none of its weights. The end tokens are those at which
    /// llama.cpp stops, and any that `options` add.
    pub fn from_gguf_file(path: impl AsRef<Path>, options: VocabularyOptions) -> Result<Self, VocabularyError> {
        Self::from_list(gguf::read(path.as_ref())?, &options)
    }

    pub(crate) fn from_list(list: TokenList, options: &VocabularyOptions) -> Result<Self, VocabularyError> {
        let parts = Parts::new(list, options)?;
        #[cfg(feature = "tokenizer-json")]
        let parts = Parts {
            tokenizer: parts.list.tokenizer_json.as_deref().map(Tokenizer::parse).transpose()?.map(Arc::new),
            ..parts
        };
        Ok(parts.share())
    }

    /// The same tokens, for outputs that are decoded behind other text, as a server decodes them behind the prompt.
    ///
    /// SentencePiece's decoders drop the space that begins a text, so by default `▁yes` may begin the output `yes`. Here
    /// it is ` yes` everywhere. Both vocabularies remember the same masks.
    #[must_use]
    pub fn continuing(&self) -> Self {
        Self { parts: Arc::clone(&self.parts), drops_leading_space: false }
    }

    /// The same tokens, of which `tokens` also end an output and so are no longer text. It remembers masks of its own.
    pub fn with_eos(&self, tokens: impl IntoIterator<Item = u32>) -> Result<Self, VocabularyError> {
        let options = VocabularyOptions::new().eos(tokens).limits(self.parts.limits);
        let parts = Parts::new(self.parts.list.clone(), &options)?;
        #[cfg(feature = "tokenizer-json")]
        let parts = Parts { tokenizer: self.parts.tokenizer.clone(), ..parts };
        Ok(Self { parts: Arc::new(parts), ..*self })
    }

    /// Whether a space that begins an output's tokens is no part of its text: see [`continuing`](Self::continuing).
    pub fn drops_leading_space(&self) -> bool {
        self.drops_leading_space
    }

    /// The width of the logits.
    pub fn size(&self) -> usize {
        self.parts.list.tokens.len()
    }

    /// The length of a bitmask: token `t` is bit `t % 32` of word `t / 32`.
    #[inline]
    pub fn bitmask_words(&self) -> usize {
        self.parts.list.tokens.len().div_ceil(32)
    }

    /// The bytes of a token, or the text of a special one. `None` past [`size`](Self::size).
    pub fn token(&self, token: u32) -> Option<&[u8]> {
        self.parts.list.tokens.get(token as usize).map(Vec::as_slice)
    }

    /// The tokens that end an output.
    pub fn eos(&self) -> &[u32] {
        &self.parts.list.eos
    }

    /// Whether a token is special, as the end tokens are.
    pub fn is_special(&self, token: u32) -> bool {
        self.parts.list.special.binary_search(&token).is_ok()
    }

    /// How many bytes of masks it remembers now. [`Limits::memo_bytes`](crate::Limits::memo_bytes) bounds them.
    pub fn memo_bytes(&self) -> usize {
        let aliased = self.parts.aliased.iter().filter_map(OnceLock::get);
        aliased.chain([&self.parts.indexed]).map(|index| index.memo_bytes()).sum()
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

    /// The text of an output, from its first token on. End tokens spell nothing, and other special tokens their text.
    pub fn decode(&self, tokens: &[u32]) -> Vec<u8> {
        match tokens.iter().position(|token| !self.eos().contains(token)) {
            Some(first) => [self.first_text(tokens[first]), &self.spell(&tokens[first + 1..])].concat(),
            None => Vec::new(),
        }
    }

    /// Like [`decode`](Self::decode), for tokens from the middle of an output.
    pub(crate) fn spell(&self, tokens: &[u32]) -> Vec<u8> {
        let spelled = tokens.iter().filter(|token| !self.eos().contains(token));
        spelled.filter_map(|&token| self.token(token)).flatten().copied().collect()
    }

    fn encode_characters(&self, text: &str) -> Option<Vec<u32>> {
        #[cfg(feature = "tokenizer-json")]
        if let Some(tokens) = self.parts.tokenizer.as_ref().and_then(|tokenizer| tokenizer.encode(text)) {
            // The tokenizer drops what it does not know, and reads a literal `▁` as a space.
            if !tokens.iter().any(|&token| self.is_special(token)) && self.spell(&tokens) == text.as_bytes() {
                return Some(tokens);
            }
        }
        merges::encode(text, &|bytes| self.id_of(bytes))
    }

    /// Of tokens with equal bytes the last, since byte fallbacks such as `<0x41>` come before their ordinary twins.
    fn id_of(&self, bytes: &[u8]) -> Option<u32> {
        let (token, length) = self.parts.indexed.tokens_beginning(bytes).last()?;
        (length == bytes.len() && !self.is_special(token)).then_some(token)
    }

    pub(crate) fn list(&self) -> &TokenList {
        &self.parts.list
    }

    pub(crate) fn inner(&self) -> &Arc<backend::Vocabulary> {
        &self.parts.indexed
    }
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
