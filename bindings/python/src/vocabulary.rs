//! Vocabularies.

use std::collections::BTreeMap;
use std::path::PathBuf;

use maskwright::VocabularyOptions;
use pyo3::exceptions::PyIndexError;
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;
use pyo3::types::PyInt;

use crate::bytes::{text_bytes, to_bytes};
use crate::errors::{VocabularyError, file_error, load_error, vocabulary_error};
use crate::limits::Limits;

/// A model's tokens, as bytes. It remembers masks across grammars, so make one for each model and keep it.
#[pyclass(module = "maskwright", frozen)]
pub(crate) struct Vocabulary(pub(crate) maskwright::Vocabulary);

/// One token id, or any collection of them.
#[derive(Default)]
struct Ids(Vec<u32>);

impl FromPyObject<'_, '_> for Ids {
    type Error = PyErr;

    fn extract(ids: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if ids.is_instance_of::<PyInt>() {
            return Ok(Self(vec![ids.extract()?]));
        }
        ids.try_iter()?.map(|id| id?.extract()).collect::<PyResult<_>>().map(Self)
    }
}

fn options(eos: Ids, special: Option<Ids>, size: Option<usize>, limits: Option<&Limits>) -> VocabularyOptions {
    let options = VocabularyOptions::new().eos(eos.0).special(special.unwrap_or_default().0);
    size.into_iter().fold(options.limits(Limits::or_default(limits)), VocabularyOptions::size)
}

#[pymethods]
impl Vocabulary {
    #[new]
    #[pyo3(signature = (tokens, eos, *, special=None, added=None, drops_leading_space=false, size=None, limits=None))]
    fn new(
        tokens: &Bound<'_, PyAny>,
        eos: Ids,
        special: Option<Ids>,
        added: Option<Ids>,
        drops_leading_space: bool,
        size: Option<usize>,
        limits: Option<&Limits>,
    ) -> PyResult<Self> {
        let (py, options) = (tokens.py(), options(eos, special, size, limits).added(added.unwrap_or_default().0));
        let options = if drops_leading_space { options.drops_leading_space() } else { options };
        let tokens: Vec<PyBackedBytes> =
            tokens.try_iter()?.map(|token| Ok(token?.extract()?)).collect::<PyResult<_>>()?;
        py.detach(|| maskwright::Vocabulary::new(&tokens, options)).map(Self).map_err(vocabulary_error)
    }

    /// Reads Hugging Face's `tokenizer.json`, which names its own special tokens.
    #[staticmethod]
    #[pyo3(signature = (path, eos, *, special=None, size=None, limits=None))]
    fn from_tokenizer_file(
        py: Python<'_>,
        path: PathBuf,
        eos: Ids,
        special: Option<Ids>,
        size: Option<usize>,
        limits: Option<&Limits>,
    ) -> PyResult<Self> {
        let options = options(eos, special, size, limits);
        py.detach(|| maskwright::Vocabulary::from_tokenizer_file(path, options)).map(Self).map_err(vocabulary_error)
    }

    /// Like `from_tokenizer_file`, from the file's text.
    #[staticmethod]
    #[pyo3(signature = (json, eos, *, special=None, size=None, limits=None))]
    fn from_tokenizer_json(
        py: Python<'_>,
        json: &str,
        eos: Ids,
        special: Option<Ids>,
        size: Option<usize>,
        limits: Option<&Limits>,
    ) -> PyResult<Self> {
        let options = options(eos, special, size, limits);
        py.detach(|| maskwright::Vocabulary::from_tokenizer_json(json, options)).map(Self).map_err(vocabulary_error)
    }

    /// Reads a tiktoken file. It holds no special tokens, so `special_tokens` gives their texts and ids.
    #[staticmethod]
    #[pyo3(signature = (path, eos, *, special_tokens=None, size=None, limits=None))]
    fn from_tiktoken_file(
        py: Python<'_>,
        path: PathBuf,
        eos: Ids,
        special_tokens: Option<BTreeMap<String, u32>>,
        size: Option<usize>,
        limits: Option<&Limits>,
    ) -> PyResult<Self> {
        let add = |options: VocabularyOptions, (text, id)| options.added_special(text, id);
        let options = special_tokens.into_iter().flatten().fold(options(eos, None, size, limits), add);
        py.detach(|| maskwright::Vocabulary::from_tiktoken_file(path, options)).map(Self).map_err(vocabulary_error)
    }

