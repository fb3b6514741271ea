//! One sequence of tokens under one grammar.

use std::num::NonZeroUsize;
use std::sync::Arc;

use maskwright_ir::Budget;

use crate::limit::{Refusal, Steering, TokenLimit};
use crate::mask::{Filler, LONG_STEP, Meter};
use crate::memo::Cache;
use crate::{Machine, Tables, Unspellable, Vocabulary};
use crate::{bits, mask};

/// A mask moves a machine over far more bytes than a token has. So a matcher narrows already when one byte of a token
/// takes this share of the bound on a step.
const SHARE_OF_A_BYTE: u64 = 32;
/// How many readings narrowing keeps at each choice: at first, and if that drops none.
const WIDTHS: [usize; 2] = [8, 1];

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
    /// How many tokens had been taken when a step first passed its bound.
    narrowed_at: Option<usize>,
    /// The interpreter's work on the latest token.
    token_work: u64,
    /// The same for the limit's part in the latest mask.
    limit_work: u64,
    /// The work of the latest mask.
    mask_work: u64,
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
            narrowed_at: None,
            token_work: 0,
            limit_work: 0,
            mask_work: 0,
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

    /// Whether a step passed the vocabulary's bound on work, here or at a token that has not been given back.
    pub fn has_narrowed(&self) -> bool {
        self.narrowed_at.is_some()
    }

    /// The work of the latest mask and the latest token, which is the same on every machine.
    pub fn step_work(&self) -> u64 {
        self.mask_work + self.token_work
    }

    /// Whether the next token may take long to accept, since the latest did.
    #[inline]
    pub fn is_slow_to_accept(&self) -> bool {
        self.token_work > LONG_STEP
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
    #[inline]
    pub fn fill_mask(&mut self, mask: &mut [u32]) {
        self.fill_mask_with(mask, &mut || {});
    }

    /// [`fill_mask`](Self::fill_mask), which calls `before_long_work` once if the step proves long.
    pub fn fill_mask_with(&mut self, mask: &mut [u32], before_long_work: &mut dyn FnMut()) {
        let (mask, padding) = mask.split_at_mut(self.vocabulary.mask_words());
        if !padding.is_empty() {
            padding.fill(0);
        }
        if self.is_finished() {
            mask.fill(0);
        } else {
            self.fill_unfinished(mask, &Meter::new(before_long_work));
        }
        if self.is_complete() {
            self.vocabulary.end_tokens().iter().for_each(|&token| bits::insert(mask, token));
        }
    }

    #[inline]
    fn fill_unfinished(&mut self, mask: &mut [u32], meter: &Meter<'_>) {
        mask::renew_cache(&mut self.cache, &self.tables, &self.vocabulary);
        let mut is_whole;
        loop {
            is_whole = Filler::fill(&mut self.machine, (&self.tables, &self.vocabulary, &self.cache), meter, mask);
            // Each round is narrower than the last, so there are three at most.
            if is_whole || !self.keep_cheapest() {
                break;
            }
        }
        if let Some(limit) = &mut self.limit {
            if self.limit_work > LONG_STEP {
                meter.warn();
            }
            let before = self.machine.work();
            is_whole &= limit.narrow(&mut self.machine, &self.vocabulary, mask);
            self.limit_work = self.machine.work() - before;
        }
        if !is_whole {
            self.narrowed_at.get_or_insert(self.tokens.len());
            self.keep_alive(mask);
        }
        self.mask_work = meter.spent() + self.limit_work;
    }

    /// Drops some readings of the text, and says whether it could.
    #[cold]
    fn keep_cheapest(&mut self) -> bool {
        let Self { machine, limit, vocabulary, .. } = self;
        let mut fits = |kept: &Machine| limit.as_mut().is_none_or(|limit| limit.can_finish(kept, vocabulary));
        let has_dropped = WIDTHS.into_iter().any(|width| machine.keep_cheapest(width, &mut fits));
        if has_dropped {
            self.narrowed_at.get_or_insert(self.tokens.len());
        }
        has_dropped
    }

    /// Gives a mask that was cut short one token, if it has none and needs one.
    #[cold]
    fn keep_alive(&mut self, mask: &mut [u32]) {
        if !self.is_complete() && mask.iter().all(|&word| word == 0) {
            let tokens = 0..self.vocabulary.size() as u32;
            tokens.filter(|&token| self.allows_token(token)).take(1).for_each(|token| bits::insert(mask, token));
        }
    }

    /// Takes `token`, or returns false and stays as it was.
    #[inline]
    pub fn accept_token(&mut self, token: u32) -> bool {
        let before = self.machine.work();
        let accepted = self.take(token);
        self.token_work = self.machine.work() - before;
        // Readings are dropped only between tokens, since a mask may have counted on any of them.
        let work_of_a_byte = || self.token_work / self.vocabulary.spelling(token).len().max(1) as u64;
        let bound = self.vocabulary.step_work / SHARE_OF_A_BYTE;
        if accepted && self.token_work > bound && work_of_a_byte() > bound {
            self.keep_cheapest();
        }
        accepted
    }

    fn take(&mut self, token: u32) -> bool {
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
        self.take(token) && self.rollback(1)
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
        self.narrowed_at = self.narrowed_at.filter(|&at| at <= kept);
        if let Some(limit) = &mut self.limit {
            limit.rewind_to(kept);
        }
        true
    }

    /// Gives back every token.
    pub fn reset(&mut self) {
        self.rollback(self.tokens.len());
        self.narrowed_at = None;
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
