//! The native half of `maskwright.Tools`, which speaks JSON text.

use maskwright::{ChatTemplate, ToolOptions};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::errors::{compile_error, value_error};
use crate::grammar::Grammar;
use crate::keywords::Keywords;

pyo3::import_exception!(maskwright._reports, ReplyError);

#[pyclass(module = "maskwright._native", frozen)]
pub(crate) struct NativeTools(maskwright::Tools);

#[pymethods]
impl NativeTools {
    #[new]
    #[pyo3(signature = (definitions, chat_template, settings, **options))]
    fn new(
        py: Python<'_>,
        definitions: &str,
        chat_template: &str,
        settings: &str,
        options: Option<Bound<'_, PyDict>>,
    ) -> PyResult<Self> {
        let keywords = Keywords::new(options);
        let settings = ToolOptions::from_json(settings).map_err(|error| value_error(error.message()))?;
        let (settings, compiler) = (settings.schema_options(keywords.options()?), keywords.compiler()?);
        keywords.finish()?;
        let tools = py.detach(|| compiler.tools(definitions, &ChatTemplate::new(chat_template)?, &settings));
        tools.map(Self).map_err(|error| compile_error(py, &error))
    }

    fn grammar(&self) -> Grammar {
        Grammar(self.0.grammar().clone())
    }

    fn definitions(&self) -> String {
        self.0.definitions().to_string()
    }

    fn parse(&self, py: Python<'_>, text: &str) -> PyResult<String> {
        py.detach(|| self.0.parse(text))
            .map(|reply| reply.to_json())
            .map_err(|error| ReplyError::new_err(error.to_string()))
    }
}
