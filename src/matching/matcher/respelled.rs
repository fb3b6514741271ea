//! Tokens that the machine may read as other bytes than their own: a token that the grammar names, and a first token from
//! which the decoder drops more than one leading space.

use maskwright_backend_cpu::bits;

use super::Matcher;

impl Matcher {
    /// Takes `token` by its name if the grammar has that here, and otherwise as text.
    pub(super) fn accept_respelled(&mut self, token: u32) -> bool {
        let Self { inner, vocabulary, .. } = self;
        let index = inner.vocabulary().clone();
        if token as usize >= vocabulary.size() {
            false
        } else if vocabulary.alias_of(token).is_some_and(|alias| inner.accept_spelled(token, index.spelling(alias))) {
            true
        } else if let Some(text) = vocabulary.irregular_start(token).filter(|_| inner.tokens().is_empty()) {
            // The tables drop one space.
            inner.accept_spelled(token, &[b" ", text].concat())
        } else {
            inner.accept_token(token)
        }
    }

    /// Whether the limit's plan began with a token that reads otherwise there, and no other token fits.
    pub(super) fn has_lost_its_start(&self) -> bool {
        if self.vocabulary.irregular_starts().is_empty() || self.grammar.is_unsatisfiable() {
            return false;
        }
        let mut row = vec![0; self.vocabulary.bitmask_words()];
        self.fork().fill_respelled(&mut row);
        row.iter().all(|&word| word == 0)
    }

    pub(super) fn fill_respelled(&mut self, row: &mut [u32]) {
        let (size, width) = (self.vocabulary.size(), self.inner.vocabulary().size());
        let mut named = Vec::new();
        if width == size {
            self.inner.fill_mask(row);
        } else {
            self.wide_mask.resize(width.div_ceil(32), 0);
            self.inner.fill_mask(&mut self.wide_mask);
            row.copy_from_slice(&self.wide_mask[..row.len()]);
            row[row.len() - 1] &= u32::MAX >> (row.len() * 32 - size);
            let last_words = bits::tokens(&self.wide_mask[size / 32..]).map(|bit| (size / 32 * 32) as u32 + bit);
            named.extend(
                last_words.filter(|&alias| alias as usize >= size).map(|alias| self.vocabulary.token_of(alias)),
            );
        }
        if self.tokens().is_empty() {
            for &(token, _) in self.vocabulary.clone().irregular_starts() {
                row[token as usize / 32] &= !(1 << (token % 32));
                named.extend(self.allows_token(token).then_some(token));
            }
        }
        named.into_iter().for_each(|token| bits::insert(row, token));
    }
}
