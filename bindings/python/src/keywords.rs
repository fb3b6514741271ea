//! Keyword arguments, read by name.

use maskwright::{Options, ValueKind};
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::errors::value_error;

/// The keyword arguments of a constructor. Each is removed as it is read, so that what remains is a mistake.
pub(crate) struct Keywords<'py>(Option<Bound<'py, PyDict>>);

impl<'py> Keywords<'py> {
    /// PyO3 collects `**options` in a new dictionary, so it is ours to empty.
    pub(crate) fn new(options: Option<Bound<'py, PyDict>>) -> Self {
        Self(options)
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
                ValueKind::Number => Ok(value.extract::<u64>()?.to_string()),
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

    /// The value of the option `name`, if it was given.
    pub(crate) fn read<T>(
        &self,
        name: &str,
        read: impl FnOnce(&Bound<'py, PyAny>) -> PyResult<T>,
    ) -> PyResult<Option<T>> {
        let Some(value) = self.take(name)? else { return Ok(None) };
        let named = |error: PyErr| {
            let _ = error.add_note(value.py(), format!("in the option `{name}`"));
            error
        };
        read(&value).map(Some).map_err(named)
    }

    pub(crate) fn take(&self, name: &str) -> PyResult<Option<Bound<'py, PyAny>>> {
        let Some(options) = &self.0 else { return Ok(None) };
        let Some(value) = options.get_item(name)? else { return Ok(None) };
        options.del_item(name)?;
        Ok(Some(value).filter(|value| !value.is_none()))
    }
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
