//! One output under one grammar.

mod forced;
mod limit;
mod respelled;

use std::fmt;

use maskwright_backend_cpu as backend;

pub use self::limit::{MatcherOptions, Steering};
use crate::{Grammar, Vocabulary};

/// A matcher cannot be made, or cannot do what was asked. It is as it was before.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MatcherError {
    /// The grammar can come to need a character or a special token that the vocabulary lacks, or it negates the id of a
    /// token that is ordinary there. The message names it.
    #[error("{0}")]
    Unspellable(String),
    /// No valid output fits in the tokens that were allowed.
    #[error("`max_tokens` is {limit}, but {}", match needed {
        Some(needed) => format!("the shortest valid output takes {needed} tokens"),
        None => "no valid output was found that is short enough to plan".to_owned(),
    })]
    #[non_exhaustive]
    TooFewTokens {
        /// The limit that was asked for.
        limit: usize,
        /// The least limit that would do, if one is known.
        needed: Option<usize>,
    },
    /// No text of a [limited](crate::Constraint::limited) part fits in the part's own limit.
    #[error("a part has a `max_tokens` of {limit}, but {}", match needed {
        Some(needed) => format!("its shortest text takes {needed} tokens"),
        None => "no text of it was found that is short enough to plan".to_owned(),
    })]
    #[non_exhaustive]
    TooFewTokensInPart {
        /// The part's limit.
        limit: usize,
        /// The least limit that would do, if one is known.
        needed: Option<usize>,
    },
    /// Setting up a limit on tokens passed one of the [`Limits`](crate::Limits).
    #[error("setting up the limit on tokens takes more than the limit `{name}`, which is {value}")]
    #[non_exhaustive]
    Limit {
        /// Its name.
        name: &'static str,
        /// Its value.
        value: u64,
    },
    /// Setting up a limit on tokens was cancelled.
    #[error("setting up the limit on tokens was cancelled")]
    Cancelled,
    /// A bitmask does not fit the vocabulary.
    #[error("the bitmask has {found} words a row, but the vocabulary needs {expected}")]
    #[non_exhaustive]
    BitmaskLength {
        /// Its length.
        found: usize,
        /// [`Vocabulary::bitmask_words`].
        expected: usize,
    },
    /// There are too few rows for the masks along a draft.
    #[error("a draft of {draft} tokens needs {} rows of bitmask, not {found}", draft + 1)]
    #[non_exhaustive]
    DraftRows {
        /// The number of rows.
        found: usize,
        /// The length of the draft.
        draft: usize,
    },
    /// More tokens were to be taken back than were accepted.
    #[error("cannot roll back {count} tokens, since only {accepted} were accepted")]
    #[non_exhaustive]
    Rollback {
        /// How many were to be taken back.
        count: usize,
        /// How many were accepted.
        accepted: usize,
    },
}

impl MatcherError {
    pub(crate) fn unspellable(cause: backend::Unspellable) -> Self {
        Self::Unspellable(cause.to_string())
    }
}

/// The state of one output: it gives the mask of the next token, and takes the token that was chosen.
///
/// Whatever its masks allow can be finished, and whatever finishes satisfies the grammar. Making one is cheap.
///
/// ```
/// # #[cfg(feature = "compile")] {
/// use maskwright::{Grammar, Matcher, Vocabulary, VocabularyOptions};
///
/// let vocabulary = Vocabulary::new(["att", "ack", "flee", "<end>"], VocabularyOptions::new().eos([3]))?;
/// let mut matcher = Matcher::new(&Grammar::choice(["attack", "flee"])?, &vocabulary)?;
/// let mut bitmask = vec![0; vocabulary.bitmask_words()];
///
/// matcher.fill_bitmask(&mut bitmask)?;
/// assert_eq!(bitmask, [0b0101]);
/// assert!(!matcher.accept_token(1));
/// assert!(matcher.accept_token(0));
/// assert_eq!(matcher.forced_tokens(), [1]);
/// # }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Matcher {
    inner: backend::Matcher,
    grammar: Grammar,
    vocabulary: Vocabulary,
    /// Whether some token may be read as other bytes than its own.
    respells: bool,
    /// Room for a mask with the aliases of added tokens.
    wide_mask: Vec<u32>,
}

