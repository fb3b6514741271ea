//! One sequence of tokens under one grammar.

use std::num::NonZeroUsize;
use std::sync::Arc;

use maskwright_ir::Budget;

use crate::limit::{Refusal, Steering, TokenLimit};
use crate::memo::Cache;
use crate::{Machine, Tables, Unspellable, Vocabulary};
use crate::{bits, mask};

/// A machine that takes tokens and gives masks.
#[derive(Clone, Debug)]
pub struct Matcher {
    /// It has taken one step for each token before the first end token.
    machine: Machine,
    tables: Arc<Tables>,
    vocabulary: Arc<Vocabulary>,
    cache: Arc<Cache>,
    tokens: Vec<u32>,
    limit: Option<Box<TokenLimit>>,
}

impl Matcher {
    /// A matcher at the empty text.
    pub fn new(tables: Arc<Tables>, vocabulary: Arc<Vocabulary>) -> Result<Self, Unspellable> {
        let cache = mask::cache_of(&tables, &vocabulary)?;
        Ok(Self {
            machine: Machine::new(Arc::clone(&tables)),
            tables,
            vocabulary,
            cache,
            tokens: Vec::with_capacity(128),
            limit: None,
        })
    }

    /// Allows only tokens after which the text can be complete within `max_tokens` tokens, and each of its
    /// [limited parts](Tables::limited_parts) within its own. The end token does not count. It goes back to the empty text.
    pub fn limit_tokens(&mut self, max_tokens: Option<usize>, budget: &Budget) -> Result<(), Refusal> {
        self.limit = None;
        self.reset();
        if max_tokens.is_some() || !self.tables.limited_parts().is_empty() {
            self.limit = Some(Box::new(TokenLimit::new(max_tokens, &self.machine, &self.vocabulary, budget)?));
        }
        Ok(())
    }

    /// What limits have done to the masks, here and at the tokens that have not been given back.
    pub fn steering(&self) -> Steering {
        self.limit.as_ref().map_or(Steering::Untouched, |limit| limit.steering())
    }

    /// The grammar.
    pub fn tables(&self) -> &Arc<Tables> {
        &self.tables
    }

    /// The vocabulary.
    #[inline]
    pub fn vocabulary(&self) -> &Arc<Vocabulary> {
        &self.vocabulary
    }

    /// The machine, after the tokens so far.
    pub fn machine(&self) -> &Machine {
        &self.machine
    }

    /// The machine, to look ahead with. The caller rewinds it to where it was.
    pub fn machine_mut(&mut self) -> &mut Machine {
        &mut self.machine
    }

    /// The tokens so far, end tokens too.
    pub fn tokens(&self) -> &[u32] {
        &self.tokens
    }

    /// Writes the tokens that may come next, and clears any words past the vocabulary's.
    ///
    /// # Panics
    /// If `mask` has fewer words than the vocabulary needs.
    pub fn fill_mask(&mut self, mask: &mut [u32]) {
        let (mask, padding) = mask.split_at_mut(self.vocabulary.mask_words());
        if !padding.is_empty() {
            padding.fill(0);
        }
        if self.is_finished() {
            mask.fill(0);
        } else {
            mask::renew_cache(&mut self.cache, &self.tables, &self.vocabulary);
            mask::fill(&mut self.machine, &self.tables, &self.vocabulary, &self.cache, mask);
            if let Some(limit) = &mut self.limit {
                limit.narrow(&mut self.machine, &self.vocabulary, mask);
            }
        }
        if self.is_complete() {
            self.vocabulary.end_tokens().iter().for_each(|&token| bits::insert(mask, token));
        }
    }

    /// Takes `token`, or returns false and stays as it was.
    pub fn accept_token(&mut self, token: u32) -> bool {
        let accepted = match self.vocabulary.spelling(token) {
            [] => self.vocabulary.end_tokens().contains(&token) && self.is_complete(),
            _ if self.is_finished() => false,
            bytes => match &mut self.limit {
                None => self.machine.step_bytes(bytes),
                Some(limit) => limit.step(&mut self.machine, &self.vocabulary, token, bytes),
            },
        };
        if accepted {
            self.tokens.push(token);
        }
        accepted
    }

    /// Takes `token` as if it spelled `bytes`, or returns false and stays as it was.
    pub fn accept_spelled(&mut self, token: u32, bytes: &[u8]) -> bool {
        let accepted = !bytes.is_empty()
            && !self.is_finished()
            && match &mut self.limit {
                None => self.machine.step_bytes(bytes),
                Some(limit) => limit.step(&mut self.machine, &self.vocabulary, token, bytes),
            };
        self.tokens.extend(accepted.then_some(token));
        accepted
    }

    /// Whether the mask has `token`.
    pub fn allows_token(&mut self, token: u32) -> bool {
        self.accept_token(token) && self.rollback(1)
    }

    /// Whether the text may end here.
    #[inline]
    pub fn is_complete(&self) -> bool {
        self.machine.is_complete()
    }

    /// Whether an end token was taken.
    #[inline]
    pub fn is_finished(&self) -> bool {
        self.tokens.len() > self.machine.depth()
    }

    /// Gives back the last `count` tokens, or returns false if there are fewer.
    pub fn rollback(&mut self, count: usize) -> bool {
        let Some(kept) = self.tokens.len().checked_sub(count) else { return false };
        self.tokens.truncate(kept);
        self.machine.rewind_to(kept);
        if let Some(limit) = &mut self.limit {
            limit.rewind_to(kept);
        }
        true
    }

    /// Gives back every token.
    pub fn reset(&mut self) {
        self.rollback(self.tokens.len());
        if let Some(limit) = &mut self.limit {
            limit.forget_steering();
        }
    }

    /// The bytes that must come next, up to `limit` of them.
    pub fn forced_bytes(&mut self, limit: usize) -> Vec<u8> {
        let depth = self.machine.depth();
        let forced = std::iter::from_fn(|| self.machine.forced_byte().filter(|&byte| self.machine.step_byte(byte)));
        let forced = forced.take(limit).collect();
        self.machine.rewind_to(depth);
        forced
    }

    /// Makes the grammar's masks ahead of time: see [`warm_up`](crate::warm_up).
    pub fn warm_up(&self, threads: NonZeroUsize) -> Result<(), Unspellable> {
        mask::warm_up(&self.tables, &self.vocabulary, threads)
    }
}
