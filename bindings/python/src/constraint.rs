//! Python's sources and keyword options as a constraint.

use std::str::FromStr;

use maskwright::{Compiler, Constraint, JsonSchemaOptions, LarkOptions, UnknownValue};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyMapping, PyString};

use crate::errors::value_error;
use crate::limits::{Cancellation, Limits};

/// The keyword arguments of a constructor. Each is removed as it is read, so that what remains is a mistake.
pub(crate) struct Keywords<'py>(Option<Bound<'py, PyDict>>);

impl<'py> Keywords<'py> {
    /// PyO3 collects `**options` in a new dictionary, so it is ours to empty.
    pub(crate) fn new(options: Option<Bound<'py, PyDict>>) -> Self {
        Self(options)
    }

    pub(crate) fn json_schema(&self, schema: &Bound<'py, PyAny>) -> PyResult<Constraint> {
        let constraint = Constraint::json_schema_with(schema_text(schema)?, self.json_schema_options()?);
        self.add_documents(constraint, "documents", schema_text)
    }

    pub(crate) fn choice(&self, choices: &Bound<'py, PyAny>) -> PyResult<Constraint> {
        if choices.is_instance_of::<PyString>() {
            return Err(PyTypeError::new_err("the choices must be a list of strings, not one string"));
        }
        let choices: PyResult<Vec<String>> = choices.try_iter()?.map(|choice| choice?.extract()).collect();
        choices.map(Constraint::choice)
    }

    pub(crate) fn lark(&self, grammar: String) -> PyResult<Constraint> {
        let mut options = LarkOptions::new().json(self.json_schema_options()?);
        options = self.apply(options, "lexer", by_name, LarkOptions::lexer)?;
        options = self.apply(options, "start", |start| start.extract::<String>(), LarkOptions::start)?;
        options = self.apply(options, "max_ignored", |most| most.extract(), LarkOptions::max_ignored)?;
        let constraint =
            self.add_documents(Constraint::lark_with(grammar, options), "imports", |text| text.extract())?;
        self.add_documents(constraint, "documents", schema_text)
    }

    pub(crate) fn compiler(&self) -> PyResult<Compiler> {
        let limits = |limits: &Bound<'py, PyAny>| Ok(Limits::or_default(Some(limits.cast::<Limits>()?.get())));
        let switch = |switch: &Bound<'py, PyAny>| Ok(switch.cast::<Cancellation>()?.get().0.clone());
        let compiler = self.apply(Compiler::new(), "limits", limits, Compiler::limits)?;
        self.apply(compiler, "cancellation", switch, Compiler::cancellation)
    }

    pub(crate) fn finish(self) -> PyResult<()> {
        match self.0.and_then(|options| options.iter().next()) {
            Some((name, _)) => Err(PyTypeError::new_err(format!("there is no option `{name}` here"))),
            None => Ok(()),
        }
    }

    pub(crate) fn json_schema_options(&self) -> PyResult<JsonSchemaOptions> {
        type Options = JsonSchemaOptions;
        let (number, flag) = (|value: &Bound<'py, PyAny>| value.extract(), |value: &Bound<'py, PyAny>| value.extract());
        let mut options = Options::new();
        options = self.apply(options, "whitespace", by_name, Options::whitespace)?;
        options = self.apply(options, "max_whitespace", number, Options::max_whitespace)?;
        options = self.apply(options, "key_order", by_name, Options::key_order)?;
        options = self.apply(options, "extra_keys", by_name, Options::extra_keys)?;
        options = self.apply(options, "formats", by_name, Options::formats)?;
        options = self.apply(options, "draft", by_name, Options::draft)?;
        options = self.apply(options, "strict", flag, Options::strict)?;
        options = self.apply(options, "exact", flag, Options::exact)?;
        options = self.apply(options, "max_string_length", number, Options::max_string_length)?;
        options = self.apply(options, "max_array_items", number, Options::max_array_items)?;
        self.apply(options, "max_depth", number, Options::max_depth)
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

    /// Calls the builder's method `set` if the option `name` was given.
    fn apply<B, T>(
        &self,
        builder: B,
        name: &str,
        read: impl FnOnce(&Bound<'py, PyAny>) -> PyResult<T>,
        set: impl FnOnce(B, T) -> B,
    ) -> PyResult<B> {
        let Some(value) = self.take(name)? else { return Ok(builder) };
        let named = |error: PyErr| {
            let _ = error.add_note(value.py(), format!("in the option `{name}`"));
            error
        };
        Ok(set(builder, read(&value).map_err(named)?))
    }

    fn take(&self, name: &str) -> PyResult<Option<Bound<'py, PyAny>>> {
        let Some(options) = &self.0 else { return Ok(None) };
        let Some(value) = options.get_item(name)? else { return Ok(None) };
        options.del_item(name)?;
        Ok(Some(value).filter(|value| !value.is_none()))
    }
}

/// Through `str`, so that `draft=7` works as well as `draft="7"`.
fn by_name<T: FromStr<Err = UnknownValue>>(value: &Bound<'_, PyAny>) -> PyResult<T> {
    value.str()?.to_str()?.parse().map_err(value_error)
}

/// The JSON text of a schema that is text already, a file's bytes, a pydantic model or adapter, or plain data.
pub(crate) fn schema_text(schema: &Bound<'_, PyAny>) -> PyResult<String> {
    if schema.is_instance_of::<PyString>() {
        return schema.extract();
    }
    if let Ok(bytes) = schema.cast::<PyBytes>() {
        return maskwright::decode_text(bytes.as_bytes()).map_err(value_error);
    }
    let data = match schema.getattr_opt("model_json_schema")?.or(schema.getattr_opt("json_schema")?) {
        Some(derive) => derive.call0()?,
        None => schema.clone(),
    };
    schema.py().import("json")?.call_method1("dumps", (data,))?.extract()
}
