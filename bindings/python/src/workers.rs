//! Masks for a whole batch, without the GIL.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::buffer::BITMASK;
use crate::errors::matcher_error;
use crate::grammar::Grammar;
use crate::limits::Limits;
use crate::matcher::Matcher;
use crate::vocabulary::Vocabulary;

/// Threads that wait for work: `limits.threads` with the caller's, by default one for each core. In a forked child
/// they start again.
#[pyclass(module = "maskwright", frozen)]
pub(crate) struct Workers(maskwright::Workers);

#[pymethods]
impl Workers {
    #[new]
    #[pyo3(signature = (limits=None))]
    fn new(limits: Option<&Limits>) -> PyResult<Self> {
        Ok(Self(maskwright::Workers::new(Limits::or_default(limits))?))
    }

    /// The number of threads that work, the caller's included.
    #[getter]
    fn threads(&self) -> usize {
        self.0.threads()
    }

    /// Computes ahead of time the masks that `grammar` is likely to need.
    fn warm_up(&self, py: Python<'_>, grammar: &Grammar, vocabulary: &Vocabulary) -> PyResult<()> {
        py.detach(|| self.0.warm_up(&grammar.0, &vocabulary.0)).map_err(matcher_error)
    }
}

/// Fills one row for each matcher: row i, or `rows[i]`. A `None` among the matchers allows every token.
#[pyfunction]
#[pyo3(signature = (matchers, bitmask, rows=None, *, workers=None))]
pub(crate) fn fill_bitmasks(
    matchers: Vec<Option<Bound<'_, Matcher>>>,
    bitmask: &Bound<'_, PyAny>,
    rows: Option<Vec<isize>>,
    workers: Option<&Workers>,
) -> PyResult<()> {
    let rows = rows.unwrap_or_else(|| (0..matchers.len() as isize).collect());
    if rows.len() != matchers.len() {
        return Err(PyValueError::new_err(format!("there are {} matchers but {} rows", matchers.len(), rows.len())));
    }
    let borrowed = matchers.iter().map(|matcher| matcher.as_ref().map(Bound::try_borrow_mut).transpose());
    let borrowed: Result<Vec<_>, _> = borrowed.collect();
    let mut borrowed = borrowed.map_err(|_| PyValueError::new_err("a matcher is listed twice, or is in use"))?;
    let caller_alone = maskwright::Workers::new(maskwright::Limits::new().threads(1))?;
    let workers = workers.map_or(&caller_alone, |workers| &workers.0);

    BITMASK.with_rows(bitmask, |mut all_rows| {
        let (mut constrained, mut free) = (Vec::with_capacity(rows.len()), Vec::new());
        for (matcher, row) in borrowed.iter_mut().zip(all_rows.rows_mut(rows)?) {
            match matcher {
                Some(matcher) => constrained.push((&mut matcher.0, row)),
                None => free.push(row),
            }
        }
        bitmask.py().detach(|| {
            workers.fill_bitmasks(constrained).map_err(matcher_error)?;
            free.into_iter().for_each(|row| row.fill(u32::MAX));
            Ok(())
        })
    })
}
