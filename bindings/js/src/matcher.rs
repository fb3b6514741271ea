//! Matchers. Each mask is copied out, since a view of this module's memory would not outlive its growth.

use std::cell::RefCell;

use maskwright::MatcherOptions;
use wasm_bindgen::prelude::*;

use crate::grammar::Grammar;
use crate::options::only_limits;
use crate::reports::Refusal;
use crate::vocabulary::Vocabulary;

thread_local! {
    /// Where each mask is made.
    static MASK: RefCell<Vec<u32>> = RefCell::default();
}

#[wasm_bindgen]
extern "C" {
    /// The caller's array. As a `&mut [u32]`, it would also be copied in, which takes as long as most masks.
    #[wasm_bindgen(typescript_type = "Uint32Array")]
    pub type Row;

    #[wasm_bindgen(method)]
    fn set(this: &Row, words: &[u32]);
}

#[wasm_bindgen]
pub(crate) struct Matcher(maskwright::Matcher);

#[wasm_bindgen]
impl Matcher {
    #[wasm_bindgen(constructor)]
    pub fn new(
        grammar: &Grammar,
        vocabulary: &Vocabulary,
        max_tokens: Option<usize>,
        others: &str,
    ) -> Result<Self, Refusal> {
        let options = MatcherOptions::new().limits(only_limits(others)?);
        let options = max_tokens.into_iter().fold(options, MatcherOptions::max_tokens);
        Ok(Self(maskwright::Matcher::with_options(&grammar.0, &vocabulary.0, &options)?))
    }

    pub fn fill_bitmask(&mut self, row: &Row) -> Result<(), Refusal> {
        MASK.with_borrow_mut(|mask| {
            mask.resize(self.0.vocabulary().bitmask_words(), 0);
            self.0.fill_bitmask(mask)?;
            row.set(mask);
            Ok(())
        })
    }

    pub fn fill_draft_bitmasks(&mut self, draft: &[u32], rows: &mut [u32]) -> Result<usize, Refusal> {
        let words = self.0.vocabulary().bitmask_words();
        Ok(self.0.fill_draft_bitmasks(draft, rows.chunks_mut(words))?)
    }

    pub fn accept_token(&mut self, token: u32) -> bool {
        self.0.accept_token(token)
    }

    pub fn allows_token(&mut self, token: u32) -> bool {
        self.0.allows_token(token)
    }

    pub fn validate_tokens(&mut self, draft: &[u32]) -> usize {
        self.0.validate_tokens(draft)
    }

    pub fn forced_tokens(&mut self) -> Vec<u32> {
        self.0.forced_tokens()
    }

    pub fn is_complete(&self) -> bool {
        self.0.is_complete()
    }

    pub fn is_finished(&self) -> bool {
        self.0.is_finished()
    }

    pub fn steering(&self) -> String {
        self.0.steering().name().to_owned()
    }

    pub fn was_narrowed(&self) -> bool {
        self.0.was_narrowed()
    }

    pub fn rollback(&mut self, count: usize) -> Result<(), Refusal> {
        Ok(self.0.rollback(count)?)
    }

    pub fn reset(&mut self) {
        self.0.reset();
    }

    pub fn fork(&self) -> Self {
        Self(self.0.fork())
    }
}
