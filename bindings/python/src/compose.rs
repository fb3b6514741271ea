//! The parts of a composed grammar.

use maskwright::Constraint;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyMapping, PyString};

use crate::grammar::Grammar;

/// The source of a grammar, or a string as the constraint that takes just that text.
pub(crate) fn part(part: &Bound<'_, PyAny>) -> PyResult<Constraint> {
    match (part.cast::<Grammar>(), part.cast::<PyString>()) {
        (Ok(grammar), _) => Ok(grammar.get().0.constraint().clone()),
        (_, Ok(text)) => Ok(Constraint::choice([text.to_str()?])),
        _ => {
            Err(PyTypeError::new_err(format!("a part must be a Grammar or a string, not {}", part.get_type().name()?)))
        }
    }
}

pub(crate) fn parts(parts: &Bound<'_, PyAny>) -> PyResult<Vec<Constraint>> {
    if parts.is_instance_of::<PyString>() {
        return Err(PyTypeError::new_err("the parts must be a list, not one string"));
    }
    parts.try_iter()?.map(|item| part(&item?)).collect()
}

pub(crate) fn blocks(blocks: Option<&Bound<'_, PyMapping>>) -> PyResult<Vec<(String, Constraint)>> {
    let block = |item: Bound<'_, PyAny>| Ok((item.get_item(0)?.extract()?, part(&item.get_item(1)?)?));
    blocks.map(PyMappingMethods::items).transpose()?.into_iter().flatten().map(block).collect()
}
