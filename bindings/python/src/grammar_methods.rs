//! The constructors and methods of `Grammar`.

use std::ops::Bound::{Included, Unbounded};
use std::path::PathBuf;

use maskwright::{Constraint, TextOptions};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyMapping};

use crate::bytes::to_bytes;
use crate::compose;
use crate::constraint::texts;
use crate::errors::{self, compile_error, file_error, load_error};
use crate::grammar::Grammar;
use crate::inspect;
use crate::keywords::Keywords;

#[pymethods]
impl Grammar {
    /// The output is JSON that `schema` accepts. The schema is JSON text, a dict or a type that pydantic takes.
    #[staticmethod]
    #[pyo3(signature = (schema, **options))]
    fn json_schema<'py>(schema: &Bound<'py, PyAny>, options: Option<Bound<'py, PyDict>>) -> PyResult<Self> {
        let keywords = Keywords::new(options);
        Self::compile(schema.py(), &keywords.json_schema(schema)?, keywords)
    }

    /// The output is one of `choices`.
    #[staticmethod]
    #[pyo3(signature = (choices, **options))]
    fn choice<'py>(choices: &Bound<'py, PyAny>, options: Option<Bound<'py, PyDict>>) -> PyResult<Self> {
        Self::compile(choices.py(), &Constraint::choice(texts(choices, "choices")?), Keywords::new(options))
    }

    /// The whole output matches `pattern`.
    #[staticmethod]
    #[pyo3(signature = (pattern, **options))]
    fn regex(py: Python<'_>, pattern: String, options: Option<Bound<'_, PyDict>>) -> PyResult<Self> {
        Self::compile(py, &Constraint::regex(pattern), Keywords::new(options))
    }

    /// The output is a text that `lark.Lark(text)` parses.
    #[staticmethod]
    #[pyo3(signature = (text, **options))]
    fn lark(py: Python<'_>, text: String, options: Option<Bound<'_, PyDict>>) -> PyResult<Self> {
        let keywords = Keywords::new(options);
        Self::compile(py, &keywords.lark(text)?, keywords)
    }

    /// The output is a text of the `root` rule of a grammar in llama.cpp's GBNF.
    #[staticmethod]
    #[pyo3(signature = (text, **options))]
    fn gbnf(py: Python<'_>, text: String, options: Option<Bound<'_, PyDict>>) -> PyResult<Self> {
        Self::compile(py, &Constraint::gbnf(text), Keywords::new(options))
    }

    /// The output is a quote from `document`, by whole words or with `unit="character"` cut anywhere.
    #[staticmethod]
    #[pyo3(signature = (document, unit="word", **options))]
    fn substring(py: Python<'_>, document: &str, unit: &str, options: Option<Bound<'_, PyDict>>) -> PyResult<Self> {
        let unit = unit.parse().map_err(errors::value_error)?;
        Self::compile(py, &Constraint::substring(document, unit), Keywords::new(options))
    }

    /// The output is any text of at most `max_words` words, without the words and phrases of `ban` in any letter case.
    #[staticmethod]
    #[pyo3(signature = (ban=None, max_words=None, **options))]
    fn text(
        py: Python<'_>,
        ban: Option<&Bound<'_, PyAny>>,
        max_words: Option<u32>,
        options: Option<Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        let text = TextOptions::new().ban(ban.map(|ban| texts(ban, "bans")).transpose()?.unwrap_or_default());
        let text = max_words.into_iter().fold(text, TextOptions::max_words);
        Self::compile(py, &Constraint::text_with(text), Keywords::new(options))
    }

    /// The output is what a structural tag describes: XGrammar's notation, as JSON text or a dict.
    #[staticmethod]
    #[pyo3(signature = (tag, **options))]
    fn structural_tag<'py>(tag: &Bound<'py, PyAny>, options: Option<Bound<'py, PyDict>>) -> PyResult<Self> {
        let keywords = Keywords::new(options);
        Self::compile(tag.py(), &keywords.structural_tag(tag)?, keywords)
    }

    /// The output is a text of each of `parts` in turn. A part is a grammar, or a string that stands for itself.
    #[staticmethod]
    #[pyo3(signature = (parts, **options))]
    fn sequence<'py>(parts: &Bound<'py, PyAny>, options: Option<Bound<'py, PyDict>>) -> PyResult<Self> {
        Self::compile(parts.py(), &Constraint::sequence(compose::parts(parts)?), Keywords::new(options))
    }

    /// The output is a text of one of `parts`.
    #[staticmethod]
    #[pyo3(signature = (parts, **options))]
    fn alternatives<'py>(parts: &Bound<'py, PyAny>, options: Option<Bound<'py, PyDict>>) -> PyResult<Self> {
        Self::compile(parts.py(), &Constraint::alternatives(compose::parts(parts)?), Keywords::new(options))
    }

    /// The output is `min` to `max` texts of `part`.
    #[staticmethod]
    #[pyo3(signature = (part, min=0, max=None, **options))]
    fn repeat<'py>(
        part: &Bound<'py, PyAny>,
        min: u32,
        max: Option<u32>,
        options: Option<Bound<'py, PyDict>>,
    ) -> PyResult<Self> {
        let counts = (Included(min), max.map_or(Unbounded, Included));
        Self::compile(part.py(), &compose::part(part)?.repeat(counts), Keywords::new(options))
    }

    /// The output is the marker `text`: the special token with that text, or the text itself.
    #[staticmethod]
    #[pyo3(signature = (text, **options))]
    fn marker(py: Python<'_>, text: String, options: Option<Bound<'_, PyDict>>) -> PyResult<Self> {
        Self::compile(py, &Constraint::marker(text), Keywords::new(options))
    }

    /// The output is a text of `part`, and at most `max_tokens` tokens hold a byte of it. The masks close it in time.
    #[staticmethod]
    #[pyo3(signature = (part, max_tokens, **options))]
    fn limited<'py>(part: &Bound<'py, PyAny>, max_tokens: u32, options: Option<Bound<'py, PyDict>>) -> PyResult<Self> {
        Self::compile(part.py(), &compose::part(part)?.limited(max_tokens), Keywords::new(options))
    }

    /// The output is any text up to the first `marker`, and that marker.
    #[staticmethod]
    #[pyo3(signature = (marker, **options))]
    fn until(py: Python<'_>, marker: String, options: Option<Bound<'_, PyDict>>) -> PyResult<Self> {
        Self::compile(py, &Constraint::until(marker), Keywords::new(options))
    }

    /// The output is any text, in which each marker of `blocks` is followed by a text of its grammar.
    #[staticmethod]
    #[pyo3(signature = (blocks=None, **options))]
    fn free_text(
        py: Python<'_>,
        blocks: Option<&Bound<'_, PyMapping>>,
        options: Option<Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        Self::compile(py, &Constraint::free_text(compose::blocks(blocks)?), Keywords::new(options))
    }

    /// Instructions for a system message that describe the constraint: "none", "light", "concise" or "full".
    #[pyo3(signature = (detail="concise"))]
    fn describe(&self, py: Python<'_>, detail: &str) -> PyResult<String> {
        py.detach(|| inspect::describe(&self.0, detail))
    }

    /// The designs in the constraint that make answers worse.
    fn lint<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        inspect::lint(py, &self.0)
    }

    /// Whether the masks would let a model write exactly `text`.
    fn matches(&self, text: &Bound<'_, PyAny>) -> PyResult<bool> {
        inspect::mismatch(&self.0, text).map(|mismatch| mismatch.is_none())
    }

    /// Like `matches`, but raises a `MismatchError` that says where the text fails and what was expected there.
    fn check(&self, text: &Bound<'_, PyAny>) -> PyResult<()> {
        inspect::check(&self.0, text)
    }

    /// `n` random texts that the grammar accepts, the same ones for the same `seed`.
    #[pyo3(signature = (n=1, *, seed=0))]
    fn sample(&self, py: Python<'_>, n: usize, seed: u64) -> PyResult<Vec<String>> {
        py.detach(|| inspect::sample(&self.0, n, seed))
    }

    /// What was narrowed, what constrains nothing, and what nothing satisfies.
    #[getter]
    fn warnings<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        self.0.warnings().iter().map(|warning| errors::warning(py, warning)).collect()
    }

    /// About how much memory the grammar takes.
    #[getter]
    fn size_in_bytes(&self) -> usize {
        self.0.size_in_bytes()
    }

    /// Whether no text at all satisfies the grammar. Then its first mask is empty.
    fn is_unsatisfiable(&self) -> bool {
        self.0.is_unsatisfiable()
    }

    /// The grammar as a file's content. The same source and options always give the same bytes.
    fn to_bytes(&self, py: Python<'_>) -> Vec<u8> {
        py.detach(|| self.0.to_bytes())
    }

    /// Reads what `to_bytes` wrote. Damaged bytes raise `LoadError`.
    #[staticmethod]
    fn from_bytes(py: Python<'_>, data: &Bound<'_, PyAny>) -> PyResult<Self> {
        let data = to_bytes(data)?;
        let data = data.as_bytes();
        py.detach(|| maskwright::Grammar::from_bytes(data)).map(Self).map_err(load_error)
    }

    /// Writes `to_bytes` to a file, atomically.
    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(path)).map_err(file_error)
    }

    /// Reads a file that `save` or `maskwright compile` wrote.
    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        py.detach(|| maskwright::Grammar::load(path)).map(Self).map_err(load_error)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (Vec<u8>,))> {
        Ok((py.get_type::<Self>().getattr("from_bytes")?, (self.to_bytes(py),)))
    }

    fn __repr__(&self) -> String {
        format!("<maskwright.Grammar {:?}, {} warnings>", self.0.constraint().kind(), self.0.warnings().len())
    }
}

impl Grammar {
    fn compile(py: Python<'_>, constraint: &Constraint, keywords: Keywords<'_>) -> PyResult<Self> {
        let compiler = keywords.compiler()?;
        keywords.finish()?;
        py.detach(|| compiler.compile(constraint)).map(Self).map_err(|error| compile_error(py, &error))
    }
}