impl Matcher {
    /// A matcher at the empty text.
    pub fn new(grammar: &Grammar, vocabulary: &Vocabulary) -> Result<Self, MatcherError> {
        Self::with_options(grammar, vocabulary, &MatcherOptions::new())
    }

    /// A matcher whose masks close the text in time: it is complete after at most `max_tokens` tokens, not counting the
    /// end token. Until the limit draws near, the masks are those of [`new`](Self::new).
    pub fn with_max_tokens(
        grammar: &Grammar,
        vocabulary: &Vocabulary,
        max_tokens: usize,
    ) -> Result<Self, MatcherError> {
        Self::with_options(grammar, vocabulary, &MatcherOptions::new().max_tokens(max_tokens))
    }

    /// A matcher at the empty text, under `options`.
    pub fn with_options(
        grammar: &Grammar,
        vocabulary: &Vocabulary,
        options: &MatcherOptions,
    ) -> Result<Self, MatcherError> {
        let index = vocabulary.index_for(grammar)?;
        let respells = index.size() > vocabulary.size() || !vocabulary.irregular_starts().is_empty();
        let inner = backend::Matcher::new(vocabulary.tables_for(grammar).clone(), index.clone());
        let mut inner = inner.map_err(MatcherError::unspellable)?;
        inner.limit_tokens(options.max_tokens, &options.budget(grammar)).map_err(MatcherError::refusal)?;
        let (grammar, vocabulary) = (grammar.clone(), vocabulary.clone());
        let matcher = Self { inner, grammar, vocabulary, respells, wide_mask: Vec::new() };
        match options.max_tokens {
            Some(limit) if matcher.has_lost_its_start() => Err(MatcherError::TooFewTokens { limit, needed: None }),
            _ => Ok(matcher),
        }
    }

    /// Writes the tokens that may come next: token `t` is bit `t % 32` of word `t / 32`, and 1 allows it.
    ///
    /// The length of `bitmask` must be [`Vocabulary::bitmask_words`].
    #[inline]
    pub fn fill_bitmask(&mut self, bitmask: &mut [u32]) -> Result<(), MatcherError> {
        self.check_length(bitmask)?;
        self.fill_row(bitmask);
        Ok(())
    }

    /// [`fill_bitmask`](Self::fill_bitmask), which calls `before_long_work` once if the step turns out to take more
    /// than some tens of microseconds. That is the moment to release a lock that others wait for, such as Python's.
    #[inline]
    pub fn fill_bitmask_with(
        &mut self,
        bitmask: &mut [u32],
        mut before_long_work: impl FnMut(),
    ) -> Result<(), MatcherError> {
        self.check_length(bitmask)?;
        self.inner.fill_mask_with(bitmask, &mut before_long_work);
        Ok(())
    }

    /// Whether the text has so many readings that accepting a token takes more than some tens of microseconds.
    #[inline]
    pub fn is_slow_to_accept(&self) -> bool {
        self.inner.is_slow_to_accept()
    }

    /// Appends `token` if the mask allows it. Otherwise it returns false, and the matcher stays as it was.
    #[inline]
    #[must_use = "a token that is not allowed is not appended"]
    pub fn accept_token(&mut self, token: u32) -> bool {
        if self.respells { self.accept_respelled(token) } else { self.inner.accept_token(token) }
    }

    /// Whether the mask allows `token`, without computing the mask.
    pub fn allows_token(&mut self, token: u32) -> bool {
        self.accept_token(token) && self.inner.rollback(1)
    }

