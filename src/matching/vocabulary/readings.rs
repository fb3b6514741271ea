//! How the machine reads tokens whose text is not always their bytes: the first of an output, and those with a name.

use std::sync::Arc;

use maskwright_backend_cpu::{self as backend, Tables};

use super::Vocabulary;
use super::list::position;
use crate::Grammar;

impl Vocabulary {
    /// The tables of what these tokens may spell under `grammar`.
    pub(crate) fn tables_for<'a>(&self, grammar: &'a Grammar) -> &'a Arc<Tables> {
        if self.drops_leading_space { grammar.tables().behind_leading_space() } else { grammar.tables() }
    }

    /// The index for `grammar`. Where that may name an added token, it has aliases past [`size`](Self::size).
    pub(crate) fn index_for(&self, grammar: &Grammar) -> &Arc<backend::Vocabulary> {
        let names = &self.list().names;
        if names.is_empty() || !grammar.tables().bodies().any(|body| body.reads_special()) {
            return self.inner();
        }
        self.parts.aliased.get_or_init(|| Arc::new(self.inner().with_aliases(names, self.parts.limits.memo_bytes)))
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
