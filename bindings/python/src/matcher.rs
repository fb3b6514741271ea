//! Matchers. A usual step takes less time than releasing the GIL would, so only a long one releases it.

use pyo3::prelude::*;

use crate::buffer::BITMASK;
use crate::errors::matcher_error;
use crate::gil::LateRelease;
use crate::grammar::Grammar;
use crate::limits::{Cancellation, Limits};
use crate::vocabulary::Vocabulary;

/// The state of one output under a grammar. With `max_tokens`, the masks close the text in time.
#[pyclass(module = "maskwright")]
pub(crate) struct Matcher(pub(crate) maskwright::Matcher);

/// Runtimes pad with -1, so an id that no vocabulary holds is a token that is not allowed, and no error.
fn token_id(token: i64) -> u32 {
    token.try_into().unwrap_or(u32::MAX)
}

fn token_ids(tokens: Vec<i64>) -> Vec<u32> {
    tokens.into_iter().map(token_id).collect()
}

impl Matcher {
    /// Runs `work`, which reads tokens, without the GIL if that has become slow.
    #[inline]
    fn reading<R: Send>(&mut self, py: Python<'_>, work: impl FnOnce(&mut maskwright::Matcher) -> R + Send) -> R {
        let matcher = &mut self.0;
        if matcher.is_slow_to_accept() { py.detach(|| work(matcher)) } else { work(matcher) }
    }
}

#[pymethods]
impl Matcher {
    #[new]
    #[pyo3(signature = (grammar, vocabulary, *, max_tokens=None, limits=None, cancellation=None))]
    fn new(
        py: Python<'_>,
        grammar: &Grammar,
        vocabulary: &Vocabulary,
        max_tokens: Option<usize>,
        limits: Option<&Limits>,
        cancellation: Option<&Cancellation>,
    ) -> PyResult<Self> {
        let mut options = maskwright::MatcherOptions::new().limits(Limits::or_default(limits));
        if let Some(cancellation) = cancellation {
            options = options.cancellation(cancellation.0.clone());
        }
        let make = |options| maskwright::Matcher::with_options(&grammar.0, &vocabulary.0, &options);
        let made = match max_tokens {
            Some(most) => py.detach(|| make(options.max_tokens(most))),
            None => make(options),
        };
        made.map(Self).map_err(matcher_error)
    }

    /// Writes the mask of the next token into one row of an int32 array: token t is bit t % 32 of word t // 32.
    #[pyo3(signature = (bitmask, row=0))]
    fn fill_bitmask(&mut self, bitmask: &Bound<'_, PyAny>, row: isize) -> PyResult<()> {
        BITMASK.with_rows_briefly(bitmask, |mut rows| {
            let (matcher, row) = (&mut self.0, rows.row_mut(row)?);
            LateRelease::during(bitmask.py(), |gil| matcher.fill_bitmask_with(row, || gil.release()))
                .map_err(matcher_error)
        })
    }

    /// Appends a token if it is allowed. False leaves the matcher as it was.
    fn accept_token(&mut self, py: Python<'_>, token: i64) -> bool {
        self.reading(py, |matcher| matcher.accept_token(token_id(token)))
    }

    /// Whether the mask would allow a token, without computing the mask.
    fn allows_token(&mut self, py: Python<'_>, token: i64) -> bool {
        self.reading(py, |matcher| matcher.allows_token(token_id(token)))
    }

    /// Whether the text so far satisfies the grammar. Exactly then the mask allows the end tokens.
    fn is_complete(&self) -> bool {
        self.0.is_complete()
    }

    /// Whether an end token was accepted. From then on the mask allows only end tokens.
    fn is_finished(&self) -> bool {
        self.0.is_finished()
    }

    /// What limits on tokens have done so far: "none", "shortened" open text, a list or an optional part, or "decided" a
    /// choice in place of the model.
    fn steering(&self) -> &'static str {
        self.0.steering().name()
    }

    /// Whether a limit on tokens has taken a token out of a mask so far.
    fn was_steered(&self) -> bool {
        self.0.was_steered()
    }

    /// Whether a step passed the vocabulary's `step_work`, and kept only the cheapest readings. The output is still valid.
    fn was_narrowed(&self) -> bool {
        self.0.was_narrowed()
    }

    /// Takes back the last `count` tokens, end tokens too.
    #[pyo3(signature = (count=1))]
    fn rollback(&mut self, count: usize) -> PyResult<()> {
        self.0.rollback(count).map_err(matcher_error)
    }

    /// Takes back every token.
    fn reset(&mut self) {
        self.0.reset();
    }

    /// An independent matcher in the same state.
    fn fork(&self) -> Self {
        Self(self.0.fork())
    }

    /// How many tokens from the start of `draft` would be accepted. The matcher stays as it is.
    fn validate_tokens(&mut self, py: Python<'_>, draft: Vec<i64>) -> usize {
        self.reading(py, |matcher| matcher.validate_tokens(&token_ids(draft)))
    }

    /// Fills `len(draft) + 1` rows from `row` on: the mask before each token of the draft, and after the last. Returns
    /// what `validate_tokens` would. Rows after a refused token allow nothing. The matcher stays as it is.
    #[pyo3(signature = (draft, bitmask, row=0))]
    fn fill_draft_bitmasks(&mut self, draft: Vec<i64>, bitmask: &Bound<'_, PyAny>, row: isize) -> PyResult<usize> {
        BITMASK.with_rows(bitmask, |mut rows| {
            let rows = rows.rows_mut(row..=row.saturating_add_unsigned(draft.len()))?;
            let (matcher, draft) = (&mut self.0, token_ids(draft));
            bitmask.py().detach(|| matcher.fill_draft_bitmasks(&draft, rows)).map_err(matcher_error)
        })
    }

    /// The tokens of the text that must come next, split as the tokenizer would split it. A tail that could merge with
    /// what follows is held back. The matcher stays as it is.
    fn forced_tokens(&mut self, py: Python<'_>) -> Vec<u32> {
        self.reading(py, maskwright::Matcher::forced_tokens)
    }

    /// The tokens accepted so far.
    #[getter]
    fn tokens(&self) -> Vec<u32> {
        self.0.tokens().to_vec()
    }

    /// The grammar.
    #[getter]
    fn grammar(&self) -> Grammar {
        Grammar(self.0.grammar().clone())
    }

    /// The vocabulary.
    #[getter]
    fn vocabulary(&self) -> Vocabulary {
        Vocabulary(self.0.vocabulary().clone())
    }

    fn __copy__(&self) -> Self {
        self.fork()
    }

    #[pyo3(signature = (_memo, /))]
    fn __deepcopy__(&self, _memo: &Bound<'_, PyAny>) -> Self {
        self.fork()
    }

    fn __repr__(&self) -> String {
        format!("<maskwright.Matcher after {} tokens>", self.0.tokens().len())
    }
}
