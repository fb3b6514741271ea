//! Python's sources and keyword options as a constraint.

use maskwright::{Compiler, Constraint, LarkOptions, Options, ValueKind};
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

    pub(crate) fn choice(&self, choices: &Bound<'py, PyAny>) -> PyResult<Constraint> {
        texts(choices, "choices").map(Constraint::choice)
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
        let compiler = self.apply(Compiler::new(), "limits", limits, |_, compiler| compiler)?;
        Ok(crate::interrupt::interruptible(
            compiler,
            self.apply(None, "cancellation", switch, |_, switch| Some(switch))?,
        ))
    }

    pub(crate) fn finish(self) -> PyResult<()> {
        match self.0.and_then(|options| options.iter().next()) {
            Some((name, _)) => Err(PyTypeError::new_err(format!("there is no option `{name}` here"))),
            None => Ok(()),
        }
    }

    /// The options of one set that were given. Each must have the Python type of its kind.
    pub(crate) fn options<T: Options>(&self) -> PyResult<T> {
        let mut options = T::default();
        for declared in T::DECLARED {
            let as_text = |value: &Bound<'py, PyAny>| match declared.kind {
                ValueKind::Flag => Ok(value.extract::<bool>()?.to_string()),
                ValueKind::Number => Ok(value.extract::<u32>()?.to_string()),
                // Through `str`, so that `draft=7` works as well as `draft="7"`.
                ValueKind::Names(_) => value.str()?.extract(),
                _ if value.hasattr("NL_type")? => indenter_text(value),
                _ => value.extract::<String>(),
            };
            if let Some(text) = self.read(declared.name, as_text)? {
                options.set(declared.name, &text).map_err(value_error)?;
            }
        }
        Ok(options)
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
        Ok(match self.read(name, read)? {
            Some(value) => set(builder, value),
            None => builder,
        })
    }

    /// The value of the option `name`, if it was given.
    fn read<T>(&self, name: &str, read: impl FnOnce(&Bound<'py, PyAny>) -> PyResult<T>) -> PyResult<Option<T>> {
        let Some(value) = self.take(name)? else { return Ok(None) };
        let named = |error: PyErr| {
            let _ = error.add_note(value.py(), format!("in the option `{name}`"));
            error
        };
        read(&value).map(Some).map_err(named)
    }

    fn take(&self, name: &str) -> PyResult<Option<Bound<'py, PyAny>>> {
        let Some(options) = &self.0 else { return Ok(None) };
        let Some(value) = options.get_item(name)? else { return Ok(None) };
        options.del_item(name)?;
        Ok(Some(value).filter(|value| !value.is_none()))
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

/// The option `postlex` as text, for one of Lark's `Indenter`s.
fn indenter_text(indenter: &Bound<'_, PyAny>) -> PyResult<String> {
    let mut settings = Vec::new();
    for name in ["NL_type", "INDENT_type", "DEDENT_type", "tab_len"] {
        settings.push(format!("{name}={}", indenter.getattr(name)?));
    }
    for name in ["OPEN_PAREN_types", "CLOSE_PAREN_types"] {
        let types: Vec<String> =
            indenter.getattr(name)?.try_iter()?.map(|it| it?.extract()).collect::<PyResult<_>>()?;
        settings.push(format!("{name}={}", types.join(",")));
    }
    Ok(settings.join(" "))
}
