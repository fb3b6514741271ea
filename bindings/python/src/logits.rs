//! Applying bitmasks to logits in host memory.

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::buffer::{BFLOAT16, BITMASK, Element, FLOAT16, FLOAT32};

/// Masks each of `rows` in the logits by that row of the bitmask. `maskwright.apply_bitmask` is the public form.
#[pyfunction]
pub(crate) fn apply_rows(
    logits: &Bound<'_, PyAny>,
    dtype: &str,
    bitmask: &Bound<'_, PyAny>,
    rows: Option<Vec<isize>>,
) -> PyResult<()> {
    match dtype {
        "float32" => apply(&FLOAT32, maskwright::apply_bitmask, logits, bitmask, rows),
        "float16" => apply(&FLOAT16, maskwright::apply_bitmask_f16, logits, bitmask, rows),
        "bfloat16" => apply(&BFLOAT16, maskwright::apply_bitmask_bf16, logits, bitmask, rows),
        _ => Err(PyTypeError::new_err(format!("the logits must be float32, float16 or bfloat16, not {dtype}"))),
    }
}

fn apply<T: Send>(
    element: &Element<T>,
    apply_row: fn(&mut [T], &[u32]),
    logits: &Bound<'_, PyAny>,
    bitmask: &Bound<'_, PyAny>,
    rows: Option<Vec<isize>>,
) -> PyResult<()> {
    let py = logits.py();
    element.with_rows(logits, |mut logits| {
        BITMASK.with_rows(bitmask, |bitmask| {
            if logits.overlaps(&bitmask) {
                return Err(PyValueError::new_err("the logits and the bitmask share memory"));
            }
            let rows = rows.unwrap_or_else(|| (0..logits.count() as isize).collect());
            let masks: Vec<_> = rows.iter().map(|&row| bitmask.row(row)).collect::<PyResult<_>>()?;
            let targets = logits.rows_mut(rows)?;
            py.detach(|| targets.into_iter().zip(masks).for_each(|(target, mask)| apply_row(target, mask)));
            Ok(())
        })
    })
}
