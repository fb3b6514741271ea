//! Python's sources and keyword options as a constraint.

use maskwright::{Compiler, Constraint, LarkOptions};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyMapping, PyString};

use crate::errors::value_error;
use crate::keywords::Keywords;
use crate::limits::{Cancellation, Limits};

impl<'py> Keywords<'py> {
    pub(crate) fn json_schema(&self, schema: &Bound<'py, PyAny>) -> PyResult<Constraint> {
        let constraint = Constraint::json_schema_with(schema_text(schema)?, self.options()?);
        let contents = self.read("strings", |strings| crate::compose::blocks(Some(strings.cast()?)))?;
        Ok(self.add_documents(constraint, "documents", schema_text)?.strings(contents.unwrap_or_default()))
    }

    pub(crate) fn structural_tag(&self, tag: &Bound<'py, PyAny>) -> PyResult<Constraint> {
        // XGrammar's own classes are pydantic models.
        let text = match tag.getattr_opt("model_dump_json")? {
            Some(dump) => dump.call0()?.extract()?,
            None => schema_text(tag)?,
        };
        self.add_documents(Constraint::structural_tag_with(text, self.options()?), "documents", schema_text)
    }

    pub(crate) fn lark(&self, grammar: String) -> PyResult<Constraint> {
        let options = self.options::<LarkOptions>()?.json(self.options()?);
        let constraint =
            self.add_documents(Constraint::lark_with(grammar, options), "imports", |text| text.extract())?;
        self.add_documents(constraint, "documents", schema_text)
    }

    pub(crate) fn compiler(&self) -> PyResult<Compiler> {
        let limits = |limits: &Bound<'py, PyAny>| Ok(Limits::compiler(Some(limits.cast::<Limits>()?.get())));
        let switch = |switch: &Bound<'py, PyAny>| Ok(switch.cast::<Cancellation>()?.get().0.clone());
        let compiler = self.read("limits", limits)?.unwrap_or_default();
        Ok(crate::interrupt::interruptible(compiler, self.read("cancellation", switch)?))
    }

    fn add_documents(
        &self,
        mut constraint: Constraint,
        name: &str,
        text_of: fn(&Bound<'py, PyAny>) -> PyResult<String>,
    ) -> PyResult<Constraint> {
        let Some(documents) = self.take(name)? else { return Ok(constraint) };
        for item in documents.cast::<PyMapping>()?.items()? {
            let (name, document): (String, Bound<'py, PyAny>) = item.extract()?;
            constraint = constraint.document(name, text_of(&document)?);
        }
        Ok(constraint)
    }
}

pub(crate) fn texts(list: &Bound<'_, PyAny>, what: &str) -> PyResult<Vec<String>> {
    if list.is_instance_of::<PyString>() {
        return Err(PyTypeError::new_err(format!("the {what} must be a list of strings, not one string")));
    }
    list.try_iter()?.map(|text| text?.extract()).collect()
}

/// The JSON text of a schema that is text already, a file's bytes, plain data, or a type.
pub(crate) fn schema_text(schema: &Bound<'_, PyAny>) -> PyResult<String> {
    if schema.is_instance_of::<PyString>() {
        return schema.extract();
    }
    if let Ok(bytes) = schema.cast::<PyBytes>() {
        return maskwright::decode_text(bytes.as_bytes()).map_err(value_error);
    }
    schema.py().import("maskwright._types")?.call_method1("schema_text", (schema,))?.extract()
}
