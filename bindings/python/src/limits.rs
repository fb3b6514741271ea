//! Limits and cancellation.

use maskwright::Compiler;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::keywords::Keywords;

/// Bounds on time and memory. What is left out keeps its default.
///
/// With `cache_bytes`, the compiles that are given this object share a cache of their own.
#[pyclass(module = "maskwright", frozen)]
pub(crate) struct Limits(maskwright::Limits, Compiler);

#[pymethods]
impl Limits {
    #[new]
    #[pyo3(signature = (**limits))]
    fn new(limits: Option<Bound<'_, PyDict>>) -> PyResult<Self> {
        let keywords = Keywords::new(limits);
        let limits = keywords.options()?;
        keywords.finish()?;
        Ok(Self(limits, Compiler::new().limits(limits)))
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.0)
    }
}

impl Limits {
    pub(crate) fn or_default(limits: Option<&Self>) -> maskwright::Limits {
        limits.map(|limits| limits.0).unwrap_or_default()
    }

    pub(crate) fn compiler(limits: Option<&Self>) -> Compiler {
        limits.map(|limits| limits.1.clone()).unwrap_or_default()
    }
}

/// A switch that stops compiles on other threads.
#[pyclass(module = "maskwright", frozen)]
pub(crate) struct Cancellation(pub(crate) maskwright::Cancellation);

#[pymethods]
impl Cancellation {
    #[new]
    fn new() -> Self {
        Self(maskwright::Cancellation::new())
    }

    /// Ends every compile that was given this switch, with a `CompileError` of the kind "cancelled".
    fn cancel(&self) {
        self.0.cancel();
    }

    /// Whether `cancel` was called.
    fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }
}
