//! How the machine reads tokens whose text is not always their bytes: the first of an output, and those with a name.

use std::sync::Arc;

use maskwright_backend_cpu::{self as backend, Tables};

use super::Vocabulary;
use super::list::position;
use crate::{Grammar, MatcherError};

impl Vocabulary {
    /// The tables of what these tokens may spell under `grammar`.
    pub(crate) fn tables_for<'a>(&self, grammar: &'a Grammar) -> &'a Arc<Tables> {
        if self.drops_leading_space { grammar.tables().behind_leading_space() } else { grammar.tables() }
    }

    /// The index for `grammar`. Where that may name an added token, it has aliases past [`size`](Self::size).
    pub(crate) fn index_for(&self, grammar: &Grammar) -> Result<&Arc<backend::Vocabulary>, MatcherError> {
        let is_named = || !self.list().names.is_empty() && grammar.tables().bodies().any(|body| body.reads_special());
        Ok(match self.negates_added_token(grammar)? {
            true => self.aliased(false),
            false if is_named() => self.aliased(true),
            false => self.inner(),
        })
    }

    /// The index in which the added tokens have aliases, and are text too or not.
    pub(crate) fn aliased(&self, are_text: bool) -> &Arc<backend::Vocabulary> {
        let (names, memo_bytes) = (&self.list().names, self.parts.limits.memo_bytes);
        if names.is_empty() {
            return self.inner();
        }
        let index = &self.parts.aliased[usize::from(are_text)];
        index.get_or_init(|| Arc::new(self.inner().with_aliases(names, are_text, memo_bytes)))
    }

    /// Whether `grammar` keeps out an added token by its id. Tables see no id in text, so that token must not be read as
    /// text, and an ordinary one cannot be kept out at all.
    pub(crate) fn negates_added_token(&self, grammar: &Grammar) -> Result<bool, MatcherError> {
        let ids = grammar.negated_ids().iter().flat_map(|&(first, end)| first..end.min(self.size() as u32));
        let texts = ids.filter(|&id| !self.is_special(id)).filter_map(|id| Some((id, self.token(id)?)));
        texts.filter(|(_, text)| !text.is_empty()).try_fold(false, |_, (id, text)| match self.alias_of(id) {
            Some(_) => Ok(true),
            None => Err(MatcherError::Unspellable(format!(
                "`!<[{id}]>` can keep out only a special or an added token, and in this vocabulary that id is the text \
                 {:?}; name a marker by its text, as in `!</think>`, or leave characters out with `[^...]`",
                String::from_utf8_lossy(text)
            ))),
        })
    }

    pub(crate) fn alias_of(&self, token: u32) -> Option<u32> {
        position(&self.list().names, token).map(|name| (self.size() + name) as u32)
    }

    /// The token that an alias stands for. Any other stands for itself.
    pub(crate) fn token_of(&self, alias: u32) -> u32 {
        (alias as usize).checked_sub(self.size()).map_or(alias, |name| self.list().names[name].0)
    }

    /// The tokens that lose more or less than one leading space at the start of an output, with their texts there.
    pub(crate) fn irregular_starts(&self) -> &[(u32, Vec<u8>)] {
        if self.drops_leading_space { &self.list().irregular_starts } else { &[] }
    }

    pub(crate) fn irregular_start(&self, token: u32) -> Option<&[u8]> {
        position(self.irregular_starts(), token).map(|start| &self.irregular_starts()[start].1[..])
    }

    /// The text of `token` at the start of an output.
    pub(crate) fn first_text(&self, token: u32) -> &[u8] {
        let bytes = self.token(token).unwrap_or_default();
        let stripped = bytes.strip_prefix(b" ").filter(|_| self.drops_leading_space && !self.is_special(token));
        self.irregular_start(token).or(stripped).unwrap_or(bytes)
    }

    /// These tokens, each with one reading: its bytes.
    #[cfg(feature = "compile")]
    pub(crate) fn plain(&self) -> Self {
        if self.list().names.is_empty() {
            return self.continuing();
        }
        let list = super::TokenList { names: Vec::new(), tokenizer_json: None, ..self.list().clone() };
        Self::from_list(list, &super::VocabularyOptions::new()).expect("the tokens were accepted before").continuing()
    }
}
