//! Describing, linting, checking and sampling a grammar.

use maskwright::Detail;
use pyo3::prelude::*;

use crate::bytes::text_bytes;
use crate::errors::{self, value_error};

pub(crate) fn describe(grammar: &maskwright::Grammar, detail: &str) -> PyResult<String> {
    detail.parse::<Detail>().map(|detail| grammar.describe(detail)).map_err(value_error)
}

pub(crate) fn lint<'py>(py: Python<'py>, grammar: &maskwright::Grammar) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let convert = |finding: &maskwright::Finding| {
        let kind = finding.lint().to_string();
        errors::report(py, "Finding", finding, &kind, finding.reason(), Some(finding.fix()), finding.place())
    };
    py.detach(|| grammar.lint()).iter().map(convert).collect()
}

/// The first place where `text` leaves the grammar, if it does.
pub(crate) fn mismatch(
    grammar: &maskwright::Grammar,
    text: &Bound<'_, PyAny>,
) -> PyResult<Option<maskwright::Mismatch>> {
    let bytes = text_bytes(text)?;
    Ok(text.py().detach(|| grammar.check(bytes)).err())
}

pub(crate) fn check(grammar: &maskwright::Grammar, text: &Bound<'_, PyAny>) -> PyResult<()> {
    let Some(mismatch) = mismatch(grammar, text)? else { return Ok(()) };
    let (py, message) = (text.py(), mismatch.to_string());
    let error = errors::report(py, "MismatchError", &mismatch, "mismatch", &message, None, mismatch.place())?;
    error.setattr("offset", mismatch.offset())?;
    error.setattr("expected", mismatch.expected())?;
    Err(PyErr::from_value(error))
}

pub(crate) fn sample(grammar: &maskwright::Grammar, count: usize, seed: u64) -> PyResult<Vec<String>> {
    grammar.sample(seed).map(|samples| samples.take(count).collect()).map_err(value_error)
}
