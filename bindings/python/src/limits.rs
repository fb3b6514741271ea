//! Limits and cancellation.

use maskwright::Compiler;
use pyo3::prelude::*;

/// Bounds on time and memory. What is left out keeps its default.
///
/// With `cache_bytes`, the compiles that are given this object share a cache of their own.
#[pyclass(module = "maskwright", frozen)]
pub(crate) struct Limits(maskwright::Limits, Compiler);

#[pymethods]
impl Limits {
    #[new]
    #[allow(clippy::too_many_arguments, reason = "Python names them")]
    #[pyo3(signature = (*, source_bytes=None, nesting=None, states=None, work=None, cache_bytes=None, memo_bytes=None, step_work=None, threads=None))]
    fn new(
        source_bytes: Option<usize>,
        nesting: Option<usize>,
        states: Option<usize>,
        work: Option<u64>,
        cache_bytes: Option<usize>,
        memo_bytes: Option<usize>,
        step_work: Option<u64>,
        threads: Option<usize>,
    ) -> Self {
        let mut limits = maskwright::Limits::new();
        limits = source_bytes.map_or(limits, |bytes| limits.source_bytes(bytes));
        limits = nesting.map_or(limits, |levels| limits.nesting(levels));
        limits = states.map_or(limits, |states| limits.states(states));
        limits = work.map_or(limits, |units| limits.work(units));
        limits = cache_bytes.map_or(limits, |bytes| limits.cache_bytes(bytes));
        limits = memo_bytes.map_or(limits, |bytes| limits.memo_bytes(bytes));
        limits = step_work.map_or(limits, |units| limits.step_work(units));
        limits = threads.map_or(limits, |threads| limits.threads(threads));
        Self(limits, Compiler::new().limits(limits))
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
