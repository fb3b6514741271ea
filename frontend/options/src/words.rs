//! The options of quotes and of free text.

use crate::named_values;

named_values! {
    /// Where a quote may begin and end.
    #[derive(Default)]
    Unit as "unit" {
        /// Not inside a word, and not with a space.
        #[default]
        Word = "word",
        /// Anywhere.
        Character = "character",
    }
}

/// What a free text may not hold. By default it is any text.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct TextOptions {
    #[doc(hidden)]
    pub bans: Vec<String>,
    #[doc(hidden)]
    pub max_words: Option<u32>,
}

impl TextOptions {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds words and phrases that the text may not hold as whole words, in any letter case.
    pub fn ban(mut self, bans: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.bans.extend(bans.into_iter().map(Into::into));
        self
    }

    /// The most words, counted as runs of characters between white space.
    pub fn max_words(self, words: u32) -> Self {
        Self { max_words: Some(words), ..self }
    }
}
