//! The class `Grammar`. Its methods stand apart, since their arguments may hold grammars.

use pyo3::prelude::*;

/// A compiled constraint. It knows no vocabulary, so one grammar serves every model and every thread.
#[pyclass(module = "maskwright", frozen)]
pub(crate) struct Grammar(pub(crate) maskwright::Grammar);
