//! The library's errors and warnings as the classes of `maskwright._reports`.

use maskwright::{FileError, Place};
use pyo3::exceptions::{PyOSError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyDict;

pyo3::import_exception!(maskwright._reports, LoadError);
pyo3::import_exception!(maskwright._reports, VocabularyError);

pub(crate) fn value_error(error: impl ToString) -> PyErr {
    PyValueError::new_err(error.to_string())
}

pub(crate) fn compile_error(py: Python<'_>, error: &maskwright::CompileError) -> PyErr {
    if let Some(raised) = crate::interrupt::take_raised() {
        return raised;
    }
    let kind = format!("{:?}", error.kind()).to_lowercase();
    let report = report(py, "CompileError", error, &kind, error.message(), error.help(), error.place());
    report.map_or_else(|failure| failure, PyErr::from_value)
}

pub(crate) fn warning<'py>(py: Python<'py>, warning: &maskwright::Warning) -> PyResult<Bound<'py, PyAny>> {
    let kind = format!("{:?}", warning.kind()).to_lowercase();
    report(py, "GrammarWarning", warning, &kind, warning.message(), warning.help(), warning.place())
}

/// An instance of `class`, made from the one-line form of `whole`, with the parts as attributes.
pub(crate) fn report<'py>(
    py: Python<'py>,
    class: &str,
    whole: &dyn std::fmt::Display,
    kind: &str,
    message: &str,
    help: Option<&str>,
    place: &Place,
) -> PyResult<Bound<'py, PyAny>> {
    let report = py.import("maskwright._reports")?.getattr(class)?.call1((whole.to_string(),))?;
    let attributes = report.getattr("__dict__")?.cast_into::<PyDict>()?;
    attributes.set_item("kind", kind)?;
    attributes.set_item("message", message)?;
    attributes.set_item("help", help)?;
    attributes.set_item("document", place.document())?;
    attributes.set_item("line", place.line())?;
    attributes.set_item("column", place.column())?;
    attributes.set_item("pointer", place.pointer())?;
    attributes.set_item("marked", format!("{whole:#}"))?;
    Ok(report)
}

/// `OSError` picks its subclass, such as `FileNotFoundError`, by the number.
pub(crate) fn file_error(error: FileError) -> PyErr {
    match error {
        FileError::Read { path, cause, .. } | FileError::Write { path, cause, .. } => {
            PyOSError::new_err((cause.raw_os_error(), cause.kind().to_string(), path.into_os_string()))
        }
        other => value_error(other),
    }
}

pub(crate) fn load_error(error: maskwright::LoadError) -> PyErr {
    match error {
        maskwright::LoadError::File(error) => file_error(error),
        other => LoadError::new_err(other.to_string()),
    }
}

pub(crate) fn vocabulary_error(error: maskwright::VocabularyError) -> PyErr {
    match error {
        maskwright::VocabularyError::File(error) => file_error(error),
        other => VocabularyError::new_err(other.to_string()),
    }
}

pub(crate) fn matcher_error(error: maskwright::MatcherError) -> PyErr {
    match error {
        maskwright::MatcherError::Unspellable { .. } => VocabularyError::new_err(error.to_string()),
        // Setting up a limit on tokens stops as a compile does.
        maskwright::MatcherError::Limit { .. } | maskwright::MatcherError::Cancelled => Python::attach(|py| {
            let kind = if error == maskwright::MatcherError::Cancelled { "cancelled" } else { "limit" };
            let report = report(py, "CompileError", &error, kind, &error.to_string(), None, &Place::default());
            report.map_or_else(|failure| failure, PyErr::from_value)
        }),
        other => value_error(other),
    }
}
