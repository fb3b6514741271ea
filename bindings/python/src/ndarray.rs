//! Reads a numpy array in place. Asking it for a buffer has it write out its dtype, which is a tenth of a step.
#![allow(unsafe_code, reason = "a foreign boundary")]

use std::ffi::{c_int, c_void};

use pyo3::ffi::PyObject;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;

/// Where the numbers of a two-dimensional array lie. Strides count bytes.
pub(crate) struct Matrix {
    pub first: *mut c_void,
    pub shape: [isize; 2],
    pub strides: [isize; 2],
    pub is_writable: bool,
}

/// The start of `PyArrayObject`, which is part of the binary interface of numpy 1 and 2.
#[repr(C)]
struct ArrayObject {
    header: PyObject,
    data: *mut c_void,
    dimensions: c_int,
    shape: *const [isize; 2],
    strides: *const [isize; 2],
    base: *mut PyObject,
    dtype: *mut PyObject,
    flags: c_int,
}

const WRITEABLE: c_int = 0x400;

/// The class `ndarray` and its `int32`, if numpy has the interface above.
fn known_types(py: Python<'_>) -> PyResult<Option<[Py<PyAny>; 2]>> {
    let numpy = py.import("numpy")?;
    let version: String = numpy.getattr("__version__")?.extract()?;
    let types = [numpy.getattr("ndarray")?, numpy.call_method1("dtype", ("int32",))?];
    Ok(matches!(version.split('.').next(), Some("1" | "2")).then(|| types.map(Bound::unbind)))
}

/// The numbers of `array`, if it is a plain `ndarray` of `int32` in two dimensions. They stay until Python next runs.
#[inline]
pub(crate) fn int32_matrix(array: &Bound<'_, PyAny>) -> PyResult<Option<Matrix>> {
    static TYPES: PyOnceLock<Option<[Py<PyAny>; 2]>> = PyOnceLock::new();
    let Some([class, int32]) = TYPES.get_or_try_init(array.py(), || known_types(array.py()))? else { return Ok(None) };
    if array.get_type_ptr().cast() != class.as_ptr() {
        return Ok(None);
    }
    // SAFETY: it is a live `ndarray`.
    let array = unsafe { &*array.as_ptr().cast::<ArrayObject>() };
    Ok((array.dimensions == 2 && array.dtype == int32.as_ptr()).then(|| {
        // SAFETY: each has one entry for each dimension.
        let (shape, strides) = unsafe { (*array.shape, *array.strides) };
        Matrix { first: array.data, shape, strides, is_writable: array.flags & WRITEABLE != 0 }
    }))
}
