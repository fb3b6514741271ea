//! The cache of grammars.

use maskwright::Constraint;
use pyo3::prelude::*;
use pyo3::types::{IntoPyDict, PyDict};

use crate::constraint::texts;
use crate::errors::compile_error;
use crate::grammar::Grammar;
use crate::interrupt::interruptible;
use crate::keywords::Keywords;
use crate::limits::Limits;

/// Keeps the most recently used grammars, with their warm masks, within `max_bytes`. It has the constructors of
/// `Grammar`, and threads that ask for one constraint at once compile it once.
#[pyclass(module = "maskwright", frozen)]
pub(crate) struct GrammarCache(maskwright::GrammarCache);

#[pymethods]
impl GrammarCache {
    #[new]
    #[pyo3(signature = (max_bytes=256 << 20, *, limits=None))]
    fn new(max_bytes: usize, limits: Option<&Limits>) -> Self {
        Self(maskwright::GrammarCache::with_compiler(max_bytes, interruptible(Limits::compiler(limits), None)))
    }

    /// `Grammar.structural_tag`, cached.
    #[pyo3(signature = (tag, **options))]
    fn structural_tag<'py>(&self, tag: &Bound<'py, PyAny>, options: Option<Bound<'py, PyDict>>) -> PyResult<Grammar> {
        let keywords = Keywords::new(options);
        self.compile(tag.py(), &keywords.structural_tag(tag)?, keywords)
    }

    /// `Grammar.json_schema`, cached.
    #[pyo3(signature = (schema, **options))]
    fn json_schema<'py>(&self, schema: &Bound<'py, PyAny>, options: Option<Bound<'py, PyDict>>) -> PyResult<Grammar> {
        let keywords = Keywords::new(options);
        self.compile(schema.py(), &keywords.json_schema(schema)?, keywords)
    }

    /// `Grammar.choice`, cached.
    fn choice(&self, choices: &Bound<'_, PyAny>) -> PyResult<Grammar> {
        self.compile(choices.py(), &Constraint::choice(texts(choices, "choices")?), Keywords::new(None))
    }

    /// `Grammar.regex`, cached.
    fn regex(&self, py: Python<'_>, pattern: String) -> PyResult<Grammar> {
        self.compile(py, &Constraint::regex(pattern), Keywords::new(None))
    }

    /// `Grammar.lark`, cached.
    #[pyo3(signature = (text, **options))]
    fn lark(&self, py: Python<'_>, text: String, options: Option<Bound<'_, PyDict>>) -> PyResult<Grammar> {
        let keywords = Keywords::new(options);
        self.compile(py, &keywords.lark(text)?, keywords)
    }

    /// `Grammar.gbnf`, cached.
    fn gbnf(&self, py: Python<'_>, text: String) -> PyResult<Grammar> {
        self.compile(py, &Constraint::gbnf(text), Keywords::new(None))
    }

    /// The counts of hits, misses and evictions so far, and the entries and bytes held now.
    fn stats<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let maskwright::CacheStats { hits, misses, evictions, entries, bytes, .. } = self.0.stats();
        let (entries, bytes) = (entries as u64, bytes as u64);
        let fields =
            [("hits", hits), ("misses", misses), ("evictions", evictions), ("entries", entries), ("bytes", bytes)];
        py.import("maskwright._reports")?.call_method("CacheStats", (), Some(&fields.into_py_dict(py)?))
    }

    /// Drops every grammar.
    fn clear(&self) {
        self.0.clear();
    }

    fn __repr__(&self) -> String {
        format!("{:?}", self.0)
    }
}

impl GrammarCache {
    fn compile(&self, py: Python<'_>, constraint: &Constraint, keywords: Keywords<'_>) -> PyResult<Grammar> {
        keywords.finish()?;
        py.detach(|| self.0.compile(constraint)).map(Grammar).map_err(|error| compile_error(py, &error))
    }
}