    /// Whether the text so far satisfies the grammar. Exactly then the mask allows the end tokens.
    #[inline]
    pub fn is_complete(&self) -> bool {
        self.inner.is_complete()
    }

    /// Whether an end token was accepted. From then on the mask allows only end tokens.
    #[inline]
    pub fn is_finished(&self) -> bool {
        self.inner.is_finished()
    }

    /// Whether a limit on tokens has taken a token out of a mask so far.
    pub fn was_steered(&self) -> bool {
        self.steering() != Steering::None
    }

    /// Whether limits on tokens have only shortened the text so far, or decided a choice.
    pub fn steering(&self) -> Steering {
        Steering::new(self.inner.steering())
    }

    /// Whether a step passed [`Limits::step_work`](crate::Limits::step_work). The output is still valid and can be
    /// finished, but masks may lack tokens that the grammar allows. Rolling back past that step undoes it.
    pub fn was_narrowed(&self) -> bool {
        self.inner.has_narrowed()
    }

    /// Takes back the last `count` tokens, end tokens too.
    pub fn rollback(&mut self, count: usize) -> Result<(), MatcherError> {
        let accepted = self.tokens().len();
        if self.inner.rollback(count) { Ok(()) } else { Err(MatcherError::Rollback { count, accepted }) }
    }

    /// Takes back every token.
    pub fn reset(&mut self) {
        self.inner.reset();
    }

    /// An independent matcher in the same state, which can roll back as far. It is the same as `clone`.
    #[must_use]
    pub fn fork(&self) -> Self {
        self.clone()
    }

    /// How many tokens from the start of `draft` would be accepted. The matcher stays as it is.
    pub fn validate_tokens(&mut self, draft: &[u32]) -> usize {
        let accepted = draft.iter().take_while(|&&token| self.accept_token(token)).count();
        self.inner.rollback(accepted);
        accepted
    }

    /// Fills `draft.len() + 1` rows: the mask before each token of `draft`, and after the last. Rows after a token that
    /// is not allowed allow nothing. Returns what [`validate_tokens`](Self::validate_tokens) would, and the matcher
    /// stays as it is.
    pub fn fill_draft_bitmasks<'a>(
        &mut self,
        draft: &[u32],
        rows: impl IntoIterator<Item = &'a mut [u32]>,
    ) -> Result<usize, MatcherError> {
        let mut rows: Vec<_> = rows.into_iter().take(draft.len() + 1).collect();
        if rows.len() <= draft.len() {
            return Err(MatcherError::DraftRows { found: rows.len(), draft: draft.len() });
        }
        rows.iter().try_for_each(|row| self.check_length(row))?;
        let mut accepted = 0;
        self.fill_row(rows[0]);
        while draft.get(accepted).is_some_and(|&token| self.accept_token(token)) {
            accepted += 1;
            self.fill_row(rows[accepted]);
        }
        rows[accepted + 1..].iter_mut().for_each(|row| row.fill(0));
        self.inner.rollback(accepted);
        Ok(accepted)
    }

    /// The tokens accepted so far.
    pub fn tokens(&self) -> &[u32] {
        self.inner.tokens()
    }

    /// The grammar.
    pub fn grammar(&self) -> &Grammar {
        &self.grammar
    }

    /// The vocabulary.
    pub fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    #[inline]
    pub(crate) fn check_length(&self, row: &[u32]) -> Result<(), MatcherError> {
        let (found, expected) = (row.len(), self.vocabulary.bitmask_words());
        if found == expected { Ok(()) } else { Err(MatcherError::BitmaskLength { found, expected }) }
    }

    #[inline]
    pub(crate) fn fill_row(&mut self, row: &mut [u32]) {
        if self.respells { self.fill_respelled(row) } else { self.inner.fill_mask(row) }
    }
}

impl fmt::Debug for Matcher {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Matcher").field("tokens", &self.tokens()).finish_non_exhaustive()
    }
}