    /// Reads the tokens of a GGUF file, and none of its weights. `eos` adds to the tokens at which llama.cpp stops.
    #[staticmethod]
    #[pyo3(signature = (path, eos=None, *, special=None, size=None, limits=None))]
    fn from_gguf_file(
        py: Python<'_>,
        path: PathBuf,
        eos: Option<Ids>,
        special: Option<Ids>,
        size: Option<usize>,
        limits: Option<&Limits>,
    ) -> PyResult<Self> {
        let options = options(eos.unwrap_or_default(), special, size, limits);
        py.detach(|| maskwright::Vocabulary::from_gguf_file(path, options)).map(Self).map_err(vocabulary_error)
    }

    /// The same tokens, for outputs that are decoded behind other text. A first token then keeps its leading space.
    fn continuing(&self) -> Self {
        Self(self.0.continuing())
    }

    /// The same tokens, of which `tokens` also end an output. It remembers masks of its own.
    fn with_eos(&self, py: Python<'_>, tokens: Ids) -> PyResult<Self> {
        py.detach(|| self.0.with_eos(tokens.0)).map(Self).map_err(vocabulary_error)
    }

    /// Whether a space that begins an output's tokens is no part of its text, as with SentencePiece.
    #[getter]
    fn drops_leading_space(&self) -> bool {
        self.0.drops_leading_space()
    }

    /// The width of the logits.
    #[getter]
    fn size(&self) -> usize {
        self.0.size()
    }

    /// The width of a bitmask.
    #[getter]
    fn bitmask_words(&self) -> usize {
        self.0.bitmask_words()
    }

    /// The tokens that end an output.
    #[getter]
    fn eos(&self) -> Vec<u32> {
        self.0.eos().to_vec()
    }

    /// The bytes of a token, or the text of a special one.
    fn token(&self, token: u32) -> PyResult<&[u8]> {
        self.0.token(token).ok_or_else(|| PyIndexError::new_err(format!("there is no token {token}")))
    }

    /// Whether a token is special: never allowed as text.
    fn is_special(&self, token: u32) -> bool {
        self.0.is_special(token)
    }

    /// Splits plain text as the tokenizer would in the middle of an output. No special token comes of it.
    fn encode(&self, py: Python<'_>, text: &Bound<'_, PyAny>) -> PyResult<Vec<u32>> {
        let text = text_bytes(text)?;
        py.detach(|| self.0.encode(&text)).ok_or_else(|| VocabularyError::new_err("no tokens spell this text"))
    }

    /// The text of an output, from its first token on and without end tokens.
    fn decode(&self, tokens: Vec<u32>) -> Vec<u8> {
        self.0.decode(&tokens)
    }

    /// The vocabulary as a file's content.
    fn to_bytes(&self, py: Python<'_>) -> Vec<u8> {
        py.detach(|| self.0.to_bytes())
    }

    /// Reads what `to_bytes` wrote. Damaged bytes raise `LoadError`.
    #[staticmethod]
    #[pyo3(signature = (data, *, limits=None))]
    fn from_bytes(py: Python<'_>, data: &Bound<'_, PyAny>, limits: Option<&Limits>) -> PyResult<Self> {
        let data = to_bytes(data)?;
        let (data, limits) = (data.as_bytes(), Limits::or_default(limits));
        py.detach(|| maskwright::Vocabulary::from_bytes_with(data, limits)).map(Self).map_err(load_error)
    }

    /// Writes `to_bytes` to a file, atomically.
    fn save(&self, py: Python<'_>, path: PathBuf) -> PyResult<()> {
        py.detach(|| self.0.save(path)).map_err(file_error)
    }

    /// Reads a file that `save` wrote.
    #[staticmethod]
    fn load(py: Python<'_>, path: PathBuf) -> PyResult<Self> {
        py.detach(|| maskwright::Vocabulary::load(path)).map(Self).map_err(load_error)
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (Vec<u8>,))> {
        Ok((py.get_type::<Self>().getattr("from_bytes")?, (self.to_bytes(py),)))
    }

    fn __len__(&self) -> usize {
        self.0.size()
    }

    fn __repr__(&self) -> String {
        format!("<maskwright.Vocabulary of {} tokens, eos={:?}>", self.0.size(), self.0.eos())
    }
}
